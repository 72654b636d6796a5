//! Times and decimals as programs and command lines spell them.

use super::{Type, Value, decimal, time};

impl Value {
    /// Text as it is read beside a value of type `like`. A decimal keeps its own places. A time takes the zone of
    /// `like`, and beside a time or a duration the text may be either.
    pub(crate) fn read_like(text: &str, like: &Type) -> Option<Self> {
        let text = text.trim();
        let zone = if let Type::Timestamp(zone) = like { zone.clone() } else { None };
        let timestamp = || match (time::parse_timestamp(text)?, &zone) {
            ((moment, true), _) => Some(Self::Timestamp(moment, zone.clone().or(Some(time::UTC.into())))),
            ((clock, false), None) => Some(Self::Timestamp(clock, None)),
            ((clock, false), Some(name)) => {
                Some(Self::Timestamp(time::moment_in(&time::zone_named(name)?, clock)?, zone.clone()))
            }
        };
        match like {
            Type::Bool => like.parse(text),
            Type::Decimal(_) => decimal::parse(text).map(|(units, scale)| Self::Decimal(units, scale)),
            Type::Date | Type::Timestamp(_) | Type::Duration => {
                let date = Type::Date.parse(text).map(|date| date.converted(like).unwrap_or(date));
                date.or_else(timestamp).or_else(|| Type::Duration.parse(text))
            }
            _ => None,
        }
    }

    /// Text as a value of just this type, if that loses nothing.
    pub(crate) fn read_as(text: &str, ty: &Type) -> Option<Self> {
        Self::read_like(text, ty)?.converted(ty)
    }

    /// A value that a caller gave, as it is read beside one of type `like`. A double stands for the decimal that
    /// it was written as, unless it has so many digits that it must have been computed.
    pub(crate) fn given_like(&self, like: &Type) -> Option<Self> {
        match (self, like) {
            (Self::String(text), _) => Self::read_like(text, like),
            (Self::Double(number), Type::Decimal(_)) => Self::read_like(&number.to_string(), like)
                .filter(|it| it.erased().as_i64().is_some_and(|units| units.abs() < 10_i64.pow(f64::DIGITS))),
            _ => None,
        }
    }
}

impl Type {
    /// How to write a value of this type, for someone who wrote `text`.
    pub(crate) fn example(&self, text: &str) -> &'static str {
        match (self, time::parse_timestamp(text.trim())) {
            (Self::Timestamp(Some(_)), Some((_, false))) => {
                "the zone's clocks skipped this time, or showed it twice; add its offset, like `+01:00`"
            }
            (Self::Timestamp(None), Some((_, true))) => {
                "it has an offset from UTC, so name a zone, such as \"UTC\""
            }
            (Self::Timestamp(_), _) => {
                "a timestamp looks like \"2024-03-01 09:30\" or \"2024-03-01T09:30:00Z\""
            }
            (Self::Date, _) => "a date looks like \"2024-03-01\"",
            (Self::Duration, _) => "a duration looks like \"7 days\", \"1h 30m\" or \"PT90M\"",
            (Self::Bool, _) => "a bool is `true` or `false`",
            _ => "a decimal looks like 12.50, and has at most 18 digits, with no more places than its type",
        }
    }
}

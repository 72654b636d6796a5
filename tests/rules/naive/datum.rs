//! Values and their arithmetic. Every integer has 64 bits here, and every float is a double.

use std::cmp::Ordering;

use jiff::ToSpan;
use jiff::civil::DateTime;

#[derive(Clone, Debug)]
pub enum Datum {
    Null,
    Whole(i64),
    Real(f64),
    /// A timestamp, or the start of a date.
    Time(DateTime),
    Hours(i64),
    /// A decimal with two places.
    Cents(i64),
    Text(String),
    List(Vec<Datum>),
}

impl Datum {
    pub fn real(&self) -> f64 {
        match self {
            Self::Whole(value) => *value as f64,
            Self::Real(value) => *value,
            other => panic!("{other} is not a number"),
        }
    }

    /// The binary digits that a number takes as a count of 256ths, or all of them if it is none.
    pub fn digits(&self) -> u32 {
        let units = match self {
            Self::Whole(_) | Self::Real(_) => self.real().abs() * 256.0,
            Self::Cents(cents) => cents.abs() as f64 * 256.0,
            _ => return 0,
        };
        if units.fract() == 0.0 { u64::BITS - (units as u64).leading_zeros() } else { u64::BITS }
    }

    pub fn converted(&self, ty: &str) -> Self {
        match (ty.trim_end_matches('?'), self) {
            (_, Self::Null) => Self::Null,
            ("float" | "double" | "Avg", _) => Self::Real(self.real()),
            ("int" | "long", Self::Real(value)) => Self::Whole(*value as i64),
            ("int", Self::Cents(cents)) => Self::Whole(cents / 100),
            ("date" | "timestamp", Self::Text(text)) => Self::Time(text.parse().unwrap()),
            ("date", Self::Time(time)) => Self::Time(time.start_of_day()),
            _ => self.clone(),
        }
    }

    pub fn apply(function: &str, arguments: &[Self]) -> Self {
        use Datum::{Cents, Hours, Real, Text, Time, Whole};
        match (function, arguments) {
            ("$min" | "$max", [Whole(_), Real(_)] | [Real(_), Whole(_)]) => {
                Self::apply(function, &[Real(arguments[0].real()), Real(arguments[1].real())])
            }
            ("$min", [a, b]) => a.min(b).clone(),
            ("$max", [a, b]) => a.max(b).clone(),
            ("$Math.abs", [Whole(a)]) => Whole(a.saturating_abs()),
            ("$Math.abs", [a]) => Real(a.real().abs()),
            ("$Math.pow", [a, b]) => Real(a.real().powf(b.real())),
            ("$Math.sqrt", [a]) => Real(a.real().sqrt()),
            ("int" | "long" | "float" | "double" | "date" | "timestamp", [a]) => a.converted(function),
            ("$days", [Whole(days)]) => Hours(24 * days),
            ("$hours", [Whole(hours)]) => Hours(*hours),
            ("+", [Time(time), Hours(hours)]) => Time(*time + hours.hours()),
            ("-", [Time(time), Hours(hours)]) => Time(*time - hours.hours()),
            ("$day", [Time(time)]) => Whole(time.day().into()),
            ("$month", [Time(time)]) => Whole(time.month().into()),
            ("$weekday", [Time(time)]) => Whole(time.weekday().to_monday_one_offset().into()),
            ("$toDecimal", [Text(text), _]) => Cents(text.replace('.', "").parse().unwrap()),
            ("+", [Cents(a), Cents(b)]) => Cents(a.saturating_add(*b)),
            ("-", [Cents(a), Cents(b)]) => Cents(a.saturating_sub(*b)),
            ("*", [Cents(a), Whole(b)]) => Cents(a.saturating_mul(*b)),
            ("+", [Whole(a), Whole(b)]) => Whole(a.saturating_add(*b)),
            ("+", [Text(a), b]) => Text(format!("{a}{b}")),
            ("-", [Whole(a), Whole(b)]) => Whole(a.saturating_sub(*b)),
            ("*", [Whole(a), Whole(b)]) => Whole(a.saturating_mul(*b)),
            ("/", [Whole(a), Whole(b)]) => Whole(a / b),
            ("mod", [Whole(a), Whole(b)]) => Whole(a % b),
            ("&", [Whole(a), Whole(b)]) => Whole(a & b),
            ("|", [Whole(a), Whole(b)]) => Whole(a | b),
            ("^", [Whole(a), Whole(b)]) => Whole(a ^ b),
            ("~", [Whole(a)]) => Whole(!a),
            ("<<", [Whole(a), Whole(b)]) => Whole(a.saturating_mul(1 << b)),
            (">>", [Whole(a), Whole(b)]) => Whole(a >> b.min(&63)),
            (">>>", [Whole(a), Whole(b)]) => Whole((*a as u64 >> b) as i64),
            ("$len", [Self::List(items)]) => Whole(items.len() as i64),
            ("$itemAt", [Self::List(items), Whole(position)]) => items[*position as usize].clone(),
            ("$iterate", [vertex]) => vertex.clone(),
            ("$bitCount", [Whole(a)]) => Whole(a.count_ones().into()),
            ("$Str.toUpperCase", [Text(a)]) => Text(a.to_uppercase()),
            ("$Str.substring", [Text(a), Whole(start)]) => {
                Text(a.chars().skip(*start.max(&0) as usize).collect())
            }
            ("$Str.replace", [Text(a), Text(old), Text(new)]) => {
                Text(Vec::from_iter(a.split(&**old)).join(new))
            }
            ("$Str.indexOf", [Text(a), Text(part)]) => {
                Whole(a.split_once(&**part).map_or(-1, |(before, _)| before.chars().count() as i64))
            }
            ("$hash", _) => Whole((arguments.iter().fold(0, |seed, value| value.hash(seed)) >> 1) as i64),
            ("$random", _) => {
                Real((arguments.iter().fold(0, |seed, value| value.hash(seed)) >> 11) as f64 / 2f64.powi(53))
            }
            ("+", [a, b]) => Real(a.real() + b.real()),
            ("-", [a, b]) => Real(a.real() - b.real()),
            ("*", [a, b]) => Real(a.real() * b.real()),
            ("/", [a, b]) => Real(a.real() / b.real()),
            _ => panic!("the naive evaluator lacks {function}"),
        }
    }

    fn hash(&self, seed: u64) -> u64 {
        match self {
            Self::Whole(value) => twox_hash::XxHash64::oneshot(seed, &value.to_le_bytes()),
            other => twox_hash::XxHash64::oneshot(seed, other.to_string().as_bytes()),
        }
    }

    pub fn satisfies(&self, comparison: &str, other: &Self) -> bool {
        match comparison {
            "=" | "==" => self == other,
            "!=" => self != other,
            "<" => self < other,
            "<=" => self <= other,
            ">" => self > other,
            ">=" => self >= other,
            _ => panic!("{comparison} is not a comparison"),
        }
    }
}

impl Ord for Datum {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Null, _) | (_, Self::Null) => matches!(other, Self::Null).cmp(&matches!(self, Self::Null)),
            (Self::Whole(a), Self::Whole(b)) | (Self::Cents(a), Self::Cents(b)) => a.cmp(b),
            (Self::Time(a), Self::Time(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::List(a), Self::List(b)) => a.cmp(b),
            // Adding zero makes the two zeros one.
            _ => (self.real() + 0.0).total_cmp(&(other.real() + 0.0)),
        }
    }
}

impl PartialOrd for Datum {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Datum {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Datum {}

impl std::fmt::Display for Datum {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Whole(value) => value.fmt(f),
            Self::Real(value) => value.fmt(f),
            Self::Text(text) => text.fmt(f),
            other => write!(f, "{other:?}"),
        }
    }
}

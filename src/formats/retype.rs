//! Giving values another logical type, so that none changes.

use super::DateOrder;
use super::cast::{Misfit, cast, first_misfit};
use super::decimals::{Decimals, Exact, rescale};
use super::messages::missing;
use super::optional::Presence;
use super::text::parse_texts;
use crate::error::{Error, Result};
use crate::storage::time::DAY;
use crate::storage::{Column, Series, Type, Value};

impl Series {
    /// The values as type `ty`. None may change, except by rounding to a `float`, or from a decimal to a `double`.
    ///
    /// Text is parsed as a time, a decimal or a boolean, and a float gives the decimal of its shortest
    /// digits. NaN is null in an optional type.
    pub fn cast(&self, ty: &Type) -> Result<Self> {
        if self.ty() == *ty {
            return Ok(self.clone());
        }
        let settled = self.converted(ty, None).map_err(|misfit| misfit.error)?;
        let (presence, values) = Presence::of(&settled);
        let values = Self::new(&convert(&values, ty.required())?, ty.required().clone());
        Ok(if ty.is_optional() { presence.restore(&values) } else { values })
    }

    /// The same, but a bare `decimal` or `timestamp` takes the scale or the zone of the values, and an
    /// error names its row.
    pub(crate) fn settled(&self, ty: &Type, order: Option<DateOrder>) -> Result<Self> {
        self.converted(ty, order).map_err(|misfit| misfit.in_row(0))
    }

    /// The numbers that a date, a timestamp, a duration or a decimal is stored as: days, microseconds,
    /// or units of the last place. Nothing is copied.
    pub fn counts(&self) -> Self {
        Self::of(&self.0)
    }

    fn converted(&self, ty: &Type, order: Option<DateOrder>) -> Result<Self, Misfit> {
        if self.ty() == *ty {
            return Ok(self.clone());
        }
        let (presence, values) =
            Presence::of(&if ty.is_optional() { self.without_nan() } else { self.clone() });
        if let Some(row) = presence.first_null().filter(|_| !ty.is_optional()) {
            return Err(Misfit { row: Some(row), error: missing("a value is missing") });
        }
        let values = match &values.0 {
            Column::String(texts) if is_parsed(ty.required()) => {
                let locate = |at, error| Misfit { row: Some(presence.row_of(at)), error }.in_row(0);
                parse_texts(texts, ty, order, &locate).map_err(|error| Misfit { row: None, error })?
            }
            _ => settle(&values, ty.required())
                .map_err(|Misfit { row, error }| Misfit { row: row.map(|at| presence.row_of(at)), error })?,
        };
        Ok(if ty.is_optional() { presence.restore(&values) } else { values })
    }
}

/// The values, of which none is null, in `ty` or what it settles to.
fn settle(values: &Series, ty: &Type) -> Result<Series, Misfit> {
    let settled = match (&values.0, values.ty(), ty) {
        (Column::Float(items), _, &Type::Decimal(scale)) => return decimals(items, scale),
        (Column::Double(items), _, &Type::Decimal(scale)) => return decimals(items, scale),
        (_, own @ Type::Decimal(_), Type::Decimal(0))
        | (_, own @ Type::Timestamp(_), Type::Timestamp(None)) => own,
        (.., wanted) => wanted.clone(),
    };
    Ok(Series::new(&first_misfit(values.len(), |rows| convert(&values.slice(rows), &settled))?, settled))
}

/// Whether text is read as this type. As a number it is not, since `007` would change.
pub(super) fn is_parsed(ty: &Type) -> bool {
    matches!(ty, Type::Bool | Type::Date | Type::Timestamp(_) | Type::Duration | Type::Decimal(_))
}

fn decimals<T: ryu::Float + Into<f64>>(items: &[T], scale: u8) -> Result<Series, Misfit> {
    let mut all = Decimals::with_capacity(items.len(), scale);
    for (row, &item) in items.iter().enumerate() {
        let unfit = || match item.into() {
            real if real.is_nan() => missing("a value is NaN"),
            real => Error::data(format!("{real} does not fit the type decimal")),
        };
        let pushed = Exact::of_float(item).ok_or_else(unfit).and_then(|number| all.push(number));
        pushed.map_err(|error| Misfit { row: Some(row), error })?;
    }
    Ok(Series::new(&Column::Long(all.units.into()), Type::Decimal(all.scale)))
}

/// A conversion in which each value stands alone.
fn convert(values: &Series, ty: &Type) -> Result<Column> {
    let own = values.ty();
    let refusal = || Error::data(format!("a {own} column cannot be read as {ty}"));
    let misfit =
        |count: i64| Error::data(format!("{} does not fit the type {ty}", Value::Long(count).typed(&own)));
    let rescaled = |units: &[i64], from: u8, to: u8| {
        let mut units = units.to_vec();
        rescale(&mut units, from, to).map(|()| Column::Long(units.into()))
    };
    Ok(match (&values.0, &own, ty) {
        (column, ..) if own == *ty => column.clone(),
        _ if values.is_empty() => Column::empty(ty),
        (column, ..) if own.is_physical() && ty.is_physical() => cast(column, ty)?,
        (column, Type::List(own), Type::List(item)) => {
            column.map_items(|items| Series::new(items, Type::clone(own)).cast(item).map(|items| items.0))?
        }
        (column, _, Type::String) if is_parsed(&own) => column.formatted(&own),
        (column, Type::Int, _) => convert(&Series::of(&cast(column, &Type::Long)?), ty)?,
        (Column::Long(items), Type::Long, &Type::Decimal(scale)) => rescaled(items, 0, scale)?,
        (Column::Long(items), &Type::Decimal(from), &Type::Decimal(to)) => rescaled(items, from, to)?,
        (Column::Long(items), &Type::Decimal(scale), _) if ty.is_number() => {
            let number = |&units: &i64| Exact { unscaled: units.into(), scale: scale.into() };
            let whole = |units: &i64| number(units).units(0).map_err(|_| misfit(*units));
            let numbers = match ty.is_integer() {
                true => Column::Long(items.iter().map(whole).collect::<Result<_>>()?),
                false => {
                    Column::Double(items.iter().map(|units| double_of(number(units))).collect::<Result<_>>()?)
                }
            };
            cast(&numbers, ty)?
        }
        (Column::Int(days), Type::Date, Type::Timestamp(None)) => {
            Column::Long(days.iter().map(|&days| i64::from(days).saturating_mul(DAY)).collect())
        }
        (Column::Long(items), Type::Timestamp(None), Type::Date) => {
            let day = |&micros: &i64| {
                if micros % DAY == 0 { Ok((micros / DAY) as i32) } else { Err(misfit(micros)) }
            };
            Column::Int(
                items
                    .iter()
                    .map(day)
                    .collect::<Result<_>>()
                    .map_err(|error| error.with_help("declare a `timestamp`"))?,
            )
        }
        (column, Type::Timestamp(Some(_)), Type::Timestamp(Some(_))) => column.clone(),
        (_, Type::Timestamp(Some(_)), Type::Timestamp(None) | Type::Date) => {
            return Err(refusal().with_help(format!("that would drop its zone; declare a `{own}`")));
        }
        (_, Type::Timestamp(None) | Type::Date, Type::Timestamp(Some(_))) => {
            return Err(
                refusal().with_help("it has no zone; give it one first, or declare a bare `timestamp`")
            );
        }
        (_, _, Type::Date | Type::Timestamp(_) | Type::Duration) if own.is_number() => {
            return Err(refusal()
                .with_help("a number does not tell its unit; read it as one, and convert it in a rule"));
        }
        _ => return Err(refusal()),
    })
}

/// The nearest double, as a text file's digits would give. Only a fraction may be rounded.
pub(super) fn double_of(number: Exact) -> Result<f64> {
    Some(number.nearest())
        .filter(|it| it.abs() < (1_u64 << f64::MANTISSA_DIGITS) as f64)
        .ok_or_else(|| Error::data(format!("{} does not fit a double", number.trimmed(0))))
}

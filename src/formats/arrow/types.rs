//! The type in which a column of Arrow arrays is read.

use arrow_array::{Array, new_empty_array};
use arrow_schema::DataType;

use super::{exact, present, times, to_column};
use crate::error::Result;
use crate::formats::decimals::PADDED_PLACES;
use crate::formats::retype::is_parsed;
use crate::storage::Type;
use crate::storage::decimal::MAX_SCALE;

/// What only the values of a column show of its type.
#[derive(Clone, Copy, Default)]
pub(in crate::formats) struct Survey {
    pub has_nulls: bool,
    /// For [padded](is_padded) decimals: the places that they need, and the greatest size of one.
    extent: Option<(u8, f64)>,
}

impl Survey {
    pub fn add(&mut self, array: &dyn Array) -> Result<()> {
        self.has_nulls |= array.logical_null_count() > 0;
        if is_padded(array.data_type()) {
            let (values, (places, greatest)) = (present(array, false)?.1, self.extent.unwrap_or_default());
            let more = exact::extent(&values).unwrap_or((u8::MAX, f64::MAX));
            self.extent = Some((places.max(more.0), greatest.max(more.1)));
        }
        Ok(())
    }

    /// The type of a column whose Arrow type gives `ty`. Decimals that no long holds are doubles,
    /// unless a decimal is `wanted`: then reading them names one that does not fit.
    pub fn applied_to(self, ty: Type, wanted: Option<&Type>) -> Type {
        let is_exact = matches!(wanted.map(Type::required), Some(Type::Decimal(_)));
        let ty = match self.extent {
            Some((places, greatest))
                if is_exact || places <= MAX_SCALE && greatest * 10_f64.powi(places.into()) < 9e18 =>
            {
                Type::Decimal(places.min(MAX_SCALE))
            }
            Some(_) => Type::Double,
            None => ty,
        };
        if wanted.map_or(self.has_nulls, Type::is_optional) { ty.optional() } else { ty }
    }
}

/// Whether it is a decimal with more digits than a long, and with more places than its values may need.
pub(in crate::formats) fn is_padded(data_type: &DataType) -> bool {
    exact::digits_of(data_type)
        .is_some_and(|(precision, scale)| precision > 18 && scale > PADDED_PLACES as i8)
}

/// The type that holds an Arrow type's values, if there is one. Whole decimals are longs, as databases
/// have no other integers.
pub(in crate::formats) fn type_of(data_type: &DataType) -> Option<Type> {
    match data_type {
        DataType::Null => Some(Type::String),
        DataType::Dictionary(_, values) => type_of(values),
        DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _) => {
            let item = if is_padded(item.data_type()) { Type::Double } else { type_of(item.data_type())? };
            Some(item.list())
        }
        _ if let Some((_, scale @ 1..)) = exact::digits_of(data_type) => {
            Some(Type::Decimal(MAX_SCALE.min(scale as u8)))
        }
        _ => times::type_of(data_type)
            .or_else(|| to_column(&new_empty_array(data_type)).ok().map(|it| it.ty())),
    }
}

/// Whether a column of type `own` must be read whole, in that type, to be made the `wanted` one. It must
/// if its values settle a scale, a zone or the order of dates.
pub(in crate::formats) fn needs_whole(own: &Type, wanted: &Type) -> bool {
    match (own.required(), wanted.required()) {
        (Type::String, wanted) => is_parsed(wanted),
        (_, wanted) => matches!(wanted, Type::Decimal(0) | Type::Timestamp(None)),
    }
}

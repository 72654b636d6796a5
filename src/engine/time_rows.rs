//! Times and decimals in rows, as the types of jiff and rust_decimal.

use jiff::civil::{Date, DateTime};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use rust_decimal::Decimal;

use super::FromValue;
use crate::storage::{Type, Value, decimal, time};

macro_rules! from_value {
    ($($native:ty: $ty:pat, $value:pat => $converted:expr;)*) => {$(
        impl FromValue for $native {
            fn accepts(ty: &Type) -> bool {
                matches!(ty, $ty)
            }

            fn from_value(value: Value) -> Option<Self> {
                if let $value = value { $converted } else { None }
            }
        }
    )*};
}

from_value! {
    Date: Type::Date, Value::Date(days) => time::date_of(days);
    DateTime: Type::Timestamp(None), Value::Timestamp(clock, None) => time::clock_of(clock);
    Timestamp: Type::Timestamp(Some(_)), Value::Timestamp(moment, Some(_)) => Timestamp::from_microsecond(moment).ok();
    ZonedDateTime: Type::Timestamp(Some(_)), Value::Timestamp(moment, Some(zone)) =>
        Some(Timestamp::from_microsecond(moment).ok()?.to_zoned_datetime(time::zone_named(&zone)?));
    SignedDuration: Type::Duration, Value::Duration(micros) => Some(SignedDuration::from_micros(micros));
    Decimal: Type::Decimal(_), Value::Decimal(units, scale) => Some(decimal::decimal_of(units, scale));
}

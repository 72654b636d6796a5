//! Days, clocks and zones: the parts of a time, and its truncation.

use std::sync::Arc;

use super::At;
use crate::plan::Expr;
use crate::plan::Function::{self, Add, FloorDivide, FloorRemainder, Multiply, Subtract};
use crate::storage::Type::{self, Date, Int, Long, Timestamp};
use crate::storage::time::{self, DAY};

/// What takes a calendar or a table of zones, and not just arithmetic. A *clock* is a timestamp with no zone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Calendar {
    /// A date to an int, as are `Month` and `Day`.
    Year,
    Month,
    Day,
    /// A date to the first of its period, in a year that is cut into periods of so many months.
    StartOfMonths(i8),
    /// A moment to what clocks showed in the zone.
    ClockIn(Arc<str>),
    /// The reverse. It fails for a time that the zone's clocks skipped, or showed twice.
    MomentIn(Arc<str>),
    /// A date to its first moment in the zone.
    StartOfDayIn(Arc<str>),
    /// A moment to the last at which the zone's clocks showed a multiple of so many microseconds.
    FloorIn(Arc<str>, i64),
}

impl Calendar {
    pub fn name(&self) -> String {
        match self {
            Self::Year | Self::Month | Self::Day => format!("{self:?}").to_lowercase(),
            Self::StartOfMonths(months) => format!("start_of_months[{months}]"),
            Self::ClockIn(zone) => format!("clock[{zone}]"),
            Self::MomentIn(zone) => format!("in_zone[{zone}]"),
            Self::StartOfDayIn(zone) => format!("start_of_day[{zone}]"),
            Self::FloorIn(zone, _) => format!("truncate[{zone}]"),
        }
    }
}

/// What a time can be truncated to.
#[derive(Clone, Copy)]
pub(super) enum Period {
    Months(i8),
    Week,
    Micros(i64),
}

/// The zone of a timestamp, unless its clocks are those of UTC.
fn shifted_zone(ty: &Type) -> Option<Arc<str>> {
    if let Timestamp(zone) = ty { zone.clone().filter(|zone| **zone != *time::UTC) } else { None }
}

impl At<'_> {
    pub(super) fn calendar(self, function: Calendar, value: Expr, ty: &Type) -> Expr {
        self.call(Function::Calendar(function), [value], ty)
    }

    /// A time as the clocks in its zone showed it.
    pub(super) fn clock(self, time: Expr) -> Expr {
        match (time.ty(), shifted_zone(&time.ty())) {
            (Date, _) => self.start_of_day(time, &Timestamp(None)),
            (_, Some(zone)) => self.calendar(Calendar::ClockIn(zone), time, &Timestamp(None)),
            (_, None) => time.retyped(&Timestamp(None)),
        }
    }

    /// A timestamp in the zone of `ty`. One without a zone is taken to be a time there.
    pub(super) fn in_zone(self, time: Expr, ty: &Type) -> Expr {
        match (time.ty(), shifted_zone(ty)) {
            (Date, _) => self.start_of_day(time, ty),
            (Timestamp(None), Some(zone)) => self.calendar(Calendar::MomentIn(zone), time, ty),
            _ => time.retyped(ty),
        }
    }

    pub(super) fn date(self, time: Expr) -> Expr {
        if time.ty() == Date {
            return time;
        }
        self.by(FloorDivide, self.clock(time), DAY, &Long).cast(&Int, self.0).retyped(&Date)
    }

    fn start_of_day(self, date: Expr, ty: &Type) -> Expr {
        match shifted_zone(ty) {
            Some(zone) => self.calendar(Calendar::StartOfDayIn(zone), date, ty),
            None => self.by(Multiply, date.count().cast(&Long, None), DAY, &Long).retyped(ty),
        }
    }

    /// How many whole `unit`s the clock has shown since the last multiple of `cycle`.
    pub(super) fn clock_part(self, time: Expr, unit: i64, cycle: i64) -> Expr {
        let since = self.by(FloorRemainder, self.clock(time), cycle, &Long);
        self.by(FloorDivide, since, unit, &Long).cast(&Int, self.0)
    }

    /// From 1 for Monday.
    pub(super) fn weekday(self, time: Expr) -> Expr {
        let past_monday = self.by(FloorRemainder, self.days_from_monday(time), 7, &Long);
        self.by(Add, past_monday, 1, &Long).cast(&Int, self.0)
    }

    fn days_from_monday(self, time: Expr) -> Expr {
        self.by(Subtract, self.date(time).count().cast(&Long, None), FIRST_MONDAY, &Long)
    }

    /// The start of the period that a time lies in, in the time's own type.
    pub(super) fn truncated(self, time: Expr, period: Period) -> Expr {
        let ty = time.ty();
        let floor = |count, unit| self.by(Multiply, self.by(FloorDivide, count, unit, &Long), unit, &Long);
        let first_day = match (period, shifted_zone(&ty)) {
            (Period::Months(months), _) => {
                self.calendar(Calendar::StartOfMonths(months), self.date(time), &Date)
            }
            (Period::Week, _) => {
                let monday = self.by(Add, floor(self.days_from_monday(time), 7), FIRST_MONDAY, &Long);
                monday.cast(&Int, self.0).retyped(&Date)
            }
            _ if ty == Date => time,
            (Period::Micros(unit), None) => return floor(time, unit).retyped(&ty),
            (Period::Micros(DAY), Some(_)) => self.date(time),
            (Period::Micros(unit), Some(zone)) => {
                return self.calendar(Calendar::FloorIn(zone, unit), time, &ty);
            }
        };
        first_day.cast(&ty, self.0)
    }
}

/// The day of the first Monday in 1970.
const FIRST_MONDAY: i64 = 4;

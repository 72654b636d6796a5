//! A column of dates or timestamps, whose fields must agree on the order of their numbers and on having a zone.

use super::dates::{Day, Moment};
use crate::error::{Error, Result};
use crate::formats::DateOrder;
use crate::formats::messages::shown;
use crate::message::{Message, message};
use crate::storage::Type;
use crate::storage::time::DAY;

/// For each [`DateOrder`], whether it can be the column's.
type Orders = [bool; 3];

/// Part of a column, as it is being read.
pub(super) struct Times {
    /// Days for dates, and otherwise microseconds. Those in doubt lack their day.
    pub counts: Vec<i64>,
    is_date: bool,
    needs_zone: bool,
    pub evidence: Evidence,
}

/// What the fields of some rows show of their whole column.
pub(super) struct Evidence {
    /// Whether they have offsets from UTC, and the first of them.
    zoned: Option<(bool, Witness)>,
    orders: Orders,
    /// The last field that ruled an order out.
    narrowed_by: Option<Witness>,
    /// The positions of the values that depend on the order, and their day in each.
    doubts: Vec<(usize, [Option<i32>; 3])>,
    first_doubt: Option<Witness>,
    year_may_lead: bool,
}

/// A field, for a message.
struct Witness {
    row: usize,
    field: String,
}

/// The evidence of all the rows so far.
pub(super) struct Verdict {
    said: Option<DateOrder>,
    orders: Orders,
    zoned: Option<bool>,
    doubts: Vec<(usize, [Option<i32>; 3])>,
    /// The refusal, should the doubts remain.
    ambiguity: Option<Error>,
    year_may_lead: bool,
}

impl Times {
    pub fn with_capacity(rows: usize, ty: &Type) -> Self {
        let evidence = Evidence {
            zoned: None,
            orders: [true; 3],
            narrowed_by: None,
            doubts: Vec::new(),
            first_doubt: None,
            year_may_lead: false,
        };
        let (is_date, needs_zone) = (*ty == Type::Date, matches!(ty, Type::Timestamp(Some(_))));
        Self { counts: Vec::with_capacity(rows), is_date, needs_zone, evidence }
    }

    #[inline]
    pub fn push(&mut self, field: &[u8], row: usize) -> Result<()> {
        let Moment { day, clock, offset } = Moment::parse(field).ok_or_else(|| self.unreadable(field))?;
        if self.is_date && clock != 0 || self.evidence.zoned.as_ref().map(|it| it.0) != Some(offset.is_some())
        {
            self.check_time(Witness { row, field: shown(field) }, clock, offset.is_some())?;
        }
        let days = match day {
            Day::Certain(days) => days,
            Day::ByOrder { days, year_may_lead } => {
                self.evidence.year_may_lead |= year_may_lead;
                self.evidence.weigh(self.counts.len(), days, || Witness { row, field: shown(field) })?
            }
        };
        let unit = if self.is_date { 1 } else { DAY };
        self.counts.push(i64::from(days) * unit + clock - offset.unwrap_or(0));
        Ok(())
    }

    #[cold]
    fn check_time(&mut self, witness: Witness, clock: i64, is_zoned: bool) -> Result<()> {
        let refusal = |fault: &str, help: &str| {
            Err(Error::data(format!("`{}` {fault}", witness.field)).with_help(help))
        };
        match self.evidence.zoned {
            _ if self.is_date && (clock != 0 || is_zoned) => {
                refusal("is more than a date", "declare a `timestamp`")
            }
            _ if self.needs_zone && !is_zoned => refusal(
                "has no offset from UTC, and the column has a zone",
                "add one, or declare a bare `timestamp`",
            ),
            Some(_) => Err(mixed_zones(&witness, is_zoned)),
            None => {
                self.evidence.zoned = Some((is_zoned, witness));
                Ok(())
            }
        }
    }

    #[cold]
    fn unreadable(&self, field: &[u8]) -> Error {
        let (what, help) = match self.is_date {
            true => ("date", "write a day of the calendar, like 2024-01-31"),
            false => (
                "timestamp",
                "write it like 2024-01-31 13:45:00, to the microsecond at most, with any zone like Z or +01:00",
            ),
        };
        Error::data(format!("`{}` is not a {what}", shown(field))).with_help(help)
    }
}

impl Evidence {
    /// The day, or 0 while it is in doubt.
    fn weigh(
        &mut self,
        position: usize,
        days: [Option<i32>; 3],
        witness: impl Fn() -> Witness,
    ) -> Result<i32> {
        let orders = both(self.orders, days.map(|day| day.is_some()));
        if std::mem::replace(&mut self.orders, orders) != orders {
            self.narrowed_by = Some(witness());
        }
        let mut possible = among(days, orders);
        let day = possible.next().ok_or_else(|| mixed_orders(&witness(), None))?;
        if possible.all(|other| other == day) {
            return Ok(day);
        }
        let is_telling = self.year_may_lead || matches!(days, [Some(one), Some(other), _] if one != other);
        if is_telling && self.first_doubt.is_none() {
            self.first_doubt = Some(witness());
        }
        self.doubts.push((position, days));
        Ok(0)
    }
}

impl Verdict {
    pub fn new(said: Option<DateOrder>) -> Self {
        let orders = std::array::from_fn(|at| said.is_none_or(|order| order as usize == at));
        Self { said, orders, zoned: None, doubts: Vec::new(), ambiguity: None, year_may_lead: false }
    }

    /// Takes in the next rows, which follow so many `values`. `locate` gives an error the place of one of them.
    pub fn add(
        &mut self,
        evidence: Evidence,
        values: usize,
        locate: &dyn Fn(usize, Error) -> Error,
    ) -> Result<()> {
        if let Some((is_zoned, witness)) = evidence.zoned
            && *self.zoned.get_or_insert(is_zoned) != is_zoned
        {
            return Err(locate(witness.row, mixed_zones(&witness, is_zoned)));
        }
        self.orders = both(self.orders, evidence.orders);
        if let Some(witness) = evidence.narrowed_by.filter(|_| !self.orders.contains(&true)) {
            return Err(locate(witness.row, mixed_orders(&witness, self.said)));
        }
        if let Some(Witness { row, field }) = evidence.first_doubt.filter(|_| self.ambiguity.is_none()) {
            let parts = if evidence.year_may_lead {
                "the day, the month or the year"
            } else {
                "the day or the month"
            };
            let error = Error::data(format!("`{field}` may have {parts} first, and no other row tells"));
            self.ambiguity = Some(locate(row, error.with_help(order_help(evidence.year_may_lead))));
        }
        self.year_may_lead |= evidence.year_may_lead;
        self.doubts.extend(evidence.doubts.into_iter().map(|(position, days)| (values + position, days)));
        Ok(())
    }

    pub fn is_zoned(&self) -> bool {
        self.zoned == Some(true)
    }

    /// The position and the day of each value that was in doubt.
    pub fn days(&self) -> Result<Vec<(usize, i32)>> {
        let [day_first, month_first, year_first] = self.orders;
        let orders =
            [day_first, month_first, year_first && (self.year_may_lead || !day_first && !month_first)];
        let decide = |&(position, days): &(usize, [Option<i32>; 3])| {
            let mut possible = among(days, orders);
            possible.next().filter(|&day| possible.all(|other| other == day)).map(|day| (position, day))
        };
        let refusal = || {
            self.ambiguity.clone().unwrap_or_else(|| {
                Error::data("the order of its dates is unclear").with_help(order_help(true))
            })
        };
        self.doubts.iter().map(decide).collect::<Option<_>>().ok_or_else(refusal)
    }
}

fn both(one: Orders, other: Orders) -> Orders {
    std::array::from_fn(|at| one[at] && other[at])
}

fn among(days: [Option<i32>; 3], orders: Orders) -> impl Iterator<Item = i32> {
    days.into_iter().zip(orders).filter_map(|(day, is_possible)| day.filter(|_| is_possible))
}

fn mixed_zones(Witness { field, .. }: &Witness, is_zoned: bool) -> Error {
    let (own, others) = if is_zoned { ("an", "none") } else { ("no", "one") };
    Error::data(format!("`{field}` has {own} offset from UTC, and the rows above have {others}"))
        .with_help("give every time of the column an offset, or none")
}

fn mixed_orders(Witness { field, .. }: &Witness, said: Option<DateOrder>) -> Error {
    let order = said.map_or("of the rows above", |order| {
        ["day, month, year", "month, day, year", "year, month, day"][order as usize]
    });
    Error::data(format!("`{field}` is no date in the order {order}"))
        .with_help("write the column's dates in one order, best like 2024-01-31")
}

fn order_help(year_may_lead: bool) -> Message {
    match year_may_lead {
        true => {
            message!("say which with {}, {} or {}", DateOrder = "dmy", DateOrder = "mdy", DateOrder = "ymd")
        }
        false => message!("say which with {} or {}", DateOrder = "dmy", DateOrder = "mdy"),
    }
}

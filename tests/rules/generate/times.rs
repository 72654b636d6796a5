//! Expressions of dates, timestamps and decimals, and the integers that they give.

use rand::RngExt;

use super::Ty;
use super::body::Body;

impl Ty {
    pub(super) const COUNTED: [Self; 3] = [Self::Date, Self::Timestamp, Self::Decimal];
}

impl Body<'_> {
    /// The dates lie around a leap day, and around the start of 1970.
    pub(super) fn counted_constant(&mut self, ty: Ty) -> String {
        let day = self.pick(&["2024-02-28", "2024-02-29", "2024-03-01", "1969-12-31"]);
        match ty {
            Ty::Date => format!("((date) \"{day}\")"),
            Ty::Timestamp => format!("((timestamp) \"{day}T{}\")", self.pick(&["00:00:00", "23:30:00"])),
            _ => format!("$toDecimal(\"{}\", 2)", self.pick(&["0.10", "0.20", "1.00", "-2.75"])),
        }
    }

    /// `a` and `b` have the type `ty`.
    pub(super) fn counted_operation(&mut self, ty: Ty, a: &str, b: &str) -> String {
        let count = format!("({} mod 40)", self.expression(Ty::Long, 0));
        match (ty, self.random.random_range(0..4)) {
            (_, 0) => format!("{}({a}, {b})", self.pick(&["$min", "$max"])),
            (Ty::Date, 1) => format!("((date) {})", self.expression(Ty::Timestamp, 1)),
            (Ty::Date, _) => format!("({a} + $days({count}))"),
            (Ty::Timestamp, 1) => format!("((timestamp) {})", self.expression(Ty::Date, 1)),
            (Ty::Timestamp, _) => format!("({a} - $hours({count}))"),
            (_, 1) => format!("({a} * {count})"),
            _ => format!("({a} {} {b})", self.pick(&["+", "-"])),
        }
    }

    /// An int from a variable of one of these types.
    pub(super) fn counted_part(&mut self, name: &str, ty: Ty) -> String {
        match ty {
            Ty::Decimal => format!("((int) {name})"),
            _ => format!("{}({name})", self.pick(&["$day", "$month", "$weekday"])),
        }
    }
}

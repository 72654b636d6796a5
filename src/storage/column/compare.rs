//! Comparing two rows of one column.

use std::cmp::Ordering;

use super::Column;

impl Column {
    /// An order in which equal values are neighbours. It is not that of the values if they are codes.
    pub fn compare(&self, a: usize, b: usize) -> Ordering {
        match self {
            Self::Bool(items) => items[a].cmp(&items[b]),
            Self::Int(items) => items[a].cmp(&items[b]),
            Self::Long(items) => items[a].cmp(&items[b]),
            // Adding zero makes -0 equal to 0.
            Self::Float(items) => (items[a] + 0.0).total_cmp(&(items[b] + 0.0)),
            Self::Double(items) => (items[a] + 0.0).total_cmp(&(items[b] + 0.0)),
            Self::String(items) | Self::Bytes(items) => items.bytes(a).cmp(items.bytes(b)),
            Self::List(lists, items) => {
                let (a, b) = (lists.range(a), lists.range(b));
                let mut orders = a.clone().zip(b.clone()).map(|(a, b)| items.compare(a, b));
                orders.find(|order| order.is_ne()).unwrap_or(a.len().cmp(&b.len()))
            }
            Self::Dictionary(coded) => coded.codes.get(a).cmp(&coded.codes.get(b)),
        }
    }
}

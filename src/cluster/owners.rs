//! Which worker owns a value. That depends on the value alone, so equal keys of any two tables land on one
//! worker.

use std::ops::RangeInclusive;

use super::ranges::Ranges;
use crate::storage::Column;

/// A value among the graph's ids goes by its ranges, an integer by a declared range, and all else by its hash.
#[derive(Clone, Copy)]
pub(super) struct Owners<'a> {
    pub vertices: Option<&'a Ranges>,
    /// Each is cut into equal blocks. The first that holds a value decides.
    pub declared: &'a [RangeInclusive<i64>],
    pub nodes: usize,
}

impl Owners<'_> {
    /// The rows that belong to each worker.
    pub fn split(self, column: &Column) -> Vec<Vec<u32>> {
        let column = column.decoded();
        let mut owners =
            self.vertices.map_or_else(|| vec![Ranges::NONE; column.len()], |it| it.owners(&column));
        if owners.contains(&Ranges::NONE) {
            let others = owners.iter_mut().zip(self.of_values(&column));
            others.filter(|(owner, _)| **owner == Ranges::NONE).for_each(|(owner, other)| *owner = other);
        }
        let mut rows = vec![Vec::new(); self.nodes];
        owners.into_iter().zip(0..).for_each(|(owner, row)| rows[usize::from(owner)].push(row));
        rows
    }

    fn of_values(self, column: &Column) -> Vec<u16> {
        let by_range = |row: usize| {
            let value = match column {
                Column::Int(items) => items[row].into(),
                Column::Long(items) => items[row],
                _ => return None,
            };
            let range = self.declared.iter().find(|range| range.contains(&value))?;
            let [offset, last] = [value, *range.end()].map(|end| u128::from(end.abs_diff(*range.start())));
            Some((offset * self.nodes as u128 / (last + 1)) as u16)
        };
        let by_hash = |hash: u64| (((hash >> 32) * self.nodes as u64) >> 32) as u16;
        hashes(column)
            .into_iter()
            .enumerate()
            .map(|(row, hash)| by_range(row).unwrap_or(by_hash(hash)))
            .collect()
    }
}

/// Equal values have equal hashes, on every machine.
pub(super) fn hashes(column: &Column) -> Vec<u64> {
    let mix = |word: u64| (word ^ word >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let of_float = |item: f64| if item.is_nan() { 0 } else { mix((item + 0.0).to_bits()) };
    match column {
        Column::Bool(items) => items.iter().map(|&item| mix(item.into())).collect(),
        Column::Int(items) => items.iter().map(|&item| mix(item as u64)).collect(),
        Column::Long(items) => items.iter().map(|&item| mix(item as u64)).collect(),
        Column::Float(items) => items.iter().map(|&item| of_float(item.into())).collect(),
        Column::Double(items) => items.iter().map(|&item| of_float(item)).collect(),
        Column::String(items) | Column::Bytes(items) => {
            items.iter().map(|item| mix(crc32fast::hash(item).into())).collect()
        }
        Column::List(lists, items) => {
            let (items, first) = (hashes(&items.slice(lists.extent())), lists.extent().start);
            lists.ranges().map(|list| list.fold(0, |hash, at| mix(hash ^ items[at - first]))).collect()
        }
        Column::Dictionary(_) => hashes(&column.decoded()),
    }
}

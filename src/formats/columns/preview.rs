//! A sample of the first values of a column, and what it suggests that the column holds.

use std::collections::BTreeSet;

use crate::formats::text::{NumberStyle, is_missing_mark, whole_id};

/// The first values of a column, as text. With none, it shows nothing.
#[derive(Default)]
pub(in crate::formats) struct Preview(pub Vec<String>);

impl Preview {
    /// The size of a sample.
    pub const ROWS: usize = 200;

    pub(super) fn present(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .map(String::as_str)
            .filter(|value| !value.is_empty() && !is_missing_mark(value.as_bytes()))
    }

    pub(super) fn all(&self, test: impl Fn(&str) -> bool) -> bool {
        self.present().next().is_some() && self.present().all(test)
    }

    pub(super) fn is_blank(&self) -> bool {
        !self.0.is_empty() && self.0.iter().all(String::is_empty)
    }

    /// Whether most values are numbers, be it with a currency or a unit.
    pub(super) fn is_numeric(&self) -> bool {
        let is_number = |value: &&str| {
            let first_word = value.split(' ').next().unwrap_or_default();
            NumberStyle::any_reads(first_word.trim_matches(['$', '€', '£', '¥', '%']).as_bytes())
        };
        2 * self.present().filter(is_number).count() > self.present().count()
    }

    /// Whether every value could be read as a weight.
    pub(super) fn is_all_numbers(&self) -> bool {
        self.present().count() == self.0.len()
            && self.0.iter().all(|it| NumberStyle::any_reads(it.as_bytes()))
    }

    pub(super) fn has_fractions(&self) -> bool {
        self.is_all_numbers() && self.0.iter().any(|it| it.contains('.') && whole_id(it.as_bytes()).is_none())
    }

    /// Whether all values start with a day, like `2024-03-01` or `1/3/2024`.
    pub fn is_dates(&self) -> bool {
        self.all(|value| {
            let day = value.split([' ', 'T']).next().unwrap_or_default();
            let digits = |part: &str| if part.bytes().all(|it| it.is_ascii_digit()) { part.len() } else { 0 };
            let parts: Vec<usize> = day.split(['-', '/', '.']).map(digits).collect();
            matches!(parts[..], [4, 1 | 2, 1 | 2] | [1 | 2, 1 | 2, 4])
        })
    }

    /// Whether all values could be days like `20240301`, or Unix times from 1990 to 2040 in seconds or finer.
    pub(super) fn may_be_times(&self) -> bool {
        const SECONDS: std::ops::Range<f64> = 631_152_000.0..2_208_988_800.0;
        let is_time =
            |value: &str, unit: f64| value.parse().is_ok_and(|it: f64| SECONDS.contains(&(it / unit)));
        let is_day = |day: u32| {
            (1900..2100).contains(&(day / 10_000))
                && (1..=12).contains(&(day / 100 % 100))
                && (1..=31).contains(&(day % 100))
        };
        self.all(|value| value.parse().is_ok_and(is_day))
            || [1.0, 1e3, 1e6, 1e9].into_iter().any(|unit| self.all(|value| is_time(value, unit)))
    }

    pub(super) fn may_be_years(&self) -> bool {
        self.all(|value| whole_id(value.as_bytes()).is_some_and(|year| (1800..2200).contains(&year)))
    }

    /// Whether the values count up from 0 or 1.
    pub fn counts_rows(&self) -> bool {
        let counts_from = |first: i64| {
            self.0.iter().zip(first..).all(|(value, row)| whole_id(value.as_bytes()) == Some(row))
        };
        !self.0.is_empty() && (counts_from(0) || counts_from(1))
    }

    pub fn is_distinct(&self) -> bool {
        BTreeSet::from_iter(&self.0).len() == self.0.len()
    }

    /// The share of all their distinct values that both columns have.
    pub fn overlap(&self, other: &Self) -> f64 {
        let (own, others) = (BTreeSet::from_iter(self.present()), BTreeSet::from_iter(other.present()));
        own.intersection(&others).count() as f64 / own.union(&others).count().max(1) as f64
    }
}

//! The names of columns.

use std::collections::{BTreeSet, HashMap};

use crate::error::{Result, counted};
use crate::syntax::{Name, refuse, suggestion};

/// Where a name or a `$n` is among `names`.
pub(super) fn position(names: &[String], Name { text, span }: &Name) -> Result<usize> {
    let found = match text.strip_prefix('$') {
        Some(digits) => digits.parse().ok().filter(|&position| position < names.len()),
        None => names.iter().position(|name| **name == **text),
    };
    found.ok_or_else(|| {
        let help = match text.starts_with('$') {
            true => format!("positions count from 0, among {}", counted(names.len(), "column")),
            false => suggestion(text, names.iter().map(String::as_str), "the columns are"),
        };
        refuse(span, format!("there is no column `{text}`"), help)
    })
}

/// Names columns in order. One with no name is called by its position, and a taken name gains a `1`.
pub(super) fn unique(wishes: impl IntoIterator<Item = Option<String>>) -> Vec<String> {
    let mut taken = HashMap::<String, BTreeSet<usize>>::new();
    let name = |(position, wish): (usize, Option<String>)| {
        let wish = wish.unwrap_or_else(|| format!("_COLUMN{position}_"));
        let stem = wish.trim_end_matches('1');
        let (lengths, wished) = (taken.entry(stem.into()).or_default(), wish.len() - stem.len());
        let ones = wished + lengths.range(wished..).zip(wished..).take_while(|(a, b)| *a == b).count();
        lengths.insert(ones);
        stem.to_owned() + &"1".repeat(ones)
    };
    wishes.into_iter().enumerate().map(name).collect()
}

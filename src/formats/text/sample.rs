//! The first rows of a file.

use std::cmp::Reverse;

use super::ids::is_missing_mark;
use super::numbers::NumberStyle;
use super::records::{Dialect, Records, Separator};
use crate::formats::columns::Preview;
use crate::storage::Type;

pub(super) const COMMENT_MARKS: &[u8] = b"#%";

/// In order of preference: the earlier one is the less likely to be part of a field.
pub(super) const DELIMITERS: &[u8] = b"\t;,|";

pub(super) struct Row {
    /// Up to the last that is not empty.
    pub fields: Vec<String>,
    /// With the empty ones at the end.
    pub written_fields: usize,
    pub starts_with_quote: bool,
    pub bytes: std::ops::Range<usize>,
    pub follows_blank: bool,
}

/// The first rows that are neither blank nor comments, as one separator splits them.
pub(super) struct Sample {
    pub separator: Separator,
    pub rows: Vec<Row>,
}

impl Row {
    pub fn field(&self, at: usize) -> &str {
        self.fields.get(at).map_or("", String::as_str)
    }

    pub fn is_number(&self, at: usize) -> bool {
        NumberStyle::any_reads(self.field(at).as_bytes())
    }

    /// Whether this is the line of dashes that SQL clients and Markdown put under a header.
    pub fn is_underline(&self) -> bool {
        let is_dashes = |field: &String| field.contains("---") && field.bytes().all(|it| b"-:".contains(&it));
        self.fields.iter().filter(|field| !field.is_empty()).all(is_dashes)
    }

    pub fn filled(&self) -> usize {
        self.fields.iter().filter(|field| !field.is_empty()).count()
    }
}

impl Sample {
    /// A row that cannot be split ends the sample. Parsing reports it later.
    pub fn split(text: &[u8], dialect: Dialect) -> Self {
        let mut records = Records::new(text, dialect);
        let (mut rows, mut follows_blank) = (Vec::new(), false);
        // The start of a row that is too wide still shows the separator.
        while rows.len() < Preview::ROWS
            && !records.is_full()
            && records.advance().unwrap_or_else(|_| records.is_full())
        {
            let used = records.fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1);
            if used > 0 {
                let fields = records.fields[..used]
                    .iter()
                    .map(|field| String::from_utf8_lossy(field).into())
                    .collect();
                let (written_fields, bytes) = (records.fields.len(), records.start..records.end);
                let starts_with_quote = records.is_quoted(0);
                rows.push(Row { fields, written_fields, starts_with_quote, bytes, follows_blank });
            }
            follows_blank = used == 0;
        }
        Self { separator: dialect.separator, rows }
    }
}

pub(super) fn preview(rows: &[Row], at: usize) -> Preview {
    Preview(rows.iter().map(|row| row.field(at).into()).collect())
}

/// Whether the values of a declared type are spelled as numbers.
pub(super) fn holds_numbers(ty: &Type) -> bool {
    ty.required().is_number() || matches!(ty.required(), Type::Decimal(_))
}

/// The positions at which nearly all rows have a number, if they have a value.
pub(super) fn numeric_positions(rows: &[Row], width: usize) -> Vec<usize> {
    let is_numeric = |&at: &usize| {
        let present =
            rows.iter().filter(|row| row.is_number(at) || !is_missing_mark(row.field(at).as_bytes()));
        let numbers = rows.iter().filter(|row| row.is_number(at)).count();
        numbers > 0 && 10 * numbers >= 9 * present.count()
    };
    (0..width).filter(is_numeric).collect()
}

/// The commonest number and how often it occurs. Of equals, the first wins.
pub(super) fn commonest(numbers: impl Iterator<Item = usize>) -> (usize, usize) {
    let numbers = Vec::from_iter(numbers);
    let counted = |&number: &usize| (number, numbers.iter().filter(|&&other| other == number).count());
    numbers.iter().map(counted).min_by_key(|&(_, count)| Reverse(count)).unwrap_or((0, 0))
}

//! The first rows of a file, and the separator that they show.

use std::cmp::Reverse;

use super::numbers::Spelling;
use super::records::{Dialect, Records, Separator};
use crate::formats::columns::Wanted;
use crate::formats::ending::Ending;

pub(in crate::formats) const COMMENT_MARKS: &[u8] = b"#%";
const SAMPLED_ROWS: usize = 200;

/// In order of preference: the earlier one is the less likely to be part of a field.
pub(super) const DELIMITERS: &[u8] = b"\t;,|";

pub(super) struct Row {
    /// Up to the last that is not empty.
    pub fields: Vec<String>,
    /// With the empty ones at the end.
    written_fields: usize,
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
        Spelling::any_reads(self.field(at).as_bytes())
    }

    pub fn filled(&self) -> usize {
        self.fields.iter().filter(|field| !field.is_empty()).count()
    }
}

impl Sample {
    /// A row that cannot be split ends the sample. Parsing reports it later.
    pub fn split(text: &[u8], separator: Separator) -> Self {
        let mut records = Records::new(text, Dialect { separator, comment_marks: COMMENT_MARKS });
        let (mut rows, mut follows_blank) = (Vec::new(), false);
        // The start of a row that is too wide still shows the separator.
        while rows.len() < SAMPLED_ROWS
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
                rows.push(Row { fields, written_fields, bytes, follows_blank });
            }
            follows_blank = used == 0;
        }
        Self { separator, rows }
    }

    /// Splits by the separator that gives the most rows one number of fields.
    pub fn detect(text: &[u8], wanted: Wanted, ending: Ending) -> Self {
        let least = wanted.least().max(2);
        let delimited = DELIMITERS.iter().map(|&delimiter| Self::split(text, Separator::Byte(delimiter)));
        let best = delimited
            .filter(|sample| {
                sample.agreeing(2) > 0 && (wanted.least() > 1 || sample.splits_one_column(wanted, ending))
            })
            .min_by_key(|sample| {
                Reverse((sample.is_headed(wanted), sample.agreeing(least), sample.agreeing(2)))
            });
        let blanks = Self::split(text, Separator::Blanks);
        let prefer_blanks = match &best {
            Some(best) if best.is_headed(wanted) => false,
            _ if ending == Ending::GraphalyticsEdges && blanks.agreeing(least) == blanks.rows.len() => true,
            None if blanks.has_labelled_numbers(wanted) => true,
            _ if wanted.least() == 1 => {
                best.is_none() && matches!(ending, Ending::Other | Ending::Foreign) && blanks.is_numeric()
            }
            None => true,
            // Tabs mixed with spaces, or decimal commas: `1 2 0,5`.
            Some(best) if blanks.is_numeric() => {
                !best.is_numeric() || blanks.agreeing(least) > best.agreeing(least)
            }
            Some(best) => {
                let is_minority = 2 * best.agreeing(2) < best.rows.len();
                (is_minority || blanks.is_headed(wanted)) && blanks.agreeing(least) > best.agreeing(2)
            }
        };
        if prefer_blanks { blanks } else { best.unwrap_or_else(|| Self::split(text, Separator::NONE)) }
    }

    /// Where a whole line may be one field, punctuation splits it only with further evidence.
    fn splits_one_column(&self, wanted: Wanted, ending: Ending) -> bool {
        let is_majority = 2 * self.agreeing(2) >= self.rows.len();
        match (self.separator, ending) {
            (Separator::Byte(b'\t'), _) => true,
            _ if self.has_labelled_numbers(wanted) => true,
            (_, Ending::Tsv) => self.is_headed(wanted),
            (Separator::Byte(b','), Ending::Csv) => true,
            _ if matches!(wanted, Wanted::Everything) => {
                is_majority && self.rows.iter().any(|row| !row.is_number(0) && row.filled() > 1)
            }
            _ => self.is_headed(wanted) || is_majority && self.rows.iter().all(|row| row.filled() == 1),
        }
    }

    /// Whether this is a vertex list that has more after each number, such as a name.
    fn has_labelled_numbers(&self, wanted: Wanted) -> bool {
        matches!(wanted, Wanted::Vertices)
            && self.rows.iter().all(|row| row.fields.len() > 1 && row.is_number(0))
    }

    /// How many rows share the commonest number of fields, among those with `least` or more.
    fn agreeing(&self, least: usize) -> usize {
        commonest(self.rows.iter().map(|row| row.written_fields).filter(|&fields| fields >= least)).1
    }

    fn is_headed(&self, wanted: Wanted) -> bool {
        let heads =
            |row: &Row| row.written_fields >= wanted.least().max(2) && wanted.is_named_by(&row.fields);
        self.rows.iter().take(super::header::DEEPEST).any(heads)
    }

    fn is_numeric(&self) -> bool {
        let is_number = |row: &Row, at| {
            row.is_number(at) && !row.field(at).ends_with(',') && !row.field(at).starts_with(',')
        };
        let numeric = |row: &&Row| row.fields.len() > 1 && (0..row.fields.len()).all(|at| is_number(row, at));
        2 * self.rows.iter().filter(numeric).count() >= self.rows.len().max(1)
    }
}

/// The commonest number and how often it occurs. Of equals, the first wins.
pub(super) fn commonest(numbers: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts: Vec<(usize, usize)> = Vec::new();
    for number in numbers {
        match counts.iter_mut().find(|(seen, _)| *seen == number) {
            Some((_, count)) => *count += 1,
            None => counts.push((number, 1)),
        }
    }
    counts.into_iter().min_by_key(|&(_, count)| Reverse(count)).unwrap_or((0, 0))
}

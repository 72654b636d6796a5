//! Telling the separator from the first rows.

use std::cmp::Reverse;
use std::path::Path;

use super::header::DEEPEST;
use super::numbers::NumberStyle;
use super::records::{Dialect, Separator};
use super::sample::{DELIMITERS, Row, Sample, commonest};
use crate::error::{Error, Result};
use crate::formats::columns::Wanted;
use crate::formats::ending::Ending;
use crate::message::message;

/// Splits by the separator that gives the most rows one number of fields.
pub(super) fn detect(text: &[u8], comment_marks: &[u8], wanted: Wanted, name: &Path) -> Result<Sample> {
    let split = |separator| Sample::split(text, Dialect { separator, comment_marks });
    let (least, ending) = (wanted.least().max(2), Ending::of(name));
    let lines = || split(Separator::NONE);
    // Under a header that is just the one wanted name, each line is one field.
    let is_lone_name = |first: &Row| {
        let has_marks = first.field(0).bytes().any(|byte| byte == b' ' || DELIMITERS.contains(&byte));
        !has_marks && wanted.is_plainly_named_by(&first.fields)
    };
    if wanted.least() == 1 && lines().rows.first().is_some_and(is_lone_name) {
        return Ok(lines());
    }
    let mut delimited: Vec<Sample> =
        DELIMITERS.iter().map(|&delimiter| split(Separator::Byte(delimiter))).collect();
    delimited.retain(|it| it.agreeing(2) > 0 && (wanted.least() > 1 || it.splits_one_column(wanted, ending)));
    let rank = |it: &Sample| (it.is_headed(wanted), it.agreeing(least), it.agreeing(2));
    let stray = |it: &Sample| delimited.iter().any(|other| it.is_part_of_fields(other));
    let order: Vec<_> = delimited.iter().map(|it| Reverse((rank(it), !stray(it)))).collect();
    let mut ranked: Vec<_> = order.into_iter().zip(delimited).collect();
    ranked.sort_by_key(|&(order, _)| order);

    let blanks = split(Separator::Blanks);
    let prefer_blanks = match &ranked[..] {
        [(_, best), ..] if best.is_headed(wanted) => false,
        _ if matches!(ending, Ending::GraphalyticsEdges | Ending::Gap { .. }) && blanks.is_uniform(least) => {
            true
        }
        [] if blanks.has_labelled_numbers(wanted) => true,
        _ if wanted.least() == 1 => {
            ranked.is_empty() && matches!(ending, Ending::Other | Ending::Foreign) && blanks.is_numeric()
        }
        [] => true,
        // Tabs mixed with spaces, or decimal commas: `1 2 0,5`.
        [(_, best), ..] if blanks.is_numeric() => {
            !best.is_numeric() && blanks.agreeing(least) >= best.agreeing(least)
                || blanks.agreeing(least) > best.agreeing(least)
        }
        [(_, best), ..] if best.is_uniform(least) => {
            let is_decimal =
                ending != Ending::Csv && blanks.is_uniform(least) && best.is_part_of_numbers(&blanks);
            return if is_decimal { Err(unclear(best, &blanks)) } else { first_of(ranked, least) };
        }
        [(_, best), ..] => {
            let is_minority = 2 * best.agreeing(2) < best.rows.len();
            let is_alone = blanks.is_uniform(least)
                && !best.inside(&blanks).any(|field| field.ends_with([',', ';', '|']))
                && !matches!(ending, Ending::Csv | Ending::Tsv);
            (is_minority || is_alone || blanks.is_headed(wanted)) && blanks.agreeing(least) > best.agreeing(2)
        }
    };
    match ranked.into_iter().next() {
        _ if prefer_blanks => Ok(blanks),
        Some((_, best)) => Ok(best),
        None => Ok(lines()),
    }
}

/// The best of the `ranked`, unless the next is as good. A tab is hardly ever part of a field.
fn first_of<Order: PartialEq>(mut ranked: Vec<(Order, Sample)>, least: usize) -> Result<Sample> {
    match &ranked[..] {
        [(order, best), (next, rival), ..]
            if order == next && best.separator != Separator::Byte(b'\t') && rival.is_uniform(least) =>
        {
            Err(unclear(best, rival))
        }
        _ => Ok(ranked.swap_remove(0).1),
    }
}

fn unclear(one: &Sample, other: &Sample) -> Error {
    let marks = [one, other]
        .map(|sample| if let Separator::Byte(byte) = sample.separator { byte.into() } else { ' ' });
    let [one, other] = marks.map(|mark| if mark == ' ' { "space".into() } else { format!("'{mark}'") });
    Error::data(format!("cannot tell whether {one} or {other} separates the fields")).with_help(message!(
        "say so with {} or {}",
        Separator = marks[0],
        Separator = marks[1]
    ))
}

impl Sample {
    /// Where only one column is wanted, whether there is evidence that this separator is not part of it.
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

    fn is_uniform(&self, least: usize) -> bool {
        self.agreeing(least) == self.rows.len()
    }

    fn is_headed(&self, wanted: Wanted) -> bool {
        let heads =
            |row: &Row| row.written_fields >= wanted.least().max(2) && wanted.is_named_by(&row.fields);
        self.rows.iter().take(DEEPEST).any(heads)
    }

    fn is_numeric(&self) -> bool {
        let is_number = |row: &Row, at| {
            row.is_number(at) && !row.field(at).ends_with(',') && !row.field(at).starts_with(',')
        };
        let numeric = |row: &&Row| row.fields.len() > 1 && (0..row.fields.len()).all(|at| is_number(row, at));
        2 * self.rows.iter().filter(numeric).count() >= self.rows.len().max(1)
    }

    /// The fields of `other` that hold this one's separator.
    fn inside<'a>(&self, other: &'a Self) -> impl Iterator<Item = &'a String> {
        let mark = char::from(self.separator.bytes()[0]);
        other.rows.iter().flat_map(|row| &row.fields).filter(move |field| field.contains(mark))
    }

    /// Whether, as `other` splits the rows, this separator is only ever a decimal comma.
    fn is_part_of_numbers(&self, other: &Self) -> bool {
        let is_decimal = |field: &String| NumberStyle::any_reads(field.as_bytes()) && !field.ends_with(',');
        self.separator == Separator::Byte(b',') && self.inside(other).all(is_decimal)
    }

    /// The same, or else the comma of `Lee, Ann`.
    fn is_part_of_fields(&self, other: &Self) -> bool {
        let is_prose = |field: &String| field.split(',').skip(1).all(|rest| rest.starts_with(' '));
        self.separator == Separator::Byte(b',')
            && other.separator != self.separator
            && self.inside(other).all(|field| is_prose(field) || NumberStyle::any_reads(field.as_bytes()))
    }
}

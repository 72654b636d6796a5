//! Edges that are spelled just like an earlier one but for their values, as nearly all are.
//!
//! Comparing the text between the values is several times as fast as parsing it again.

use super::record::{Ends, Record, Role};
use crate::error::Result;
use crate::formats::direction::Direction;
use crate::formats::graphs::attributed::edges::Edges;
use crate::formats::graphs::attributed::properties::Form;

const MOST_VALUES: usize = 12;

pub(super) struct Template {
    /// The text before each value, and the value's key.
    fields: Vec<(Vec<u8>, String)>,
    /// The places of the source and the target among them.
    ends: [usize; 2],
    /// The text after the last value.
    tail: Vec<u8>,
}

impl Template {
    /// That of the edge that starts `text`, if it has only a few strings and numbers.
    pub fn of(text: &[u8], ends: &Ends) -> Option<Self> {
        let (record, len) = Record::first(text).ok()??;
        let Record(mut record) = record.unwrapped().ok()?;
        record.sort_by_key(|(_, value)| value.as_ptr());
        let (mut fields, mut at) = (Vec::new(), 0);
        for (key, value) in &record {
            let start = text.element_offset(&value.as_bytes()[0])?;
            simple_value(&text[start..], false).filter(|_| ends.role(key) != Role::Direction)?;
            fields.push((text[at..start].to_vec(), key.to_string()));
            at = start + value.len();
        }
        let place = |role| record.iter().position(|(key, _)| ends.role(key) == role);
        let (ends, tail) = ([place(Role::Source)?, place(Role::Target)?], text[at..len].to_vec());
        (fields.len() <= MOST_VALUES).then_some(Self { fields, ends, tail })
    }

    /// Opens the edge that starts `text` and tells its length, if it fits.
    #[inline]
    pub fn open_edge(&self, text: &[u8], line: u64, edges: &mut Edges) -> Result<Option<usize>> {
        let mut values: [(&[u8], Form); MOST_VALUES] = [(b"", Form::Bare); _];
        let Some(rest) = self.split(text, &mut values) else { return Ok(None) };
        for (at, (_, key)) in self.fields.iter().enumerate().filter(|(at, _)| !self.ends.contains(at)) {
            let (value, form) = values[at];
            edges.set(key.as_bytes(), value, form, line)?;
        }
        edges.open(self.ends.map(|at| values[at].0), Direction::Unstated, line)?;
        Ok(Some(text.len() - rest.len()))
    }

    /// Finds the values, and gives what follows the edge.
    #[inline]
    fn split<'a>(&self, mut text: &'a [u8], values: &mut [(&'a [u8], Form)]) -> Option<&'a [u8]> {
        for (at, ((before, _), value)) in self.fields.iter().zip(values).enumerate() {
            let start = text.strip_prefix(&**before)?;
            (value.0, text) = simple_value(start, self.ends.contains(&at))?;
            value.1 = if start[0] == b'"' { Form::Quoted } else { Form::Bare };
        }
        text.strip_prefix(&*self.tail)
    }
}

/// The string without escapes or the number that starts `text`, and what follows. An id has no fraction.
#[inline]
fn simple_value(text: &[u8], is_id: bool) -> Option<(&[u8], &[u8])> {
    let digits_end = |at: usize| {
        Some(at + text[at..].iter().position(|byte| !byte.is_ascii_digit())?).filter(|&end| end > at)
    };
    if let [b'"', rest @ ..] = text {
        let (inside, rest) =
            rest.split_at(rest.iter().position(|&byte| matches!(byte, b'"' | b'\\' | ..b' '))?);
        return Some((inside, rest.strip_prefix(b"\"")?));
    }
    let start = usize::from(text.starts_with(b"-"));
    let whole = digits_end(start).filter(|&end| end == start + 1 || text[start] != b'0')?;
    Some(text.split_at(if text[whole] == b'.' && !is_id { digits_end(whole + 1)? } else { whole }))
}

//! The fast path for the commonest chunk: rows of one width, with no padding, blanks or comments.
//!
//! Fields are split and parsed in one pass. It takes a chunk whole or not at all, and reports no errors:
//! whatever it declines goes to a general parser, which gives the same columns for whatever it accepts.

use super::cells::Cells;
use super::kind::Kind;
use super::numbers::NumberStyle;
use super::records::{Dialect, Separator, trim, unquote};
use super::scan::find;

/// What every row must be like.
pub(in crate::formats) struct FastParser<'a> {
    pub dialect: Dialect<'a>,
    pub numbers: NumberStyle,
    pub width: usize,
    /// The field that each column is read from.
    pub positions: &'a [usize],
    /// The first field of every row, in a format that has one.
    pub tag: Option<u8>,
    /// A position and the header's name there, which is no number. A row with it may repeat the header.
    pub suspect: Option<(usize, &'a str)>,
    /// The columns that may lack values, as they will not be used.
    pub unused: &'a [usize],
}

/// One position in the rows.
#[derive(Default)]
struct Slot<'a> {
    cells: Option<Cells>,
    suspect: Option<&'a [u8]>,
    is_unused: bool,
    /// A row may not start with one of these.
    comment_marks: &'a [u8],
}

impl FastParser<'_> {
    pub fn parse(&self, text: &[u8], kinds: &[Kind]) -> Option<Vec<Cells>> {
        let separator = self.dialect.separator;
        let [one, other] = separator.bytes();
        if !(separator.is_unmistakable() || separator == Separator::NONE && self.width == 1) {
            return None;
        }
        // Fields are cut at ASCII bytes, so each is UTF-8 if the whole is.
        str::from_utf8(text).ok()?;
        let mut slots = self.slots(text, kinds)?;
        let (last, inner) = slots.get_mut(usize::from(self.tag.is_some())..)?.split_last_mut()?;
        let mut cursor = Cursor {
            text,
            parser: self,
            marks: [one, other, b'\n', b'\r'],
            ends: separator.field_ends(),
            unquoted: Vec::new(),
        };
        let mut at = 0;
        while at < text.len() {
            if let Some(tag) = self.tag {
                at = (text[at..].starts_with(&[tag, one])).then_some(at + 2)?;
            }
            let mut is_blank = true;
            for slot in &mut *inner {
                let end = cursor.read(slot, at, &mut is_blank)?;
                if end == text.len() || text[end] != one && text[end] != other {
                    return None;
                }
                at = end + 1;
            }
            let end = cursor.read(last, at, &mut is_blank)?;
            at = match text[end..] {
                _ if is_blank => return None,
                [b'\n', ..] => end + 1,
                [b'\r', b'\n', ..] => end + 2,
                [b'\r', ..] => end + 1,
                [b' ', b'\n', ..] if separator == Separator::Blanks => end + 2,
                [] => end,
                _ => return None,
            };
        }
        self.positions.iter().map(|&at| slots[at].cells.take()).collect()
    }

    fn slots(&self, text: &[u8], kinds: &[Kind]) -> Option<Vec<Slot<'_>>> {
        let lines = memchr::memchr_iter(b'\n', text).count() + 1;
        let rows = lines.min(text.len() / self.width.max(1) + 1);
        let mut slots: Vec<Slot> = std::iter::repeat_with(Slot::default).take(self.width).collect();
        for (&at, kind) in self.positions.iter().zip(kinds) {
            slots.get_mut(at)?.cells = Some(Cells::with_room(kind, rows, text.len() / self.width));
        }
        for &column in self.unused {
            slots[self.positions[column]].is_unused = true;
        }
        if let Some((at, suspect)) = self.suspect {
            slots.get_mut(at)?.suspect = Some(suspect.as_bytes());
        }
        slots.first_mut()?.comment_marks = self.dialect.comment_marks;
        Some(slots)
    }
}

struct Cursor<'a> {
    text: &'a [u8],
    parser: &'a FastParser<'a>,
    /// The bytes that end a field outside quotes, listed and as a table.
    marks: [u8; 4],
    ends: [bool; 256],
    unquoted: Vec<u8>,
}

impl Cursor<'_> {
    /// Reads the field at `at`, and tells where it ends. A row stays blank while its fields are empty.
    #[inline(always)]
    fn read(&mut self, slot: &mut Slot, at: usize, is_blank: &mut bool) -> Option<usize> {
        if let Some(cells) = &mut slot.cells
            && let Some(end) = cells.push_number(self.text, at, self.parser.numbers, &self.ends)
        {
            *is_blank = false;
            return Some(end);
        }
        let (end, is_empty) = self.cut(slot, at)?;
        *is_blank &= is_empty;
        Some(end)
    }

    /// The same for any field. Also tells whether it is empty.
    fn cut(&mut self, slot: &mut Slot, at: usize) -> Option<(usize, bool)> {
        let is_quoted = self.text.get(at) == Some(&b'"');
        let (field, end) = if is_quoted {
            self.unquoted.clear();
            let closing = unquote(self.text, at, |piece| self.unquoted.extend_from_slice(piece))?;
            (&self.unquoted[..], closing + 1)
        } else {
            let end = find(self.text, at, self.marks);
            let is_plain = match &self.text[at..end] {
                [] => self.parser.dialect.separator != Separator::Blanks,
                field => {
                    trim(field).len() == field.len() && slot.comment_marks.iter().all(|&it| it != field[0])
                }
            };
            is_plain.then_some((&self.text[at..end], end))?
        };
        if slot.suspect == Some(field) {
            return None;
        }
        match &mut slot.cells {
            None => (),
            Some(cells) if field.is_empty() && slot.is_unused && !cells.is_optional() => cells.push_blank(),
            Some(cells) if end == at => cells.push_gap().then_some(())?,
            Some(cells) if cells.minds_quotes() && !is_quoted => {
                cells.push_bare(field, self.parser.numbers).ok()?
            }
            Some(cells) => cells.push_utf8(field, self.parser.numbers).ok()?,
        }
        Some((end, field.is_empty()))
    }
}

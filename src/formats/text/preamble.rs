//! The lines above a file's rows: comments, and a spreadsheet's `sep=;`.

use super::chunks::Text;
use super::records::{Separator, is_comment};
use super::sample::COMMENT_MARKS;
use crate::error::{Error, Result};
use crate::formats::ReadOptions;

pub(in crate::formats) struct Preamble<'a> {
    /// The user's, or else the one that the file announces.
    pub separator: Option<Separator>,
    pub comment_marks: &'a [u8],
    /// The first comments and the last, each after the number of its line.
    pub comments: Vec<(u64, String)>,
}

impl<'a> Preamble<'a> {
    /// Leaves `text` at its first row.
    pub fn read(text: &mut Text, options: &'a ReadOptions) -> Result<Self> {
        const MOST_COMMENTS: usize = 100;
        let comment_marks = options.comments.as_deref().map_or(Ok(COMMENT_MARKS), checked_marks)?;
        let (mut comments, mut announced) = (Vec::new(), None);
        while let (number, Some(line)) = (text.line(), text.peek_line()?) {
            match (line, line.trim_ascii()) {
                (&[b's', b'e', b'p', b'=', byte], _) if announced.is_none() => {
                    announced = Some(char::from(byte))
                }
                (_, []) => (),
                (_, line) if is_comment(line, comment_marks) => {
                    comments.truncate(MOST_COMMENTS);
                    comments.push((number, String::from_utf8_lossy(line).into_owned()));
                }
                _ => break,
            }
            text.skip_line();
        }
        let separator = options.separator.or(announced).map(checked_separator).transpose()?;
        Ok(Self { separator, comment_marks, comments })
    }
}

fn checked_separator(mark: char) -> Result<Separator> {
    match mark {
        ' ' => Ok(Separator::Blanks),
        _ if mark.is_ascii() && Separator::Byte(mark as u8).is_unmistakable() => {
            Ok(Separator::Byte(mark as u8))
        }
        _ => Err(Error::data(format!("{mark:?} cannot separate fields"))),
    }
}

fn checked_marks(marks: &str) -> Result<&[u8]> {
    let starts_field = |mark: char| mark.is_ascii_digit() || "\".-+".contains(mark);
    match marks.chars().find(|&mark| !mark.is_ascii_graphic() || starts_field(mark)) {
        Some(mark) => Err(Error::data(format!("{mark:?} cannot start a comment"))),
        None => Ok(marks.as_bytes()),
    }
}

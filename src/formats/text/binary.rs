//! Zero bytes, which show that a file is damaged or is not text, unless a string in quotes holds them.

use memchr::{memchr_iter, memmem};

use super::chunks::Chunk;
use super::records::Dialect;
use crate::error::{Error, Result};

/// What a lost disk sector reads as. It is refused even in quotes, as it may hide the closing one.
const LOST_SECTOR: [u8; 512] = [0; _];

pub(super) fn refuse_binary(chunk: &Chunk, dialect: Dialect) -> Result<()> {
    let mut zeros = memchr_iter(0, &chunk.text).peekable();
    if zeros.peek().is_none() {
        return Ok(());
    }
    let mut quoted = dialect.quoted_fields(&chunk.text).map(|(_, inside)| inside).peekable();
    let is_bare = |&zero: &usize| {
        while quoted.next_if(|inside| inside.end <= zero).is_some() {}
        quoted.peek().is_none_or(|inside| zero < inside.start)
    };
    let Some(offset) = zeros.find(is_bare).or_else(|| memmem::find(&chunk.text, &LOST_SECTOR)) else {
        return Ok(());
    };
    let error = Error::data("this is not text: it holds a zero byte");
    Err(chunk.locate(error.with_help("is the file damaged, or in another format?"), offset))
}

/// Refuses a field that would not be read back.
pub(super) fn refuse_unreadable(field: &[u8]) -> Result<()> {
    if field.len() < LOST_SECTOR.len() || memmem::find(field, &LOST_SECTOR).is_none() {
        return Ok(());
    }
    let message =
        format!("a string has {} zero bytes in a row, which in text means damage", LOST_SECTOR.len());
    Err(Error::data(message).with_help("write it as .parquet"))
}

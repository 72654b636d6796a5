//! A position in a text that is parsed by tokens, and may be one line of any length.

use crate::error::{Error, Result};
use crate::formats::text::{FileChain, Text, endless, may_grow};

pub(super) struct Cursor {
    text: Text,
    /// The position in the text's buffer.
    at: usize,
    chain: Option<FileChain>,
}

impl Cursor {
    pub fn new(mut text: Text) -> Self {
        Self { chain: text.chain.take(), text, at: 0 }
    }

    /// Moves to the start of the input's next file, and tells whether there is one.
    pub fn next_file(&mut self) -> Result<bool> {
        let Some(chain) = &mut self.chain else { return Ok(false) };
        let Some(next) = chain.next(&self.text.monitor)? else { return Ok(false) };
        (self.text, self.at) = (next, 0);
        Ok(true)
    }

    /// The buffered bytes from the position on.
    #[inline]
    pub fn rest(&self) -> &[u8] {
        &self.text.peeked()[self.at..]
    }

    #[inline]
    pub fn advance(&mut self, bytes: usize) {
        self.at += bytes;
    }

    /// Buffers more bytes, and tells whether there were any.
    pub fn grow(&mut self) -> Result<bool> {
        self.settle();
        let had = self.text.peeked().len();
        if !may_grow(had) {
            return Err(self.locate(endless("value", had)));
        }
        Ok(self.text.peek_bytes(2 * had + 1)?.len() > had)
    }

    pub fn line(&mut self) -> u64 {
        self.settle();
        self.text.line() + u64::from(self.at == 1 && !self.rest().starts_with(b"\n"))
    }

    /// Gives an error this line.
    pub fn locate(&mut self, error: Error) -> Error {
        self.locate_below(error, 0)
    }

    pub fn locate_below(&mut self, error: Error, lines: u64) -> Error {
        let line = self.line() + lines;
        error.at_line(&self.text.name, line)
    }

    /// Consumes the bytes before the position, except a final CR, which may be the first half of a CRLF.
    fn settle(&mut self) {
        let kept = usize::from(self.text.peeked()[..self.at].ends_with(b"\r"));
        self.text.skip(self.at - kept);
        self.at = kept;
    }
}

//! JSON values one at a time. Only the outer brackets are read here, so that a document of any size streams.

use serde::de::IgnoredAny;
use serde_json::Deserializer;

use super::record::{Record, malformed, text};
use crate::error::{Error, Result};
use crate::formats::graphs::attributed::cursor::Cursor;
use crate::formats::messages::unexpected;
use crate::formats::parts;
use crate::formats::text::{as_text, lines};

pub(super) struct Values(pub Cursor);

impl Values {
    /// Lets `read` take all of the text, and gives any error its line.
    pub fn whole(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let ended = read(self).and_then(|()| match self.peek()? {
            Some(_) => Err(self.unexpected("the end of the file")),
            None if self.0.next_file()? => Err(parts::not_joinable()),
            None => Ok(()),
        });
        ended.map_err(|error| self.0.locate(error))
    }

    /// Lets `item` read values that follow one another, up to the end of the last file.
    pub fn sequence(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        loop {
            if self.peek()?.is_some() {
                item(self)?;
            } else if !self.0.next_file()? {
                return Ok(());
            }
        }
    }

    /// Lets `item` read each thing between a pair of brackets.
    pub fn items(
        &mut self,
        [open, close]: [u8; 2],
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.expect(open)?;
        if self.peek()? != Some(close) {
            item(self)?;
            while self.peek()? == Some(b',') {
                self.0.advance(1);
                item(self)?;
            }
        }
        self.expect(close)
    }

    pub fn key(&mut self) -> Result<String> {
        if self.peek()? != Some(b'"') {
            return Err(self.unexpected("a key in double quotes"));
        }
        let key = self.value(|value, _| Ok(text(value)?.into_owned()))?;
        self.expect(b':')?;
        Ok(key)
    }

    /// Hands the next value to `take`, as it is spelled.
    pub fn value<T>(&mut self, take: impl FnOnce(&str, u64) -> Result<T>) -> Result<T> {
        let len = self.parse(|rest, _| {
            let mut values = Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
            values.next().transpose().map(|_| values.byte_offset())
        })?;
        let line = self.0.line();
        let value = as_text(&self.0.rest()[..len])?;
        let taken = take(value, line)?;
        self.0.advance(len);
        Ok(taken)
    }

    /// Hands `take` the next record, its line, and the buffered text from it on.
    pub fn record(&mut self, mut take: impl FnMut(Record, u64, &[u8]) -> Result<()>) -> Result<()> {
        let len = self.parse(|rest, line| {
            Ok(Record::first(rest)?.map_or(Ok(0), |(record, len)| take(record, line, rest).map(|()| len)))
        })??;
        self.0.advance(len);
        Ok(())
    }

    /// Runs `attempt` on the buffered bytes. An error may only mean that the buffer ends within the value,
    /// so it is tried again on more, until the error stays in one place.
    fn parse<T>(&mut self, mut attempt: impl FnMut(&[u8], u64) -> serde_json::Result<T>) -> Result<T> {
        if self.peek()?.is_none() {
            return Err(self.unexpected("a value"));
        }
        let (line, mut failed_at) = (self.0.line(), None);
        loop {
            let error = match attempt(self.0.rest(), line) {
                Ok(parsed) => return Ok(parsed),
                Err(error) => error,
            };
            let place = Some((error.line(), error.column()));
            if std::mem::replace(&mut failed_at, place) == place || !self.0.grow()? {
                return Err(self.0.locate_below(malformed(&error), error.line().saturating_sub(1) as u64));
            }
        }
    }

    /// Moves to the next byte that is not blank.
    #[inline]
    pub fn peek(&mut self) -> Result<Option<u8>> {
        /// So many bytes are kept buffered, as the end of the buffer would pass for the end of a number.
        const LONGEST_NUMBER: usize = 1 << 10;
        loop {
            let rest = self.0.rest();
            let left = rest.trim_ascii_start().len();
            self.0.advance(rest.len() - left);
            if left > LONGEST_NUMBER || !self.0.grow()? {
                return Ok(self.0.rest().first().copied());
            }
        }
    }

    fn expect(&mut self, mark: u8) -> Result<()> {
        if self.peek()? != Some(mark) {
            return Err(self.unexpected(&format!("`{}`", char::from(mark))));
        }
        self.0.advance(1);
        Ok(())
    }

    fn unexpected(&self, wanted: &str) -> Error {
        unexpected(wanted, lines(self.0.rest()).next()).in_context("bad JSON")
    }
}

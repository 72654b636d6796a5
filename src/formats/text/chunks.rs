//! A stream of text, cut between rows into chunks that parse on their own.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use memchr::{memchr, memchr_iter, memchr2, memrchr2};

use super::chain::FileChain;
use super::records::{Dialect, is_comment};
use super::stream::Stream;
use crate::error::{Error, Result};
use crate::limits::afford;
use crate::monitor::Monitor;

/// A chunk and its parsed columns fit a core's own cache.
const CHUNK_BYTES: usize = 1 << 18;
const LONGEST_ROW: usize = 1 << 28;

pub(in crate::formats) struct Text {
    pub name: Arc<Path>,
    pub monitor: Monitor,
    stream: Stream,
    /// The share of a file that has been read.
    progress: Option<f64>,
    ended: bool,
    /// What has been read. The part before `start` is used up.
    buffer: Vec<u8>,
    start: usize,
    /// The number of the line at `start`, from 1.
    line: u64,
    /// The files that follow, if there are several. Only [`chunks`](Self::chunks) goes on into them.
    pub chain: Option<FileChain>,
}

/// Whole rows.
pub(in crate::formats) struct Chunk {
    pub text: Vec<u8>,
    /// About what share of a file ends with this chunk.
    pub progress: Option<f64>,
    pub name: Arc<Path>,
    pub first_line: u64,
}

impl Chunk {
    pub fn line_at(&self, offset: usize) -> u64 {
        self.first_line + count_lines(&self.text[..offset])
    }

    /// Gives an error the place of the byte at `offset`.
    pub fn locate(&self, error: Error, offset: usize) -> Error {
        error.at_line(&self.name, self.line_at(offset))
    }

    /// Visits each line that is not blank, trimmed and with its number, which any error is given too.
    #[inline]
    pub fn for_each_line(&self, mut visit: impl FnMut(&[u8], u64) -> Result<()>) -> Result<()> {
        let numbered = lines(&self.text).map(<[u8]>::trim_ascii).zip(self.first_line..);
        numbered.filter(|(line, _)| !line.is_empty()).try_for_each(|(line, number)| {
            visit(line, number).map_err(|error| error.at_line(&self.name, number))
        })
    }
}

impl Text {
    pub fn new(name: Arc<Path>, stream: Stream, monitor: Monitor) -> Self {
        Self {
            name,
            monitor,
            stream,
            progress: None,
            ended: false,
            buffer: Vec::new(),
            start: 0,
            line: 1,
            chain: None,
        }
    }

    /// The length of the whole text, if it is known beforehand.
    pub fn size(&self) -> Option<u64> {
        self.stream.size().filter(|_| self.chain.is_none())
    }

    /// Whether this is a file, not a pipe.
    pub fn can_restart(&self) -> bool {
        self.stream.can_restart()
    }

    /// Goes back to the first line.
    pub fn restart(&mut self) -> Result<()> {
        *self = match &self.chain {
            Some(chain) => chain.restarted(&self.monitor)?,
            None => Self::new(self.name.clone(), self.stream.restarted()?, self.monitor.clone()),
        };
        Ok(())
    }

    /// The number of the next line.
    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn note(&self, message: impl std::fmt::Display) {
        self.monitor.note_on(&self.name, message);
    }

    /// Gives an error the place of the next line.
    pub fn locate(&self, error: Error) -> Error {
        error.at_line(&self.name, self.line)
    }

    /// The next line without its end, which stays unread.
    pub fn peek_line(&mut self) -> Result<Option<&[u8]>> {
        let len = self.whole_rows(1, &<[u8]>::len)?;
        Ok(lines(&self.buffer[self.start..][..len]).next())
    }

    /// Uses up the line that was peeked at.
    pub fn skip_line(&mut self) {
        self.skip(line_after(&self.buffer[self.start..], 0));
    }

    /// Uses up lines until `count` have been, or there is no other.
    pub fn skip_lines(&mut self, count: u64) -> Result<()> {
        while self.line <= count && self.peek_line()?.is_some() {
            self.skip_line();
        }
        Ok(())
    }

    /// Uses up blank lines and comments.
    pub fn skip_comments(&mut self, marks: &[u8]) -> Result<()> {
        let is_skipped = |line: &[u8]| line.is_empty() || is_comment(line, marks);
        while self.peek_line()?.map(<[u8]>::trim_ascii).is_some_and(is_skipped) {
            self.skip_line();
        }
        Ok(())
    }

    /// The next lines, which stay unread.
    pub fn peek_chunk(&mut self) -> Result<Chunk> {
        let len = self.whole_rows(CHUNK_BYTES, &<[u8]>::len)?;
        Ok(self.chunk(self.buffer[self.start..][..len].to_vec()))
    }

    /// At least `wanted` bytes, unless the text ends sooner. They stay unread, and need not be whole lines.
    pub fn peek_bytes(&mut self, wanted: usize) -> Result<&[u8]> {
        self.monitor.check()?;
        if !self.ended && self.peeked().len() < wanted {
            self.fill(wanted.max(CHUNK_BYTES)).map_err(|error| Error::from(error).in_file(&self.name))?;
        }
        Ok(self.peeked())
    }

    /// As much of the start of what is unread as shows its format. It may end within a line.
    pub fn head(&mut self) -> Result<&[u8]> {
        const HEAD_BYTES: usize = 1 << 16;
        self.peek_bytes(HEAD_BYTES).map(|bytes| &bytes[..bytes.len().min(HEAD_BYTES)])
    }

    /// All that has been peeked at.
    #[inline]
    pub fn peeked(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// Uses up bytes that were peeked at.
    pub fn skip(&mut self, bytes: usize) {
        let skipped = &self.buffer[self.start..][..bytes];
        self.line += count_lines(skipped);
        self.chain.iter_mut().for_each(|chain| chain.skip(skipped));
        self.start += bytes;
    }

    /// The rest of the text. With a dialect, a quoted line end does not end a row.
    pub fn chunks(&mut self, dialect: Option<Dialect>) -> impl Iterator<Item = Result<Chunk>> + Send {
        self.chunks_by(move |lines| dialect.map_or(lines.len(), |dialect| dialect.whole_rows(lines)))
    }

    /// The same, where `row_bytes` tells how many bytes of some whole lines are whole rows.
    pub fn chunks_by(
        &mut self,
        row_bytes: impl Fn(&[u8]) -> usize + Send,
    ) -> impl Iterator<Item = Result<Chunk>> + Send {
        std::iter::from_fn(move || self.take_chunk(&row_bytes).transpose())
    }

    fn take_chunk(&mut self, row_bytes: &dyn Fn(&[u8]) -> usize) -> Result<Option<Chunk>> {
        let is_skipped = self.chain.as_ref().is_some_and(FileChain::skips_rows);
        let mut len = if is_skipped { 0 } else { self.whole_rows(CHUNK_BYTES, row_bytes)? };
        while len == 0
            && let Some(chain) = &mut self.chain
            && let Some(next) = chain.next(&self.monitor)?
        {
            *self = Self { chain: self.chain.take(), ..next };
            len = self.whole_rows(CHUNK_BYTES, row_bytes)?;
        }
        self.buffer.drain(..std::mem::take(&mut self.start));
        let rest = self.buffer.split_off(len);
        let text = std::mem::replace(&mut self.buffer, rest);
        let chunk = self.chunk(text);
        self.line += count_lines(&chunk.text);
        Ok((len > 0).then_some(chunk))
    }

    fn chunk(&self, text: Vec<u8>) -> Chunk {
        let of_all = |share| self.chain.as_ref().map_or(share, |chain| chain.progress(share));
        Chunk { text, progress: self.progress.map(of_all), name: self.name.clone(), first_line: self.line }
    }

    /// Reads until about `wanted` bytes are at hand, and tells how many of them are whole rows.
    /// That is zero only at the end of the text.
    fn whole_rows(&mut self, mut wanted: usize, row_bytes: &dyn Fn(&[u8]) -> usize) -> Result<usize> {
        loop {
            self.peek_bytes(wanted)?;
            let unread = self.peeked();
            // A final CR may be the first half of a CRLF.
            let settled = unread.strip_suffix(b"\r").unwrap_or(unread);
            let lines = memrchr2(b'\n', b'\r', settled).map_or(0, |last| last + 1);
            match row_bytes(&unread[..lines]) {
                _ if self.ended => return Ok(unread.len()),
                0 if may_grow(unread.len()) => wanted = 2 * unread.len(),
                0 => return Err(self.locate(endless("row", unread.len()))),
                whole => return Ok(whole),
            }
        }
    }

    fn fill(&mut self, wanted: usize) -> std::io::Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        let mut filled = self.buffer.len();
        self.buffer.resize(wanted, 0);
        while filled < wanted && !self.ended {
            match self.stream.read(&mut self.buffer[filled..]) {
                Ok(0) => self.ended = true,
                Ok(bytes) => filled += bytes,
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => (),
                Err(error) => return Err(error),
            }
        }
        self.buffer.truncate(filled);
        if let Some((done, total)) = self.stream.progress() {
            self.monitor.progress("reading", done, total);
            self.progress = Some(done as f64 / total as f64);
        }
        Ok(())
    }
}

/// Whether an unfinished row of this length may be read further.
pub(in crate::formats) fn may_grow(bytes: usize) -> bool {
    bytes < LONGEST_ROW && afford(2 * bytes).is_ok()
}

pub(in crate::formats) fn endless(what: &str, bytes: usize) -> Error {
    Error::data(format!("this {what} has not ended after {} MiB", bytes >> 20))
        .with_help("is a quote left open?")
}

/// Where the line after the one that holds `at` starts. Lines end in LF, CRLF or CR.
#[inline]
pub(in crate::formats) fn line_after(text: &[u8], at: usize) -> usize {
    match memchr2(b'\n', b'\r', &text[at..]).map(|found| at + found) {
        Some(end) if text[end..].starts_with(b"\r\n") => end + 2,
        Some(end) => end + 1,
        None => text.len(),
    }
}

/// The lines without their ends.
pub(in crate::formats) fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let line = text.split_off(..line_after(text, 0)).filter(|line| !line.is_empty())?;
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        Some(line.strip_suffix(b"\r").unwrap_or(line))
    })
}

/// The lines that are not blank, trimmed.
pub(in crate::formats) fn filled_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    lines(text).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
}

fn count_lines(text: &[u8]) -> u64 {
    let feeds = memchr_iter(b'\n', text).count();
    if memchr(b'\r', text).is_none() {
        return feeds as u64;
    }
    let pairs: u32 = text.iter().zip(&text[1..]).map(|(&a, &b)| u32::from((a == b'\r') & (b == b'\n'))).sum();
    (feeds + memchr_iter(b'\r', text).count() - pairs as usize) as u64
}

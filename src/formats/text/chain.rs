//! Text in several files, which is read as if it were one, with the layout of the first.

use std::sync::Arc;

use super::chunks::{Text, filled_lines};
use super::records::is_comment;
use super::sample::COMMENT_MARKS;
use crate::error::{Error, Result};
use crate::formats::columns::has_edge_role;
use crate::formats::parts::Part;
use crate::monitor::Monitor;

pub(in crate::formats) struct FileChain {
    parts: Arc<[Part]>,
    /// The one that is being read.
    current: usize,
    /// What the first has above its rows: comments, a title and the header.
    heading: Vec<u8>,
}

impl FileChain {
    /// Starts with the first file that has a row below its first line, as an empty one shows no layout.
    pub fn open(mut parts: Vec<Part>, monitor: &Monitor) -> Result<Text> {
        parts[0].partition.iter().try_for_each(|(column, _)| leave_out(column, monitor))?;
        let (mut leader, mut most) = (0, 0);
        for (at, part) in parts.iter().enumerate() {
            let mut text = Text::of_part(part, monitor)?;
            let rows = filled_lines(text.peek_bytes(1)?).filter(|line| !is_comment(line, COMMENT_MARKS));
            let count = rows.take(2).count();
            if count > most {
                (leader, most) = (at, count);
            }
            if most == 2 {
                break;
            }
        }
        parts[..=leader].rotate_right(1);
        Self::start(parts.into(), monitor)
    }

    fn start(parts: Arc<[Part]>, monitor: &Monitor) -> Result<Text> {
        let mut text = Text::of_part(&parts[0], monitor)?;
        text.chain = Some(Self { parts, current: 0, heading: Vec::new() });
        Ok(text)
    }

    pub(super) fn restarted(&self, monitor: &Monitor) -> Result<Text> {
        Self::start(self.parts.clone(), monitor)
    }

    /// Records lines that the first file's reader skipped, which the other files must repeat.
    pub(super) fn skip(&mut self, lines: &[u8]) {
        self.heading.extend(lines);
    }

    /// The share of all the files that ends with this share of the current one.
    pub(super) fn progress(&self, share: f64) -> f64 {
        (self.current as f64 + share) / self.parts.len() as f64
    }

    /// Whether the current file only shows the layout, and another process takes its rows.
    pub(super) fn skips_rows(&self) -> bool {
        !self.parts[self.current].portion.has_middle()
    }

    /// The next file, past its heading. Another heading could mean that its columns are in another order.
    pub fn next(&mut self, monitor: &Monitor) -> Result<Option<Text>> {
        let is_taken = |&at: &usize| self.parts[at].portion.has_middle();
        let Some(next) = (self.current + 1..self.parts.len()).find(is_taken) else { return Ok(None) };
        self.current = next;
        let mut text = Text::of_part(&self.parts[next], monitor)?;
        for expected in filled_lines(&self.heading) {
            text.skip_comments(b"")?;
            let Some(found) = text.peek_line()?.map(<[u8]>::trim_ascii) else { break };
            match [expected, found].map(|line| is_comment(line, COMMENT_MARKS)) {
                _ if found == expected => text.skip_line(),
                // Comments may give each file's own counts or date.
                [true, true] if without_digits(found).eq(without_digits(expected)) => text.skip_line(),
                [true, false] => (),
                _ => {
                    let (first, expected) = (self.parts[0].name.display(), String::from_utf8_lossy(expected));
                    let message = format!("this file should start as `{first}` does, with `{expected}`");
                    let help = "give all the files the same header and comments";
                    return Err(text.locate(Error::data(message).with_help(help)));
                }
            }
        }
        Ok(Some(text))
    }
}

/// Partition columns are not read for text files, which is an error if one names an end or a weight.
fn leave_out(column: &str, monitor: &Monitor) -> Result<()> {
    let fault = format!("the column `{column}` is in the names of folders, and is not read for text files");
    if has_edge_role(column) {
        return Err(
            Error::data(fault).with_help("save the table as Parquet, or partition it by another column")
        );
    }
    monitor.note(&fault);
    Ok(())
}

fn without_digits(line: &[u8]) -> impl Iterator<Item = &u8> {
    line.iter().filter(|byte| !byte.is_ascii_digit())
}

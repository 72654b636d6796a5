//! Text in several files, which is read as if it were one, with the layout of the first.

use std::sync::Arc;

use super::chunks::{Text, lines};
use super::records::is_comment;
use super::sample::COMMENT_MARKS;
use crate::error::{Error, Result};
use crate::formats::columns::Wanted;
use crate::formats::parts::Part;
use crate::monitor::Monitor;

pub(in crate::formats) struct Sequel {
    parts: Arc<[Part]>,
    /// The one that is being read.
    current: usize,
    /// What the first has above its rows: comments, a title and the header.
    heading: Vec<u8>,
}

impl Sequel {
    /// The rows lack any column that is in the names of their folders, so that may be no part of an edge.
    pub fn new(parts: Vec<Part>, monitor: &Monitor) -> Result<Self> {
        for (column, _) in &parts[0].partition {
            let names = |names: &[&str]| Vec::from_iter(names.iter().map(|&name| name.to_owned()));
            let is_end = [["source", column], [column, "target"]]
                .iter()
                .any(|ends| Wanted::Edges.is_named_by(&names(ends)));
            let is_weight = Wanted::Edges
                .under_header(&names(&["source", "target", column]))
                .is_ok_and(|read| read.len() == 3);
            let fault =
                format!("the column `{column}` is in the names of folders, and is not read for text files");
            if is_end || is_weight {
                return Err(Error::data(fault)
                    .with_help("save the table as Parquet, or partition it by another column"));
            }
            monitor.note(&fault);
        }
        Ok(Self::at_start(parts.into()))
    }

    fn at_start(parts: Arc<[Part]>) -> Self {
        Self { parts, current: 0, heading: Vec::new() }
    }

    /// The first file again, from its start.
    pub(super) fn restarted(&self, monitor: &Monitor) -> Result<Text> {
        Ok(Text::of_part(&self.parts[0], monitor)?.followed_by(Self::at_start(self.parts.clone())))
    }

    /// Takes note of lines that are no rows.
    pub(super) fn skip(&mut self, lines: &[u8]) {
        self.heading.extend(lines);
    }

    /// The share of all the files that ends with this share of the current one.
    pub(super) fn progress(&self, share: f64) -> f64 {
        (self.current as f64 + share) / self.parts.len() as f64
    }

    /// The next file, past its heading. Another heading could mean that its columns are in another order.
    pub(super) fn next(&mut self, monitor: &Monitor) -> Result<Option<Text>> {
        let Some(part) = self.parts.get(self.current + 1) else { return Ok(None) };
        self.current += 1;
        let mut text = Text::of_part(part, monitor)?;
        for expected in lines(&self.heading).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()) {
            while text.peek_line()?.is_some_and(|line| line.trim_ascii().is_empty()) {
                text.skip_line();
            }
            let Some(found) = text.peek_line()?.map(<[u8]>::trim_ascii) else { break };
            match [expected, found].map(|line| is_comment(line, COMMENT_MARKS)) {
                _ if found == expected => text.skip_line(),
                // Comments may give each file's own counts or date.
                [true, true] if without_digits(found).eq(without_digits(expected)) => text.skip_line(),
                [true, false] => (),
                _ => {
                    let (first, expected) = (self.parts[0].name.display(), String::from_utf8_lossy(expected));
                    return Err(text
                        .locate(Error::data(format!(
                            "this file should start as `{first}` does, with `{expected}`"
                        )))
                        .with_help("give all the files the same header and comments"));
                }
            }
        }
        Ok(Some(text))
    }
}

fn without_digits(line: &[u8]) -> impl Iterator<Item = &u8> {
    line.iter().filter(|byte| !byte.is_ascii_digit())
}

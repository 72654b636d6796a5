//! A vertex and its neighbours to a line: adjacency lists, and SIF, which puts the kind of edge between them.

use memchr::{memchr, memmem, memrchr2};

use crate::error::{Error, Result};
use crate::formats::loader::Loader;
use crate::formats::text::{Cells, Chunk, Kind, Text, filled_lines, lines, unclear_comment};
use crate::formats::{ReadContext, ReadOptions};
use crate::limits::take_affordably;
use crate::message::message;
use crate::pipeline::in_order;
use crate::storage::Column;
use crate::storage::graph::EdgeBatch;

/// The command that wrote the file, the time, and the graph's name.
const BANNER_LINES: u64 = 3;

pub(super) fn has_networkx_banner(head: &[u8]) -> bool {
    let mut lines = lines(head);
    ["#", "# GMT ", "#"]
        .iter()
        .all(|start| lines.next().is_some_and(|line| line.starts_with(start.as_bytes())))
}

/// Whether neighbours have lines of their own, which end in their attributes, or there are only degrees of 0.
pub(super) fn is_multiline(head: &[u8]) -> bool {
    let whole = &head[..memrchr2(b'\n', b'\r', head).unwrap_or(head.len())];
    let data = |text| filled_lines(text).filter(|line| line[0] != b'#');
    let has_attributes =
        |line: &[u8]| line.ends_with(b"{}") || line.ends_with(b"}") && memmem::find(line, b"{'").is_some();
    data(head).any(has_attributes)
        || has_networkx_banner(head) && data(whole).all(|line| line.ends_with(b" 0") && line.len() > 2)
}

/// Which lines are comments.
#[derive(Clone, Copy)]
pub(super) enum Comments<'a> {
    /// Those that start with one of these marks.
    Given(&'a [u8]),
    /// Those that start with `#` and a blank.
    Usual,
}

impl<'a> Comments<'a> {
    /// Uses up networkx's banner, if there is one. No comment follows that.
    pub fn after_banner(text: &mut Text, options: &'a ReadOptions) -> Result<Self> {
        let has_banner = has_networkx_banner(text.head()?);
        text.skip_lines(if has_banner { BANNER_LINES } else { 0 })?;
        let given = options.comments.as_deref().or(has_banner.then_some(""));
        Ok(given.map_or(Self::Usual, |marks| Self::Given(marks.as_bytes())))
    }

    pub fn include(self, line: &[u8]) -> Result<bool> {
        match (self, line) {
            (Self::Given(marks), [first, ..]) => Ok(marks.contains(first)),
            (_, [b'#'] | [b'#', b' ' | b'\t' | b'#', ..]) => Ok(true),
            (_, [b'#', ..]) => Err(unclear_comment(line)),
            _ => Ok(false),
        }
    }

    /// Whether a word starts a comment that ends its line.
    fn start_at(self, word: &[u8]) -> bool {
        match (self, word) {
            (Self::Given(marks), [mark]) => marks.contains(mark),
            _ => word == b"#",
        }
    }
}

#[derive(Clone, Copy)]
struct Syntax<'a> {
    /// A space stands for any run of blanks.
    separator: u8,
    has_kinds: bool,
    comments: Comments<'a>,
}

pub(in crate::formats) fn read_adjlist(mut text: Text, context: ReadContext) -> Result<Loader> {
    let comments = Comments::after_banner(&mut text, context.options)?;
    let separator = given_separator(context.options)?.map_or_else(|| only_separator(text.head()?), Ok)?;
    read(text, Syntax { separator, has_kinds: false, comments }, context)
}

pub(in crate::formats) fn read_sif(mut text: Text, context: ReadContext) -> Result<Loader> {
    let comments = Comments::after_banner(&mut text, context.options)?;
    // Cytoscape's rule: in a file with tabs, spaces belong to the names.
    let has_tabs = lines(text.head()?).any(|line| line.trim_ascii().contains(&b'\t'));
    let separator = given_separator(context.options)?.unwrap_or(if has_tabs { b'\t' } else { b' ' });
    read(text, Syntax { separator, has_kinds: true, comments }, context)
}

fn given_separator(options: &ReadOptions) -> Result<Option<u8>> {
    match options.separator {
        Some(letter) if !letter.is_ascii() => Err(Error::data("the separator must be an ASCII character")),
        given => Ok(given.map(|letter| letter as u8)),
    }
}

/// Lines of any width cannot show which of two marks is the separator.
fn only_separator(head: &[u8]) -> Result<u8> {
    let whole = &head[..memrchr2(b'\n', b'\r', head).unwrap_or(head.len())];
    let data = || lines(whole).map(<[u8]>::trim_ascii).filter(|line| !line.starts_with(b"#"));
    let occurs = |mark: &u8| data().any(|line| memchr(*mark, line).is_some());
    let ends_vertex = |line: &[u8]| {
        line.split(u8::is_ascii_whitespace).take(2).any(|word| word.ends_with(b":") || word == b"->")
    };
    match b" \t,;".iter().copied().filter(occurs).collect::<Vec<_>>()[..] {
        _ if data().next().is_some_and(ends_vertex) => {
            Err(Error::data("an adjacency list has only a separator between a vertex and its neighbours")
                .with_help(message!("remove the `:` or `->`; if it is part of an id, give {}", Separator)))
        }
        [] => Ok(b' '),
        [only] => Ok(only),
        [first, second, ..] => {
            let (first, second) = (char::from(first), char::from(second));
            Err(Error::data(format!("either {first:?} or {second:?} may separate the ids"))
                .with_help(message!("say which with {}", Separator)))
        }
    }
}

fn read(mut text: Text, syntax: Syntax, context: ReadContext) -> Result<Loader> {
    let mut loader = Loader::new(context, false, false)?;
    let add = |(vertices, edges)| {
        loader.add_vertices(&vertices, 0)?;
        loader.add(edges)
    };
    in_order(text.chunks(None), |chunk| syntax.parse(&chunk), add)?;
    Ok(loader)
}

impl Syntax<'_> {
    /// The vertices that start the lines, and their edges.
    fn parse(self, chunk: &Chunk) -> Result<(Column, EdgeBatch)> {
        let (mut vertices, mut targets) = (Cells::new(&Kind::Id), Cells::new(&Kind::Id));
        // For each edge, the position of its source among the vertices.
        let (mut sources, mut source) = (Vec::new(), 0);
        chunk.for_each_line(|line, _| {
            if self.comments.include(line)? {
                return Ok(());
            }
            let separates = |byte: &u8| *byte == self.separator || self.separator == b' ' && *byte == b'\t';
            let mut words = line.split(separates).map(<[u8]>::trim_ascii).filter(|word| !word.is_empty());
            let Some(vertex) = words.next() else { return Ok(()) };
            let has_kind = self.has_kinds && words.next().is_some();
            let before = sources.len();
            for word in words.take_while(|word| !self.comments.start_at(word)) {
                targets.push_id(word)?;
                sources.push(source);
            }
            if has_kind && sources.len() == before {
                return Err(Error::data("this line should be `SOURCE KIND TARGET`, or a vertex alone")
                    .with_help(message!("if this is an edge list, read it with {}", Format = "edges")));
            }
            source += 1;
            vertices.push_id(vertex)
        })?;
        let vertices = vertices.finish();
        let edges = EdgeBatch::new(take_affordably(&vertices, &sources)?, targets.finish(), None)?;
        Ok((vertices, edges))
    }
}

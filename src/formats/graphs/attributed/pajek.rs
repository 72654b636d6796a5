//! Pajek's networks: `*Vertices N`, their labels, and then sections of arcs and edges.

use std::path::Path;

use super::draft::Draft;
use super::properties::Form;
use super::vertices::Field;
use super::{second_graph, without_references};
use crate::error::{Error, Result};
use crate::formats::ReadContext;
use crate::formats::direction::Direction;
use crate::formats::ending::plain_extension;
use crate::formats::loader::Loader;
use crate::formats::messages::{CUT_SHORT, shown};
use crate::formats::text::{Text, filled_lines, plain_integer};
use crate::storage::graph::check_vertex_count;

/// Whether there is a line `*Vertices N`. Pajek ignores whatever comes before it, but that may as well be
/// the rows of a table. So unless the file is named as Pajek's, only comments and one title may.
pub(in crate::formats::graphs) fn starts(head: &[u8], name: &Path) -> bool {
    let most_titles = match &*plain_extension(name) {
        "net" | "paj" | "pajek" => usize::MAX,
        "csv" | "tsv" => 0,
        _ => 1,
    };
    let titles = |above: usize| filled_lines(head).take(above).filter(|line| !b"%*#".contains(&line[0]));
    filled_lines(head).position(is_size_line).is_some_and(|above| titles(above).count() <= most_titles)
}

fn is_size_line(line: &[u8]) -> bool {
    let mut words = words(line);
    words.next().is_some_and(|first| first.eq_ignore_ascii_case(b"*vertices"))
        && words.next().and_then(plain_integer).is_some()
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Start,
    Vertices,
    /// An edge to a line.
    Pairs(Direction),
    /// A vertex and its neighbours to a line.
    Lists(Direction),
    Matrix,
    /// A project's partition, vector or the like, which has a `*Vertices` line of its own.
    Other,
}

struct Parser<'a> {
    draft: Draft<'a>,
    /// The number of vertices, once it is declared.
    size: Option<i64>,
    /// How many vertices a two-mode network has on its first side.
    first_side: Option<i64>,
    section: Section,
    /// The line that starts the section, and the number of items that it declares.
    heading: (u64, Option<i64>),
    /// The section's lines so far, or a matrix's entries.
    items: i64,
}

pub(in crate::formats) fn read(mut text: Text, context: ReadContext) -> Result<Loader> {
    let mut parser = Parser {
        draft: Draft::new(&text, false, context),
        size: None,
        first_side: None,
        section: Section::Start,
        heading: (1, None),
        items: 0,
    };
    text.chunks(None).try_for_each(|chunk| chunk?.for_each_line(|line, number| parser.line(line, number)))?;
    parser.end_section().map_err(|error| error.at_line(&text.name, parser.heading.0))?;
    let size = parser.size.ok_or_else(|| Error::data("there is no line `*Vertices N`"))? as usize;

    let draft = parser.draft;
    if draft.vertices.len() >= size {
        let labels = draft.vertices.labels(&[Field::Label]);
        return draft.finish(|draft| draft.vertices.by_key(Field::Id, labels));
    }
    if draft.vertices.has(Field::Label) {
        draft.note("labels are not used as ids, as a vertex has no label");
    }
    let mut loader = draft.finish(|draft| draft.vertices.as_written())?;
    loader.builder.expect_vertices(size as u64)?;
    loader.add_numbered_vertices(1, size, None)?;
    Ok(loader)
}

impl Parser<'_> {
    fn line(&mut self, line: &[u8], number: u64) -> Result<()> {
        let mut words = words(line);
        let Some(first) = words.next().filter(|first| first[0] != b'%') else { return Ok(()) };
        match self.section {
            _ if first[0] == b'*' => return self.start_section(first, words, number),
            Section::Start | Section::Other => (),
            Section::Vertices => {
                self.draft.vertices.push(self.vertex(first)?, number)?;
                let (label, rest) = next_text(&line[first.len()..])?;
                let (label, vertices) = (without_references(label), &mut self.draft.vertices);
                vertices.set(Field::Label, &label)?;
                vertices.set_attribute(
                    b"label",
                    &label,
                    if label.is_empty() { Form::Null } else { Form::Quoted },
                )?;
                let texts = texts(rest);
                let placed = texts
                    .iter()
                    .take(3)
                    .take_while(|text| fast_float2::parse::<f64, _>(text).is_ok())
                    .count();
                let coordinates =
                    [b"x", b"y", b"z"].into_iter().zip(&texts[..placed]).map(|(axis, &at)| [&axis[..], at]);
                coordinates
                    .chain(parameters(&texts[placed..]))
                    .try_for_each(|[name, value]| vertices.set_attribute(name, value, Form::Bare))?;
            }
            Section::Pairs(direction) => {
                let target =
                    words.next().ok_or_else(|| Error::data("this line should be `FROM TO [WEIGHT]`"))?;
                let mut words = words.peekable();
                if let Some(weight) = words.next_if(|word| is_weight(word)) {
                    self.draft.edges.set(b"weight", weight, Form::Bare, number)?;
                }
                if let Some(start) = words.next().and_then(|word| line.element_offset(&word[0])) {
                    parameters(&texts(&line[start..])).try_for_each(|[name, value]| {
                        self.draft.edges.set_property(name, value, Form::Bare)
                    })?;
                }
                self.draft.push([self.vertex(first)?, self.vertex(target)?], direction, number)?;
            }
            Section::Lists(direction) => {
                let source = self.vertex(first)?;
                for target in words {
                    self.draft.push([source, self.vertex(target)?], direction, number)?;
                }
            }
            Section::Matrix => {
                return [first].into_iter().chain(words).try_for_each(|word| self.entry(word, number));
            }
        }
        self.items += 1;
        Ok(())
    }

    fn start_section<'w>(
        &mut self,
        name: &[u8],
        words: impl Iterator<Item = &'w [u8]>,
        number: u64,
    ) -> Result<()> {
        self.end_section()?;
        let mut counts = words.map_while(|word| plain_integer(word).filter(|&count| count >= 0));
        let (count, name) = (counts.next(), name.to_ascii_lowercase());
        (self.heading, self.items) = ((number, count), 0);
        self.section = match &name[1..] {
            b"partition" | b"vector" | b"permutation" | b"cluster" | b"hierarchy" => Section::Other,
            b"vertices" if self.section == Section::Other => Section::Other,
            b"network" | b"vertices" if self.size.is_some() => return Err(second_graph()),
            b"network" | b"description" if self.size.is_none() => Section::Start,
            b"vertices" => {
                let size = count.ok_or_else(no_vertices)?;
                check_vertex_count(size as u64)?;
                (self.size, self.first_side) = (count, counts.next().filter(|side| (1..size).contains(side)));
                Section::Vertices
            }
            _ if self.size.is_none() => return Err(no_vertices()),
            b"arcs" => Section::Pairs(Direction::Forward),
            b"edges" => Section::Pairs(Direction::Both),
            b"arcslist" => Section::Lists(Direction::Forward),
            b"edgeslist" => Section::Lists(Direction::Both),
            b"matrix" => Section::Matrix,
            _ => return Err(Error::data(format!("`{}` is no section of a Pajek network", shown(&name)))),
        };
        // This matters only to a graph without edges.
        self.draft.is_directed |= name.starts_with(b"*arcs");
        Ok(())
    }

    fn end_section(&self) -> Result<()> {
        let (rows, columns) = self.matrix_shape();
        match (self.section, self.heading) {
            (Section::Pairs(_), (line, Some(declared))) => {
                self.draft.compare_count(declared as u64, self.items as u64, line);
            }
            (Section::Matrix, _) if Some(self.items) != rows.checked_mul(columns) => {
                let message = format!("the matrix has {} entries, not {rows} by {columns}", self.items);
                return Err(Error::data(message).with_help(CUT_SHORT));
            }
            _ => (),
        }
        Ok(())
    }

    /// A two-mode network has a row for each vertex of its first side, and a column for each of its second.
    fn matrix_shape(&self) -> (i64, i64) {
        let size = self.size.unwrap_or(0);
        self.first_side.map_or((size, size), |first| (first, size - first))
    }

    fn entry(&mut self, word: &[u8], number: u64) -> Result<()> {
        let (rows, columns) = self.matrix_shape();
        let Some(row) = self.items.checked_div(columns).filter(|&row| row < rows) else {
            return Err(Error::data(format!("the matrix has more than {rows} by {columns} entries")));
        };
        let column = self.first_side.unwrap_or(0) + self.items % columns;
        self.items += 1;
        if fast_float2::parse(word) == Ok(0.0) {
            return Ok(());
        }
        self.draft.edges.set(b"weight", word, Form::Bare, number)?;
        let (mut source, mut target) = (itoa::Buffer::new(), itoa::Buffer::new());
        let ends = [source.format(row + 1), target.format(column + 1)].map(str::as_bytes);
        self.draft.push(ends, Direction::of(self.first_side.is_none()), number)
    }

    /// The number of a vertex, less the zeros that may pad it.
    #[inline]
    fn vertex<'w>(&self, word: &'w [u8]) -> Result<&'w [u8]> {
        let (size, digits) =
            (self.size.unwrap_or(0), &word[word.iter().take_while(|&&byte| byte == b'0').count()..]);
        match plain_integer(digits) {
            Some(vertex) if (1..=size).contains(&vertex) => Ok(digits),
            _ => Err(Error::data(format!("`{}` is not a vertex from 1 to {size}", shown(word)))),
        }
    }
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// The word or the text in quotes that starts `rest`, and what follows. networkx leaves the quotes within
/// one as they are.
fn next_text(rest: &[u8]) -> Result<(&[u8], &[u8])> {
    let rest = rest.trim_ascii_start();
    let Some(quoted) = rest.strip_prefix(b"\"") else {
        return Ok(rest.split_at(words(rest).next().map_or(0, <[u8]>::len)));
    };
    let quotes = || memchr::memchr_iter(b'"', quoted);
    let closes = |&(before, at): &(usize, usize)| {
        before % 2 == 0 && quoted.get(at + 1).is_none_or(u8::is_ascii_whitespace)
    };
    let end = quotes().enumerate().find(closes).map(|(_, at)| at).or_else(|| quotes().next_back());
    end.map(|end| (&quoted[..end], &quoted[end + 1..]))
        .ok_or_else(|| Error::data("this label's quote is never closed"))
}

/// All of them, up to any whose quote is never closed.
fn texts(mut rest: &[u8]) -> Vec<&[u8]> {
    let next = || {
        let (text, after) = next_text(rest).ok().filter(|_| !rest.trim_ascii().is_empty())?;
        rest = after;
        Some(text)
    };
    std::iter::from_fn(next).collect()
}

/// The names and values that end a line. A shape or a span of time may come before them.
fn parameters<'a>(texts: &[&'a [u8]]) -> impl Iterator<Item = [&'a [u8]; 2]> {
    texts.as_rchunks().1.iter().copied().filter(|[name, _]| name.first().is_some_and(u8::is_ascii_alphabetic))
}

/// In a weight's place may stand a drawing's parameter, such as `c Blue`, or a span of time.
fn is_weight(word: &[u8]) -> bool {
    !(word[0].is_ascii_alphabetic() || word[0] == b'[')
        || fast_float2::parse::<f64, _>(word).is_ok()
        || word == b"NA"
}

fn no_vertices() -> Error {
    Error::data("this line should be `*Vertices N`")
}

//! What GraphML and GEXF share. No DTD is read, so no entity but XML's own is known.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::check_depth;
use super::cursor::Cursor;
use super::draft::Draft;
use super::edges::check_attributes;
use crate::error::{Error, Result};
use crate::formats::direction::Direction;
use crate::formats::loader::Loader;
use crate::formats::messages::{CUT_SHORT, root_cause, shown};
use crate::formats::text::{Text, endless, may_grow};
use crate::formats::{ReadContext, TextFormat, foreign};

/// The format that the root element shows, if this is XML. Other XML is refused.
pub(in crate::formats::graphs) fn format_of(head: &[u8]) -> Result<Option<TextFormat>> {
    if !head.trim_ascii_start().starts_with(b"<") {
        return Ok(None);
    }
    let (mut reader, mut has_prolog) = (Reader::from_reader(head), false);
    let root = loop {
        match reader.read_event() {
            Ok(Event::Start(root) | Event::Empty(root)) => break root,
            Ok(Event::Decl(_) | Event::DocType(_)) => has_prolog = true,
            Ok(Event::Eof) | Err(_) => return Ok(None),
            Ok(_) => (),
        }
    };
    let what = match &*root.local_name().into_inner().to_lowercase() {
        "graphml" => return Ok(Some(TextFormat::Graphml)),
        "gexf" => return Ok(Some(TextFormat::Gexf)),
        "html" => return Err(foreign::web_page()),
        "rdf" => "RDF".into(),
        "gxl" => "GXL".into(),
        "graph" if root.contains("XGMML") => "XGMML".into(),
        other if has_prolog || root.contains("xmlns") => {
            format!("XML with the root `<{}>`", shown(other.as_bytes()))
        }
        // A row of text may start with an id such as `<a>`.
        _ => return Ok(None),
    };
    Err(foreign::refusal(&what, "save the graph as GraphML or GEXF"))
}

pub(in crate::formats::graphs) trait Visitor: Default {
    /// The name of the root element.
    const ROOT: &str;

    /// Meets the start of an element, and tells whether its text is wanted.
    fn open(&mut self, element: &Element, draft: &mut Draft) -> Result<bool>;

    /// Meets the end of an element, with any text that was wanted and the line where that starts.
    fn close(&mut self, name: &str, text: Option<(&str, u64)>, draft: &mut Draft) -> Result<()>;

    fn finish(self, draft: Draft) -> Result<Loader>;
}

pub(in crate::formats::graphs) struct Element<'a> {
    start: BytesStart<'a>,
    pub line: u64,
}

/// The id and the name of each attribute that a file declares.
#[derive(Default)]
pub(super) struct Keys(Vec<(String, String)>);

impl Keys {
    pub fn declare(&mut self, id: &str, name: &str) -> Result<()> {
        self.0.push((id.into(), name.into()));
        check_attributes(self.0.len() - 1)
    }

    /// An attribute that was not declared is named by its id.
    pub fn name_of<'a>(&'a self, id: &'a str) -> &'a str {
        self.0.iter().find(|(known, _)| known == id).map_or(id, |(_, name)| name)
    }
}

impl Element<'_> {
    /// The name without its namespace.
    pub fn name(&self) -> &str {
        self.start.local_name().into_inner()
    }

    /// The values of some attributes.
    pub fn values<const N: usize>(&self, names: [&str; N]) -> Result<[Option<Cow<'_, str>>; N]> {
        let mut values = [const { None }; N];
        for attribute in self.start.attributes().with_checks(false) {
            let attribute = attribute.map_err(malformed)?;
            if let Some(at) = names.iter().position(|&name| name == attribute.key.into_inner()) {
                values[at] = Some(attribute.normalized_value(XmlVersion::Implicit1_0).map_err(malformed)?);
            }
        }
        Ok(values)
    }

    /// Starts the edge that this element is. It ends with the element.
    pub fn open_edge(
        &self,
        ends: [Option<Cow<str>>; 2],
        direction: Direction,
        draft: &mut Draft,
    ) -> Result<()> {
        match ends {
            _ if draft.edges.is_open() => Err(Error::data("this edge is inside another")),
            [Some(from), Some(to)] => {
                draft.edges.open([from.as_bytes(), to.as_bytes()], direction, self.line)
            }
            _ => Err(Error::data("an edge needs a `source` and a `target`")),
        }
    }
}

/// What the XML attribute `name` says of direction, in the words of GraphML or GEXF.
pub(super) fn direction(name: &str, word: Option<Cow<str>>) -> Result<Direction> {
    match word.as_deref().map(str::trim) {
        None => Ok(Direction::Unstated),
        Some("directed" | "Directed" | "true" | "True" | "1") => Ok(Direction::Forward),
        Some("undirected" | "Undirected" | "mutual" | "false" | "False" | "0") => Ok(Direction::Both),
        Some(other) => {
            Err(Error::data(format!("`{name}=\"{}\"` names no direction", shown(other.as_bytes()))))
        }
    }
}

pub(in crate::formats::graphs) fn read<V: Visitor>(text: Text, context: ReadContext) -> Result<Loader> {
    let (mut draft, mut visitor) = (Draft::new(&text, true, context), V::default());
    let mut reader = Reader::from_reader(Input { cursor: Cursor::new(text), held: 0 });
    visit(&mut reader, &mut visitor, &mut draft).map_err(|error| reader.get_mut().cursor.locate(error))?;
    if draft.has_graph { visitor.finish(draft) } else { Err(Error::data("there is no `<graph>`")) }
}

fn visit<V: Visitor>(reader: &mut Reader<Input>, visitor: &mut V, draft: &mut Draft) -> Result<()> {
    let (mut buffer, mut text, mut text_line) = (Vec::new(), String::new(), 0);
    // `wanted_at` is the depth of the open element whose own text is wanted.
    let (mut depth, mut has_root, mut wanted_at) = (0, false, None);
    loop {
        let wants_text = wanted_at == Some(depth);
        buffer.clear();
        reader.get_mut().held = text.len();
        reader.config_mut().trim_text_start = !wants_text;
        let event = reader.read_event_into(&mut buffer).map_err(failure)?;
        let is_empty = matches!(event, Event::Empty(_));
        match event {
            Event::Start(start) | Event::Empty(start) => {
                let element = Element { start, line: reader.get_mut().cursor.line() };
                if depth == 0 && (std::mem::replace(&mut has_root, true) || element.name() != V::ROOT) {
                    return Err(Error::data(format!("a file must be one `<{}>` element", V::ROOT)));
                }
                if visitor.open(&element, draft)? {
                    text.clear();
                    (wanted_at, text_line) = ((!is_empty).then_some(depth + 1), element.line);
                }
                if is_empty {
                    visitor.close(element.name(), None, draft)?;
                } else {
                    depth += 1;
                    check_depth(depth)?;
                }
            }
            Event::End(end) => {
                let text = (wants_text && !text.trim().is_empty()).then_some((&*text, text_line));
                visitor.close(end.local_name().into_inner(), text, draft)?;
                (depth, wanted_at) = (depth - 1, wanted_at.filter(|_| !wants_text));
            }
            Event::Text(piece) if wants_text => text.push_str(&piece.xml10_content()),
            Event::CData(piece) if wants_text => text.push_str(&piece.xml10_content()),
            Event::GeneralRef(reference) if wants_text => resolve(&reference, &mut text)?,
            Event::Eof if has_root && depth == 0 => return Ok(()),
            Event::Eof => {
                return Err(
                    Error::data(format!("the file ends before `</{}>`", V::ROOT)).with_help(CUT_SHORT)
                );
            }
            _ => (),
        }
    }
}

fn resolve(reference: &BytesRef, text: &mut String) -> Result<()> {
    match (reference.resolve_char_ref().map_err(malformed)?, resolve_predefined_entity(reference)) {
        (Some(letter), _) => text.push(letter),
        (_, Some(letters)) => text.push_str(letters),
        _ => {
            let name = shown(reference.as_bytes());
            return Err(Error::data(format!("`&{name};` is not one of XML's own entities")));
        }
    }
    Ok(())
}

fn failure(error: quick_xml::Error) -> Error {
    match &error {
        quick_xml::Error::Io(cause) => cause
            .get_ref()
            .and_then(|cause| cause.downcast_ref::<Error>())
            .cloned()
            .unwrap_or_else(|| malformed(&error)),
        quick_xml::Error::Encoding(_) => {
            Error::data("this is not UTF-8 text").with_help("save the file as UTF-8")
        }
        _ => malformed(error),
    }
}

fn malformed(error: impl std::error::Error) -> Error {
    Error::data(format!("bad XML: {:.200}", root_cause(&error)))
}

/// The text, as the library reads it.
struct Input {
    cursor: Cursor,
    /// How much of the current element or text the library has buffered.
    held: usize,
}

impl BufRead for Input {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.cursor.rest().is_empty() {
            let grown =
                if may_grow(self.held) { self.cursor.grow() } else { Err(endless("value", self.held)) };
            grown.map_err(io::Error::other)?;
        }
        Ok(self.cursor.rest())
    }

    #[inline]
    fn consume(&mut self, bytes: usize) {
        self.cursor.advance(bytes);
        self.held += bytes;
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(buffer)?;
        self.consume(len);
        Ok(len)
    }
}

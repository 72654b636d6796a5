//! Node-link data, as networkx, d3, Cytoscape, graphology and the JSON Graph Format lay it out.

use super::record::{Ends, Record, form_of, id, text};
use super::template::Template;
use super::values::Values;
use crate::error::{Error, Result};
use crate::formats::graphs::attributed::check_depth;
use crate::formats::graphs::attributed::draft::Draft;
use crate::formats::graphs::attributed::vertices::{Field, Naming};
use crate::formats::loader::Loader;

const LABELS: [Field; 2] = [Field::Name, Field::Label];

pub(super) struct Parser<'a> {
    pub draft: Draft<'a>,
    ends: Option<Ends>,
    /// Cytoscape makes its ids up.
    has_cytoscape_ids: bool,
    /// Whether the outermost object gave the direction. networkx keeps any attributes in `graph`.
    has_direction: bool,
}

impl<'a> Parser<'a> {
    pub fn new(draft: Draft<'a>) -> Self {
        Self { draft, ends: None, has_cytoscape_ids: false, has_direction: false }
    }

    pub fn document(&mut self, values: &mut Values) -> Result<()> {
        self.object(values, 0)?;
        if self.draft.has_graph {
            return Ok(());
        }
        Err(Error::data("this JSON object has no list of `links` or `edges`")
            .with_help("write node-link data, or an object with a `source` and a `target` for each edge"))
    }

    fn object(&mut self, values: &mut Values, depth: usize) -> Result<()> {
        check_depth(depth)?;
        values.items(*b"{}", |values| match (&*values.key()?, values.peek()?) {
            ("links" | "edges" | "elements", Some(b'[')) => {
                self.draft.start_graph()?;
                self.elements(values)
            }
            ("nodes" | "vertices", Some(b'[')) => values.items(*b"[]", |values| self.vertex(values, None)),
            ("nodes" | "vertices", Some(b'{')) => values.items(*b"{}", |values| {
                let id = values.key()?;
                self.vertex(values, Some(&id))
            }),
            ("graph" | "elements" | "options", Some(b'{')) => self.object(values, depth + 1),
            ("graphs", Some(b'[')) => values.items(*b"[]", |values| self.object(values, depth + 1)),
            (key, _) => values.value(|value, _| self.set_direction(key, value, depth)),
        })
    }

    /// An array of edges. Cytoscape lists its vertices among them.
    pub fn elements(&mut self, values: &mut Values) -> Result<()> {
        // The first edge shows the keys of the ends, and the second is the model for the rest.
        let mut template = None;
        values.items(*b"[]", |values| {
            values.peek()?;
            if let Some(ends) = &self.ends
                && let Some(template) = template.get_or_insert_with(|| Template::of(values.0.rest(), ends))
                && let line = values.0.line()
                && let Some(len) = template.open_edge(values.0.rest(), line, &mut self.draft.edges)?
            {
                values.0.advance(len);
                return self.draft.close_edge();
            }
            values.record(|record, line, rest| self.element(record, line, rest))
        })
    }

    fn element(&mut self, record: Record, line: u64, rest: &[u8]) -> Result<()> {
        let is_wrapped = record.get("data").is_some_and(|data| data.starts_with('{'));
        let is_cytoscape = is_wrapped && record.get("id").is_none();
        let record = record.unwrapped()?;
        match (record.get("id"), record.get("source"), record.get("target")) {
            (Some(_), None, None) if is_cytoscape => self.add_vertex(&record, None, line),
            _ => self.add_edge(&record, line, rest),
        }
    }

    /// A vertex, whose id may be its `key` in an object.
    fn vertex(&mut self, values: &mut Values, key: Option<&str>) -> Result<()> {
        if values.peek()? == Some(b'{') {
            return values.record(|record, line, _| self.add_vertex(&record.unwrapped()?, key, line));
        }
        values.value(|value, line| match key {
            Some(key) => self.draft.vertices.push(key.as_bytes(), line),
            None => self.draft.vertices.push(id(value, true)?.as_bytes(), line),
        })
    }

    /// `rest` starts with the record. It shows the first edges.
    pub fn add_edge(&mut self, record: &Record, line: u64, rest: &[u8]) -> Result<()> {
        let ends = match &mut self.ends {
            Some(ends) => ends,
            none => none.insert(Ends::choose(rest, self.draft.has_graph, &mut self.draft)?),
        };
        ends.open_edge(record, line, &mut self.draft.edges)?;
        self.draft.close_edge()
    }

    fn add_vertex(&mut self, record: &Record, key: Option<&str>, line: u64) -> Result<()> {
        self.has_cytoscape_ids |= record.get("SUID").is_some();
        self.draft.vertices.declare(line)?;
        let id_key = ["id", "key", "Id", "ID"].into_iter().find(|key| record.get(key).is_some());
        let own = id_key.and_then(|key| record.get(key)).map(|value| id(value, true));
        if let Some(id) = key.map(|key| Ok(key.into())).or(own) {
            self.draft.vertices.set(Field::Id, id?.as_bytes())?;
        }
        for (key, field) in [("name", Field::Name), ("label", Field::Label)] {
            if let Some(Ok(value)) = record.get(key).map(|value| id(value, false)) {
                self.draft.vertices.set(field, value.as_bytes())?;
            }
        }
        for (name, value) in record.0.iter().filter(|(name, _)| id_key != Some(name)) {
            self.draft.vertices.set_attribute(name.as_bytes(), text(value)?.as_bytes(), form_of(value))?;
        }
        Ok(())
    }

    /// Heeds what a key of the graph says of its direction, if anything.
    fn set_direction(&mut self, key: &str, value: &str, depth: usize) -> Result<()> {
        self.has_direction |= depth == 0 && key == "directed";
        match (key, value) {
            _ if depth > 0 && self.has_direction => (),
            ("directed", "true" | "1") => self.draft.is_directed = true,
            ("directed", "false" | "0") | ("type", "\"undirected\"") => self.draft.is_directed = false,
            ("directed", _) => return Err(Error::data("`directed` must be `true` or `false`")),
            _ => (),
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Loader> {
        let is_relabelled = self.has_cytoscape_ids;
        self.draft
            .finish(|draft| if is_relabelled { draft.vertices.relabelled(&LABELS) } else { naming(draft) })
    }
}

/// Edges refer to vertices by id, or in older files by name or position.
fn naming(draft: &mut Draft) -> Result<Naming> {
    let by_labels = |draft: &Draft| LABELS.map(|field| draft.vertices.by_key(field, None).ok());
    let is_empty = draft.vertices.len() == 0;
    if draft.vertices.has(Field::Id) || is_empty {
        let by_id = draft.vertices.by_key(Field::Id, None).ok().filter(|_| !is_empty);
        if by_id.map_or(Ok(0), |naming| draft.stray_ends(&naming))? > 0 {
            let by_position = draft.vertices.by_position(Some(draft.vertices.all(Field::Id)?));
            for naming in by_labels(draft).into_iter().flatten().chain([by_position]) {
                if draft.stray_ends(&naming)? == 0 {
                    draft.note("edges refer to the vertices by name or position, not by id");
                    return Ok(naming);
                }
            }
        }
        return draft.vertices.as_written();
    }
    let (mut fewest, mut best) = (draft.stray_ends(&draft.vertices.by_position(None))?, None);
    for naming in by_labels(draft).into_iter().flatten() {
        let strays = draft.stray_ends(&naming)?;
        if strays < fewest {
            (fewest, best) = (strays, Some(naming));
        }
    }
    Ok(best.unwrap_or_else(|| draft.vertices.by_position(draft.vertices.labels(&LABELS))))
}

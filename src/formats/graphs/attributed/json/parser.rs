//! Node-link data, as networkx, d3, Cytoscape, graphology and the JSON Graph Format lay it out.

use std::sync::Arc;

use super::record::{Ends, Record, id};
use super::template::Template;
use super::values::Values;
use crate::error::{Error, Result};
use crate::formats::ReadOptions;
use crate::formats::graphs::attributed::draft::Draft;
use crate::formats::graphs::attributed::vertices::{Declared, Field, Naming, Vertices};
use crate::formats::graphs::attributed::{check_depth, second_graph};
use crate::formats::loader::Loader;
use crate::formats::text::Text;
use crate::storage::Workspace;

const LABELS: [Field; 2] = [Field::Name, Field::Label];

pub(super) struct Parser<'a> {
    pub draft: Draft<'a>,
    vertices: Vertices,
    ends: Option<Ends>,
    has_edge_list: bool,
    /// Cytoscape makes its ids up.
    has_cytoscape_ids: bool,
}

impl<'a> Parser<'a> {
    pub fn new(text: &Text, options: &'a ReadOptions, workspace: Arc<Workspace>) -> Self {
        let (draft, vertices) = (Draft::new(text, true, options, &workspace), Vertices::new(text, workspace));
        Self { draft, vertices, ends: None, has_edge_list: false, has_cytoscape_ids: false }
    }

    pub fn document(&mut self, values: &mut Values) -> Result<()> {
        self.object(values, 0)?;
        if self.has_edge_list {
            return Ok(());
        }
        Err(Error::data("this JSON object has no list of `links` or `edges`")
            .with_help("write node-link data, or an object with a `source` and a `target` for each edge"))
    }

    fn object(&mut self, values: &mut Values, depth: usize) -> Result<()> {
        check_depth(depth)?;
        values.items(*b"{}", |values| match (&*values.key()?, values.peek()?) {
            ("links" | "edges" | "elements", Some(b'[')) => {
                if std::mem::replace(&mut self.has_edge_list, true) {
                    return Err(second_graph());
                }
                self.elements(values)
            }
            ("nodes" | "vertices", Some(b'[')) => values.items(*b"[]", |values| self.vertex(values, None)),
            ("nodes" | "vertices", Some(b'{')) => values.items(*b"{}", |values| {
                let id = values.key()?;
                self.vertex(values, Some(&id))
            }),
            ("graph" | "elements" | "options", Some(b'{')) => self.object(values, depth + 1),
            ("graphs", Some(b'[')) => values.items(*b"[]", |values| self.object(values, depth + 1)),
            (key, _) => values.value(|value, _| self.set_direction(key, value)),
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
                && let Some(len) = self.draft.add(|edges| template.add(values.0.rest(), line, edges))?
            {
                values.0.advance(len);
                return Ok(());
            }
            values.record(|record, line| self.element(record, line))
        })
    }

    fn element(&mut self, record: Record, line: u64) -> Result<()> {
        let is_wrapped = record.get("data").is_some_and(|data| data.starts_with('{'));
        let is_cytoscape = is_wrapped && record.get("id").is_none();
        let record = record.unwrapped()?;
        match (record.get("id"), record.get("source"), record.get("target")) {
            (Some(_), None, None) if is_cytoscape => self.add_vertex(&record, None, line),
            _ => self.add_edge(&record, line),
        }
    }

    /// A vertex, whose id may be its `key` in an object.
    fn vertex(&mut self, values: &mut Values, key: Option<&str>) -> Result<()> {
        if values.peek()? == Some(b'{') {
            return values.record(|record, line| self.add_vertex(&record.unwrapped()?, key, line));
        }
        values.value(|value, line| match key {
            Some(key) => self.vertices.push(key.as_bytes(), line),
            None => self.vertices.push(id(value, true)?.as_bytes(), line),
        })
    }

    pub fn add_edge(&mut self, record: &Record, line: u64) -> Result<()> {
        let ends = match &mut self.ends {
            Some(ends) => ends,
            none => none.insert(Ends::choose(record, self.has_edge_list, &mut self.draft)?),
        };
        self.draft.add(|edges| ends.add(record, line, edges))
    }

    fn add_vertex(&mut self, record: &Record, key: Option<&str>, line: u64) -> Result<()> {
        self.has_cytoscape_ids |= record.get("SUID").is_some();
        self.vertices.declare(line)?;
        let own =
            ["id", "key", "Id", "ID"].iter().find_map(|key| record.get(key)).map(|value| id(value, true));
        if let Some(id) = key.map(|key| Ok(key.into())).or(own) {
            self.vertices.set(Field::Id, id?.as_bytes())?;
        }
        for (key, field) in [("name", Field::Name), ("label", Field::Label)] {
            if let Some(Ok(value)) = record.get(key).map(|value| id(value, false)) {
                self.vertices.set(field, value.as_bytes())?;
            }
        }
        Ok(())
    }

    /// Heeds what a key of the graph says of its direction, if anything.
    fn set_direction(&mut self, key: &str, value: &str) -> Result<()> {
        match (key, value) {
            ("directed", "true" | "1") => self.draft.is_directed = true,
            ("directed", "false" | "0") | ("type", "\"undirected\"") => self.draft.is_directed = false,
            ("directed", _) => return Err(Error::data("`directed` must be `true` or `false`")),
            _ => (),
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Loader> {
        let vertices = self.vertices.finish();
        let naming = match self.has_cytoscape_ids {
            true => vertices.relabelled(&LABELS)?,
            false => naming(&vertices, &mut self.draft)?,
        };
        self.draft.finish(&naming)
    }
}

/// Edges refer to vertices by id, or in older files by name or position.
fn naming(vertices: &Declared, draft: &mut Draft) -> Result<Naming> {
    let by_labels = || LABELS.iter().filter_map(|&field| vertices.by_key(field, None).ok());
    if vertices.has(Field::Id) || vertices.is_empty() {
        let by_id = vertices.by_key(Field::Id, None).ok().filter(|_| !vertices.is_empty());
        if by_id.map_or(Ok(0), |naming| draft.stray_ends(&naming))? > 0 {
            for naming in by_labels().chain([vertices.by_position(Some(vertices.all(Field::Id)?))]) {
                if draft.stray_ends(&naming)? == 0 {
                    draft.note("edges refer to the vertices by name or position, not by id");
                    return Ok(naming);
                }
            }
        }
        return vertices.as_written();
    }
    let (mut fewest, mut best) = (draft.stray_ends(&vertices.by_position(None))?, None);
    for naming in by_labels() {
        let strays = draft.stray_ends(&naming)?;
        if strays < fewest {
            (fewest, best) = (strays, Some(naming));
        }
    }
    Ok(best.unwrap_or_else(|| vertices.by_position(vertices.labels(&LABELS))))
}

//! A graph whose file has not yet said all about it.

use std::path::Path;
use std::sync::Arc;

use super::edges::{Direction, Edges, Facts, Packed, check_attributes};
use super::spooled::{Reading, Spooled};
use super::vertices::Naming;
use crate::error::{Error, Result, counted};
use crate::formats::columns::{DIRECTION_COLUMN, EdgeColumns, Preview, same_name};
use crate::formats::loader::{Loader, edges_of};
use crate::formats::text::{Cells, Kind, Spelling, Text};
use crate::formats::{ReadOptions, Repeats};
use crate::message::message;
use crate::storage::{Column, Workspace};

pub(super) struct Draft<'a> {
    /// Whether an edge that does not say is directed.
    pub is_directed: bool,
    /// Whether the file says that an edge counts once, however often it is listed.
    pub is_strict: bool,
    name: Arc<Path>,
    pub options: &'a ReadOptions,
    workspace: Arc<Workspace>,
    /// The edges' ends and attributes, which are chosen among as the columns of a header are.
    header: Vec<Attribute>,
    /// The places of the source and target in the header.
    ends: [usize; 2],
    /// How many edges have each [`Direction`].
    directions: [u64; 3],
    edges: Edges,
    spooled: Spooled,
}

#[derive(Default)]
struct Attribute {
    facts: Facts,
    /// The value of an edge that has none, and the line that gives it.
    default: Option<(String, u64)>,
}

impl<'a> Draft<'a> {
    pub fn new(text: &Text, is_directed: bool, options: &'a ReadOptions, workspace: &Arc<Workspace>) -> Self {
        Self {
            is_directed,
            is_strict: false,
            name: text.name.clone(),
            options,
            workspace: workspace.clone(),
            header: vec![Attribute::named(b"source"), Attribute::named(b"target")],
            ends: [0, 1],
            directions: [0; 3],
            edges: Edges::default(),
            spooled: Spooled::new(workspace.clone()),
        }
    }

    /// For a format that leaves the names of an edge's ends to the file. This comes before any edge.
    pub fn set_header(&mut self, names: &[String], ends: [usize; 2]) {
        self.header = names.iter().map(|name| Attribute::named(name.as_bytes())).collect();
        self.ends = ends;
    }

    pub fn set_default(&mut self, name: &str, value: &str, line: u64) -> Result<()> {
        let at = self.place(name.as_bytes())?;
        self.header[at].default = Some((value.trim().to_owned(), line));
        Ok(())
    }

    /// Gives the coming edge an attribute.
    #[inline]
    pub fn set(&mut self, name: &[u8], value: &[u8], line: u64) -> Result<()> {
        self.edges.set(name, value, line)
    }

    /// Adds an edge, with the attributes that were set since the last.
    #[inline]
    pub fn push(&mut self, source: &[u8], target: &[u8], direction: Direction, line: u64) -> Result<()> {
        self.add(|edges| edges.push(source, target, direction, line))
    }

    /// Lets `write` add whole edges.
    #[inline]
    pub fn add<T>(&mut self, write: impl FnOnce(&mut Edges) -> Result<T>) -> Result<T> {
        let written = write(&mut self.edges)?;
        if self.edges.is_full() {
            self.flush()?;
        }
        Ok(written)
    }

    fn flush(&mut self) -> Result<()> {
        let batch = std::mem::take(&mut self.edges).pack();
        self.append(batch)
    }

    pub fn append(&mut self, batch: Packed) -> Result<()> {
        self.workspace.monitor.check()?;
        self.directions.iter_mut().zip(batch.directions).for_each(|(total, count)| *total += count);
        let mut numeric = Vec::new();
        for (facts, columns) in batch.attributes {
            let at = self.place(&facts.name)?;
            let known = &mut self.header[at].facts;
            if known.preview.is_empty() {
                known.preview = facts.preview;
            }
            known.numbers += facts.numbers;
            known.fault = known.fault.take().or(facts.fault);
            if known.fault.is_none() {
                numeric.push((at, columns));
            }
        }
        self.spooled.push(batch.columns, numeric)
    }

    /// The place of an attribute in the header.
    fn place(&mut self, name: &[u8]) -> Result<usize> {
        let is_it = |&at: &usize| self.header[at].facts.name == name && !self.ends.contains(&at);
        if let Some(at) = (0..self.header.len()).find(is_it) {
            return Ok(at);
        }
        check_attributes(self.header.len())?;
        self.header.push(Attribute::named(name));
        Ok(self.header.len() - 1)
    }

    pub fn note(&self, message: impl std::fmt::Display) {
        self.workspace.monitor.note(&format!("{}: {message}", self.name.display()));
    }

    /// Says so if the file does not hold as many edges as its `line` declares.
    pub fn compare_count(&self, declared: u64, found: u64, line: u64) {
        if declared != found {
            let declared = counted(declared as usize, "edge");
            self.note(format_args!("line {line} declares {declared}, but the file has {found}"));
        }
    }

    /// How many ends of edges refer to no vertex under this naming.
    pub fn stray_ends(&mut self, naming: &Naming) -> Result<usize> {
        self.flush()?;
        let strays = |ends: &Column| naming.find(ends).into_iter().flatten().filter(Option::is_none).count();
        self.spooled.batches(None)?.map(|batch| Ok(batch?.ends.iter().map(strays).sum::<usize>())).sum()
    }

    pub fn finish(mut self, naming: &Naming) -> Result<Loader> {
        self.flush()?;
        let chosen = self.choose()?;
        let weight = chosen.roles().get(2).copied();
        let default_weight = weight.map(|at| self.default_weight(at)).transpose()?;
        let usual = Direction::of(self.is_directed);
        let count = |way: Direction| {
            self.directions[way as usize] + if way == usual { self.directions[0] } else { 0 }
        };
        let (directed, undirected) = (count(Direction::Directed), count(Direction::Undirected));
        let is_undirected = directed == 0 && (undirected > 0 || !self.is_directed);
        let is_mixed = directed > 0 && undirected > 0 && !self.options.undirected;
        if is_mixed {
            let some = counted(undirected as usize, "undirected edge");
            self.note(format_args!("the graph is directed, with an edge each way for its {some}"));
        }

        let reading = Reading {
            name: &self.name,
            naming,
            is_reversed: chosen.roles()[0] != self.ends[0],
            default_weight,
            usual_among_mixed: is_mixed.then_some(usual),
        };
        let repeats = self.options.repeats.or(self.is_strict.then_some(Repeats::Merge));
        let options = ReadOptions { repeats, ..self.options.clone() };
        let mut loader = chosen.loader(self.workspace, &options, is_undirected)?;
        loader.builder.add_vertices(&naming.ids)?;
        loader.add_edges(self.spooled.batches(weight)?, |rows| edges_of(&reading.edges(rows)?))?;
        Ok(loader)
    }

    /// The weight is open to choice, and the ends can only change places.
    fn choose(&self) -> Result<EdgeColumns> {
        let mut names: Vec<String> =
            self.header.iter().map(|it| String::from_utf8_lossy(&it.facts.name).into()).collect();
        // An attribute may be called `source` too.
        let ends = self.ends.map(|at| names[at].clone());
        for (at, name) in names.iter_mut().enumerate() {
            if !self.ends.contains(&at) && ends.iter().any(|end| same_name(end, name)) {
                name.clear();
            }
        }
        // Each format has its own way to give directions, so no attribute may seem to.
        let preview = |at: usize| match same_name(&names[at], DIRECTION_COLUMN) {
            true => Preview::default(),
            false => Preview(self.header[at].facts.preview.clone()),
        };
        let chosen = EdgeColumns::choose(self.options, Some(&names), names.len(), &preview)?;
        let is_end: Vec<bool> = chosen.roles().iter().map(|at| self.ends.contains(at)).collect();
        if !matches!(is_end[..], [true, true] | [true, true, false]) || chosen.roles()[0] == chosen.roles()[1]
        {
            let [source, target] = ends;
            return Err(Error::data(format!("the ends of an edge are `{source}` and `{target}`")).with_help(
                message!("choose a weight with {}", Columns = format!("{source},{target},WEIGHT")),
            ));
        }
        chosen.describe(self.options, Some(&names), names.len()).inspect(|choice| self.note(choice));
        Ok(chosen)
    }

    /// One row with the weight of an edge that has none. Fails if the attribute at `place` is no weight.
    fn default_weight(&self, place: usize) -> Result<Column> {
        let Attribute { facts, default } = &self.header[place];
        let name = String::from_utf8_lossy(&facts.name);
        let refusal = |error: Error, line: u64| {
            let [source, target] = self.ends.map(|at| String::from_utf8_lossy(&self.header[at].facts.name));
            let help = message!(
                "to read the graph without weights, give {}",
                Columns = format!("{source},{target}")
            );
            error.in_context(format_args!("attribute `{name}`")).at_line(&self.name, line).with_help(help)
        };
        if let Some((error, line)) = facts.fault.clone() {
            return Err(refusal(error, line));
        }
        let lacking = self.directions.iter().sum::<u64>().saturating_sub(facts.numbers);
        let (value, line) =
            default.as_ref().filter(|_| lacking > 0).map_or(("1", 0), |(value, line)| (value, *line));
        if lacking > 0 && default.is_none() {
            self.note(format_args!(
                "the weight is 1 for {} without `{name}`",
                counted(lacking as usize, "edge")
            ));
        }
        let mut cells = Cells::new(&Kind::Weight);
        cells.push(value.as_bytes(), Spelling::PLAIN).map_err(|error| refusal(error, line))?;
        Ok(cells.finish())
    }
}

impl Attribute {
    fn named(name: &[u8]) -> Self {
        Self { facts: Facts { name: name.to_vec(), ..Facts::default() }, default: None }
    }
}

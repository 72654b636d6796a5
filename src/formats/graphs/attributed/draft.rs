//! A graph whose file has not yet said all about it.

use std::path::Path;
use std::sync::Arc;

use super::edges::{Direction, Edges, Facts, Packed, check_attributes};
use super::vertices::Naming;
use crate::error::{Error, Result, counted};
use crate::formats::ReadOptions;
use crate::formats::cast::cast;
use crate::formats::columns::{DIRECTION_COLUMN, EdgeColumns, Preview, same_name};
use crate::formats::loader::{Loader, edges_of};
use crate::formats::text::{Cells, Kind, Spelling, Text};
use crate::storage::{Column, ColumnSpool, Type, Workspace};

pub(super) struct Draft<'a> {
    /// Whether an edge that does not say is directed.
    pub is_directed: bool,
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
    spool: ColumnSpool,
    /// For each batch in the spool, the places of its attributes in the header.
    batches: Vec<Vec<usize>>,
}

#[derive(Default)]
struct Attribute {
    facts: Facts,
    /// The value of an edge that has none, and the line that gives it.
    default: Option<(String, u64)>,
}

/// A batch from the spool.
struct Spooled {
    /// Sources, targets, lines and directions.
    columns: Vec<Column>,
    /// The edges that have a weight, and their weights.
    weights: Option<[Column; 2]>,
}

impl<'a> Draft<'a> {
    pub fn new(text: &Text, is_directed: bool, options: &'a ReadOptions, workspace: &Arc<Workspace>) -> Self {
        Self {
            is_directed,
            name: text.name.clone(),
            options,
            workspace: workspace.clone(),
            header: vec![Attribute::named(b"source"), Attribute::named(b"target")],
            ends: [0, 1],
            directions: [0; 3],
            edges: Edges::default(),
            spool: ColumnSpool::new(workspace.clone()),
            batches: Vec::new(),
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
    pub fn add(&mut self, write: impl FnOnce(&mut Edges) -> Result<()>) -> Result<()> {
        write(&mut self.edges)?;
        if self.edges.is_full() { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let batch = std::mem::take(&mut self.edges).pack();
        self.append(batch)
    }

    pub fn append(&mut self, batch: Packed) -> Result<()> {
        self.workspace.monitor.check()?;
        self.directions.iter_mut().zip(batch.directions).for_each(|(total, count)| *total += count);
        batch.columns.into_iter().try_for_each(|column| self.spool.push(column))?;
        let mut places = Vec::new();
        for (facts, columns) in batch.attributes {
            let at = self.place(&facts.name)?;
            let known = &mut self.header[at].facts;
            if known.preview.is_empty() {
                known.preview = facts.preview;
            }
            known.numbers += facts.numbers;
            known.fault = known.fault.take().or(facts.fault);
            if known.fault.is_none() {
                columns.into_iter().try_for_each(|column| self.spool.push(column))?;
                places.push(at);
            }
        }
        self.batches.push(places);
        Ok(())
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
        let batches = unspool(&mut self.spool, &self.batches, None)?;
        batches.map(|batch| Ok(batch?.columns[..2].iter().map(strays).sum::<usize>())).sum()
    }

    pub fn finish(mut self, naming: &Naming) -> Result<Loader> {
        self.flush()?;
        let chosen = self.choose()?;
        let (is_reversed, weight) = (chosen.roles()[0] != self.ends[0], chosen.roles().get(2).copied());
        let default = weight.map(|at| self.default_weight(at)).transpose()?;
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

        let mut loader = chosen.loader(self.workspace, self.options, is_undirected)?;
        if naming.ids.len() > 0 {
            loader.builder.add_vertices(&naming.ids)?;
        }
        loader.add_edges(
            unspool(&mut self.spool, &self.batches, weight)?,
            |Spooled { columns, weights }| {
                let [sources, targets, Column::Long(lines), Column::Int(directions)] = &columns[..] else {
                    return Err(Error::internal("a batch of edges in another shape"));
                };
                let locate = |error: Error, row: usize| error.at_line(&self.name, lines[row] as u64);
                let mut edges = vec![naming.ids_of(sources, locate)?, naming.ids_of(targets, locate)?];
                edges.swap(0, usize::from(is_reversed));
                edges.extend(
                    default.as_ref().map(|default| filled(weights, default, lines.len())).transpose()?,
                );
                if is_mixed {
                    let goes_back = |way: i32| {
                        way == Direction::Undirected as i32 || way == 0 && usual == Direction::Undirected
                    };
                    edges = with_reverses(&edges, |row| goes_back(directions[row]))?;
                }
                edges_of(&edges)
            },
        )?;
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
            return Err(Error::data(format!("the ends of an edge are `{source}` and `{target}`"))
                .with_help(format!("choose a weight with --columns {source},{target},ATTRIBUTE")));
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
            let help = format!("to read the graph without weights, give --columns {source},{target}");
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

/// The batches that have edges, with the attribute at `weight` in the header.
fn unspool(
    spool: &mut ColumnSpool,
    batches: &[Vec<usize>],
    weight: Option<usize>,
) -> Result<impl Iterator<Item = Result<Spooled>> + Send> {
    let mut spooled = spool.columns()?;
    let batch = move |places: &Vec<usize>| {
        let mut columns: Vec<Column> = spooled.by_ref().take(4 + 2 * places.len()).collect::<Result<_>>()?;
        let attributes = columns.split_off(4);
        let at = places.iter().position(|&place| Some(place) == weight);
        Ok(Spooled { columns, weights: at.map(|at| attributes.as_chunks().0[at].clone()) })
    };
    Ok(batches.iter().map(batch).filter(|batch| !matches!(batch, Ok(batch) if batch.columns[0].len() == 0)))
}

/// A weight for each of `len` edges.
fn filled(given: Option<[Column; 2]>, default: &Column, len: usize) -> Result<Column> {
    let Some([Column::Int(rows), values]) = given else { return Ok(default.take(&vec![0; len])) };
    if rows.len() == len {
        return Ok(values);
    }
    let mut picks = vec![rows.len() as u32; len];
    rows.iter().zip(0..).for_each(|(&row, at)| picks[row as usize] = at);
    Ok(joined(&values, default, Type::Double)?.take(&picks))
}

/// The edges, and the reverses of those that `goes_back`, unless they are loops.
fn with_reverses(edges: &[Column], goes_back: impl Fn(usize) -> bool) -> Result<Vec<Column>> {
    let len = edges[0].len() as u32;
    let ends = joined(&edges[0], &edges[1], Type::String)?;
    let is_loop = |row: u32| ends.value(row as usize) == ends.value((len + row) as usize);
    let back: Vec<u32> = (0..len).filter(|&row| goes_back(row as usize) && !is_loop(row)).collect();
    let rows = |forth: u32, reversed: u32| {
        Vec::from_iter((forth..forth + len).chain(back.iter().map(|row| reversed + row)))
    };
    let weights = edges.get(2).map(|weights| weights.take(&rows(0, 0)));
    Ok([ends.take(&rows(0, len)), ends.take(&rows(len, 0))].into_iter().chain(weights).collect())
}

/// Two columns end to end, in the `wider` type if theirs differ.
fn joined(first: &Column, second: &Column, wider: Type) -> Result<Column> {
    let ty = if first.ty() == second.ty() { first.ty() } else { wider };
    Column::concat(&ty, &[&cast(first, &ty)?, &cast(second, &ty)?])
}

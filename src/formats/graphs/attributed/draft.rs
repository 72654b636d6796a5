//! A graph that is being parsed, whose direction, weight and vertex names are settled at the end of its file.

use super::edges::{Attribute, Edges, SparseAttribute, check_attributes};
use super::properties::Declarations;
use super::second_graph;
use super::spool::{EdgeSpool, SpooledEdges};
use super::vertices::{Naming, Vertices};
use crate::error::{Error, Result, counted};
use crate::formats::columns::{EdgeColumns, Preview, Wanted, same_name};
use crate::formats::direction::{DIRECTION_COLUMN, Direction, orient};
use crate::formats::loader::Loader;
use crate::formats::text::{Cells, Chunk, Kind, Text};
use crate::formats::{ReadContext, ReadOptions, Repeats};
use crate::message::message;
use crate::pipeline::in_order;
use crate::storage::Column;

pub(in crate::formats::graphs) struct Draft<'a> {
    pub context: ReadContext<'a>,
    /// Whether an edge that does not say is directed.
    pub is_directed: bool,
    /// Whether the file says that an edge counts once, however often it is listed.
    pub is_strict: bool,
    pub has_graph: bool,
    pub(super) vertices: Vertices,
    /// The batch that is being filled.
    pub(super) edges: Edges,
    /// The edges' ends and attributes, which are chosen among as the columns of a header are.
    header: Vec<Attribute>,
    pub(super) properties: Declarations,
    /// The positions of the source and target in the header.
    ends: [usize; 2],
    /// How many of the spooled edges have each [`Direction`].
    directions: [u64; 4],
    spool: EdgeSpool,
}

impl<'a> Draft<'a> {
    pub fn new(text: &Text, is_directed: bool, context: ReadContext<'a>) -> Self {
        Self {
            context,
            is_directed,
            is_strict: false,
            has_graph: false,
            vertices: Vertices::new(text, context.workspace.clone()),
            edges: Edges::new(text.name.clone()),
            header: vec![Attribute::named(b"source"), Attribute::named(b"target")],
            properties: Declarations::default(),
            ends: [0, 1],
            directions: [0; _],
            spool: EdgeSpool::new(context.workspace.clone()),
        }
    }

    /// Refuses to be called twice, as a file must hold one graph.
    pub fn start_graph(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.has_graph, true) { Err(second_graph()) } else { Ok(()) }
    }

    /// For a format that leaves the names of an edge's ends to the file. This comes before any edge.
    pub fn set_header(&mut self, names: &[String], ends: [usize; 2], preview: impl Fn(usize) -> Preview) {
        let attribute =
            |at: usize| Attribute { preview: preview(at).0, ..Attribute::named(names[at].as_bytes()) };
        self.header = (0..names.len()).map(attribute).collect();
        self.ends = ends;
    }

    pub fn set_default(&mut self, name: &str, value: &str, line: u64) -> Result<()> {
        let at = self.position_of(name.as_bytes())?;
        self.header[at].default = Some((value.trim().to_owned(), line));
        self.properties.named(name)?.default = Some(value.into());
        Ok(())
    }

    /// Adds an edge, with the attributes that were set since the last.
    #[inline]
    pub fn push(&mut self, ends: [&[u8]; 2], direction: Direction, line: u64) -> Result<()> {
        self.edges.open(ends, direction, line)?;
        self.close_edge()
    }

    #[inline]
    pub fn close_edge(&mut self) -> Result<()> {
        self.edges.close();
        if self.edges.is_full() { self.flush() } else { Ok(()) }
    }

    /// Parses the rest of a text in parallel. `parse` opens the edge of a line, if it has one.
    pub(super) fn read_lines(
        &mut self,
        mut text: Text,
        parse: impl Fn(&[u8], u64, &mut Edges) -> Result<()> + Sync,
    ) -> Result<()> {
        let parse_chunk = |chunk: Chunk| {
            let mut edges = Edges::new(chunk.name.clone());
            chunk.for_each_line(|line, number| parse(line, number, &mut edges).map(|()| edges.close()))?;
            Ok(edges)
        };
        in_order(text.chunks(None), parse_chunk, |edges| self.append(edges))
    }

    fn flush(&mut self) -> Result<()> {
        let empty = Edges::new(self.edges.file.clone());
        let batch = std::mem::replace(&mut self.edges, empty);
        self.append(batch)
    }

    /// Spools a batch, with its properties, and those of its attributes that may still be the weight.
    fn append(&mut self, Edges { ends, lines, directions, attributes, properties, .. }: Edges) -> Result<()> {
        self.context.monitor().check()?;
        for (total, direction) in self.directions.iter_mut().zip(0..) {
            *total += directions.iter().filter(|&&other| other == direction).count() as u64;
        }
        let (mut columns, mut numeric) = (Vec::from(ends.map(Cells::finish)), Vec::new());
        columns.extend([Column::Long(lines.into()), Column::Int(directions.into())]);
        for SparseAttribute { summary, rows, values, .. } in
            attributes.into_iter().filter(|it| !it.is_identifier)
        {
            let at = self.position_of(&summary.name)?;
            let known = &mut self.header[at];
            if known.preview.is_empty() {
                known.preview = summary.preview;
            }
            known.numbers += rows.len() as u64;
            known.fault = known.fault.take().or(summary.fault);
            if known.fault.is_none() {
                numeric.push(at);
                columns.extend([Column::Int(rows.into()), values.finish()]);
            }
        }
        let mut kept = Vec::new();
        for (at, sparse) in self.properties.add(properties)? {
            if self.properties.is_kept(at, self.context.options) {
                kept.push(at);
                columns.extend(sparse);
            }
        }
        self.spool.push(columns, [numeric, kept])
    }

    /// The position of an attribute in the header, to which it is added if it is new.
    fn position_of(&mut self, name: &[u8]) -> Result<usize> {
        let is_it = |&at: &usize| self.header[at].name == name && !self.ends.contains(&at);
        if let Some(at) = (0..self.header.len()).find(is_it) {
            return Ok(at);
        }
        check_attributes(self.header.len())?;
        self.header.push(Attribute::named(name));
        Ok(self.header.len() - 1)
    }

    pub fn note(&self, message: impl std::fmt::Display) {
        self.context.monitor().note_on(&self.edges.file, message);
    }

    /// Says so if the file does not hold as many edges as its `line` declares.
    pub fn compare_count(&self, declared: u64, found: u64, line: u64) {
        if declared != found {
            let declared = counted(declared as usize, "edge");
            self.note(format_args!("line {line} declares {declared}, but the file has {found}"));
        }
    }

    /// How many ends of edges refer to no vertex under this naming.
    pub(super) fn stray_ends(&mut self, naming: &Naming) -> Result<usize> {
        self.flush()?;
        let strays = |ends: &Column| naming.find(ends).into_iter().flatten().filter(Option::is_none).count();
        self.spool.read(None)?.map(|batch| Ok(batch?.ends.iter().map(strays).sum::<usize>())).sum()
    }

    /// `naming` says what edges call the vertices, and what the graph does.
    pub(super) fn finish(mut self, naming: impl FnOnce(&mut Self) -> Result<Naming>) -> Result<Loader> {
        self.flush()?;
        let (naming, chosen) = (naming(&mut self)?, self.choose()?);
        let (is_reversed, weight) = (chosen.roles()[0] != self.ends[0], chosen.roles().get(2).copied());
        let default_weight = weight.map(|at| self.default_weight(at)).transpose()?;
        let settled = Direction::ALL.map(|stated| stated.or(Direction::of(self.is_directed)));
        let [directed, undirected] = [Direction::Forward, Direction::Both].map(|direction| {
            (0..settled.len())
                .filter(|&at| settled[at] == direction)
                .map(|at| self.directions[at])
                .sum::<u64>()
        });
        let is_undirected = directed == 0 && (undirected > 0 || !self.is_directed);
        let is_mixed = directed > 0 && undirected > 0 && !self.context.options.undirected;
        if is_mixed {
            let some = counted(undirected as usize, "undirected edge");
            self.note(format_args!("the graph is directed, with an edge each way for its {some}"));
        }
        let (listed, vertex_fields) = self.vertices.into_table(&naming, self.context)?;

        let repeats = self.context.options.repeats.or(self.is_strict.then_some(Repeats::Merge));
        let options = &ReadOptions { repeats, ..self.context.options.clone() };
        let mut loader = chosen.loader(ReadContext { options, ..self.context }, is_undirected)?;
        loader.start_vertices(vertex_fields)?.may_override = true;
        loader.add_listed(&listed)?;
        drop(listed);
        let kept = chosen.fields().positions();
        loader.add_edges(self.spool.read(weight)?, |batch: SpooledEdges| {
            let locate = |error: Error, row: usize| error.at_line(&self.edges.file, batch.lines[row] as u64);
            let ids = batch.ends.iter().map(|ends| naming.ids_of(ends, locate));
            let weights = default_weight.iter().map(|default| batch.weights_or(default));
            let others =
                kept.iter().map(|&at| self.properties.column(at, batch.lines.len(), batch.property(at)));
            let mut edges = ids.chain(weights).chain(others).collect::<Result<Vec<_>>>()?;
            edges.swap(0, usize::from(is_reversed));
            let direction = |row: usize| settled[batch.directions[row] as usize];
            chosen.batch(if is_mixed { orient(&edges, direction)? } else { edges })
        })?;
        Ok(loader)
    }

    /// Chooses the weight among the attributes. The user may swap the ends, but not choose others.
    fn choose(&self) -> Result<EdgeColumns> {
        let mut names: Vec<String> =
            self.header.iter().map(|it| String::from_utf8_lossy(&it.name).into()).collect();
        // An attribute may be called `source` too.
        let ends = self.ends.map(|at| names[at].clone());
        for (at, name) in names.iter_mut().enumerate() {
            if !self.ends.contains(&at) && ends.iter().any(|end| same_name(end, name)) {
                name.clear();
            }
        }
        // The parser has already read the directions, so a `type` attribute must not be taken for them.
        let preview = |at: usize| match same_name(&names[at], DIRECTION_COLUMN) {
            true => Preview::default(),
            false => Preview(self.header[at].preview.clone()),
        };
        let mut chosen = EdgeColumns::choose(self.context.options, Some(&names), names.len(), &preview)?;
        let is_end: Vec<bool> = chosen.roles().iter().map(|at| self.ends.contains(at)).collect();
        if !matches!(is_end[..], [true, true] | [true, true, false]) || chosen.roles()[0] == chosen.roles()[1]
        {
            let [source, target] = ends;
            return Err(Error::data(format!("the ends of an edge are `{source}` and `{target}`")).with_help(
                message!("choose a weight with {}", Columns = format!("{source},{target},WEIGHT")),
            ));
        }
        let weight = chosen.roles().get(2).map(|&at| &names[at]);
        let fields =
            self.properties.fields(self.context, |_, name| weight.is_some_and(|weight| weight == name))?;
        chosen.keep(fields, self.context.options, Some(&names), None);
        let wanted = Wanted::edges(self.context.options.columns.as_deref())?;
        wanted
            .describe(Some(&names), names.len(), &chosen.roles(), &|_| true)
            .inspect(|choice| self.note(choice));
        Ok(chosen)
    }

    /// One row with the weight of an edge that has none. Fails if the attribute at `position` is no weight.
    fn default_weight(&self, position: usize) -> Result<Column> {
        let Attribute { numbers, fault, default, .. } = &self.header[position];
        let [source, target, name] =
            [self.ends[0], self.ends[1], position].map(|at| String::from_utf8_lossy(&self.header[at].name));
        let lacking = self.directions.iter().sum::<u64>().saturating_sub(*numbers) as usize;
        let weight = match (fault, default) {
            (Some(fault), _) => Err(fault.clone()),
            (_, Some((value, line))) if lacking > 0 => {
                Cells::single(&Kind::Weight, value).map_err(|error| error.at_line(&self.edges.file, *line))
            }
            _ => {
                if lacking > 0 {
                    self.note(format_args!(
                        "the weight is 1 for {} without `{name}`",
                        counted(lacking, "edge")
                    ));
                }
                Cells::single(&Kind::Weight, "1")
            }
        };
        let help =
            message!("to read the graph without weights, give {}", Columns = format!("{source},{target}"));
        weight.map_err(|error| error.in_context(format_args!("attribute `{name}`")).with_help(help))
    }
}

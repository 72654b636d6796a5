//! Where MyriaL's `scan` looks, and how it reads only the columns that a program uses.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use super::input::Source;
use super::{Engine, Program};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::{self, ColumnFile, Frame, Missing, ReadFiles, Store, TypedRows};
use crate::kernel::eval;
use crate::monitor::Monitor;
use crate::myrial::{self, Content, Found, Input};
use crate::plan::{Expr, Merges, NamedFunction};
use crate::storage::{Batch, Column, Series, Type};

/// A name is looked for among the inputs, the engine's tables, the graph's views and the store.
pub(super) struct Catalog<'a> {
    pub engine: &'a Engine,
    pub program: &'a Program,
    pub log: RefCell<ScanLog>,
}

/// What compiling a program has scanned.
#[derive(Default)]
pub(super) struct ScanLog {
    pub names: Vec<String>,
    /// What a cell was given, in case it stores over it.
    pub given: HashMap<String, Scanned>,
    /// The part of compiling that read relations, which is how their types are known.
    pub seconds: f64,
    /// Why each unreadable column of a frame was typed as text, to explain a type error.
    pub untyped: Vec<String>,
}

/// A cell's id, and a relation as it read it. If the cell stores over it, its next run reads this again.
pub(super) type Scanned = (Arc<str>, Input);

impl myrial::Catalog for Catalog<'_> {
    fn find(&self, name: &str) -> Result<Option<Found<'_>>> {
        let (started, found, mut log) = (Instant::now(), self.read(name)?, self.log.borrow_mut());
        if let (Some(cell), Some(Found::Table(input))) = (self.program.request.cell(), &found) {
            log.given.insert(name.into(), (cell.id.clone(), input.clone()));
        }
        log.names.push(name.into());
        log.seconds += started.elapsed().as_secs_f64();
        Ok(found)
    }

    fn function(&self, name: &str) -> Option<NamedFunction> {
        self.engine.functions.get(name).cloned()
    }

    fn names(&self) -> Vec<String> {
        let inputs = self.program.inputs.iter().map(|(name, _)| &**name);
        let views = self.engine.bound().into_iter().flat_map(|_| ["Edge", "Node"]);
        let mut names: Vec<String> =
            inputs.chain(self.engine.tables()).chain(views).map(str::to_owned).collect();
        names.extend(self.engine.open_store().into_iter().flat_map(Store::names));
        names.sort_unstable();
        names.dedup();
        names
    }
}

impl<'a> Catalog<'a> {
    fn read(&self, name: &str) -> Result<Option<Found<'a>>> {
        let Self { engine, program, .. } = *self;
        if let Some((first, others)) = Vec::from_iter(program.inputs_of(name)).split_first() {
            return self.read_inputs(name, first, others).map(Some);
        }
        let overwritten = engine.stored.get(name).and_then(|stored| stored.overwritten.clone());
        if let Some((cell, input)) = overwritten
            && program.request.cell().is_some_and(|own| own.id == cell)
        {
            return Ok(Some(Found::Table(input)));
        }
        let view = engine.bound().filter(|_| !engine.stored.contains_key(name));
        Ok(match (name, view, engine.catalog.get(name)) {
            ("Edge", Some(graph), _) => Some(Found::Edges(graph)),
            ("Node", Some(_), _)
                if engine.stored.contains_key("Edge") || program.inputs_of("Edge").next().is_some() =>
            {
                let error =
                    Error::program("`Node` is the graph's vertices, but `Edge` is no longer its edges");
                return Err(error.with_help("take the vertices from `Edge`, or give those rows another name"));
            }
            ("Node", Some(graph), _) => Some(Found::Nodes(graph)),
            (_, _, Some(table)) => {
                table.require_current()?;
                let (rows, merges, files) = engine.present(table)?;
                let columns = rows.unmapped().columns.into_iter().map(Ok).collect();
                let content = Content::Columns { columns, rows: None, merges, files };
                Some(Found::Table(Input { names: table.names(), types: table.types(), content }))
            }
            _ => {
                let Some(store) = engine.open_store() else { return Ok(None) };
                let read = |file| self.read_file(file, ReadFiles::of_stored(&store.file_of(name)));
                store.open(name)?.map(read).transpose()?
            }
        })
    }

    fn read_inputs(&self, name: &str, first: &super::Input, others: &[&super::Input]) -> Result<Found<'a>> {
        let monitor = self.engine.monitor();
        match (&first.source, others) {
            (Source::File(path), []) if let Some(file) = ColumnFile::open(path, false)? => {
                return self.read_file(file, first.files());
            }
            (Source::Frame(frame), []) if frame.width() > 0 => return self.read_frame(&**frame, name),
            _ => (),
        }
        let missing = Vec::from_iter((0..=others.len()).map(|_| Missing::default()));
        let TypedRows { names, types, rows } = first.read(name, None, Some(&missing[0]), monitor)?;
        let (mut parts, mut files) = (vec![rows], first.files());
        for (input, missing) in others.iter().zip(&missing[1..]) {
            parts.push(input.read(name, Some((&names, &types)), Some(missing), monitor)?.in_types(&types)?);
            files.add(&input.files());
        }
        let checked =
            |(at, column)| missing.iter().try_for_each(|missing| missing.check(at)).map(|()| column);
        let Batch { rows, columns } = Batch::concat(&types, &parts)?;
        let columns = columns.into_iter().enumerate().map(checked).collect();
        Ok(Found::Table(Input { names, types, content: in_memory(columns, Some(rows), files) }))
    }

    fn read_frame(&self, frame: &dyn Frame, table: &str) -> Result<Found<'a>> {
        let (mut names, mut types, mut columns) = (Vec::new(), Vec::new(), Vec::new());
        for at in 0..frame.width() {
            let name = frame.names().and_then(|names| names.get(at).cloned());
            let name = name.unwrap_or_else(|| format!("_COLUMN{at}_"));
            if name.is_empty() {
                continue;
            }
            let series = frame
                .column(at)
                .map(|column| column.without_nan())
                .map_err(|error| error.in_context(format_args!("column `{name}` of {table}")));
            let series = deferred(series)?;
            if let Err(fault) = &series {
                self.log.borrow_mut().untyped.push(fault.message().into());
            }
            let (name, ty) = ([name], [series.as_ref().map_or(Type::String, Series::ty)]);
            let check = |series| {
                formats::read_frame(&vec![series], table, &name, Some(&ty), None, self.engine.monitor())
            };
            columns.push(deferred(series.and_then(check).map(|table| only(table.rows)))?);
            names.extend(name);
            types.extend(ty);
        }
        let lengths = Vec::from_iter(columns.iter().flatten().map(Column::len));
        if let Some([a, b]) = lengths.array_windows().find(|[a, b]| a != b) {
            return Err(Error::data(format!("the columns for {table} have {a} and {b} rows")));
        }
        Ok(Found::Table(Input { names, types, content: in_memory(columns, None, frame.files()) }))
    }

    /// A file is read lazily, unless a session's variable may hold on to it: later text must see the rows as
    /// they are now.
    fn read_file(&self, file: ColumnFile, files: ReadFiles) -> Result<Found<'a>> {
        let (names, types) = (file.names.clone(), file.types.clone());
        if self.program.request.fresh_scope || names.is_empty() {
            return Ok(Found::Table(Input { names, types, content: Content::Parquet(file, files) }));
        }
        let read = |wanted: &[usize]| file.read(wanted, self.engine.monitor());
        let columns = match deferred(read(&Vec::from_iter(0..names.len())))? {
            Ok(rows) => rows.columns.into_iter().map(Ok).collect(),
            Err(_) => (0..names.len()).map(|at| deferred(read(&[at]).map(only))).collect::<Result<_>>()?,
        };
        Ok(Found::Table(Input { names, types, content: in_memory(columns, None, files) }))
    }
}

fn in_memory(columns: Vec<Result<Column>>, rows: Option<usize>, files: ReadFiles) -> Content {
    Content::Columns { columns, rows, merges: Merges::new(), files }
}

/// A fault of one column is an error only for a program that uses that column.
fn deferred<T>(read: Result<T>) -> Result<Result<T>> {
    match read {
        Err(error) if !matches!(error.kind(), ErrorKind::Data | ErrorKind::Evaluation) => Err(error),
        read => Ok(read),
    }
}

fn only(mut rows: Batch) -> Column {
    rows.columns.swap_remove(0)
}

/// An input's rows, with blanks in place of the columns that are not `wanted` and would cost or fail.
pub(super) fn read(input: &Input, wanted: &[usize], monitor: &Monitor) -> Result<Batch> {
    match &input.content {
        Content::Text(path, format) => format.read(path, wanted, monitor),
        Content::Parquet(file, _) => with_blanks(&input.types, wanted, None, |some| file.read(some, monitor)),
        Content::Columns { columns, .. } if columns.iter().all(Result::is_ok) => {
            Ok(Batch::new(columns.iter().flatten().cloned().collect()))
        }
        Content::Columns { columns, rows, .. } => with_blanks(&input.types, wanted, *rows, |some| {
            some.iter().map(|&at| columns[at].clone()).collect::<Result<_>>().map(Batch::new)
        }),
    }
}

/// The `wanted` columns of a relation of these types, which `read` gives, and blanks for the others.
fn with_blanks(
    types: &[Type],
    wanted: &[usize],
    rows: Option<usize>,
    read: impl Fn(&[usize]) -> Result<Batch>,
) -> Result<Batch> {
    // To count the rows, any sound column will do.
    let sound = || match rows {
        Some(rows) => Ok(Batch { rows, columns: Vec::new() }),
        None => (1..types.len()).fold(read(&[0]), |rows, at| rows.or_else(|_| read(&[at]))),
    };
    let (rows, mut blanks) =
        (if wanted.is_empty() { sound() } else { read(wanted) }?, hashbrown::HashMap::new());
    let column = |(at, ty)| match wanted.binary_search(&at) {
        Ok(place) => Ok(rows.columns[place].clone()),
        Err(_) => {
            blanks.entry(ty).or_insert_with(|| eval::evaluate(&Expr::blank(ty), &[], rows.rows)).clone()
        }
    };
    Ok(Batch::new(types.iter().enumerate().map(column).collect::<Result<_>>()?))
}

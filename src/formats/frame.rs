//! Columns in memory, which are chosen and checked as those of a file are.

use super::batches::batch_ranges;
use super::cast::{cast, naming_row, refuse_nan};
use super::columns::{EdgeColumns, Preview, Wanted};
use super::{Graph, ReadFiles, ReadOptions, budget, ids};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::storage::{Batch, Column, Series, Type};

/// A table in memory, such as a data frame, that gives its columns one at a time.
///
/// Columns that are not needed may hold anything. Names pick columns as
/// a file's header does. A frame with no column has no rows, and fits any table.
pub trait Frame: Send + Sync {
    /// One for each column, unless the columns go by position.
    fn names(&self) -> Option<&[String]>;

    /// What the rows were read from, if they are those of a [`Table`](crate::Table).
    fn files(&self) -> ReadFiles {
        ReadFiles::default()
    }

    /// The number of columns.
    fn width(&self) -> usize;

    /// The column at a position from 0.
    fn column(&self, position: usize) -> Result<Series>;

    /// The same as vertex ids, for a frame whose integers may be too large for a `long`: those are text.
    fn ids(&self, position: usize) -> Result<Series> {
        self.column(position)
    }

    /// Up to `rows` values from the start of a column, as a text file would spell them, and empty where
    /// missing. They help to tell a graph's columns. One that cannot be read has none.
    fn first_values(&self, position: usize, rows: usize) -> Vec<String> {
        let spelled = |column: Series| column.values().take(rows).map(|value| value.to_string()).collect();
        self.column(position).map(spelled).unwrap_or_default()
    }
}

impl Frame for Vec<Series> {
    fn names(&self) -> Option<&[String]> {
        None
    }

    fn width(&self) -> usize {
        self.len()
    }

    fn column(&self, position: usize) -> Result<Series> {
        self.get(position).cloned().ok_or_else(|| Error::data("there is no such column"))
    }
}

impl Series {
    /// The values as type `ty`. None may change, except that a `double` rounds to a `float`.
    pub fn cast(&self, ty: &Type) -> Result<Self> {
        match self.ty() {
            own if own == *ty => Ok(self.clone()),
            own if own.is_physical() => Ok(Self::new(&cast(&self.0, ty)?, ty.clone())),
            own => Err(Error::data(format!("a {own} column cannot be read as {ty}"))),
        }
    }
}

impl Graph {
    /// The graph with an edge for each row of `edges`, and also the `vertices`, which need have none.
    /// Of the options, those about the text of a file do not apply.
    pub fn from_frame(
        edges: &dyn Frame,
        vertices: Option<&dyn Frame>,
        options: &ReadOptions,
        monitor: &Monitor,
    ) -> Result<Self> {
        let mut files = edges.files();
        vertices.iter().for_each(|vertices| files.add(&vertices.files()));
        let roles = ["source", "target", "weight"].map(String::from);
        let wanted = Wanted::edges(options.columns.as_deref())?;
        let fit = |role, column: &Series| if role < 2 { ids::of(untyped(column)?) } else { untyped(column) };
        let chosen = choose_edges(edges, options, monitor)?;
        let positions = if edges.width() == 0 { Vec::new() } else { chosen.positions() };
        let edges = read_at(edges, "the edges", positions, wanted.ids(), &roles, fit, monitor)?.1;
        let read_ids = |frame| {
            read(
                frame,
                "the vertices",
                Wanted::Vertices,
                &["id".into()],
                |_, it| ids::of(untyped(it)?),
                monitor,
            )
        };
        let vertices = vertices.map(read_ids).transpose()?.map(|(_, ids)| ids);
        budget::within(options.memory, std::env::temp_dir(), monitor, |workspace| {
            let mut loader = chosen.loader(workspace, options, false)?;
            for ids in vertices.iter().flat_map(|vertices| &vertices.columns) {
                batch_ranges(ids.len()).try_for_each(|rows| loader.builder.add_vertices(&ids.slice(rows)))?;
            }
            if edges.rows > 0 {
                loader.add_columns(&chosen.edges(edges.columns.clone())?)?;
            }
            Ok(loader.finish(None)?.read_from(files))
        })
    }
}

/// Like [`read_table`](super::read_table), for the rows of `table`.
pub(crate) fn read_frame(
    frame: &dyn Frame,
    table: &str,
    names: &[String],
    types: Option<&[Type]>,
    monitor: &Monitor,
) -> Result<(Vec<String>, Batch)> {
    match types {
        Some(types) if frame.width() == 0 => Ok((names.to_vec(), Batch::empty(types))),
        Some(types) => {
            read(frame, table, Wanted::Table(names), names, |at, it| Ok(it.cast(&types[at])?.0), monitor)
        }
        None if frame.width() == 0 => Err(Error::data(format!("{table} has no columns"))),
        None => read(frame, table, Wanted::Everything, &[], |_, column| untyped(column), monitor),
    }
}

/// The column, for a reader that keeps no logical type and so must refuse one.
fn untyped(series: &Series) -> Result<Column> {
    Ok(series.cast(&series.ty().erased())?.0)
}

fn choose_edges(frame: &dyn Frame, options: &ReadOptions, monitor: &Monitor) -> Result<EdgeColumns> {
    let (header, width) = (frame.names(), frame.width());
    if width == 0 {
        return Ok(EdgeColumns::at(&[0, 1]));
    }
    if header.is_none() {
        let wanted = Wanted::edges(options.columns.as_deref())?;
        return Ok(EdgeColumns::at(&choose(frame, "the edges", wanted, monitor)?));
    }
    let chosen =
        EdgeColumns::choose(options, header, width, &|at| Preview(frame.first_values(at, Preview::ROWS)))?;
    chosen.describe(options, header, width).inspect(|choice| monitor.note(&format!("the edges: {choice}")));
    Ok(chosen)
}

/// The wanted columns, each as `fit` makes it for its place among them, and their names.
/// `roles` names them if the frame does not.
fn read(
    frame: &dyn Frame,
    what: &str,
    wanted: Wanted,
    roles: &[String],
    fit: impl Fn(usize, &Series) -> Result<Column>,
    monitor: &Monitor,
) -> Result<(Vec<String>, Batch)> {
    read_at(frame, what, choose(frame, what, wanted, monitor)?, wanted.ids(), roles, fit, monitor)
}

/// The same at some `positions`, of which the first `ids` hold vertices.
fn read_at(
    frame: &dyn Frame,
    what: &str,
    positions: Vec<usize>,
    ids: usize,
    roles: &[String],
    fit: impl Fn(usize, &Series) -> Result<Column>,
    monitor: &Monitor,
) -> Result<(Vec<String>, Batch)> {
    let (mut names, mut columns) = (Vec::new(), Vec::new());
    for (role, position) in positions.into_iter().enumerate() {
        monitor.check()?;
        let name = frame.names().map_or(roles.get(role), |header| header.get(position));
        let name = name.cloned().unwrap_or_else(|| format!("_COLUMN{position}_"));
        let column = if role < ids { frame.ids(position) } else { frame.column(position) };
        let checked = column.and_then(|column| {
            let checked = |part: Series| refuse_nan(part.0.clone()).and_then(|_| fit(role, &part));
            naming_row(0, column.len(), |rows| checked(column.slice(rows)))
        });
        columns.push(checked.map_err(|error| error.in_context(format_args!("column `{name}` of {what}")))?);
        names.push(name);
    }
    if let Some([a, b]) = columns.array_windows().find(|[a, b]| a.len() != b.len()) {
        return Err(Error::data(format!("the columns for {what} have {} and {} rows", a.len(), b.len())));
    }
    Ok((names, Batch::new(columns)))
}

fn choose(frame: &dyn Frame, what: &str, wanted: Wanted, monitor: &Monitor) -> Result<Vec<usize>> {
    let width = frame.width();
    let refusal = match (frame.names(), wanted) {
        _ if width == 0 => return Ok(Vec::new()),
        (Some(header), _) => return wanted.choose(header, what, monitor),
        // Unlike in a file, a column too many is more often a table on its side than one to ignore.
        (None, Wanted::Table(names)) if names.len() != width => format!("{what} has {} columns", names.len()),
        (None, Wanted::Edges) if !matches!(width, 2 | 3) => "edges have 2 or 3 columns".into(),
        (None, Wanted::Vertices) if width != 1 => "vertices have 1 column".into(),
        (None, _) => return wanted.by_position(0, width),
    };
    Err(Error::data(format!("{refusal}, not {width}")))
}

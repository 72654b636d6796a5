//! Columns in memory, which are chosen and checked as those of a file are.

use super::cast::{naming_row, refuse_nan, without_nan};
use super::columns::{EdgeColumns, Preview, Wanted};
use super::text::Kind;
use super::{DateOrder, Graph, ReadContext, ReadFiles, ReadOptions, TypedRows, ids};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::storage::{Batch, Series, Type};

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

    /// The same for a column that is to become of type `ty`, which may hold values that the column's
    /// own type would not. What it gives is [cast](Series::cast) to `ty`.
    fn column_for(&self, position: usize, ty: &Type) -> Result<Series> {
        let _ = ty;
        self.column(position)
    }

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
        let edges = FrameReader { frame: edges, what: "the edges", monitor };
        let wanted = Wanted::edges(options.columns.as_deref())?;
        let chosen = edges.choose_edges(wanted, options)?;
        let (_, edges) = edges.read_at(wanted, chosen.positions(), &[Kind::Id, Kind::Id])?;
        let vertices = vertices.map(|frame| FrameReader { frame, what: "the vertices", monitor });
        let vertices = vertices.map(|list| list.read(Wanted::Vertices, &[Kind::Id])).transpose()?;
        ReadContext::run(options, monitor, |context| {
            let mut loader = chosen.loader(context, false)?;
            if let Some([ids]) = vertices.as_ref().map(|(_, list)| &list.columns[..]) {
                loader.add_vertices(ids)?;
            }
            if edges.rows > 0 {
                loader.add_columns(&chosen.edges(edges.columns)?)?;
            }
            Ok(Self { files, ..loader.finish(None)? })
        })
    }
}

/// Reads the rows of `table` from a frame, as a [`TableReader`](super::TableReader) does from a file.
pub(crate) fn read_frame(
    frame: &dyn Frame,
    table: &str,
    names: &[String],
    types: Option<&[Type]>,
    order: Option<DateOrder>,
    monitor: &Monitor,
) -> Result<TypedRows> {
    let reader = FrameReader { frame, what: table, monitor };
    let wanted = match types {
        Some(types) if frame.width() == 0 => {
            return Ok(TypedRows { names: names.to_vec(), types: types.to_vec(), rows: Batch::empty(types) });
        }
        Some(_) => Wanted::Table(names),
        None if frame.width() == 0 => return Err(Error::data(format!("{table} has no columns"))),
        None => Wanted::Everything,
    };
    reader.read_each(wanted, reader.choose(wanted)?, |role, position| {
        without_nan(match types.map(|types| &types[role]) {
            Some(ty) => frame.column_for(position, ty)?.settled(ty, order)?,
            None => frame.column(position)?.without_nan(),
        })
    })
}

struct FrameReader<'a> {
    frame: &'a dyn Frame,
    /// What messages call the frame.
    what: &'a str,
    monitor: &'a Monitor,
}

impl FrameReader<'_> {
    fn choose(&self, wanted: Wanted) -> Result<Vec<usize>> {
        let (what, width) = (self.what, self.frame.width());
        let refusal = match (self.frame.names(), wanted) {
            _ if width == 0 => return Ok(Vec::from_iter(0..wanted.least())),
            (Some(header), _) => return wanted.choose(header, what, self.monitor),
            // Unlike in a file, a column too many is more often a transposed table than one to ignore.
            (_, Wanted::Table(names)) if names.len() != width => {
                format!("{what} has {} columns", names.len())
            }
            (_, Wanted::Edges) if !matches!(width, 2 | 3) => "edges have 2 or 3 columns".into(),
            (_, Wanted::Vertices) if width != 1 => "vertices have 1 column".into(),
            _ => return wanted.by_position(0, width),
        };
        Err(Error::data(format!("{refusal}, not {width}")))
    }

    fn choose_edges(&self, wanted: Wanted, options: &ReadOptions) -> Result<EdgeColumns> {
        let (header, width) = (self.frame.names(), self.frame.width());
        if header.is_none() || width == 0 {
            return Ok(EdgeColumns::at(&self.choose(wanted)?));
        }
        let preview = |at| Preview(self.frame.first_values(at, Preview::ROWS));
        let chosen = EdgeColumns::choose(options, header, width, &preview)?;
        chosen.describe(options, header, width).inspect(|it| self.monitor.note(format!("the edges: {it}")));
        Ok(chosen)
    }

    fn read(&self, wanted: Wanted, kinds: &[Kind]) -> Result<(Vec<String>, Batch)> {
        self.read_at(wanted, self.choose(wanted)?, kinds)
    }

    /// The names and values of a graph's columns. Those beyond the `kinds` keep their own physical types.
    fn read_at(&self, wanted: Wanted, positions: Vec<usize>, kinds: &[Kind]) -> Result<(Vec<String>, Batch)> {
        let read = |role: usize, position: usize| {
            let is_id = kinds.get(role) == Some(&Kind::Id);
            let all = if is_id { self.frame.ids(position) } else { self.frame.column(position) }?;
            let ty = match all.ty().required() {
                Type::Decimal(_) if is_id => Type::Long,
                Type::Decimal(_) => Type::Double,
                ty if ty.is_physical() => ty.clone(),
                ty => return Err(Error::data(format!("values of type {ty} can be neither ids nor weights"))),
            };
            let fit = |part: Series| {
                let column = refuse_nan(part.cast(&ty)?.0)?;
                if is_id { ids::of(column) } else { Ok(column) }
            };
            naming_row(0, all.len(), |rows| fit(all.slice(rows))).map(|column| Series::of(&column))
        };
        self.read_each(wanted, positions, read).map(|table| (table.names, table.rows))
    }

    /// `read` gives the column for a role, from its position.
    fn read_each(
        &self,
        wanted: Wanted,
        positions: Vec<usize>,
        read: impl Fn(usize, usize) -> Result<Series>,
    ) -> Result<TypedRows> {
        let Self { frame, what, monitor } = *self;
        let (roles, mut names, mut columns) = (wanted.roles(), Vec::new(), Vec::new());
        for (role, position) in positions.into_iter().enumerate().filter(|_| frame.width() > 0) {
            monitor.check()?;
            let name = frame.names().map_or(roles.get(role), |header| header.get(position));
            let name = name.cloned().unwrap_or_else(|| format!("_COLUMN{position}_"));
            let in_column = |error: Error| error.in_context(format_args!("column `{name}` of {what}"));
            columns.push(read(role, position).map_err(in_column)?);
            names.push(name);
        }
        if let Some([a, b]) = columns.array_windows().find(|[a, b]| a.len() != b.len()) {
            return Err(Error::data(format!("the columns for {what} have {} and {} rows", a.len(), b.len())));
        }
        Ok(TypedRows::new(names, columns))
    }
}

//! Columns in memory, which are chosen and checked as those of a file are.

mod graph;

use super::cast::without_nan;
use super::columns::Wanted;
use super::{DateOrder, ReadFiles, TypedRows};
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

    /// All `rows` of a column as text, for one whose values have no one type. A graph keeps that as a property.
    fn texts(&self, _position: usize, _rows: usize) -> Option<Series> {
        None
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

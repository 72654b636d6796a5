//! Rows that come from outside a program.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::Result;
use crate::formats::{
    self, DateOrder, Frame, Graph, Missing, ReadFiles, ReadOptions, Repeats, TableReader, TypedRows,
};
use crate::monitor::Monitor;
use crate::storage::{Series, Type};

/// Rows for a declared table: from a path, a [`Series`] for each column, a [`Frame`] or a [`Graph`].
///
/// Unless the table is a `multiset`, rules see equal rows once. One that counts, sums or averages
/// them is then refused, until [`with_repeats`](Self::with_repeats) says what is meant.
#[derive(Clone, Debug)]
pub struct Input {
    pub(super) source: Source,
    pub(super) options: ReadOptions,
}

#[derive(Clone)]
pub(super) enum Source {
    File(PathBuf),
    Frame(Arc<dyn Frame>),
    Edges(Box<Graph>),
}

impl Input {
    /// The rows of a file in any format, or of the files of a folder or a pattern.
    pub fn file(path: impl Into<PathBuf>, options: ReadOptions) -> Self {
        Self { source: Source::File(path.into()), options }
    }

    /// The rows of a table in memory.
    pub fn frame(frame: impl Frame + 'static) -> Self {
        Self { source: Source::Frame(Arc::new(frame)), options: ReadOptions::default() }
    }

    /// Whether equal rows are one row, or each counts as in a `multiset`.
    pub fn with_repeats(mut self, repeats: Repeats) -> Self {
        self.options.repeats = Some(repeats);
        if let (Source::Edges(graph), Repeats::Merge) = (&self.source, repeats) {
            self.source = Source::Edges(Graph::clone(graph).without_repeats().into());
        }
        self
    }

    /// The order of the numbers in dates that are given as text.
    pub fn with_date_order(mut self, order: DateOrder) -> Self {
        self.options.date_order = Some(order);
        self
    }

    pub(super) fn files(&self) -> ReadFiles {
        match &self.source {
            Source::File(path) => ReadFiles::of([path]),
            Source::Frame(frame) => frame.files(),
            Source::Edges(graph) => graph.files().clone(),
        }
    }

    /// What the user has said that equal rows mean.
    pub(super) fn repeats(&self) -> Option<Repeats> {
        self.options.repeats
    }

    /// A bag of rows: in the `schema`, or else as the header has them and in their own
    /// types. The empty fields of a text file go to `missing`.
    pub(super) fn read(
        &self,
        table: &str,
        schema: Option<(&[String], &[Type])>,
        missing: Option<&Missing>,
        monitor: &Monitor,
    ) -> Result<TypedRows> {
        let (names, types) = schema.unzip();
        let (names, options) = (names.unwrap_or_default(), &self.options);
        match &self.source {
            Source::File(path) => {
                TableReader { names, types, options, missing, allows_nan: false }.read(path, monitor)
            }
            Source::Frame(frame) => {
                formats::read_frame(&**frame, table, names, types, options.date_order, monitor)
            }
            Source::Edges(graph) => formats::list_edges(graph, types, monitor),
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.fmt(f),
            Self::Frame(frame) => write!(f, "a frame of {} columns", frame.width()),
            Self::Edges(graph) => graph.fmt(f),
        }
    }
}

/// Its edges, an undirected one both ways, for a table of two or three columns.
impl From<Graph> for Input {
    fn from(graph: Graph) -> Self {
        Self { source: Source::Edges(graph.into()), options: ReadOptions::default() }
    }
}

impl From<&Path> for Input {
    fn from(path: &Path) -> Self {
        Self::file(path, ReadOptions::default())
    }
}

impl From<PathBuf> for Input {
    fn from(path: PathBuf) -> Self {
        Self::file(path, ReadOptions::default())
    }
}

impl From<&str> for Input {
    fn from(path: &str) -> Self {
        Path::new(path).into()
    }
}

impl From<Vec<Series>> for Input {
    fn from(columns: Vec<Series>) -> Self {
        Self::frame(columns)
    }
}

impl<const N: usize> From<[Series; N]> for Input {
    fn from(columns: [Series; N]) -> Self {
        Vec::from(columns).into()
    }
}

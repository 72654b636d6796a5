//! A result as a part of the graph that it is about, and a graph's parts as tables.

use std::path::Path;

use super::{Engine, Table};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::{Ending, Frame, Graph, NamedColumns, ReadFiles, Transaction, named_ends};
use crate::monitor::Monitor;
use crate::storage::Series;

impl Engine {
    /// Like [`Table::save_in`], but a format with attributes, such as GraphML, gets the bound graph with the
    /// table's columns on its vertices or its edges. Other pairs of vertices are written as a graph of their own.
    pub fn save_in(
        &self,
        table: &Table,
        transaction: &mut Transaction,
        path: impl AsRef<Path>,
    ) -> Result<()> {
        let path = path.as_ref();
        let Some(graph) = self.bound().filter(|_| Ending::of(path).has_attributes()) else {
            return table.save_in(transaction, path);
        };
        let graph = self.on_threads(|| graph.held("an output is to hold it"))?;
        let is_vertex =
            |name: &str| self.catalog.get(table.name()).is_some_and(|it| it.has_vertices_in(name));
        let vertex_columns = Vec::from_iter((0..table.width()).filter(|&at| is_vertex(&table.columns()[at])));
        let attachment =
            Attachment { name: table.name(), rows: table.named_columns()?, graph, monitor: self.monitor() };
        transaction.read.add(table.files());
        transaction.add(path, |staged| {
            self.on_threads(|| {
                let graph = attachment.graph(&vertex_columns).map_err(|error| error.in_file(staged))?;
                graph.write(staged, self.monitor())
            })
        })
    }
}

struct Attachment<'a> {
    name: &'a str,
    rows: NamedColumns,
    graph: &'a Graph,
    monitor: &'a Monitor,
}

impl Attachment<'_> {
    /// The first reading of the rows that fits the graph. `vertex_columns` are those that are declared so.
    fn graph(&self, vertex_columns: &[usize]) -> Result<Graph> {
        let Self { name, rows, monitor, .. } = self;
        let named_vertex = rows.names.iter().position(|name| name == "vertex");
        let ends = named_ends(&rows.names);
        let pair = ends.or(vertex_columns.first_chunk().copied());
        // Programs that know no graph have integers for vertices, but a lone number is none.
        let vertex = named_vertex.or(vertex_columns.first().copied()).or((rows.names.len() > 1).then_some(0));
        let on_vertices = || vertex.filter(|_| ends.is_none()).map(|at| self.on_vertices(at));
        let on_edges = || pair.map(|ends| self.on_edges(ends));
        let readings: [&dyn Fn() -> Option<Result<Graph>>; 2] =
            if named_vertex.is_some() { [&on_vertices, &on_edges] } else { [&on_edges, &on_vertices] };
        let mut misfit = Error::data("it has no column of vertices");
        for reading in readings.iter().filter_map(|reading| reading()) {
            match reading {
                Err(error) if error.kind() == ErrorKind::Data => misfit = error,
                outcome => return outcome,
            }
        }
        let Some(ends) = pair else {
            let error = misfit.in_context(format_args!("{name} cannot be attached to the graph"));
            return Err(error.with_help("write it as .tsv, .csv or .parquet"));
        };
        monitor.note(format!("{name} does not fit the graph's vertices or edges, so its rows are the edges"));
        Graph::of_pairs(&self.keyed(&ends, &["source", "target"], None), monitor)
    }

    fn on_vertices(&self, at: usize) -> Result<Graph> {
        let taken = self.graph.info().vertex_properties.into_iter().map(|(name, _)| name);
        self.graph.with_vertex_properties(&self.keyed(&[at], &["id"], Some(taken.collect())))
    }

    fn on_edges(&self, ends: [usize; 2]) -> Result<Graph> {
        let info = self.graph.info();
        let taken = info.edge_properties.into_iter().map(|(name, _)| name).chain(info.weight_name);
        let rows = self.keyed(&ends, &["source", "target"], Some(taken.chain(["weight".into()]).collect()));
        self.graph.with_edge_properties(&rows, self.monitor)
    }

    /// The columns at `keys`, under these names, and then the others. Beside the properties that are `taken`
    /// they need names of their own, and a table with no other column is one flag.
    fn keyed(&self, keys: &[usize], names: &[&str], taken: Option<Vec<String>>) -> NamedColumns {
        let (rows, table) = (&self.rows, self.name.to_lowercase());
        let others = (0..rows.names.len()).filter(|at| !keys.contains(at));
        let mut others = Vec::from_iter(others.map(|at| (rows.names[at].clone(), rows.columns[at].clone())));
        if others.is_empty() && taken.is_some() {
            others.push((table.clone(), vec![true; rows.rows()].into()));
        }
        for (name, _) in &mut others {
            while names.contains(&&**name) || taken.iter().flatten().any(|other| other == name) {
                *name = format!("{table}_{name}");
            }
        }
        let keys = names.iter().zip(keys).map(|(&name, &at)| (name.to_owned(), rows.columns[at].clone()));
        keys.chain(others).collect()
    }
}

impl Graph {
    /// [`edges`](Self::edges), as a table that can be sorted, shown and saved.
    pub fn edge_table(&self, monitor: &Monitor) -> Result<Table> {
        self.table("Edge", self.edges(monitor)?)
    }

    /// The same for [`vertices`](Self::vertices).
    pub fn vertex_table(&self) -> Result<Table> {
        self.table("Node", self.vertices()?)
    }

    fn table(&self, name: &str, rows: NamedColumns) -> Result<Table> {
        let mut table = Table::from_columns(name, rows.names.into_iter().zip(rows.columns))?;
        table.files.add(self.files());
        Ok(table)
    }
}

impl Table {
    pub(super) fn named_columns(&self) -> Result<NamedColumns> {
        Ok(NamedColumns { names: self.columns().into(), columns: self.to_columns()? })
    }
}

impl Frame for Table {
    fn names(&self) -> Option<&[String]> {
        Some(self.columns())
    }

    fn files(&self) -> ReadFiles {
        self.files.clone()
    }

    fn width(&self) -> usize {
        self.columns().len()
    }

    fn column(&self, position: usize) -> Result<Series> {
        let name = self.columns().get(position).ok_or_else(|| Error::data("there is no such column"))?;
        Self::column(self, name)
    }
}

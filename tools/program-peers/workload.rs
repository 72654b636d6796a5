//! A program's input, and the hand-written peer that answers it.

use graphq::algorithms::Algorithm;

use crate::csr::Csr;

/// A peer's result. The work is done, and only listing it is left for after the clock stops.
pub type Rows = Box<dyn Iterator<Item = Vec<f64>>>;

/// A row of numbers of any types.
macro_rules! row {
    ($($value:expr),*) => { vec![$($value as f64),*] };
}
pub(crate) use row;

pub fn listed<T>(items: impl IntoIterator<Item = T> + 'static, row: fn(T) -> Vec<f64>) -> Rows
where
    T: 'static,
{
    Box::new(items.into_iter().map(row))
}

/// A row for each vertex that `row` accepts.
pub fn by_vertex<T: 'static>(values: Vec<T>, row: fn(usize, T) -> Option<Vec<f64>>) -> Rows {
    Box::new(values.into_iter().enumerate().filter_map(move |(vertex, value)| row(vertex, value)))
}

pub struct Workload {
    pub graph: Csr,
    /// Each table's declaration, and its rows as lines of CSV.
    pub tables: Vec<(&'static str, Vec<String>)>,
    pub parameters: Vec<(&'static str, u32)>,
    pub peer: Box<dyn Fn(&Csr) -> Rows>,
    /// A bundled program that does nearly the same job. Where it is quicker, its time is the peer's.
    pub bundled: Option<Algorithm>,
    /// The relative error that the results may differ by.
    pub tolerance: f64,
}

impl Workload {
    pub fn new(graph: Csr, peer: impl Fn(&Csr) -> Rows + 'static) -> Self {
        let peer = Box::new(peer);
        Self { graph, tables: Vec::new(), parameters: Vec::new(), peer, bundled: None, tolerance: 1e-9 }
    }

    /// A search, with `$source` set to the hub.
    pub fn from_hub(graph: Csr, peer: impl Fn(&Csr, u32) -> Rows + 'static) -> Self {
        let source = graph.hub();
        Self::new(graph, move |graph| peer(graph, source)).with("source", source)
    }

    pub fn with(mut self, parameter: &'static str, value: u32) -> Self {
        self.parameters.push((parameter, value));
        self
    }

    pub fn with_table(mut self, declaration: &'static str, rows: impl Iterator<Item = String>) -> Self {
        self.tables.push((declaration, rows.collect()));
        self
    }

    pub fn beside(self, bundled: Algorithm) -> Self {
        Self { bundled: Some(bundled), ..self }
    }

    pub fn within(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }
}

//! A graph's tables, and the graphs that can be made from it.

use graphq::{Frame, Monitor, Result, Value};
use pyo3::prelude::*;

use crate::callbacks::{Header, PythonFrame};
use crate::data::Memory;
use crate::graph::{Graph, on_own_engine};
use crate::job::{Caller, Job};
use crate::options::{Settings, choice};
use crate::program::parameter;
use crate::series::Series;
use crate::table::Table;

/// A graph with the threads and the memory for work on it. The caller knows each frame here as `rows`.
#[pyclass(frozen, module = "graphq._native")]
pub struct Derive {
    graph: graphq::Graph,
    settings: Settings,
}

/// Which edges to keep.
#[derive(FromPyObject)]
enum Choice<'py> {
    Condition(String, Vec<(String, Bound<'py, PyAny>)>),
    /// A frame of one column.
    Mask(Header),
}

type Method = fn(&graphq::Graph, &dyn Frame, &Monitor) -> Result<graphq::Graph>;

impl Derive {
    fn start<T>(
        &self,
        caller: &Caller,
        work: impl FnOnce(&graphq::Graph, &Monitor) -> Result<T> + Send + 'static,
    ) -> PyResult<Job>
    where
        T: for<'py> IntoPyObject<'py> + Send + Sync + 'static,
    {
        let graph = self.graph.clone();
        on_own_engine(caller, self.settings.clone(), move |engine| {
            let monitor = engine.monitor();
            engine.on_threads(|| work(&graph, monitor))
        })
    }

    fn with_frame(&self, header: Header, method: Method) -> PyResult<Job> {
        let caller = Caller::default();
        let rows = frame(&caller, header);
        self.start(&caller, move |graph, monitor| method(graph, &rows, monitor).map(Graph))
    }
}

fn frame(caller: &Caller, header: Header) -> PythonFrame {
    PythonFrame { caller: caller.clone(), name: "rows".into(), header, memory: Memory::Copy }
}

#[pymethods]
impl Derive {
    #[new]
    fn new(graph: &Graph, settings: Settings) -> Self {
        Self { graph: graph.0.clone(), settings }
    }

    fn edges(&self) -> PyResult<Job> {
        self.start(&Caller::default(), |graph, monitor| graph.edge_table(monitor).map(Table))
    }

    fn vertices(&self) -> PyResult<Job> {
        self.start(&Caller::default(), |graph, _| graph.vertex_table().map(Table))
    }

    fn positions(&self, ids: &Series) -> PyResult<Job> {
        let ids = ids.0.clone();
        self.start(&Caller::default(), move |graph, _| {
            Ok(Series(graph.positions(&ids)?.into_iter().map(i64::from).collect()))
        })
    }

    fn subgraph(&self, vertices: Header) -> PyResult<Job> {
        self.with_frame(vertices, graphq::Graph::subgraph)
    }

    fn select_edges(&self, choice: Choice<'_>, keeps_vertices: bool) -> PyResult<Job> {
        let caller = Caller::default();
        let select = if keeps_vertices { graphq::Graph::filter_edges } else { graphq::Graph::edge_subgraph };
        match choice {
            Choice::Mask(header) => {
                let mask = frame(&caller, header);
                self.start(&caller, move |graph, monitor| {
                    let mask = mask.column(0)?;
                    select(graph, if mask.is_empty() { &[] } else { mask.as_slice()? }, monitor).map(Graph)
                })
            }
            Choice::Condition(condition, parameters) => {
                let values: Vec<(String, Value)> =
                    parameters.iter().map(parameter).collect::<PyResult<_>>()?;
                self.start(&caller, move |graph, monitor| {
                    let parameters = Vec::from_iter(values.iter().map(|(name, it)| (&**name, it.clone())));
                    select(graph, &graph.edges_where(&condition, &parameters, monitor)?, monitor).map(Graph)
                })
            }
        }
    }

    fn largest_component(&self, strong: bool) -> PyResult<Job> {
        let largest =
            if strong { graphq::Graph::largest_strong_component } else { graphq::Graph::largest_component };
        self.start(&Caller::default(), move |graph, monitor| largest(graph, monitor).map(Graph))
    }

    fn reverse(&self) -> PyResult<Job> {
        self.start(&Caller::default(), |graph, monitor| graph.reverse(monitor).map(Graph))
    }

    fn projection(&self, vertices: Header) -> PyResult<Job> {
        self.with_frame(vertices, graphq::Graph::projection)
    }

    fn projection_of_side(&self, side: String) -> PyResult<Job> {
        let side = choice("side", Some(side))?.unwrap_or(graphq::Side::Left);
        self.start(&Caller::default(), move |graph, monitor| {
            graph.projection(&vec![graph.side(side, monitor)?], monitor).map(Graph)
        })
    }

    fn with_edges(&self, edges: Header) -> PyResult<Job> {
        self.with_frame(edges, graphq::Graph::with_edges)
    }

    fn without_edges(&self, pairs: Header) -> PyResult<Job> {
        self.with_frame(pairs, graphq::Graph::without_edges)
    }

    fn with_vertex_properties(&self, table: Header) -> PyResult<Job> {
        self.with_frame(table, |graph, table, _| graph.with_vertex_properties(table))
    }

    fn with_edge_properties(&self, table: Header) -> PyResult<Job> {
        self.with_frame(table, graphq::Graph::with_edge_properties)
    }
}

//! A picture of a graph.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use graphq::{Attribute, DrawOptions, View};
use pyo3::prelude::*;

use crate::data::{Data, Memory};
use crate::error::raise;
use crate::graph::{Graph, on_own_engine};
use crate::job::{Caller, Job};
use crate::options::{Settings, choice};
use crate::program::parameter;
use crate::table::Table;

#[pyclass(frozen, module = "graphq._native")]
pub struct Picture(graphq::Picture);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Drawing<'py> {
    color: Option<Source<'py>>,
    scale: Option<String>,
    size: Option<Source<'py>>,
    label: Option<Source<'py>>,
    max_labels: Option<usize>,
    title: Option<String>,
    around: Option<String>,
    hops: u32,
    communities: bool,
    max_vertices: Option<NonZeroUsize>,
    seed: u64,
    parameters: Vec<(String, Bound<'py, PyAny>)>,
}

#[derive(FromPyObject)]
enum Source<'py> {
    Named(String),
    Table(Bound<'py, Table>),
    /// A name, the vertices and their values.
    Columns(String, Bound<'py, PyAny>, Bound<'py, PyAny>),
}

#[pymethods]
impl Picture {
    #[staticmethod]
    fn draw(graph: &Graph, drawing: Drawing<'_>, path: Option<PathBuf>, settings: Settings) -> PyResult<Job> {
        path.iter().try_for_each(graphq::Picture::check_name).map_err(raise)?;
        let parameters: Vec<_> = drawing.parameters.iter().map(parameter).collect::<PyResult<_>>()?;
        let (graph, options) = (graph.0.clone(), drawing.options()?);
        on_own_engine(&Caller::default(), settings, move |engine| {
            engine.bind_graph(graph);
            parameters.iter().for_each(|(name, value)| engine.set(name, value.clone()));
            let picture = engine.draw(&options)?;
            picture.require_parameters(parameters.iter().map(|(name, _)| name.as_str()))?;
            path.iter().try_for_each(|path| picture.save(path))?;
            Ok(Self(picture))
        })
    }

    fn svg(&self) -> String {
        self.0.to_svg()
    }

    fn html(&self) -> String {
        self.0.to_html()
    }

    fn caption(&self) -> String {
        self.0.caption()
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(raise)
    }
}

impl Drawing<'_> {
    fn options(self) -> PyResult<DrawOptions> {
        let mut options = DrawOptions::default();
        options.color = self.color.map(Source::attribute).transpose()?;
        options.scale = choice("scale", self.scale)?;
        options.size = self.size.map(Source::attribute).transpose()?;
        options.label = self.label.map(Source::attribute).transpose()?;
        options.max_labels = self.max_labels;
        options.title = self.title;
        options.view = match self.around {
            Some(id) => View::Around { vertex: id.into(), hops: self.hops },
            None if self.communities => View::Communities,
            None => View::Whole,
        };
        options.max_vertices = self.max_vertices.unwrap_or(options.max_vertices);
        Ok(options.with_seed(self.seed))
    }
}

impl Source<'_> {
    fn attribute(self) -> PyResult<Attribute> {
        Ok(match self {
            Self::Named(name) => name.into(),
            Self::Table(table) => table.get().0.clone().into(),
            Self::Columns(name, vertices, values) => Attribute::Values {
                name,
                vertices: Data::of(&vertices, Memory::Copy)?.into_ids().map_err(raise)?,
                values: Data::of(&values, Memory::Copy)?.into_series(true).map_err(raise)?,
            },
        })
    }
}

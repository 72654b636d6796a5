//! A graph as a table of edges and a table of vertices, and back.

use super::{EDGE_ROLES, EdgeFields, Field, Fields, VERTEX_ID, VertexRows, distinct_names};
use crate::error::{Error, Result};
use crate::formats::cast::cast;
use crate::formats::gather::TableBuilder;
use crate::formats::graphs::Listing;
use crate::formats::loader::Loader;
use crate::formats::{Frame, Graph, ReadContext, ReadOptions, Repeats, ids};
use crate::monitor::Monitor;
use crate::pipeline::in_order;
use crate::storage::graph::Property;
use crate::storage::{Column, Dictionary, Series};

/// Columns of one length, each with its name: the [edges](Graph::edges) or the [vertices](Graph::vertices) of a graph.
#[derive(Clone, Debug, Default)]
pub struct NamedColumns {
    /// One for each column.
    pub names: Vec<String>,
    /// The values.
    pub columns: Vec<Series>,
}

impl NamedColumns {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Series::len)
    }

    /// The first column of this name.
    pub fn get(&self, name: &str) -> Option<&Series> {
        self.columns.get(self.names.iter().position(|own| own == name)?)
    }

    pub(in crate::formats) fn check(&self, what: &str, least: usize) -> Result<()> {
        let fault = match self.columns.iter().find(|column| column.len() != self.rows()) {
            Some(column) => format!("columns of {} and {} rows", self.rows(), column.len()),
            None if self.names.len() != self.columns.len() => "not one name for each column".into(),
            None if self.columns.len() < least => format!("fewer than {least} columns"),
            None => return Ok(()),
        };
        Err(Error::data(format!("the {what} have {fault}")))
    }

    pub(in crate::formats) fn ids(&self, at: usize) -> Result<Column> {
        let (series, in_column) = (&self.columns[at], |error: Error| error.in_column(&self.names[at]));
        match series.ty() {
            ty if ty.is_physical() => ids::of(series.0.clone()),
            ty => series
                .cast(ty.required())
                .and_then(|ids| ids.cast(&ids.ty().erased()))
                .and_then(|ids| ids::of(ids.0)),
        }
        .map_err(in_column)
    }

    /// The ids and then the other columns of a table of vertices, and what those are.
    fn as_vertices(&self) -> Result<(Vec<Column>, Fields)> {
        self.check("vertices", 1)?;
        let others = || self.names.iter().zip(&self.columns).enumerate().skip(1);
        let columns = [self.ids(0)?].into_iter().chain(others().map(|(_, (_, it))| it.0.clone())).collect();
        Ok((columns, others().map(|(at, (name, it))| (at, Field::typed(name, &it.ty()))).collect()))
    }
}

impl<N: Into<String>> FromIterator<(N, Series)> for NamedColumns {
    fn from_iter<I: IntoIterator<Item = (N, Series)>>(columns: I) -> Self {
        let (names, columns) = columns.into_iter().map(|(name, column)| (name.into(), column)).unzip();
        Self { names, columns }
    }
}

impl Frame for NamedColumns {
    fn names(&self) -> Option<&[String]> {
        Some(&self.names)
    }

    fn width(&self) -> usize {
        self.columns.len().min(self.names.len())
    }

    fn column(&self, position: usize) -> Result<Series> {
        self.columns.column(position)
    }
}

impl Graph {
    /// A row for each of the input's, in the order of the ids, and an undirected edge once: `source`, `target`,
    /// `weight` if the graph is weighted, and then the properties.
    pub fn edges(&self, monitor: &Monitor) -> Result<NamedColumns> {
        self.check_unchanged()?;
        let listing = Listing::of_rows(self, !self.provenance.directed, monitor)?;
        let (types, edges) = (listing.types(), listing.len() as usize);
        let mut table = TableBuilder::new(&types);
        in_order(listing.parts(), |part| Ok(listing.with_ids(part).columns), |rows| table.push(rows, edges))?;
        let columns = table.finish()?.unmapped().to_series(&types);
        self.check_unchanged().map(|()| NamedColumns { names: listing.names(), columns })
    }

    /// A row for each vertex, from the least id to the greatest: `id`, and then the properties.
    pub fn vertices(&self) -> Result<NamedColumns> {
        self.check_unchanged()?;
        let (ids, properties) = (&self.matrix.ids, &self.matrix.properties.vertices);
        let in_order = |property: &Property| Ok(property.series()?.take(ids.ascending()));
        let columns = [Ok(Series::of(&ids.ids().take(ids.ascending())))]
            .into_iter()
            .chain(properties.iter().map(in_order));
        let table = NamedColumns { names: self.vertex_names(), columns: columns.collect::<Result<_>>()? };
        self.check_unchanged().map(|()| table)
    }

    /// The header of [`vertices`](Self::vertices).
    pub(in crate::formats) fn vertex_names(&self) -> Vec<String> {
        let names = self.matrix.properties.vertices.iter().map(|property| &*property.name);
        [vec![VERTEX_ID.into()], distinct_names(&[VERTEX_ID], names)].concat()
    }

    /// The inverse of [`edges`](Self::edges) and [`vertices`](Self::vertices). Unlike
    /// [`from_frame`](Self::from_frame) it guesses nothing: columns go by position, and the third is the weight
    /// only if it is named `weight`.
    pub fn from_tables(
        edges: &NamedColumns,
        vertices: Option<&NamedColumns>,
        directed: bool,
        monitor: &Monitor,
    ) -> Result<Self> {
        Self::of_tables(edges, vertices, &ReadOptions::default().with_undirected(!directed), None, monitor)
    }

    /// The same, for tables that come from this graph. The result has its direction, its two sides if it is
    /// bipartite, its name for the weight, and its choice of [`Repeats`] if that was to merge them.
    pub fn with_tables(
        &self,
        edges: &NamedColumns,
        vertices: Option<&NamedColumns>,
        monitor: &Monitor,
    ) -> Result<Self> {
        let is_merged = match &self.matrix.properties.edges {
            Some(table) => table.is_merged,
            None => self.provenance.repeats > 0 && !self.had_repeats(),
        };
        let options = ReadOptions {
            undirected: !self.provenance.directed,
            repeats: is_merged.then_some(Repeats::Merge),
            ..ReadOptions::default()
        };
        let graph = Self::of_tables(edges, vertices, &options, Some(self), monitor)?;
        Ok(Self { files: self.files.clone(), ..graph })
    }

    fn of_tables(
        edges: &NamedColumns,
        vertices: Option<&NamedColumns>,
        options: &ReadOptions,
        like: Option<&Self>,
        monitor: &Monitor,
    ) -> Result<Self> {
        edges.check("edges", 2)?;
        let weighted = edges.names.get(2).is_some_and(|name| name == EDGE_ROLES[2]);
        let mut types = Vec::from_iter(edges.columns.iter().map(Series::ty));
        let mut columns = Vec::from_iter(edges.columns.iter().map(|column| column.0.clone()));
        (columns[0], columns[1]) = (edges.ids(0)?, edges.ids(1)?);
        if weighted {
            edges.columns[2].as_weights().map_err(|error| error.in_column(EDGE_ROLES[2]))?;
            (columns[2], types[2]) = (edges.columns[2].presence().1, types[2].required().clone());
        }
        let weight_name = like.and_then(|like| like.matrix.properties.weight_name.clone());
        let fields = EdgeFields::of_table(&edges.names, &types, weighted, weight_name);
        ReadContext::run(options, monitor, |context| {
            let mut loader = Loader::new(context, false, weighted)?.quiet();
            like.inspect(|like| loader.inherit(like));
            loader.keep(fields.clone())?;
            if let Some((columns, fields)) = vertices.map(NamedColumns::as_vertices).transpose()? {
                loader.start_vertices(fields)?;
                loader.add_listed(&columns)?;
            }
            loader.add_columns(&columns, |rows| fields.batch_of_table(&rows, weighted))?;
            loader.finish(None)
        })
    }

    /// The same edges, shared, where the vertices have the properties in this table and no others. Its first
    /// column holds ids of the graph. A vertex that it lacks gets nulls.
    pub fn with_vertex_table(&self, vertices: &NamedColumns) -> Result<Self> {
        let ((columns, fields), dictionary) = (vertices.as_vertices()?, &self.matrix.ids);
        let find = |ids: &Column| {
            let codes = dictionary.find(ids);
            match codes.iter().position(|&code| code == Dictionary::MISSING) {
                Some(row) => Err(Error::data(format!("{} is not a vertex of the graph", ids.value(row)))),
                None => Ok(codes.to_vec()),
            }
        };
        let mut listed = find(&cast(&columns[0], &dictionary.ty())?)?;
        listed.sort_unstable();
        if let Some([vertex, _]) = listed.array_windows().find(|[a, b]| a == b) {
            return Err(Error::data(format!(
                "the vertex {} has two rows",
                dictionary.ids().value(*vertex as usize)
            )));
        }
        let properties = ReadContext::run(&ReadOptions::default(), &Monitor::default(), |context| {
            let mut rows = VertexRows::new(fields, false, context.workspace)?;
            rows.push(&columns)?;
            rows.finish(dictionary, find)
        })?;
        let mut graph = self.clone();
        graph.matrix.properties.vertices = properties.into();
        Ok(graph)
    }
}

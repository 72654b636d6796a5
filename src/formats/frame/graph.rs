//! A graph from a frame of edges, and one of vertices.

use super::{Frame, FrameReader};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::cast::{naming_row, refuse_nan};
use crate::formats::columns::{EdgeColumns, Preview, Wanted, other_columns};
use crate::formats::properties::{Field, Fields, left_out};
use crate::formats::{Graph, ReadContext, ReadOptions, ids};
use crate::monitor::Monitor;
use crate::storage::{Column, Series, Type};

impl Graph {
    /// The graph with an edge for each row of `edges`, and also the `vertices`, which need have none.
    /// The other columns of both are its properties. Of the options, those about the text of a file do not apply.
    pub fn from_frame(
        edges: &dyn Frame,
        vertices: Option<&dyn Frame>,
        options: &ReadOptions,
        monitor: &Monitor,
    ) -> Result<Self> {
        let mut files = edges.files();
        vertices.iter().for_each(|vertices| files.add(&vertices.files()));
        let (chosen, edges) = FrameReader { frame: edges, what: "the edges", monitor }.read_edges(options)?;
        let vertices = vertices.filter(|frame| frame.width() > 0);
        let vertices = vertices.map(|frame| FrameReader { frame, what: "the vertices", monitor });
        let vertices = vertices.map(|list| list.read_vertices(options)).transpose()?;
        ReadContext::run(options, monitor, |context| {
            let mut loader = chosen.loader(context, false)?;
            if let Some((fields, columns)) = vertices {
                loader.start_vertices(fields)?;
                loader.add_listed(&columns)?;
            }
            if !edges.is_empty() {
                loader.add_columns(&edges, |rows| chosen.batch(rows))?;
            }
            Ok(Self { files, ..loader.finish(None)? })
        })
    }
}

impl FrameReader<'_> {
    fn read_edges(&self, options: &ReadOptions) -> Result<(EdgeColumns, Vec<Column>)> {
        let (header, width) = (self.frame.names(), self.frame.width());
        let wanted = Wanted::edges(options.columns.as_deref())?;
        let mut chosen = if width == 0 || header.is_none() && options.weight.is_none() {
            EdgeColumns::at(&self.choose(wanted)?)
        } else {
            EdgeColumns::choose(options, header, width, &|at| {
                Preview(self.frame.first_values(at, Preview::ROWS))
            })?
        };
        let (mut columns, exact) = self.read_roles(wanted, chosen.positions(), 2)?;
        let rows = columns.first().map_or(0, Column::len);
        let (fields, others) = self.read_properties(options, chosen.others(header, width), rows)?;
        if chosen.keep(fields, options, header, exact.as_ref().map(Series::ty).as_ref()) {
            columns.extend(exact.map(|weights| weights.0));
        }
        columns.extend(others);
        let choice = header.and_then(|_| chosen.describe(options, header, width));
        choice.inspect(|it| self.monitor.note(format!("the edges: {it}")));
        Ok((chosen, columns))
    }

    fn read_vertices(&self, options: &ReadOptions) -> Result<(Fields, Vec<Column>)> {
        let (header, width, wanted) = (self.frame.names(), self.frame.width(), Wanted::Vertices);
        let id = header.map_or_else(|| self.choose(wanted), |header| wanted.under_header(header))?;
        let (mut columns, _) = self.read_roles(wanted, id.clone(), 1)?;
        let (fields, others) =
            self.read_properties(options, other_columns(header, width, &id), columns[0].len())?;
        let choice = wanted.describe(header, width, &id, &|at| fields.accounts_for(at));
        choice.inspect(|it| self.monitor.note(format!("{}: {it}", self.what)));
        columns.extend(others);
        Ok((fields, columns))
    }

    /// So many columns of `ids`, and then others in their physical types. If the first of those is of decimals,
    /// it also comes as it is.
    fn read_roles(
        &self,
        wanted: Wanted,
        positions: Vec<usize>,
        ids: usize,
    ) -> Result<(Vec<Column>, Option<Series>)> {
        let exact = std::cell::OnceCell::new();
        let read = |role: usize, position: usize| {
            let is_id = role < ids;
            let all = if is_id { self.frame.ids(position) } else { self.frame.column(position) }?;
            let ty = match all.ty().required() {
                Type::Decimal(_) if is_id => Type::Long,
                ty @ Type::Decimal(_) => {
                    exact.get_or_init(|| Series::stored(all.presence().1, ty.clone()));
                    Type::Double
                }
                ty if ty.is_physical() => ty.clone(),
                ty => return Err(Error::data(format!("values of type {ty} can be neither ids nor weights"))),
            };
            let fit = |part: Series| {
                let column = refuse_nan(part.cast(&ty)?.0)?;
                if is_id { ids::of(column) } else { Ok(column) }
            };
            naming_row(0, all.len(), |rows| fit(all.slice(rows))).map(|column| Series::of(&column))
        };
        let columns = self.read_each(wanted, positions, read)?.rows.columns;
        Ok((columns, exact.into_inner()))
    }

    /// A column whose values have no one type is kept as text, if the frame can spell it.
    fn read_properties(
        &self,
        options: &ReadOptions,
        others: Vec<(usize, String)>,
        rows: usize,
    ) -> Result<(Fields, Vec<Column>)> {
        let mut columns = Vec::new();
        let fields = Fields::choose(options, others, |at, name| {
            self.monitor.check()?;
            let values = match self.frame.column(at) {
                Err(error) if error.kind() == ErrorKind::Data => match self.frame.texts(at, rows) {
                    Some(texts) => texts,
                    None => return Ok(left_out(name, &error, self.monitor)),
                },
                values => values?,
            };
            if values.len() != rows {
                return Err(Error::data(format!(
                    "the columns for {} have {rows} and {} rows",
                    self.what,
                    values.len()
                )));
            }
            columns.push(values.0.clone());
            Ok(Some(Field::typed(name, &values.ty())))
        })?;
        Ok((fields, columns))
    }
}

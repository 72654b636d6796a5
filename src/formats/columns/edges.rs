//! The columns of a table of edges, whether it is text, a binary file or a data frame.

use super::roles::Candidates;
use super::{Preview, Wanted, chosen, other_columns};
use crate::error::{Error, Result};
use crate::formats::direction::{Direction, UNDIRECTED, orient};
use crate::formats::loader::{Loader, edges_of};
use crate::formats::properties::{EDGE_ROLES, EdgeFields, Field, Fields};
use crate::formats::text::Kind;
use crate::formats::{ReadContext, ReadOptions};
use crate::message::message;
use crate::storage::graph::EdgeBatch;
use crate::storage::{Column, Type};

pub(in crate::formats) struct EdgeColumns {
    ends: [usize; 2],
    weight: Option<usize>,
    direction: Option<usize>,
    /// Whether all the sampled rows say that they are undirected.
    is_undirected: bool,
    /// A column of numbers that may be the weight, though none was chosen, and what messages call it.
    unread: Option<(usize, String)>,
    fields: EdgeFields,
}

impl EdgeColumns {
    /// Chooses among `width` columns. `preview` is called at most once for each, and only where it matters.
    pub fn choose(
        options: &ReadOptions,
        header: Option<&[String]>,
        width: usize,
        preview: &dyn Fn(usize) -> Preview,
    ) -> Result<Self> {
        let weight = options.weight.as_deref().map(|name| chosen(name, header, width)).transpose()?;
        let candidates = Candidates { weight, ..Candidates::new(header, width, preview) };
        let mut choice = Self::among(&candidates, Wanted::edges(options.columns.as_deref())?)?;
        if weight.is_some_and(|at| choice.weight.replace(at).is_some_and(|other| other != at)) {
            return Err(Error::data(message!("{} and {} name different weights", Columns, Weight)));
        }
        let is_wanted = |&at: &usize| !choice.roles().contains(&at);
        choice.direction = candidates.direction().filter(is_wanted).filter(|_| !options.undirected);
        choice.is_undirected =
            choice.direction.map_or(Ok(false), |at| is_undirected(candidates.preview(at)))?;
        Ok(choice)
    }

    pub(super) fn among(candidates: &Candidates, wanted: Wanted) -> Result<Self> {
        if let Wanted::ChosenEdges(names) = wanted {
            let find = |name: &String| chosen(name, candidates.header, candidates.width);
            return Ok(Self::at(&names.iter().map(find).collect::<Result<Vec<_>>>()?));
        }
        let (ends, guessed) = candidates.ends_and_weight()?;
        let weight = candidates.weight.or(guessed);
        let unread = if weight.is_none() { candidates.unread_number(ends) } else { None };
        Ok(Self { weight, unread: unread.map(|at| (at, candidates.selector(at))), ..Self::at(&ends) })
    }

    /// A source, a target and perhaps a weight, about which there is no doubt.
    pub fn at(positions: &[usize]) -> Self {
        let (ends, weight) = ([positions[0], positions[1]], positions.get(2).copied());
        Self {
            ends,
            weight,
            direction: None,
            is_undirected: false,
            unread: None,
            fields: EdgeFields::default(),
        }
    }

    /// Takes an unused numeric third column for the weight, as SNAP files mean it.
    pub fn with_third_as_weight(self) -> Self {
        match self.unread {
            Some((2, _)) => Self { weight: Some(2), unread: None, ..self },
            _ => self,
        }
    }

    /// The source, the target and any weight.
    pub fn roles(&self) -> Vec<usize> {
        self.ends.into_iter().chain(self.weight).collect()
    }

    /// The columns to read: the [`roles`](Self::roles), and then any that gives directions, which is text.
    pub fn positions(&self) -> Vec<usize> {
        self.roles().into_iter().chain(self.direction).collect()
    }

    /// The position and name of each column that could be a property.
    pub fn others(&self, header: Option<&[String]>, width: usize) -> Vec<(usize, String)> {
        other_columns(header, width, &self.positions())
    }

    /// Each batch will have these columns after those at the [`positions`](Self::positions). Tells whether a
    /// weight of `weight_type` must come again before them, since the matrix would round it.
    pub fn keep(
        &mut self,
        mut others: Fields,
        options: &ReadOptions,
        header: Option<&[String]>,
        weight_type: Option<&Type>,
    ) -> bool {
        let named = self.weight.and_then(|at| header.map(|header| &*header[at]));
        let weight_name = named.or(options.weight.as_ref().map(|_| EDGE_ROLES[2])).map(Into::into);
        let keeps_any = options.properties.as_ref().is_none_or(|names| !names.is_empty());
        let exact = self.weight.zip(weight_type.filter(|ty| keeps_any && matches!(ty, Type::Decimal(_))));
        exact.inspect(|&(at, ty)| others.start_with(at, Field::typed("", ty)));
        self.fields = EdgeFields { others, starts_with_weight: exact.is_some(), weight_name };
        exact.is_some()
    }

    pub fn fields(&self) -> &Fields {
        &self.fields.others
    }

    /// What a file must hold at the [`positions`](Self::positions) and in the fields, given the kinds of the ends.
    pub fn kinds(&self, ends: &[Kind]) -> Vec<Kind> {
        let others = [self.weight.map(|_| Kind::Weight), self.direction.map(|_| Kind::OptionalText)];
        ends.iter().cloned().chain(others.into_iter().flatten()).chain(self.fields().kinds()).collect()
    }

    /// Tells the user what was chosen, unless the header already says just that.
    pub fn describe(&self, options: &ReadOptions, header: Option<&[String]>, width: usize) -> Option<String> {
        let wanted = Wanted::edges(options.columns.as_deref()).ok()?;
        let is_kept =
            |at: usize| [self.direction, self.weight].contains(&Some(at)) || self.fields().accounts_for(at);
        let roles = if options.weight.is_some() { self.ends.into() } else { self.roles() };
        wanted.describe(header, width, &roles, &is_kept)
    }

    /// `undirected` is what the file says outside its columns.
    pub fn loader(&self, context: ReadContext, undirected: bool) -> Result<Loader> {
        let mut loader = Loader::new(context, undirected || self.is_undirected, self.weight.is_some())?;
        loader.provenance.unread_column = self.unread.as_ref().map(|(_, name)| name.as_str().into());
        loader.keep(self.fields.clone()).map(|()| loader)
    }

    /// From the columns at the [`positions`](Self::positions), and then those of the fields.
    pub fn batch(&self, columns: Vec<Column>) -> Result<EdgeBatch> {
        let columns = self.oriented(columns)?;
        let (roles, others) = columns.split_at(self.roles().len());
        Ok(edges_of(roles)?.with_columns(self.fields().series(others)))
    }

    /// The same columns, less that of the directions.
    fn oriented(&self, mut columns: Vec<Column>) -> Result<Vec<Column>> {
        let fields = self.direction.map(|_| columns.remove(self.roles().len()).decoded());
        let Some(Column::String(fields)) = fields else { return Ok(columns) };
        // As in Gephi, an edge that does not say is directed.
        let direction = |row| Direction::of_field(fields.bytes(row)).or(Direction::Forward);
        match (0..fields.len()).find(|&row| direction(row) != Direction::of(!self.is_undirected)) {
            None => Ok(columns),
            Some(row) if self.is_undirected => {
                let [source, target] = [0, 1].map(|end| columns[end].value(row));
                let message =
                    format!("the first edges are undirected, but that from {source} to {target} is not");
                Err(Error::data(message)
                    .with_help(message!("put a directed edge first, or use {}", Undirected)))
            }
            Some(_) => orient(&columns, direction),
        }
    }
}

/// Whether a column of directions starts with undirected edges only.
fn is_undirected(preview: &Preview) -> Result<bool> {
    let direction = |value: &str| Direction::of_field(value.as_bytes());
    if let Some(unknown) = preview.present().find(|value| direction(value) == Direction::Unstated) {
        let message = format!("some edges are of the type `{UNDIRECTED}`, and `{unknown}` is no direction");
        return Err(
            Error::data(message).with_help(message!("correct it, rename the column, or use {}", Undirected))
        );
    }
    Ok(preview.0.iter().all(|value| direction(value) == Direction::Both))
}

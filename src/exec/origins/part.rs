//! Some of a member's rows for one origin.

use crate::error::Result;
use crate::exec::{Relation, Shape};
use crate::kernel::{Array, Vertices};
use crate::plan::Member;
use crate::storage::{Batch, Column};

/// They have no column for the origin, and arrays have their vertex first, wherever the member has it.
#[derive(Clone)]
pub(super) struct Part {
    pub rows: Relation,
    /// For each column, the member's. It may lack the vertex.
    pub places: Vec<Option<usize>>,
}

impl Part {
    /// `rows` have the member's columns in order, without its key.
    pub fn in_order(rows: Relation, key: Option<usize>) -> Self {
        let places = (0..).filter(|&place| Some(place) != key).take(rows.schema().len()).map(Some).collect();
        Self { rows, places }
    }

    /// `rows` have all the member's columns.
    pub fn without_key(mut rows: Batch, key: usize) -> Self {
        rows.columns.remove(key);
        Self::in_order(rows.into(), Some(key))
    }

    /// The arrays, if they have all the rows.
    pub fn arrays(&self) -> Option<&Vertices> {
        match self.rows.shape() {
            Shape::Vertices { table, others } if others.rows == 0 => Some(table),
            _ => None,
        }
    }

    /// The array of one of the member's columns, other than its key.
    pub fn array(&self, table: &Vertices, column: usize) -> Option<Array> {
        Some(match self.own(column)? {
            0 => Array::of_ids(&table.ids, self.rows.schema()[0].clone()),
            own => table.columns[own - 1].clone(),
        })
    }

    /// Some of the member's columns. They stay arrays if the first is the vertex. `origin` has one value.
    pub fn project(&self, member: &Member, columns: &[usize], origin: &Column) -> Result<Relation> {
        if let (Some(table), [first, rest @ ..]) = (self.arrays(), columns)
            && self.places[0] == Some(*first)
        {
            let array =
                |&column: &usize| self.array(table, column).unwrap_or(Array::Constant(origin.value(0)));
            let schema = columns.iter().map(|&column| member.plan.schema[column].clone()).collect();
            let table = Vertices { columns: rest.iter().map(array).collect(), ..table.clone() };
            return Ok(Relation::vertices(table, schema));
        }
        let rows = self.rows.batch()?;
        let column = |&column: &usize| match self.own(column) {
            Some(own) => rows.columns[own].clone(),
            None => origin.take(&vec![0; rows.rows]),
        };
        Ok(Batch { rows: rows.rows, columns: columns.iter().map(column).collect() }.into())
    }

    fn own(&self, column: usize) -> Option<usize> {
        self.places.iter().position(|&place| place == Some(column))
    }
}

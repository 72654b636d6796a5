//! Joins, filters and computed columns.
//!
//! A query is ordered at run time, when the sizes of its inputs are known, into a [`Pipeline`]
//! of stages. Batches of partial matches flow through it, and only the indexes are ever whole.

mod access;
mod bounds;
mod estimate;
mod expand;
mod flow;
mod frame;
mod index;
mod matches;
mod narrow;
mod planner;
mod query;
mod sorted;
mod stage;

use std::sync::Arc;

pub(super) use flow::Threads;
pub(super) use narrow::narrow;
pub(super) use stage::Pipeline;

use super::keys::Codec;
use super::{Environment, Relation, Shape};
use crate::error::Result;
use crate::limits::Limits;
use crate::plan::Select;
use crate::storage::{Batch, Dictionary};

/// What an atom or a negation reads: the rows of all its runs.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub runs: &'a [Relation],
    /// If given, a row replaces any in an earlier run that agrees on this many leading columns.
    pub key: Option<usize>,
}

impl<'a> Input<'a> {
    pub fn fixed(relation: &'a Relation) -> Self {
        Self { runs: std::slice::from_ref(relation), key: None }
    }
}

pub(super) fn run(select: &Select, inputs: &[Relation], environment: &Environment) -> Result<Batch> {
    collect(select, inputs, &environment.limits())
}

/// All the rows of a query. With one atom they keep its order.
pub(super) fn collect(select: &Select, inputs: &[Relation], limits: &Limits) -> Result<Batch> {
    if let Some(columns) = projection(select) {
        let batch = inputs[0].batch()?;
        return Ok(Batch {
            rows: batch.rows,
            columns: columns.iter().map(|&at| batch.columns[at].clone()).collect(),
        });
    }

    let inputs: Vec<Input> = inputs.iter().map(Input::fixed).collect();
    Pipeline::plan(select, &inputs, false, limits)?.collect(&inputs, Threads::All, limits)
}

/// The columns that a query picks from its one input, if it does nothing else.
fn projection(select: &Select) -> Option<Vec<usize>> {
    let ([atom], []) = (&select.atoms[..], &select.steps[..]) else { return None };
    let column = |variable| atom.iter().position(|&other| other == variable);
    let is_plain = atom.iter().enumerate().all(|(at, &variable)| column(variable) == Some(at));
    is_plain.then(|| select.output.iter().map(|output| column(output.as_variable()?)).collect())?
}

/// The dictionary that a relation's column is coded by.
pub(super) fn dictionary(relation: &Relation, column: usize) -> Result<Option<Arc<Dictionary>>> {
    Ok(match relation.shape() {
        Shape::Graph(graph) => (column < 2).then(|| graph.ids.clone()),
        _ => Codec::dictionary_of(&relation.batch()?.columns[column]),
    })
}

/// The dictionary of an output that copies a coded column, given that of each atom's columns.
pub(super) fn output_dictionary(
    select: &Select,
    output: usize,
    dictionary: impl Fn(usize, usize) -> Result<Option<Arc<Dictionary>>>,
) -> Result<Option<Arc<Dictionary>>> {
    let wanted = select.output[output].as_variable();
    let places = select.atoms.iter().enumerate().filter_map(|(atom, variables)| {
        Some((atom, variables.iter().position(|&variable| Some(variable) == wanted)?))
    });
    places.filter_map(|(atom, column)| dictionary(atom, column).transpose()).next().transpose()
}

//! Joins, filters and computed columns.
//!
//! A query is ordered at run time, when the sizes of its inputs are known, into a [`Pipeline`]
//! of stages. Batches of partial matches flow through it, and only the build sides are ever whole.

mod access;
mod bounds;
pub(super) mod estimate;
mod expand;
mod flow;
mod frame;
mod index;
mod matches;
mod output;
mod planner;
mod prepared;
mod pushdown;
mod query;
mod sorted;
mod stage;

use std::sync::Arc;

pub(super) use expand::Expansion;
pub(super) use flow::Threads;
pub(super) use index::{Index, Keys, rows_with};
pub(super) use prepared::Prepared;
pub(super) use pushdown::push_down_predicates;
pub(super) use stage::Pipeline;

use super::keys::Codec;
use super::{Relation, Shape};
use crate::error::Result;
use crate::limits::Limits;
use crate::plan::{Expr, Select, Step};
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

/// All the rows of a query. With one atom they keep its order.
pub(super) fn collect(select: &Select, inputs: &[Relation], limits: &Limits) -> Result<Batch> {
    let run = |select: &Select| {
        let inputs: Vec<Input> = inputs.iter().map(Input::fixed).collect();
        Pipeline::plan(select, &inputs, false, limits)?.collect(&inputs, Threads::All, limits)
    };
    if !keeps_its_rows(select) {
        return run(select);
    }
    let column = |output: &Expr| select.atoms[0].iter().position(|&own| output.as_variable() == Some(own));
    let copied: Vec<Option<usize>> = select.output.iter().map(column).collect();
    let (mut rows, computed) =
        (inputs[0].batch()?, select.output.iter().zip(&copied).filter(|(_, at)| at.is_none()));
    let output: Vec<Expr> = computed.map(|(output, _)| output.clone()).collect();
    let mut fresh = rows.columns.len()..;
    if !(output.is_empty() && select.steps.is_empty()) {
        rows.columns.extend(run(&Select { output, ..select.clone() })?.columns);
    }
    Ok(rows.project(copied.into_iter().filter_map(|at| at.or_else(|| fresh.next()))))
}

/// Whether a query gives one row for each of its one input's, whose columns it can then share.
fn keeps_its_rows(select: &Select) -> bool {
    select.atoms.len() == 1
        && !select.has_equi_join()
        && select.steps.iter().all(|step| matches!(step, Step::Bind(..)))
}

/// The dictionary that a relation's column is coded by.
pub(super) fn dictionary(relation: &Relation, column: usize) -> Result<Option<Arc<Dictionary>>> {
    Ok(match relation.shape() {
        Shape::Graph(graph) => (column < 2).then(|| graph.ids.clone()),
        Shape::Vertices { table, others } if others.rows == 0 => match column.checked_sub(1) {
            Some(array) => Codec::dictionary_of(&table.columns[array].slice(0..0)?),
            None => Some(table.ids.clone()),
        },
        Shape::Resident(rows) => rows.is_coded(column).then(|| rows.ids().clone()),
        _ => Codec::dictionary_of(&relation.like_its_rows()?.columns[column]),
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

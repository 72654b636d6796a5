//! An update taken apart, so that each item of the state goes through many rows before the next does.
//!
//! Once an item's value before each row is known, it is just another column to the items that read
//! it. So all that is left to do a row at a time is what an item does with itself.

use super::chain::{Chain, is_word};
use super::tape::Tape;
use crate::plan::Expr;
use crate::storage::{Batch, Column, Type};

/// Each stage reads only its own items and those of earlier stages.
pub(super) struct Scan {
    stages: Vec<Stage>,
}

enum Stage {
    Chain(usize, Chain),
    Tape(Vec<usize>, Tape),
}

impl Scan {
    /// `None` if some item is neither a [`Chain`] nor fit for a [`Tape`].
    pub fn new(update: &[Expr], arguments: usize) -> Option<Self> {
        let tape = |items: Vec<usize>| {
            let columns = arguments + update.len();
            let renumbered = |variable: usize| {
                let own = variable.checked_sub(arguments).and_then(|item| items.binary_search(&item).ok());
                own.map_or(variable, |place| columns + place)
            };
            let update: Vec<Expr> = items.iter().map(|&item| update[item].renumber(renumbered)).collect();
            Some(Stage::Tape(items, Tape::new(&update, columns)?))
        };
        let alone = |item: usize| match Chain::of(&update[item], arguments + item) {
            Some(chain) => Some(Stage::Chain(item, chain)),
            None => tape(vec![item]),
        };
        let (ordered, tangled) = by_dependency(update, arguments);
        let stages = ordered.into_iter().map(alone).chain((!tangled.is_empty()).then(|| tape(tangled)));
        Some(Self { stages: stages.collect::<Option<_>>()? })
    }

    /// The state after each of at most [`ROWS`](super::tape::ROWS) rows, or `None` if one of them fails.
    pub fn run(&self, arguments: &Batch, state: &Batch) -> Option<Batch> {
        let (rows, first) = (arguments.rows, &state.columns);
        let (mut variables, mut after) = ([&arguments.columns[..], first].concat(), first.clone());
        for stage in &self.stages {
            let (items, histories) = match stage {
                Stage::Chain(item, chain) => {
                    (std::slice::from_ref(item), vec![chain.history(&first[*item], &variables, rows)?])
                }
                Stage::Tape(items, tape) => {
                    (&items[..], tape.histories(&state.project(items.clone()).columns, &variables, rows)?)
                }
            };
            for (&item, history) in items.iter().zip(histories) {
                variables[arguments.columns.len() + item] = history.slice(0..rows);
                after[item] = history.slice(1..rows + 1);
            }
        }
        Some(Batch { rows, columns: after })
    }

    pub fn can_interleave(&self, types: &[Type]) -> bool {
        types.iter().all(is_word) && self.stages.iter().all(|stage| matches!(stage, Stage::Chain(..)))
    }

    /// Takes the states of `groups` through a row each. Every item has a word for each group.
    pub fn interleave(
        &self,
        arguments: &Batch,
        groups: &[u32],
        types: &[Type],
        items: &mut [Vec<u64>],
    ) -> Option<()> {
        let unknown = types.iter().map(Column::empty);
        let mut variables: Vec<Column> = arguments.columns.iter().cloned().chain(unknown).collect();
        self.stages.iter().try_for_each(|stage| {
            let &Stage::Chain(item, ref chain) = stage else { return None };
            variables[arguments.columns.len() + item] =
                chain.advance(&types[item], &mut items[item], groups, &variables)?;
            Some(())
        })
    }
}

/// The items that can each follow all the others that they read, in such an order, and the rest.
fn by_dependency(update: &[Expr], arguments: usize) -> (Vec<usize>, Vec<usize>) {
    let (mut readers, mut waits) = (vec![Vec::new(); update.len()], vec![0; update.len()]);
    for (item, value) in update.iter().enumerate() {
        let read = value.variables().into_iter().filter_map(|variable| variable.checked_sub(arguments));
        for other in read.filter(|&other| other != item) {
            readers[other].push(item);
            waits[item] += 1;
        }
    }
    let mut ready: Vec<usize> = (0..update.len()).filter(|&item| waits[item] == 0).collect();
    let mut ordered = Vec::new();
    while let Some(item) = ready.pop() {
        ordered.push(item);
        for &reader in &readers[item] {
            waits[reader] -= 1;
            ready.extend((waits[reader] == 0).then_some(reader));
        }
    }
    (ordered, (0..update.len()).filter(|&item| waits[item] > 0).collect())
}

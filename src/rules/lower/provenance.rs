//! Finds the inputs whose values end up in a sum or a mean.
//!
//! Inputs are sets, so two equal payments become one row. The engine refuses a program that
//! would add up such an input, until the user says what its repeats mean.

use std::collections::{BTreeMap, HashMap};

use crate::error::Span;
use crate::plan::Op;
use crate::rules::aggregate::Aggregate;
use crate::rules::check::Rule;
use crate::rules::program::TableId;
use crate::rules::table::{Input, Table};

/// A column of a table's row.
type Place = (TableId, usize);

#[derive(Default)]
pub(super) struct Provenance {
    entries: Vec<(Place, Input)>,
    /// The columns that are computed from each column.
    flows: HashMap<Place, Vec<Place>>,
    sums: Vec<(Place, Span)>,
}

impl Provenance {
    pub fn view(&mut self, id: TableId, table: &Table) {
        if table.columns.len() > Op::WEIGHT_COLUMN {
            self.entries.push(((id, Op::WEIGHT_COLUMN), Input::Graph));
        }
    }

    pub fn load(&mut self, id: TableId, table: &Table) {
        if !table.multiset {
            let input = Input::Loaded(table.name.clone());
            self.entries.extend((0..table.inputs.len()).map(|column| ((id, column), input.clone())));
        }
        if let Some(aggregate) = table.aggregates.get(&None) {
            self.fold(id, aggregate, &table.span);
        }
    }

    pub fn import(&mut self, from: TableId, to: TableId, tables: &[Table]) {
        for column in 0..tables[from].inputs.len().min(tables[to].inputs.len()) {
            self.flows.entry((from, column)).or_default().push((to, column));
        }
    }

    /// Rows that no rule wrote go under an aggregate.
    pub fn fold(&mut self, id: TableId, aggregate: &Aggregate, span: &Span) {
        if !aggregate.reduction().is_idempotent() {
            self.sums.push(((id, aggregate.keys), span.clone()));
        }
    }

    /// Repeats make no difference to a minimum or a set, so values stop at those.
    pub fn rule(&mut self, rule: &Rule, aggregate: Option<&Aggregate>) {
        let tables: HashMap<usize, TableId> =
            rule.body.relations().map(|(input, read)| (input, read.table)).collect();
        for (output, sources) in rule.body.lineage().into_iter().enumerate() {
            for source in
                sources.into_iter().filter_map(|(input, column)| Some((*tables.get(&input)?, column)))
            {
                match aggregate.filter(|aggregate| output >= aggregate.keys) {
                    None => self.flows.entry(source).or_default().push((rule.head.table, output)),
                    Some(aggregate) if aggregate.reduction().is_idempotent() => {}
                    Some(_) => self.sums.push((source, rule.span.clone())),
                }
            }
        }
    }

    /// Records in each table where its values come from, and gives each summed input with one such sum.
    pub fn settle(&mut self, tables: &mut [Table]) -> Vec<(Input, Span)> {
        let mut pending = std::mem::take(&mut self.entries);
        for (id, table) in tables.iter_mut().enumerate() {
            for (column, inputs) in table.inputs.iter_mut().enumerate() {
                pending.extend(std::mem::take(inputs).into_iter().map(|input| ((id, column), input)));
            }
        }
        while let Some((place @ (id, column), input)) = pending.pop() {
            if tables[id].inputs[column].insert(input.clone()) {
                pending
                    .extend(self.flows.get(&place).into_iter().flatten().map(|&next| (next, input.clone())));
            }
        }
        let mut summed = BTreeMap::new();
        for ((id, column), span) in self.sums.iter().rev() {
            summed.extend(tables[*id].inputs[*column].iter().map(|input| (input.clone(), span.clone())));
        }
        summed.into_iter().collect()
    }
}

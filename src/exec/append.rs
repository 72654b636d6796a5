//! Adding a few rows to a large table without rebuilding it or its indexes.
//!
//! A loop that notes a few rows in each pass, or a script that submits one fact at a time, would
//! otherwise be quadratic.

use super::journal::{Journal, LEAST_ROWS};
use super::keys::is_unique;
use super::source::Source;
use super::{Context, Relation, Shape, reduce, vertex};
use crate::attempt::{Attempt, require, speculate};
use crate::error::Result;
use crate::limits::Limits;
use crate::plan::{Op, Operator, Plan, Reduction};
use crate::storage::{Batch, Type, positions};

/// `plan` is a union or the reduction of one, and `table` is one of that union's inputs.
pub(super) fn evaluate(context: &mut dyn Context, plan: &Plan, table: usize) -> Attempt<Relation> {
    let (reduction, union) = match &plan.op {
        Op::Reduce(reduction) => (Some(reduction), &plan.inputs[0]),
        _ => (None, plan),
    };
    let (physical, limits, mut additions) = (context.physical(), context.limits(), union.branches().to_vec());
    let earlier = additions.remove(table);
    let table = context.evaluate(&earlier)?;
    require(table.len_estimate() >= LEAST_ROWS, "the table is small")?;
    if physical[plan].choice.has(Operator::VertexMerge)
        && let Some(ids) = vertex::ids_among(context, &additions)?
    {
        // Whatever reads the table in such a loop is likely to want arrays too.
        require(physical[&earlier].users + physical[plan].users == 2, "the new rows are vertex arrays")?;
        let rows = additions.iter().map(|part| Ok(context.evaluate_over(part, &ids)?.len_estimate()));
        require(vertex::are_few(rows.sum::<Result<_>>()?, &ids), "the new rows are vertex arrays")?;
    }
    let mut sources = Vec::new();
    for part in &additions {
        sources.extend(context.sources(part, plan)?);
    }
    let journal = match (reduction, table.shape()) {
        (None, _) => {
            let added = Source::collect_all(&sources, &plan.schema, limits)?;
            let mut journal = table.journal()?;
            journal.reduction = None;
            journal.changed(&[], &added)?
        }
        (Some(reduction), shape) => {
            if !reduction.folds.is_empty() {
                let rows = sources.iter().map(|source| source.rows_estimate(limits)).sum::<Result<f64>>()?;
                require(2.0 * rows < table.len_estimate() as f64, "much of the table may change")?;
            }
            let merger = Merger { reduction, schema: &plan.schema, limits };
            let merged = match shape {
                Shape::Journal(journal) if journal.reduction.as_ref() == Some(reduction) => {
                    merger.reduced(&sources).and_then(|added| merger.absorb(journal.clone(), &added))
                }
                _ => {
                    sources.insert(0, Source::Rows(table.batch()?));
                    merger.reduced(&sources).map(|rows| Journal::new(rows, Some(reduction.clone())))
                }
            };
            // The new rows alone may overflow where their sum with the table does not.
            if reduction.is_associative(&plan.schema) { merged? } else { speculate(merged)? }
        }
    };
    Ok(Relation::new(Shape::Journal(journal), plan.schema.clone()))
}

struct Merger<'a> {
    reduction: &'a Reduction,
    schema: &'a [Type],
    limits: &'a Limits,
}

impl Merger<'_> {
    fn reduced(&self, sources: &[Source]) -> Result<Batch> {
        let keeps_lone_rows = self.reduction.folds.iter().all(|fold| fold.properties().keeps_a_lone_row);
        match sources {
            [Source::Rows(rows)] if keeps_lone_rows && is_unique(&rows.columns[0], self.limits)? => {
                Ok(rows.clone())
            }
            _ => reduce::reduce(self.reduction, self.schema, sources, self.limits),
        }
    }

    /// Both `journal` and `added` are reduced.
    fn absorb(&self, mut journal: Journal, added: &Batch) -> Result<Journal> {
        let keys = self.reduction.keys;
        let is_new = |journal: &Journal, keys: usize| -> Result<Vec<u32>> {
            let index = journal.index(&Vec::from_iter(0..keys), self.limits)?;
            Ok(positions(index.locate(added.columns.iter(), added.rows)?, |span| span.is_empty()))
        };
        // The first column often tells rows apart, and is the likeliest to have an index already.
        if keys > 1 && !journal.first_column_repeats {
            journal.first_column_repeats = is_new(&journal, 1)?.len() < added.rows;
        }
        if keys > 1 && (!journal.first_column_repeats || journal.is_apart_from(added, keys)) {
            return journal.changed(&[], added);
        } else if self.reduction.folds.is_empty() {
            let new = added.take(&is_new(&journal, keys)?);
            return journal.changed(&[], &new);
        }
        let replaced = journal.index(&Vec::from_iter(0..keys), self.limits)?.matching(added)?;
        if replaced.is_empty() {
            return journal.changed(&[], added);
        }
        let merged = self.reduced(&[journal.added.take(&replaced), added.clone()].map(Source::Rows))?;
        journal.changed(&replaced, &merged)
    }
}

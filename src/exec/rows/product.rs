//! A count or a sum by the key and other columns, in an [`Accumulator`].
//!
//! Where the last atom of a join only gives the other column, its rows are folded where they lie.

use std::sync::Arc;

use super::accumulator::{Accumulator, Matches, Totals, as_counts};
use super::block::{Block, runs};
use super::join::Join;
use super::leaves::{Dictionaries, Leaf};
use super::order::{Operand, arrays};
use super::split::Split;
use crate::error::{Error, Result};
use crate::exec::Shape;
use crate::exec::keys::{Codec, Groups, Words};
use crate::exec::select::Index;
use crate::kernel::coded;
use crate::limits::Limits;
use crate::plan::{Expr, Function, Reduction, Step};
use crate::storage::{Batch, Codes, Column, DictionaryColumn, Number, Type, with_number};

/// A reduction with no fold or one sum, and its column that is the block's key.
#[derive(Clone, Copy)]
pub(super) struct Product<'a> {
    pub reduction: &'a Reduction,
    pub schema: &'a [Type],
    pub key: usize,
    /// If every row adds the same whole number, that.
    pub count: Option<usize>,
}

/// The last atom of a join, which gives a product its groups.
pub(super) struct Inner {
    index: Arc<Index>,
    groups: DictionaryColumn,
    factors: Option<Column>,
    /// If only the groups above the key are wanted, or only those below, and each row lists them in order.
    keeps_above: Option<bool>,
    /// The conditions on the key and the group, which are tested once for each total.
    after: Option<Join>,
}

impl Product<'_> {
    /// Of the rows of all `parts`. Under a [`count`](Self::count) they need have no term.
    pub fn of_rows(&self, parts: &[Batch], block: &Block, accumulator: &mut Accumulator) -> Result<Batch> {
        let others = Vec::from_iter((0..self.reduction.keys).filter(|&column| column != self.key));
        let Some(first) = parts.iter().find(|part| part.rows > 0) else {
            return Ok(Batch::empty(self.schema));
        };
        let parts =
            parts.iter().filter(|part| part.rows > 0).map(|part| block.clustered(part.clone(), self.key));
        let parts = Vec::from_iter(parts);
        // A lone column of vertices numbers the groups already.
        let ids = Codec::dictionary_of(&first.columns[others[0]]).filter(|ids| {
            let own = |(part, _): &(Batch, _)| Codec::dictionary_of(&part.columns[others[0]]);
            others.len() == 1 && parts.iter().all(|part| own(part).is_some_and(|own| Arc::ptr_eq(&own, ids)))
        });
        let codecs = Vec::from_iter(others.iter().map(|&at| Codec::like(&first.columns[at], &block.limits)));
        let (mut numbers, mut bodies) = (Groups::new(others.len(), 0, 0), Vec::new());
        for (part, codes) in &parts {
            let groups = match &ids {
                Some(ids) => ids.find(&part.columns[others[0]]),
                None => {
                    let words = Words::encode(&codecs, &part.project(others.iter().copied()))?;
                    numbers.insert(&words.columns, part.rows)?.groups.into()
                }
            };
            let spans = runs(codes);
            let keys = spans.iter().map(|span| codes[span.start as usize]).collect();
            let terms = [None, part.columns.get(self.reduction.keys).map(Column::decoded)];
            bodies.push(Matches { keys, spans, groups, terms });
        }
        accumulator.make_room(ids.as_ref().map_or(numbers.len(), |ids| ids.len()))?;
        let counts = match &bodies[..] {
            [Matches { terms: [_, Some(terms)], .. }] if self.count.is_none() => as_counts(terms),
            _ => None,
        };
        self.fold(&bodies, counts, block, accumulator, |groups| match &ids {
            Some(ids) => Ok(vec![coded(groups, ids, self.schema[others[0]].clone())]),
            None => Ok(Words::gather(numbers.keys(), &groups).decode(&codecs)?.columns),
        })
    }

    /// Of the join of `inner` with `outer`, which has a key, what `inner` is looked up by, and perhaps a term.
    pub fn of_join(
        &self,
        outer: Batch,
        inner: &Inner,
        block: &mut Block,
        accumulator: &mut Accumulator,
    ) -> Result<Batch> {
        let (outer, keys) = block.clustered(outer, 0);
        let mut spans = inner.index.locate(outer.columns[1..2].iter(), outer.rows)?;
        let groups = inner.groups.codes.listed();
        if let Some(keeps_above) = inner.keeps_above {
            for (span, &key) in spans.iter_mut().zip(&keys[..]) {
                let row = &groups[span.start as usize..span.end as usize];
                let cut =
                    span.start + row.partition_point(|&group| group < key + u32::from(keeps_above)) as u32;
                *span = if keeps_above { cut..span.end } else { span.start..cut };
            }
        }
        let terms = [outer.columns.get(2).map(Column::decoded), inner.factors.clone()];
        accumulator.make_room(inner.groups.dictionary.len())?;
        let columns = |groups: Vec<u32>| Ok(vec![inner.groups.with_codes(Codes::Listed(groups.into()))]);
        let totals =
            self.fold(&[Matches { keys, spans, groups, terms }], None, block, accumulator, columns)?;
        block.held(totals.rows);
        let Some(after) = &inner.after else { return Ok(totals) };
        block.values.push(vec![totals]);
        after.run(block).inspect(|_| drop(block.values.pop()))
    }

    /// `counts` stand for the inner terms of the only body.
    fn fold(
        &self,
        bodies: &[Matches],
        counts: Option<Vec<u32>>,
        block: &Block,
        accumulator: &mut Accumulator,
        columns: impl FnOnce(Vec<u32>) -> Result<Vec<Column>>,
    ) -> Result<Batch> {
        let (keys, groups, totals) = match (self.count, self.schema.get(self.reduction.keys)) {
            _ if let Some(counts) = counts => {
                let Totals { keys, groups, totals } =
                    accumulator.add_counts(&bodies[0], &counts, &block.limits)?;
                (keys, groups, Some(Column::Double(totals.iter().map(|&total| total.into()).collect())))
            }
            (None, Some(ty)) => with_number!(ty, T => {
                let Totals { keys, groups, totals } = accumulator.sum::<T>(bodies, &block.limits)?;
                (keys, groups, Some(T::column(totals)))
            }, _ => return Err(Error::internal("the terms of a product are not numbers"))),
            (count, ty) => {
                let Totals { keys, groups, totals } =
                    accumulator.count(bodies, count.unwrap_or(1), &block.limits)?;
                let typed = |ty: &Type| match ty {
                    Type::Int => Column::Int(totals.into()),
                    _ => Column::Long(totals.iter().map(|&count| count.into()).collect()),
                };
                (keys, groups, ty.map(typed))
            }
        };
        let mut columns = columns(groups)?;
        columns.insert(self.key, coded(keys, block.dictionary, self.schema[self.key].clone()));
        columns.extend(totals);
        Ok(Batch::new(columns))
    }

    /// Takes the [`Inner`] atom out of the only body of a region's producer, if it has one, and leaves the outer rows.
    pub fn split(
        &self,
        body: &mut Leaf,
        dictionaries: &Dictionaries,
        limits: &Limits,
    ) -> Result<Option<Inner>> {
        let (Leaf { select, inputs: operands, .. }, Dictionaries { keys, vertices: ids }) =
            (body, dictionaries);
        let split = (self.reduction.keys == 2).then(|| Split::of(select, self.schema, self.key)).flatten();
        let Some(Split { atom, probe, group, factor, outer, mut after, negated }) = split else {
            return Ok(None);
        };
        let relation = &operands[atom];
        // One row for a vertex is read faster from arrays.
        if probe == 0
            && (matches!(relation.shape(), Shape::Vertices { .. }) || arrays(relation, ids)?.is_some())
        {
            return Ok(None);
        }
        let index =
            Index::of(relation, &[Expr::Variable(probe, relation.schema()[probe].clone())].into(), limits)?;
        let is_graph = matches!(relation.shape(), Shape::Graph(_)) && probe < 2;
        let (Column::Dictionary(groups), None) = (index.column(group)?, index.listed()) else {
            return Ok(None);
        };
        let groups = DictionaryColumn { codes: Codes::Listed(groups.codes.listed()), ..groups.clone() };
        let factors = factor.map(|column| index.column(column).map(Column::decoded)).transpose()?;
        let side = |step: &Step| match step.expr()?.as_call()? {
            (Function::Less, [Expr::Variable(low, _), Expr::Variable(high, _)]) if low != high => {
                Some(*low == self.key)
            }
            _ => None,
        };
        let is_in_order = || is_graph && Arc::ptr_eq(keys, &groups.dictionary) && keys.ranks().is_sorted();
        let bound = after.steps.iter().position(|step| side(step).is_some()).filter(|_| is_in_order());
        let keeps_above = bound.and_then(|bound| side(&after.steps.remove(bound)));
        let mut tested = vec![Operand::Block(Block::KEYS + 1)];
        tested.extend(negated.iter().map(|&input| Operand::Fixed(operands[input].clone())));
        let after = (!after.steps.is_empty()).then(|| Join::new(after, tested, ids, limits)).transpose()?;
        let kept = (0..operands.len()).filter(|input| *input != atom && !negated.contains(input));
        (*operands, *select) = (kept.map(|input| operands[input].clone()).collect(), outer);
        Ok(Some(Inner { index, groups, factors, keeps_above, after }))
    }
}

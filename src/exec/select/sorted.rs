//! An index for joins on inequalities.
//!
//! The build side is sorted by the first bound's key. Any other key is searched through its running
//! maximum or minimum, which is sorted too: no row passes a lower bound before the maximum so far does.
//! A search only shortens the range of candidate rows, and the conditions themselves still decide.

use std::ops::Range;
use std::sync::Arc;

use super::bounds::{Bound, Endpoint};
use super::frame::Frame;
use super::index::{Index, Keys, key_columns};
use crate::attempt::{settle, speculate};
use crate::error::Result;
use crate::exec::{Relation, sort};
use crate::kernel::eval;
use crate::limits::{Lease, Limits, batch_bytes};
use crate::plan::{Expr, Function};
use crate::storage::{Batch, Column, Type};

pub(super) struct Sorted {
    pub rows: Arc<Index>,
    /// For each bound, what to test in place of its key. It ascends among the rows of equal `keys`.
    envelopes: Vec<Column>,
    _lease: Lease,
}

impl Sorted {
    /// Built on first use, and kept with the relation. `None` if its keys cannot be searched.
    pub fn of(
        relation: &Relation,
        keys: &Keys,
        bounds: &[Bound],
        limits: &Limits,
    ) -> Result<Option<Arc<Self>>> {
        if bounds.is_empty() || relation.len()? == 0 {
            return Ok(None);
        }
        let endpoints = || bounds.iter().map(|bound| bound.endpoint.clone()).collect::<Vec<_>>();
        relation.cached((keys.clone(), endpoints()), || {
            Self::build(&relation.batch()?, keys, &endpoints(), limits)
        })
    }

    fn build(
        batch: &Batch,
        keys: &Keys,
        endpoints: &[Endpoint],
        limits: &Limits,
    ) -> Result<Option<Arc<Self>>> {
        let exprs: Vec<_> = endpoints.iter().map(|endpoint| without_nan(&endpoint.key)).collect();
        let Ok(values) = settle(speculate(key_columns(batch, &exprs, limits)))? else { return Ok(None) };
        if endpoints
            .iter()
            .zip(&values.columns)
            .any(|(endpoint, keys)| endpoint.needs_finite_keys && !is_finite(keys))
        {
            return Ok(None);
        }
        let lease = limits.lease(batch_bytes(batch) + 2 * batch_bytes(&values) + 16 * batch.rows)?;
        let order = sort::order(&[(&values.columns[0], false)], None)?;
        let sorted = Batch::new([&batch.columns[..], &values.columns].concat()).take(&order);
        let rows = Index::of(&sorted.into(), keys, limits)?;
        let groups = rows.boundaries();
        let envelope = |(at, endpoint): (usize, &Endpoint)| {
            let column = rows.column(batch.columns.len() + at)?;
            Ok(if endpoint.key == endpoints[0].key {
                column.clone()
            } else {
                envelope(column, endpoint, &groups)
            })
        };
        let envelopes = endpoints.iter().enumerate().map(envelope).collect::<Result<_>>()?;
        Ok(Some(Arc::new(Self { rows, envelopes, _lease: lease })))
    }

    /// Cuts from the ends of each row's span what cannot pass.
    pub fn restrict(&self, spans: &mut [Range<u32>], bounds: &[Bound], frame: &Frame) -> Result<()> {
        for (bound, envelope) in bounds.iter().zip(&self.envelopes) {
            let Ok(points) = settle(speculate(search(spans, bound, envelope, frame)))? else { continue };
            for (span, Range { start: point, .. }) in spans.iter_mut().zip(points) {
                *span = if bound.endpoint.is_upper { span.start..point } else { point..span.end };
            }
        }
        Ok(())
    }
}

/// Bisects all spans in step, so that their cache misses overlap, until each is empty.
fn search(spans: &[Range<u32>], bound: &Bound, envelope: &Column, frame: &Frame) -> Result<Vec<Range<u32>>> {
    let operands = bound.operands.iter().map(|operand| frame.evaluate(operand));
    let mut variables = [Ok(envelope.clone())].into_iter().chain(operands).collect::<Result<Vec<_>>>()?;
    let (mut open, last) = (spans.to_vec(), envelope.len() as u32 - 1);
    let longest = spans.iter().map(|span| span.end - span.start).max().unwrap_or(0);
    for _ in 0..u32::BITS - longest.leading_zeros() {
        let middles: Vec<u32> = open.iter().map(|span| span.start.midpoint(span.end).min(last)).collect();
        variables[0] = envelope.take(&middles);
        let passes = eval::flags(&bound.test, &variables, frame.rows)?;
        for ((span, middle), &passes) in open.iter_mut().zip(middles).zip(&*passes) {
            let (above, below) = (span.end.min(middle + 1)..span.end, span.start..middle.max(span.start));
            *span = std::hint::select_unpredictable(passes == bound.endpoint.is_upper, above, below);
        }
    }
    Ok(open)
}

/// The least key from each row on, for an upper bound. For a lower one, the greatest up to it.
fn envelope(keys: &Column, endpoint: &Endpoint, groups: &[u32]) -> Column {
    let (order, mut extremes) = (sort::Key::new(keys, !endpoint.is_upper), vec![0; keys.len()]);
    for &[start, end] in groups.array_windows() {
        let nth = |step| if endpoint.is_upper { end - 1 - step } else { start + step };
        let mut extreme = nth(0);
        for row in (0..end - start).map(nth) {
            extreme = if order.compare(row, extreme).is_lt() { row } else { extreme };
            extremes[row as usize] = extreme;
        }
    }
    keys.take(&extremes)
}

/// NaN fails every bound, even among the greatest keys. So it is searched for as infinity.
fn without_nan(key: &Expr) -> Expr {
    let infinity = match key.ty() {
        Type::Float => f32::INFINITY.into(),
        Type::Double => f64::INFINITY.into(),
        _ => return key.clone(),
    };
    Expr::call(Function::Least, vec![key.clone(), Expr::Constant(infinity)], key.ty(), None)
}

fn is_finite(keys: &Column) -> bool {
    match keys {
        Column::Float(items) => items.iter().all(|item| item.is_finite()),
        Column::Double(items) => items.iter().all(|item| item.is_finite()),
        _ => true,
    }
}

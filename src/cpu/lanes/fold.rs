//! Folding the terms of several bodies by group.

use std::ops::Range;

use super::cells;
use super::term::{Scope, Term};
use super::tiles::{Feed, LaneFold, Terms};
use crate::error::Result;
use crate::kernel::eval::BATCH;
use crate::kernel::lanes::{Extent, Formula, LaneJob, Matrices, Operand, Rows};
use crate::limits::{Lease, Limits};
use crate::parallel::pieces;
use crate::plan::{Expr, Fold, Function};
use crate::storage::{Buffer, Column, Type};

/// Where no row is copied, a batch has this many terms.
const TERMS_AT_ONCE: usize = 1 << 11;

pub(super) fn fold(job: &LaneJob, folds: &[Fold]) -> Result<Matrices> {
    let &LaneJob { groups, limits, .. } = job;
    let lease = limits.lease(job.most_results() * (1 + 8 * folds.len()))?;
    let present = (!job.fills_all()).then(|| presence(job, &lease)).transpose()?;
    let mut columns = Vec::new();
    for (at, fold) in folds.iter().enumerate() {
        let (Extent { width, keeps_lanes }, ty) = (job.extent_of(at), job.bodies[0].0.term(at).ty());
        let mut supplies = Vec::new();
        for &(body, matches) in &job.bodies {
            let scope = Scope { body, matches, width };
            supplies.push(Supply::new(scope, &body.term(at), fold, keeps_lanes, &lease, limits)?);
        }
        let column = LaneFold { feed: &supplies, groups, width, keeps_lanes, limits }.run(fold, &ty)?;
        columns.push(match &present {
            Some(present) if *fold != Fold::Sum => {
                let arguments =
                    vec![Expr::Variable(0, Type::Bool), Expr::Variable(1, ty.clone()), Expr::blank(&ty)];
                let zeroed = Expr::call(Function::If, arguments, ty, None);
                cells::compute(&zeroed, vec![Column::Bool(present.clone()), column], limits)?
            }
            _ => column,
        });
    }
    Ok(Matrices::new(groups * job.extent().kept(), columns, present))
}

/// Which results have a term.
fn presence(job: &LaneJob, lease: &Lease) -> Result<Buffer<bool>> {
    let (&LaneJob { groups, limits, .. }, Extent { width, keeps_lanes }) = (job, job.extent());
    let cells = Column::Bool(vec![true; width].into()).into();
    let all = Operand { cells, is_wide: true, rows: Rows::First };
    let mut bodies = Vec::from_iter(job.bodies.iter().map(|&(body, _)| body.clone()));
    let mask = |body: &mut Formula| body.mask.clone().unwrap_or_else(|| body.flags(all.clone()));
    let masks = Vec::from_iter(bodies.iter_mut().map(mask));
    let mut feed = Vec::new();
    for ((body, &(_, matches)), mask) in bodies.iter().zip(&job.bodies).zip(&masks) {
        let scope = Scope { body, matches, width };
        feed.push(Supply { scope, term: Term::new(scope, mask, Some((lease, limits)))?, scaling: None });
    }
    LaneFold { feed: &feed, groups, width, keeps_lanes, limits }.any()
}

/// One body's terms of one fold.
struct Supply<'a> {
    scope: Scope<'a>,
    term: Term<'a>,
    scaling: Option<Scaling<'a>>,
}

/// The factors of a product that are the same in all lanes. Taking them first changes only the rounding.
struct Scaling<'a> {
    factor: Term<'a>,
    is_regrouped: bool,
    /// The product as it was written, for a batch where the factor overflows or underflows.
    written: Term<'a>,
}

impl<'a> Supply<'a> {
    fn new(
        scope: Scope<'a>,
        term: &Expr,
        fold: &Fold,
        keeps_lanes: bool,
        lease: &Lease,
        limits: &Limits,
    ) -> Result<Self> {
        let (ty, hoist) = (term.ty(), Some((lease, limits)));
        let masked = |term| scope.masked(term, Expr::Constant(LaneFold::neutral(fold, &ty)));
        let (wide, narrow): (Vec<_>, Vec<_>) =
            term.factors().into_iter().partition(|(_, it)| scope.is_wide(it));
        let scales = keeps_lanes && *fold == Fold::Sum && ty.is_float() && !narrow.is_empty();
        let ([(Function::Multiply, wide)], true) = (&wide[..], scales) else {
            return Ok(Self { scope, term: Term::new(scope, &masked(term), hoist)?, scaling: None });
        };
        let factor = match &narrow[0] {
            (Function::Multiply, first) => (*first).clone().times(&narrow[1..]),
            _ => Expr::Constant(if ty == Type::Float { 1_f32.into() } else { 1_f64.into() }).times(&narrow),
        };
        let scaling = Scaling {
            is_regrouped: !term.as_call().is_some_and(|(_, halves)| halves.contains(&factor)),
            factor: Term::new(Scope { width: 1, ..scope }, &factor, None)?,
            written: Term::new(scope, &masked(term), None)?,
        };
        Ok(Self { scope, term: Term::new(scope, &masked(wide), hoist)?, scaling: Some(scaling) })
    }

    /// Passes on the terms of some matches, which belong to the groups of `tile`.
    fn pass(
        &self,
        tile: Range<usize>,
        matches: Range<usize>,
        add: &mut dyn FnMut(Terms) -> Result<()>,
    ) -> Result<()> {
        let (mut term, mut factors) = (&self.term, None);
        if let Some(Scaling { factor, is_regrouped, written }) = &self.scaling {
            factors =
                Some(factor.evaluate(matches.clone())?).filter(|factors| is_safe(factors, *is_regrouped));
            term = if factors.is_some() { term } else { written };
        }
        let per_match = self.scope.body.terms_per_match;
        let (matrix, rows) = match term.as_matrix() {
            Some((matrix, rows)) => (matrix.clone(), self.scope.rows(rows, matches.clone())),
            None => (term.evaluate(matches.clone())?, (0..(matches.len() * per_match) as u32).collect()),
        };
        let (ends, start, end) = (
            &self.scope.matches.offsets[tile.start + 1..=tile.end],
            matches.start as u32,
            matches.end as u32,
        );
        let groups = ends.partition_point(|&own| own <= start)..=ends.partition_point(|&own| own < end);
        let first_group = *groups.start();
        let ends = Vec::from_iter(ends[groups].iter().map(|&own| (own.min(end) - start) * per_match as u32));
        add(Terms { matrix: &matrix, rows: &rows, factors: factors.as_ref(), first_group, ends: &ends })
    }
}

/// Whether scaling gives what was written: a zero for an absent cell stays one, and no regrouped factor has underflowed.
fn is_safe(factors: &Column, is_regrouped: bool) -> bool {
    fn all<T: Copy>(factors: &[T], holds: impl Fn(T) -> bool) -> bool {
        factors.iter().fold(true, |all, &factor| all & holds(factor))
    }
    match factors {
        Column::Float(items) => {
            all(items, |it| it.is_finite() & (!is_regrouped | (it.abs() >= f32::MIN_POSITIVE)))
        }
        Column::Double(items) => {
            all(items, |it| it.is_finite() & (!is_regrouped | (it.abs() >= f64::MIN_POSITIVE)))
        }
        _ => false,
    }
}

impl Feed for Vec<Supply<'_>> {
    fn count(&self, groups: Range<usize>) -> usize {
        let count = |Supply { scope, .. }: &Supply| {
            scope.matches.of(groups.clone()).len() * scope.body.terms_per_match
        };
        self.iter().map(count).sum()
    }

    fn supply(
        &self,
        groups: Range<usize>,
        (share, shares): (usize, usize),
        add: &mut dyn FnMut(Terms) -> Result<()>,
    ) -> Result<()> {
        for supply in self {
            let Scope { body, matches, width } = supply.scope;
            let terms = if supply.term.as_matrix().is_some() { TERMS_AT_ONCE } else { BATCH.div_ceil(width) };
            let all = matches.of(groups.clone());
            let [start, end] = [share, share + 1].map(|share| all.start + all.len() * share / shares);
            for batch in pieces(start..end, terms.div_ceil(body.terms_per_match)) {
                supply.pass(groups.clone(), batch, add)?;
            }
        }
        Ok(())
    }
}

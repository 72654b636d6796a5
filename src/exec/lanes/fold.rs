//! Folding the terms of several bodies by group.

use std::ops::Range;
use std::sync::Arc;

use super::body::{Body, Operand, Rows};
use super::cells;
use super::matches::{Grouped, Matches};
use super::term::{Scope, Term, on_items};
use crate::cpu::lanes::{Feed, LaneFold, Terms};
use crate::error::Result;
use crate::kernel::eval::BATCH;
use crate::limits::{Lease, Limits, check_addressable};
use crate::parallel::pieces;
use crate::plan::{Expr, Fold, Function};
use crate::storage::{Buffer, Column, Segments, Type};

/// Where no row is copied, a batch has this many terms.
const TERMS_AT_ONCE: usize = 1 << 11;

/// A column for each fold, with a row of lanes for each group or else one value, and which of them are present.
pub(super) type Folded = (Vec<Column>, Option<Buffer<bool>>);

/// The bodies have the same lanes, and all keep them or none does.
pub(super) fn fold(
    bodies: &mut [Body],
    matches: &Matches,
    folds: &[Fold],
    limits: &Limits,
) -> Result<Folded> {
    let (groups, width, keeps_lanes) = (matches.keys.rows, bodies[0].width(), bodies[0].axes.is_some());
    let of_vectors = bodies[0].values.iter().any(|term| !term.ty().is_number());
    let cells = if keeps_lanes || of_vectors { groups * width } else { groups };
    check_addressable(cells)?;
    let lease = limits.lease(cells * (1 + 8 * folds.len()))?;
    let present = presence(bodies, matches, &lease, limits)?;
    let mut columns = Vec::new();
    for (at, fold) in folds.iter().enumerate() {
        let is_array = matches!(bodies[0].values[at].ty(), Type::List(_));
        let (width, keeps_lanes) =
            if of_vectors && !is_array { (1, true) } else { (width, keeps_lanes || is_array) };
        let (mut supplies, mut ty) = (Vec::new(), Type::Bytes);
        for (body, matches) in bodies.iter().zip(&matches.joins) {
            let term = on_items(&body.values[at]).unwrap_or_else(|| body.values[at].clone());
            ty = term.ty();
            supplies.push(Supply::new(
                Scope { body, matches, width },
                &term,
                fold,
                keeps_lanes,
                &lease,
                limits,
            )?);
        }
        let column = LaneFold { feed: &supplies, groups, width, keeps_lanes, limits }.run(fold, &ty)?;
        columns.push(match &present {
            _ if is_array => Column::List(Segments::even(groups, width), Arc::new(column)),
            Some(present) if *fold != Fold::Sum => {
                let arguments =
                    vec![Expr::Variable(0, Type::Bool), Expr::Variable(1, ty.clone()), Expr::blank(&ty)];
                let zeroed = Expr::call(Function::If, arguments, ty, None);
                cells::compute(&zeroed, vec![Column::Bool(present.clone()), column], limits)?
            }
            _ => column,
        });
    }
    Ok((columns, present))
}

/// Which results have a term, unless all do.
fn presence(
    bodies: &mut [Body],
    matches: &Matches,
    lease: &Lease,
    limits: &Limits,
) -> Result<Option<Buffer<bool>>> {
    let is_everywhere = |(body, matches): (&Body, &Grouped)| {
        body.mask.is_none() && matches.offsets.windows(2).all(|ends| ends[0] < ends[1])
    };
    if bodies.iter().all(|body| body.mask.is_none()) || bodies.iter().zip(&matches.joins).any(is_everywhere) {
        return Ok(None);
    }
    let (groups, width, keeps_lanes) = (matches.keys.rows, bodies[0].width(), bodies[0].axes.is_some());
    let all = Operand { column: Column::Bool(vec![true; width].into()), is_wide: true, rows: Rows::First };
    let mask = |body: &mut Body| body.mask.clone().unwrap_or_else(|| body.flags(all.clone()));
    let masks = Vec::from_iter(bodies.iter_mut().map(mask));
    let supply = |((body, matches), mask)| {
        let scope = Scope { body, matches, width };
        Ok(Supply { scope, term: Term::new(scope, mask, Some((lease, limits)))?, scaling: None })
    };
    let feed = &bodies.iter().zip(&matches.joins).zip(&masks).map(supply).collect::<Result<Vec<_>>>()?;
    LaneFold { feed, groups, width, keeps_lanes, limits }.any().map(Some)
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

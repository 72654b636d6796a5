//! The sparse product. Each task pulls into a band of rows that it alone owns, so nothing is atomic.
//!
//! The commonest terms have loops of their own, and any other is evaluated over batches of edges.
//! The edges come from the graph's tiles if it has them, or else from its rows.

mod layout;
mod rows;
mod shape;
mod terms;
#[cfg(test)]
mod tests;
mod tiled;

use std::ops::Range;

use self::layout::Layout;
use self::shape::{Shape, wants_few_edges, without_redundant_mask};
use super::monoid::{Max, Monoid, numbers, with_monoid};
use super::totals::{Accumulate, Band};
use super::{Cpu, parts};
use crate::attempt::Attempt;
use crate::error::{Error, Result};
use crate::kernel::{Array, Done, Edges, Presence, SpmvSteps, Vertices, coded};
use crate::parallel;
use crate::plan::{EdgeTerm, Expr, Extreme, Fold};
use crate::storage::{Type, Value};

/// One way to fold each row's in-edges into its total.
struct Product<'a, M: Monoid> {
    method: &'static str,
    layout: Layout<'a>,
    add: Box<AddEntries<'a, M>>,
    /// Completes a band once all its entries are added.
    finish: Option<Box<Accumulate<'a, M>>>,
}

/// Adds a range of a band's entries to its totals.
type AddEntries<'a, M> = dyn Fn(&mut Band<M>, Range<usize>) -> Result<()> + Sync + 'a;

impl<'a, M: Monoid> Product<'a, M> {
    fn new(
        method: &'static str,
        layout: Layout<'a>,
        add: impl Fn(&mut Band<M>, Range<usize>) -> Result<()> + Sync + 'a,
    ) -> Self {
        Self { method, layout, add: Box::new(add), finish: None }
    }
}

impl SpmvSteps for Cpu {
    fn spmv(
        &self,
        edges: &Edges,
        fold: Option<&Fold>,
        initial: Option<&Vertices>,
    ) -> Attempt<Done<Vertices>> {
        edges.source.into_iter().chain(edges.target).chain(initial).try_for_each(Vertices::fetch)?;
        let source = edges.source.map(|source| without_redundant_mask(source, edges.graph)).transpose()?;
        let edges = &Edges { source: source.as_ref(), ..*edges };
        let product = match (fold, &edges.term.value) {
            (Some(fold), Some(value)) if value.ty() == Type::String => self.best_names(edges, fold, initial),
            (Some(fold), Some(value)) => with_monoid!(
                fold,
                value.ty(),
                M => self.multiply::<M>(edges, fold, initial),
                _ => Err(Error::internal(format!("no product takes {fold:?} of a {}", value.ty()))),
            ),
            _ => self.reach(edges, initial),
        };
        Ok(product?)
    }
}

impl Cpu {
    fn multiply<M: Monoid>(
        &self,
        edges: &Edges,
        fold: &Fold,
        initial: Option<&Vertices>,
    ) -> Result<Done<Vertices>> {
        // If every vertex has an initial row, nothing need track which rows the edges reach.
        let reaches_all = initial.is_some_and(|initial| matches!(initial.present, Presence::All));
        let shape = Shape::of(edges);
        let EdgeTerm { filter, value, .. } = edges.term;
        let one_is_enough = fold.is_idempotent()
            && matches!(value, Some(Expr::Constant(_)))
            && !filter.iter().any(Expr::can_fail);
        let suits_tiles = !matches!(shape, Shape::Constant(_)) && !one_is_enough && !wants_few_edges(edges)?;
        let tiles = if suits_tiles { edges.graph.incoming.tiles.get()? } else { &None };
        let Product { method, layout, add, finish } = match (tiles, &shape) {
            (_, Shape::Constant(value)) => rows::count(edges, value, fold.is_idempotent())?,
            (Some(tiles), Shape::Column(array)) => tiled::column(self, edges, tiles, array, reaches_all)?,
            (Some(tiles), _)
                if let Some(product) = tiled::batches(self.simd, edges, tiles, &shape, reaches_all)? =>
            {
                product
            }
            (_, Shape::Column(array)) if edges.present_sources()?.is_none() => rows::column(edges, array)?,
            _ => rows::batches(self.simd, edges, one_is_enough)?,
        };
        let (present, totals) = self.totals::<M>(&layout.bands(), &|band| {
            let (work, grain) = layout.work(&band.rows);
            self.share_out(&*add, band, work, grain)?;
            finish.iter().try_for_each(|finish| finish(band))?;
            initial.map_or(Ok(()), |initial| band.add_array(self.simd, &initial.columns[0], &initial.present))
        })?;
        let value = Vertices { ids: edges.graph.ids.clone(), present, columns: vec![totals] };
        Ok(Done { value, method })
    }

    /// Adds `work` to `band`, splitting it between threads if hubs have made it heavy.
    fn share_out<M: Monoid>(
        &self,
        add: &AddEntries<M>,
        band: &mut Band<M>,
        work: Range<usize>,
        grain: usize,
    ) -> Result<()> {
        if work.len() <= 2 * grain {
            self.monitor.check()?;
            return add(band, work);
        }
        let middle = work.start.midpoint(work.end);
        let mut other = Band::new(band.rows.clone());
        parallel::both(&mut || self.share_out(add, band, work.start..middle, grain), &mut || {
            self.share_out(add, &mut other, middle..work.end, grain)
        })?;
        band.absorb(&other);
        Ok(())
    }

    /// Finds only which targets are reached, by a product with a constant term.
    fn reach(&self, edges: &Edges, initial: Option<&Vertices>) -> Result<Done<Vertices>> {
        let zero = Value::Int(0);
        let term = &EdgeTerm { value: Some(Expr::Constant(zero.clone())), ..edges.term.clone() };
        let initial = initial.map(|table| Vertices { columns: vec![Array::Constant(zero)], ..table.clone() });
        let fold = Fold::best(Extreme::Max);
        let mut done = self.multiply::<Max<i32>>(&Edges { term, ..*edges }, &fold, initial.as_ref())?;
        done.value.columns.clear();
        Ok(done)
    }

    /// The minimum or maximum of string ids, computed on their ranks.
    fn best_names(&self, edges: &Edges, fold: &Fold, initial: Option<&Vertices>) -> Result<Done<Vertices>> {
        let ids = &edges.graph.ids;
        let mut done = with_monoid!(
            fold,
            Type::Long,
            M => self.multiply::<M>(edges, fold, None)?,
            _ => return Err(Error::internal(format!("no product takes {fold:?} of vertices"))),
        );
        let ranks = numbers::<i64>(&done.value.columns[0].slice(0..ids.len())?)?;
        let code = |&rank: &i64| ids.ascending().get(rank as usize).copied().unwrap_or_default();
        let codes = parts::tabulate(self.simd, ids.len(), |part| ranks[part].iter().map(code))?;
        done.value.columns = vec![coded(codes, ids, Type::String).into()];
        if let Some(initial) = initial {
            done.value = self.merge(&done.value, initial, std::slice::from_ref(fold))?;
        }
        Ok(done)
    }
}

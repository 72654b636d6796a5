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
use self::rows::{Counted, RowBatches, RowColumn};
use self::shape::{Shape, wants_few_edges, without_redundant_mask};
use self::tiled::{TileBatches, TiledColumn};
use super::monoid::{Max, Monoid, numbers, with_monoid};
use super::totals::Band;
use super::{Cpu, parts};
use crate::attempt::Attempt;
use crate::error::{Error, Result};
use crate::kernel::{Array, Done, Edges, Presence, SpmvSteps, Vertices, coded};
use crate::parallel;
use crate::plan::{EdgeTerm, Expr, Extreme, Fold};
use crate::storage::{Type, Value};

/// One way to fold the entries of the incoming side into their rows.
trait Product<M: Monoid>: Sync {
    fn method(&self) -> &'static str;

    /// Adds some of the band's work.
    fn add(&self, band: &mut Band<M>, work: Range<usize>) -> Result<()>;

    /// Completes a band once all its work is added.
    fn finish(&self, _band: &mut Band<M>) {}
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
        let reaches_all = initial.is_some_and(|initial| matches!(initial.present, Presence::All));
        let shape = Shape::of(edges);
        let (product, layout) = self.choose::<M>(edges, &shape, fold, reaches_all)?;
        let (present, totals) = self.totals::<M>(&layout.bands(), &|band| {
            let (work, grain) = layout.work(&band.rows);
            self.share_out(&*product, band, work, grain)?;
            product.finish(band);
            initial.map_or(Ok(()), |initial| band.add_array(self.simd, &initial.columns[0], &initial.present))
        })?;
        let value = Vertices { ids: edges.graph.ids.clone(), present, columns: vec![totals] };
        Ok(Done { value, method: product.method() })
    }

    /// `reaches_all` says that every vertex will have a row, whatever the edges contribute.
    fn choose<'a, M: Monoid>(
        &self,
        edges: &Edges<'a>,
        shape: &'a Shape,
        fold: &Fold,
        reaches_all: bool,
    ) -> Result<(Box<dyn Product<M> + 'a>, Layout<'a>)> {
        let (incoming, has_every_source) = (&edges.graph.incoming, edges.present_sources()?.is_none());
        let offsets = || incoming.csr.get().map(|csr| &csr.rows);
        if let Shape::Constant(value) = shape {
            let layout =
                if has_every_source { Layout::Offsets(offsets()?) } else { Layout::Rows(offsets()?) };
            return Ok((Box::new(Counted::new(edges, value, fold.is_idempotent())?), layout));
        }
        let tiles = if wants_few_edges(edges)? { &None } else { incoming.tiles.get()? };
        Ok(match (tiles, shape) {
            (Some(tiles), Shape::Column(array)) => {
                (Box::new(TiledColumn::new(self, edges, tiles, array, reaches_all)?), Layout::Tiles(tiles))
            }
            (Some(tiles), _)
                if let Some(batches) = TileBatches::new(self, edges, tiles, shape, reaches_all)? =>
            {
                (Box::new(batches), Layout::Tiles(tiles))
            }
            (_, Shape::Column(array)) if has_every_source => {
                (Box::new(RowColumn::new(edges, array)?), Layout::Rows(offsets()?))
            }
            _ => (Box::new(RowBatches::new(self, edges)?), Layout::Rows(offsets()?)),
        })
    }

    /// Adds `work` to `band`, splitting it between threads if hubs have made it heavy.
    fn share_out<M: Monoid>(
        &self,
        product: &dyn Product<M>,
        band: &mut Band<M>,
        work: Range<usize>,
        grain: usize,
    ) -> Result<()> {
        if work.len() <= 2 * grain {
            self.monitor.check()?;
            return product.add(band, work);
        }
        let middle = work.start.midpoint(work.end);
        let mut other = Band::new(band.rows.clone());
        parallel::both(&mut || self.share_out(product, band, work.start..middle, grain), &mut || {
            self.share_out(product, &mut other, middle..work.end, grain)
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
        let (codes, _) = parts::fill(&parts::even(ids.len()), &|part, codes: &mut [u32]| {
            for (code, &rank) in codes.iter_mut().zip(&ranks[part]) {
                *code = ids.ascending().get(rank as usize).copied().unwrap_or_default();
            }
            Ok(())
        })?;
        done.value.columns = vec![coded(codes, ids, Type::String).into()];
        if let Some(initial) = initial {
            done.value = self.merge(&done.value, initial, std::slice::from_ref(fold))?;
        }
        Ok(done)
    }
}

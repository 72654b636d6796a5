//! Folds terms into a total for each vertex, in whatever order they come.

use std::sync::{Arc, Mutex};

use super::monoid::{Monoid, numbers, with_monoid};
use super::presence;
use super::totals::{Totals, narrow};
use crate::attempt::{Attempt, decline};
use crate::error::Result;
use crate::kernel::{Kernels, Vertices, sum};
use crate::limits::{Lease, Limits};
use crate::parallel::lock;
use crate::plan::Fold;
use crate::storage::{Bitmap, Column, Dictionary, Number, Type};

/// Totals that any thread may add to.
pub(crate) trait Scattered: Sync {
    fn add(&self, vertices: &[u32], terms: &Column) -> Result<()>;

    /// The vertices that got a term.
    fn finish(self: Box<Self>) -> Result<Vertices>;
}

impl Kernels {
    /// For about `rows` terms of type `ty`.
    pub fn scattered(
        &self,
        ids: &Arc<Dictionary>,
        fold: &Fold,
        ty: &Type,
        rows: usize,
        limits: &Limits,
    ) -> Attempt<Box<dyn Scattered>> {
        // A copy of the array pays only if its thread adds about as many terms as there are vertices.
        let copies = (rows / ids.len().max(1)).clamp(1, rayon::current_num_threads());
        let Ok(lease) = limits.lease((copies + 1) * ids.len() * 2 * size_of::<u64>()) else {
            return decline("its arrays would not fit in memory");
        };
        with_monoid!(
            fold,
            ty,
            M => Ok(Box::new(Arrays::<M> { ids: ids.clone(), copies: (0..copies).map(|_| Mutex::new(None)).collect(), _lease: lease })),
            _ => decline("its values are not numbers"),
        )
    }
}

struct Arrays<M: Monoid> {
    ids: Arc<Dictionary>,
    copies: Vec<Mutex<Option<Reached<M>>>>,
    _lease: Lease,
}

/// The total of each vertex, and a bit for each that got a term.
type Reached<M> = (Totals<M>, Vec<u64>);

impl<M: Monoid> Arrays<M> {
    fn blank(&self) -> Reached<M> {
        (Totals::new(self.ids.len()), vec![0; self.ids.len().div_ceil(64)])
    }
}

impl<M: Monoid> Scattered for Arrays<M> {
    fn add(&self, vertices: &[u32], terms: &Column) -> Result<()> {
        let terms = numbers::<M::Item>(terms)?;
        let mut own =
            lock(&self.copies[rayon::current_thread_index().unwrap_or_default() % self.copies.len()]);
        let (totals, reached) = own.get_or_insert_with(|| self.blank());
        for (&vertex, &term) in vertices.iter().zip(&terms[..]) {
            totals.add(vertex as usize, M::lift(term));
            reached[vertex as usize / 64] |= 1 << (vertex % 64);
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Vertices> {
        let mut copies = self.copies.iter().filter_map(|copy| lock(copy).take());
        let (mut totals, mut reached) = copies.next().unwrap_or_else(|| self.blank());
        for (more, words) in copies {
            totals = totals.merged(more);
            reached.iter_mut().zip(words).for_each(|(own, word)| *own |= word);
        }
        let mut items = vec![M::Item::default(); self.ids.len()];
        narrow::<M>(&totals.finish(), &mut items).then_some(()).ok_or_else(sum::overflow::<M::Item>)?;
        let present = presence::of(Bitmap { words: reached.into() }, items.len());
        Ok(Vertices { present, ..Vertices::of_all(&self.ids, M::Item::column(items)) })
    }
}

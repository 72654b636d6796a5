//! Folds terms into a total for each vertex, in whatever order they come.

use std::sync::{Arc, Mutex};

use super::monoid::{Monoid, numbers, with_monoid};
use super::presence;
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
    copies: Vec<Mutex<Option<Totals<M>>>>,
    _lease: Lease,
}

struct Totals<M: Monoid> {
    totals: Vec<M::Total>,
    /// Empty unless [`Monoid::LOSES`].
    lost: Vec<M::Total>,
    reached: Vec<u64>,
}

impl<M: Monoid> Totals<M> {
    fn new(vertices: usize) -> Self {
        let lost = vec![M::identity(); if M::LOSES { vertices } else { 0 }];
        Self { totals: vec![M::identity(); vertices], lost, reached: vec![0; vertices.div_ceil(64)] }
    }

    #[inline(always)]
    fn add(&mut self, vertex: usize, term: M::Total) {
        match M::LOSES {
            true => M::add_exactly(&mut self.totals[vertex], &mut self.lost[vertex], term),
            false => self.totals[vertex] = M::combine(self.totals[vertex], term),
        }
    }

    fn absorb(mut self, other: Self) -> Self {
        other.totals.into_iter().enumerate().for_each(|(vertex, total)| self.add(vertex, total));
        self.lost.iter_mut().zip(other.lost).for_each(|(own, lost)| *own = M::combine(*own, lost));
        self.reached.iter_mut().zip(other.reached).for_each(|(own, word)| *own |= word);
        self
    }
}

impl<M: Monoid> Scattered for Arrays<M> {
    fn add(&self, vertices: &[u32], terms: &Column) -> Result<()> {
        let terms = numbers::<M::Item>(terms)?;
        let mut own =
            lock(&self.copies[rayon::current_thread_index().unwrap_or_default() % self.copies.len()]);
        let totals = own.get_or_insert_with(|| Totals::new(self.ids.len()));
        for (&vertex, &term) in vertices.iter().zip(&terms[..]) {
            totals.add(vertex as usize, M::lift(term));
            totals.reached[vertex as usize / 64] |= 1 << (vertex % 64);
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Vertices> {
        let (vertices, copies) = (self.ids.len(), self.copies.iter().filter_map(|copy| lock(copy).take()));
        let Totals::<M> { mut totals, lost, reached } =
            copies.reduce(Totals::absorb).unwrap_or_else(|| Totals::new(vertices));
        totals.iter_mut().zip(lost).for_each(|(total, lost)| *total = M::with_lost(*total, lost));
        let mut fits = true;
        let narrow = |total| {
            let item = M::narrow(total);
            fits &= item.is_some();
            item.unwrap_or_default()
        };
        let values = M::Item::column(Vec::from_iter(totals.into_iter().map(narrow)));
        let present = presence::of(Bitmap { words: reached.into() }, vertices);
        let table = Vertices { ids: self.ids.clone(), present, columns: vec![values.into()] };
        if fits { Ok(table) } else { Err(sum::overflow::<M::Item>()) }
    }
}

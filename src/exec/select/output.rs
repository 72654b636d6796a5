//! The result of a pipeline. Tasks run in waves, and each wave's batches are appended while they are in cache.

use std::ops::Range;

use crate::error::Result;
use crate::limits::batch_bytes;
use crate::storage::{Batch, BatchBuilder, Type};

/// The pieces of a first wave for each thread, and the output that later waves aim for.
const FIRST_PIECES: usize = 16;
const BYTES_PER_THREAD: usize = 2 << 20;
const FASTEST_GROWTH: usize = 16;

/// Batches in order. A whole output joins them as it goes, so that they are never all held.
#[derive(Default)]
pub(super) struct Output {
    pub pieces: Vec<Batch>,
    /// `None` in one task's share of the output, and where no rows are kept.
    types: Option<Vec<Type>>,
    joined: Option<BatchBuilder>,
}

impl Output {
    pub fn whole(types: Vec<Type>) -> Self {
        Self { types: Some(types), ..Self::default() }
    }

    /// Adds what `run` gives for some tasks, a wave of them at a time.
    pub fn add_in_waves(
        &mut self,
        tasks: usize,
        run: &dyn Fn(Range<usize>) -> Result<Vec<Self>>,
    ) -> Result<()> {
        let (threads, is_first) = (rayon::current_num_threads(), self.joined.is_none());
        let (mut done, mut wave) = (0, if self.types.is_some() { FIRST_PIECES * threads } else { tasks });
        while done < tasks {
            let shares = run(done..tasks.min(done + wave))?;
            self.pieces.extend(shares.into_iter().flat_map(|share| share.pieces));
            done += wave;
            let Some(types) = &self.types else { continue };
            let (held, wanted) =
                (self.pieces.iter().map(batch_bytes).sum::<usize>(), BYTES_PER_THREAD * threads);
            wave *= (wanted / held.max(1)).clamp(1, FASTEST_GROWTH);
            if 2 * held >= wanted && done < tasks {
                // Any earlier batch of rows had waves of its own, so there may well be as much again.
                let progress = (done as f64 / tasks as f64).min(if is_first { 1.0 } else { 0.5 });
                let joined = self.joined.get_or_insert_with(|| BatchBuilder::new(types));
                joined.append(&std::mem::take(&mut self.pieces), progress)?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Batch> {
        match self.joined {
            Some(mut joined) => joined.append(&self.pieces, 1.0).map(|()| joined.finish()),
            None if self.pieces.len() == 1 => Ok(self.pieces.remove(0)),
            None => Batch::concat(&self.types.unwrap_or_default(), &self.pieces),
        }
    }
}

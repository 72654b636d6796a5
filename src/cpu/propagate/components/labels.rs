//! Gives each component the value of its best seed.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::super::arrays::{VERTICES_PER_TASK, WORDS_PER_TASK, unshared};
use super::super::codec::KeyCodec;
use super::super::values::Values;
use super::{Components, VERTICES_PER_CHUNK};
use crate::cpu::forest::Forest;
use crate::cpu::presence;
use crate::error::Result;
use crate::kernel::propagate::{Domain, Job, Seeds};
use crate::kernel::{Presence, Vertices, coded};
use crate::plan::Extreme;
use crate::storage::{Bitmap, Codes, Column, DictionaryColumn};

impl Components<'_> {
    /// The result. It takes the forest's memory.
    pub(super) fn labelled(&mut self) -> Result<Vertices> {
        self.giant = self.giant.map(|giant| self.forest().root(giant));
        let (simd, job, forest, giant) = (self.cpu.simd, self.job, self.forest(), self.giant);
        let (ids, codec) = (&job.edges.graph.ids, KeyCodec::of(job));
        let is_in_giant = |vertex: &u32| Some(forest.root(*vertex)) == giant;
        if are_own_ids(job)? {
            let mut by_id = ids.ascending().iter().copied();
            let (best, flip) = match job.propagate.extreme {
                Extreme::Min => (giant.and_then(|_| by_id.find(is_in_giant)), 0),
                Extreme::Max => (giant.and_then(|_| by_id.rfind(is_in_giant)), u32::MAX),
            };
            let ranks = &ids.ranks()[..];
            let bests = self.best_members(best, &|vertex| (ranks[vertex as usize] ^ flip).into());
            return Ok(Vertices::of_all(ids, coded(bests, ids, codec.ty)));
        }

        let seeds = Values::new(simd, codec, None)?;
        seeds.seed(job.seeds, |_, _| {})?;
        let key_of =
            |vertex: u32| if seeds.is_reached(vertex) { seeds.key(vertex).into() } else { u128::MAX };
        let vertices = (0..ids.len() as u32).into_par_iter().with_min_len(VERTICES_PER_TASK);
        let best = vertices.filter(is_in_giant).min_by_key(|&vertex| key_of(vertex));
        let bests = self.best_members(best, &key_of);
        let Vertices { present, columns, .. } = seeds.into_vertices(simd)?;
        let present = present.bitmap()?.map_or(Presence::All, |seeded| {
            let word = |bests: &[u32]| {
                bests.iter().rfold(0, |word, &best| word << 1 | u64::from(seeded.contains(best as usize)))
            };
            let words: Vec<u64> = bests.par_chunks(64).with_min_len(WORDS_PER_TASK).map(word).collect();
            presence::of(Bitmap { words: words.into() }, ids.len())
        });
        let columns = columns.iter().map(|values| Ok(values.take(&bests)?.into())).collect::<Result<_>>()?;
        Ok(Vertices { ids: ids.clone(), present, columns })
    }

    /// Overwrites each vertex's parent with the member of its component that has the least key.
    fn best_members(&mut self, giant_best: Option<u32>, key_of: &(dyn Fn(u32) -> u128 + Sync)) -> Vec<u32> {
        let mut slots = std::mem::take(&mut self.parents);
        let (forest, giant) = (Forest(&slots), self.giant);
        let with_root =
            |&vertex: &u32| Some((vertex, forest.root(vertex))).filter(|&(_, root)| Some(root) != giant);
        let outsiders: Vec<Vec<(u32, u32)>> = self
            .outsiders
            .par_iter()
            .map(|outsiders| outsiders.iter().filter_map(with_root).collect())
            .collect();

        if let Some(best) = giant_best {
            let chunks = slots
                .par_chunks_mut(VERTICES_PER_CHUNK)
                .enumerate()
                .with_min_len(VERTICES_PER_TASK / VERTICES_PER_CHUNK);
            chunks.for_each(|(chunk, slots)| {
                let first = chunk * VERTICES_PER_CHUNK;
                if !self.has_no_edges(first..first + slots.len()) {
                    slots.iter_mut().for_each(|slot| *slot.get_mut() = best);
                }
            });
        }
        let slot = |vertex: u32| &slots[vertex as usize];
        let each_outsider = |step: &(dyn Fn(u32, u32) + Sync)| {
            outsiders.par_iter().for_each(|part| part.iter().for_each(|&(vertex, root)| step(vertex, root)))
        };
        each_outsider(&|vertex, _| slot(vertex).store(vertex, Relaxed));
        each_outsider(&|vertex, root| {
            _ = slot(root)
                .try_update(Relaxed, Relaxed, |best| (key_of(vertex) < key_of(best)).then_some(vertex))
        });
        each_outsider(&|vertex, root| slot(vertex).store(slot(root).load(Relaxed), Relaxed));
        unshared(slots)
    }

    /// Whether no vertex of a chunk has an edge.
    fn has_no_edges(&self, chunk: Range<usize>) -> bool {
        self.has_both_ends && self.views.iter().all(|view| view.has_no_edges(&chunk))
    }
}

/// Whether every vertex is seeded with its own id, so that a component's best member is itself the label.
fn are_own_ids(job: Job) -> Result<bool> {
    let vertices = job.edges.graph.vertices();
    let is_everyone = |codes: &Codes| match codes {
        Codes::Run(run) => run.len() == vertices,
        Codes::Listed(codes) => Vertices::is_identity(codes, vertices),
    };
    let may_be = matches!(job.domain, Domain::Ids(_))
        && !matches!(job.seeds, Seeds::Table(Vertices { present: Presence::Marked(_), .. }));
    Ok(may_be
        && matches!(job.seeds.rows()?, (seeded, Some(Column::Dictionary(DictionaryColumn { codes, .. }))) if is_everyone(&seeded) && is_everyone(&codes)))
}

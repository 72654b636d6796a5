//! Breadth-first searches from many sources, a group's worth at a time, with a bit for each.

use super::traversal::{Action, Schedule, Start, Traversal};
use super::wgsl::{GROUP, Scalar, Shader, template};
use super::{Context, Gpu, Work, Workload};
use crate::attempt::{Attempt, OrDecline, require};
use crate::kernel::Done;
use crate::kernel::level_sizes::{LevelSteps, Searches, Sizes, TOGETHER};
use crate::kernel::propagate::Progress;

/// The levels whose sizes the device holds before the host takes them.
const KEPT_LEVELS: usize = 64;

impl LevelSteps for Gpu {
    fn level_sizes(&self, job: &Searches) -> Attempt<Done<Sizes>> {
        // A word of searches costs at least what one search does.
        let calls = job.seeds.len().div_ceil(u32::BITS as usize) as u64;
        self.attempt(Work::Repeated(Workload::Levels, job.graph, calls), |context| {
            // On a very large graph fewer searches run together, so that their bits have 32-bit positions.
            let words = (i32::MAX as usize / job.graph.vertices().max(1)).min(GROUP / u32::BITS as usize);
            require(words > 0, "the graph has too many vertices for 32-bit positions")?;
            let mut sizes = Vec::new();
            for seeds in job.seeds.chunks(words * u32::BITS as usize) {
                sizes.extend(together(context, &Searches { seeds, ..*job })?);
            }
            Ok(Done { value: sizes, method: TOGETHER })
        })
    }
}

fn together(context: &Context, &Searches { graph, seeds, levels, limits }: &Searches) -> Attempt<Sizes> {
    let (memory, csr) = (&context.memory, graph.outgoing.csr.get()?);
    let words = seeds.len().div_ceil(u32::BITS as usize);
    let pairs = seeds.iter().zip(0..).flat_map(|(own, search)| own.iter().map(move |&seed| [seed, search]));
    let pairs: Vec<[u32; 2]> = pairs.collect();
    let bits = || memory.scratch(Scalar::U32, words * graph.vertices());
    let (found, seen, kept) = (bits()?, bits()?, memory.scratch(Scalar::U32, KEPT_LEVELS * GROUP)?);
    memory.clear(&[&found, &seen])?;

    let mut shader = Shader::default();
    shader.code(template!("level_sizes"));
    shader.define("KEPT_LEVELS", format_args!("{KEPT_LEVELS}u"));
    shader.size("words", words);
    shader.size("levels", levels.min(u32::MAX as usize));
    shader.size("seeds", pairs.len());
    shader.reads("seeds", &memory.upload(Scalar::U32, &pairs)?.into());
    shader.updates("found", &found);
    shader.writes("seen", &seen);
    shader.updates("sizes", &kept);
    shader.writes("level", &memory.zeros(Scalar::U32, 1)?);
    context.bind_rows(&mut shader, "", csr)?;
    let start = Start::new(
        &graph.ids,
        csr.neighbors.len(),
        Schedule::Staged { surveys: true, action: Action::Follow },
    );
    let mut traversal =
        Traversal::start(context, shader, Start { seeds: pairs.len(), effort: 2 * words, ..start })?;

    let (mut sizes, lease) = (vec![Vec::new(); seeds.len()], limits.empty_lease());
    loop {
        memory.clear(&[&kept])?;
        let progress =
            traversal.advance(context, KEPT_LEVELS as u64)?.or_decline("a value is out of range")?;
        lease.grow(KEPT_LEVELS * seeds.len() * size_of::<u32>())?;
        for level in memory.peek(&[&kept])?.chunks(GROUP) {
            sizes.iter_mut().zip(level).for_each(|(own, &size)| own.extend((size > 0).then_some(size)));
        }
        if progress == Progress::Settled {
            return Ok(sizes);
        }
    }
}

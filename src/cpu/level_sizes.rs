//! Breadth-first searches from many sources, which give only the number of vertices at each depth.
//!
//! Up to 256 searches run together, as the bits of a few words for each vertex, so that one pass over an edge
//! serves all that reach it at the same depth. On a long graph few do, and each search then runs alone.

use std::ops::Range;

use super::Cpu;
use crate::attempt::Attempt;
use crate::error::Result;
use crate::kernel::level_sizes::{LevelSteps, Searches, Sizes, TOGETHER};
use crate::kernel::simd::vectorize;
use crate::kernel::{Done, Kernels};
use crate::limits::Limits;
use crate::parallel;
use crate::storage::{Bitmap, Csr, zeroed_vec};

/// A bit for each search.
type Lanes = [u64; Kernels::SEARCHES_AT_ONCE / 64];
const NONE: Lanes = [0; _];

/// Searches that have come this far give up running together,
const FAR: usize = 32;
/// unless a visit to a vertex has served this many of them on average.
const LEAST_SHARING: usize = 4;
/// A round pulls if its frontier has more than one in this many of the edges.
const PULL_SHARE: usize = 6;

impl LevelSteps for Cpu {
    fn level_sizes(&self, &Searches { graph, seeds, levels, limits }: &Searches) -> Attempt<Done<Sizes>> {
        let pulls = graph.incoming.is_at_hand() || seeds.len() >= Kernels::SEARCHES_AT_ONCE;
        let (outgoing, incoming) =
            (graph.outgoing.csr.get()?, pulls.then(|| graph.incoming.csr.get()).transpose()?);
        let (threads, vertices) = (rayon::current_num_threads(), graph.vertices());
        let per_task = seeds.len().div_ceil(threads).clamp(1, Kernels::SEARCHES_AT_ONCE);
        let lease = limits.empty_lease();
        let new = || {
            (
                Searcher { outgoing, incoming, levels, limits, arrays: None, marks: Vec::new() },
                Vec::new(),
                false,
            )
        };
        let work = |(searcher, done, was_alone): &mut (Searcher, Vec<_>, bool), tasks: Range<usize>| {
            let seeds = &seeds[tasks.clone()];
            // Running together only saves time, so it gives way if memory is short.
            let room = limits.lease(vertices * 3 * (size_of::<Lanes>() + size_of::<u32>()));
            let together = room
                .is_ok()
                .then(|| vectorize!(self.simd, || searcher.together(seeds)))
                .transpose()?
                .flatten();
            *was_alone |= together.is_none();
            let sizes =
                together.map_or_else(|| seeds.iter().map(|seeds| searcher.alone(seeds)).collect(), Ok)?;
            drop(room);
            lease
                .grow(sizes.iter().map(|levels| size_of_val(&levels[..])).sum())
                .map(|()| done.push((tasks.start, sizes)))
        };
        let states = parallel::with_state(seeds.len(), per_task, &new, &work)?;
        let method = if states.iter().any(|state| state.2) { "one source at a time" } else { TOGETHER };
        let mut done = Vec::from_iter(states.into_iter().flat_map(|state| state.1));
        done.sort_unstable_by_key(|(first, _)| *first);
        Ok(Done { value: done.into_iter().flat_map(|(_, sizes)| sizes).collect(), method })
    }
}

/// One thread's arrays, which are all zero between searches.
struct Searcher<'a> {
    outgoing: &'a Csr,
    incoming: Option<&'a Csr>,
    levels: usize,
    limits: &'a Limits,
    /// For each vertex, the searches that have seen it, and that have it in this frontier and the next.
    arrays: Option<[Vec<Lanes>; 3]>,
    marks: Vec<bool>,
}

#[inline(always)]
fn zip(a: Lanes, b: Lanes, combine: impl Fn(u64, u64) -> u64) -> Lanes {
    std::array::from_fn(|word| combine(a[word], b[word]))
}

#[inline(always)]
fn any(lanes: Lanes) -> bool {
    lanes.iter().fold(0, |all, word| all | word) != 0
}

impl Searcher<'_> {
    fn alone(&mut self, seeds: &[u32]) -> Result<Vec<u32>> {
        self.limits.check()?;
        self.marks.resize(self.outgoing.rows.len(), false);
        let (seen, mut queue, mut sizes) = (&mut self.marks[..], seeds.to_vec(), Vec::new());
        seeds.iter().for_each(|&seed| seen[seed as usize] = true);
        let (mut level, mut len) = (0..seeds.len(), seeds.len());
        while !level.is_empty() && sizes.len() < self.levels {
            sizes.push(level.len() as u32);
            for place in level.clone().take_while(|_| sizes.len() < self.levels) {
                let row = self.outgoing.row(queue[place] as usize);
                if queue.len() < len + row.len() {
                    queue.resize(2 * (len + row.len()), 0);
                }
                for &target in row {
                    queue[len] = target;
                    len += usize::from(!std::mem::replace(&mut seen[target as usize], true));
                }
            }
            level = level.end..len;
        }
        queue[..len].iter().for_each(|&vertex| seen[vertex as usize] = false);
        Ok(sizes)
    }

    /// `None` if the searches share too little.
    #[inline(always)]
    fn together(&mut self, seeds: &[&[u32]]) -> Result<Option<Sizes>> {
        let Self { outgoing, incoming, .. } = *self;
        let [seen, current, next] =
            self.arrays.get_or_insert_with(|| [(); 3].map(|()| zeroed_vec(outgoing.rows.len())));
        let (seen, mut current, mut next) = (&mut seen[..], &mut current[..], &mut next[..]);
        let (mut frontier, mut reached, mut visited) = (Vec::new(), Vec::new(), Vec::new());
        for (search, &seed) in
            seeds.iter().enumerate().flat_map(|(at, seeds)| seeds.iter().map(move |seed| (at, seed)))
        {
            frontier.extend((!any(current[seed as usize])).then_some(seed));
            current[seed as usize][search / 64] |= 1 << (search % 64);
        }
        let (mut sizes, mut visits, mut pairs) = (vec![Vec::new(); seeds.len()], 0, 0);
        for level in 1.. {
            self.limits.check()?;
            let (mut counters, mut edges) = (Counters::default(), 0);
            for &vertex in &frontier {
                let (lanes, seen) = (current[vertex as usize], &mut seen[vertex as usize]);
                visited.extend((!any(*seen)).then_some(vertex));
                *seen = zip(*seen, lanes, |seen, new| seen | new);
                counters.add(lanes);
                edges += outgoing.rows.range(vertex as usize).len();
            }
            let mut alive = NONE;
            for (search, size) in counters.finish().into_iter().enumerate().filter(|(_, size)| *size > 0) {
                sizes[search].push(size);
                alive[search / 64] |= 1 << (search % 64);
                pairs += size as usize;
            }
            visits += frontier.len();
            match incoming.filter(|_| edges * PULL_SHARE > outgoing.neighbors.len()) {
                _ if level == self.levels => {}
                _ if level >= FAR && pairs < LEAST_SHARING * visits => sizes.clear(),
                Some(incoming) => {
                    for (vertex, (&seen, next)) in seen.iter().zip(&mut *next).enumerate() {
                        let wanted = zip(alive, seen, |alive, seen| alive & !seen);
                        let mut missing = wanted;
                        for sources in incoming.row(vertex).chunks(4) {
                            if !any(missing) {
                                break;
                            }
                            for &source in sources {
                                missing =
                                    zip(missing, current[source as usize], |missing, own| missing & !own);
                            }
                        }
                        *next = zip(wanted, missing, |wanted, missing| wanted ^ missing);
                        reached.extend(any(*next).then_some(vertex as u32));
                    }
                }
                None => {
                    for &vertex in &frontier {
                        let lanes = current[vertex as usize];
                        for &target in outgoing.row(vertex as usize) {
                            let new = zip(lanes, seen[target as usize], |own, seen| own & !seen);
                            if any(new) {
                                let next = &mut next[target as usize];
                                reached.extend((!any(*next)).then_some(target));
                                *next = zip(*next, new, |next, new| next | new);
                            }
                        }
                    }
                }
            }
            frontier.drain(..).for_each(|vertex| current[vertex as usize] = NONE);
            (current, next, frontier, reached) = (next, current, reached, frontier);
            if frontier.is_empty() {
                break;
            }
        }
        visited.into_iter().for_each(|vertex| seen[vertex as usize] = NONE);
        Ok((!sizes.is_empty()).then_some(sizes))
    }
}

/// A counter for each lane, held by bit planes so that one addition serves them all.
#[derive(Default)]
struct Counters {
    planes: [Lanes; u32::BITS as usize],
}

impl Counters {
    #[inline(always)]
    fn add(&mut self, mut carry: Lanes) {
        for planes in self.planes.as_chunks_mut::<4>().0 {
            for plane in planes {
                (*plane, carry) = (zip(*plane, carry, |a, b| a ^ b), zip(*plane, carry, |a, b| a & b));
            }
            if !any(carry) {
                break;
            }
        }
    }

    fn finish(&self) -> [u32; Kernels::SEARCHES_AT_ONCE] {
        let mut counts = [0; Kernels::SEARCHES_AT_ONCE];
        for (bit, plane) in self.planes.iter().enumerate() {
            for (counts, &word) in counts.chunks_mut(64).zip(plane) {
                Bitmap::ones(word).for_each(|lane| counts[lane as usize] |= 1 << bit);
            }
        }
        counts
    }
}

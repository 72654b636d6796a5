//! A sparse triangular solve, in which each vertex pulls from its finished sources.
//!
//! All that does not read their values is done first, for many waves at once and on all threads. So a wave of one
//! vertex costs little more than its arithmetic.

mod formula;
mod in_edges;
mod order;

use std::ops::Range;

use self::formula::{Arithmetic, Formula};
use self::in_edges::{InEdges, Reader};
use self::order::Levels;
use super::monoid::{LogSum, Monoid, numbers, with_monoid};
use super::selection::Selection;
use super::{Cpu, presence};
use crate::attempt::{Attempt, OrDecline, decline, speculate};
use crate::error::Result;
use crate::kernel::propagate::Seeds;
use crate::kernel::topological::{LevelCondition, Solve, Sweep, TopologicalSteps};
use crate::kernel::{Vertices, sum};
use crate::limits::{Lease, Limits};
use crate::parallel;
use crate::plan::{EdgeTerm, Expr, Fold};
use crate::storage::{Bitmap, Number, counting_sort};

const CHUNKS_PER_THREAD: usize = 16;
/// Its value, its wave, its place in the order, and the scratch arrays that find those.
const BYTES_PER_VERTEX: usize = 48;

impl TopologicalSteps for Cpu {
    fn start_sweep<'a>(&'a self, job: Solve<'a>) -> Attempt<Box<dyn Sweep + 'a>> {
        let _lease = job.limits.lease(BYTES_PER_VERTEX * job.edges.graph.vertices())?;
        Ok(Box::new(Order {
            job,
            conditions: job.conditions.to_vec(),
            levels: None,
            counted: Vec::new(),
            _lease,
        }))
    }
}

struct Order<'a> {
    job: Solve<'a>,
    /// Those that the levels do not stand for.
    conditions: Vec<Expr>,
    levels: Option<Levels>,
    /// The waves, if there are no levels.
    counted: Vec<u32>,
    _lease: Lease,
}

impl Order<'_> {
    fn test(&self) -> EdgeTerm {
        EdgeTerm { filter: Expr::all(self.conditions.clone()), value: None, ..self.job.edges.term.clone() }
    }
}

impl Sweep for Order<'_> {
    fn order_by_levels(&mut self, condition: &LevelCondition) -> Attempt<bool> {
        self.levels = speculate(Levels::of(&self.job.edges, condition))?;
        if self.levels.is_some() {
            self.conditions.remove(condition.place);
        }
        Ok(self.levels.is_some())
    }

    fn order_by_counting(&mut self) -> Attempt<bool> {
        let test = self.test();
        let waves =
            speculate(order::by_counting(&Reader::new(&self.job.edges, &test, None)?, self.job.limits))?;
        Ok(waves.map(|waves| self.counted = waves).is_some())
    }

    fn finish(self: Box<Self>) -> Attempt<Vertices> {
        let (Solve { edges, fold, seeds, limits, .. }, test) = (self.job, self.test());
        let formula = Formula::of(edges.term).or_decline("its term has no value")?;
        let reader = Reader::new(&edges, &test, self.levels.as_ref())?;
        let (waves, targets) = (self.levels.as_ref().map_or(&self.counted, |it| &it.waves), reader.targets());
        let count = targets.iter().map(|&vertex| waves[vertex as usize] as usize + 1).max().unwrap_or(0);
        let (_, order) =
            counting_sort(|| targets.iter().map(|&vertex| (waves[vertex as usize], vertex)), count);
        let pulls = Pulls { reader: &reader, formula: &formula, waves, limits };
        with_monoid!(
            fold,
            formula.ty(),
            M => speculate(pulls.run::<M>(&order, seeds)),
            _ => match fold {
                Fold::LogSum => speculate(pulls.run::<LogSum>(&order, seeds)),
                _ => decline("its values are not numbers"),
            },
        )
    }
}

struct Pulls<'a> {
    reader: &'a Reader<'a>,
    formula: &'a Formula,
    /// Of each vertex.
    waves: &'a [u32],
    limits: &'a Limits,
}

/// What each vertex has so far: its seed, or its result.
struct State<T> {
    values: Vec<T>,
    has_row: Vec<bool>,
    /// Whether all vertices have seeds.
    is_full: bool,
}

impl<T: Number> State<T> {
    fn set(&mut self, rows: impl Iterator<Item = (u32, T)>) {
        rows.for_each(|(vertex, value)| {
            (self.values[vertex as usize], self.has_row[vertex as usize]) = (value, true)
        });
    }
}

impl Pulls<'_> {
    fn run<M: Monoid<Item: Arithmetic>>(&self, order: &[u32], seeds: &Seeds) -> Result<Vertices> {
        let (ids, (seeded, values)) = (&self.reader.edges.graph.ids, seeds.rows()?);
        let values = values.as_ref().map(numbers).transpose()?;
        let (vertices, is_full) = (ids.len(), seeded.len() == ids.len());
        let mut state = State { values: vec![M::NEUTRAL; vertices], has_row: vec![false; vertices], is_full };
        state.set(
            seeded.listed().iter().copied().zip(values.iter().flat_map(|values| values.iter().copied())),
        );

        let wave = |vertex: &u32| self.waves[*vertex as usize];
        let mut terms = Vec::new();
        for chunks in self.reader.chunks(order).chunks(CHUNKS_PER_THREAD * rayon::current_num_threads()) {
            self.limits.check()?;
            let read = parallel::try_map(chunks, |&targets| {
                let (edges, mut results) = (self.reader.read(targets, &self.formula.operands)?, Vec::new());
                let is_ready = targets.last().map(wave) == chunks[0].first().map(wave);
                if is_ready {
                    self.pull::<M>(&edges, 0..targets.len(), &state, &mut Vec::new(), &mut results)?;
                }
                Ok(((!is_ready).then_some(edges), results))
            })?;
            for (edges, mut results) in read {
                state.set(results.drain(..));
                let (Some(edges), mut first) = (edges, 0) else { continue };
                for targets in edges.targets.chunk_by(|a, b| wave(a) == wave(b)) {
                    self.pull::<M>(&edges, first..first + targets.len(), &state, &mut terms, &mut results)?;
                    state.set(results.drain(..));
                    first += targets.len();
                }
            }
        }
        let mut words = vec![0; vertices.div_ceil(64)];
        Selection::flagged(state.has_row.into()).set_bits(&mut words, vertices);
        let present = presence::of(Bitmap { words: words.into() }, vertices);
        Ok(Vertices { ids: ids.clone(), present, columns: vec![M::Item::column(state.values).into()] })
    }

    /// Adds to `results` those of some targets whose sources are all finished. `terms` is scratch space.
    fn pull<M: Monoid<Item: Arithmetic>>(
        &self,
        edges: &InEdges,
        rows: Range<usize>,
        state: &State<M::Item>,
        terms: &mut Vec<M::Item>,
        results: &mut Vec<(u32, M::Item)>,
    ) -> Result<()> {
        let (targets, offsets) = (&edges.targets[rows.clone()], &edges.offsets[rows.start..=rows.end]);
        let span = offsets[0]..offsets[rows.len()];
        let sources = edges.sources[span.clone()].iter().map(|&source| source as usize);
        terms.clear();
        terms.extend(sources.clone().map(|source| state.values[source]));
        let mut passed = Selection::All;
        if !state.is_full && !sources.clone().all(|source| state.has_row[source]) {
            passed = Selection::flagged(sources.map(|source| state.has_row[source]).collect());
        }
        let flags = match self.formula.apply(terms, passed, &edges.operands, span.clone())? {
            Selection::All => None,
            Selection::Some(flags, _) => Some(flags),
            Selection::None => return Ok(()),
        };
        flags.iter().for_each(|flags| *terms = M::neutralized(terms, flags));
        for (&target, ends) in targets.iter().zip(offsets.windows(2)) {
            let own = ends[0] - span.start..ends[1] - span.start;
            if flags.as_ref().map_or(!own.is_empty(), |flags| flags[own.clone()].contains(&true)) {
                let total = M::combine(M::lift(state.values[target as usize]), M::fold(&terms[own]));
                results.push((target, M::narrow(total).ok_or_else(sum::overflow::<M::Item>)?));
            }
        }
        Ok(())
    }
}

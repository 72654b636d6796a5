//! `x[target] = seed ⊕ term(x[source], edge)` on acyclic edges, with each vertex computed once: a sparse triangular solve.
//!
//! The vertices are put in waves, and each pulls from its finished sources. All that does not read `x` is done
//! first, for many waves at once and on all threads. So a wave of one vertex costs little more than its arithmetic.

mod formula;
mod in_edges;
mod order;

use std::ops::Range;

use self::formula::{Arithmetic, Formula};
use self::in_edges::{InEdges, Reader};
use self::order::Levels;
use super::monoid::{LogSum, Monoid, numbers, with_monoid};
use super::presence;
use super::selection::Selection;
use crate::attempt::{Attempt, OrDecline, decline, speculate};
use crate::error::Result;
use crate::kernel::{Done, Edges, Kernels, Ran, Vertices, sum};
use crate::limits::Limits;
use crate::parallel;
use crate::plan::{EdgeTerm, Expr, Fold};
use crate::storage::{Bitmap, Number, counting_sort};

const CHUNKS_PER_THREAD: usize = 16;
/// Its value, its wave, its place in the order, and the scratch arrays that find those.
const BYTES_PER_VERTEX: usize = 48;

impl Kernels {
    /// The vertices that have a row. Declines on a cycle, and leaves it to the fallback to word an error.
    pub fn topological(
        &self,
        edges: &Edges,
        fold: &Fold,
        seeds: &Vertices,
        limits: &Limits,
    ) -> Attempt<Ran<Vertices>> {
        let _lease = limits.lease(BYTES_PER_VERTEX * edges.graph.vertices())?;
        let (formula, mut conditions) = Formula::of(edges.term).or_decline("its term has no value")?;
        let levels = speculate(Levels::take(edges, &mut conditions))?;
        let test = EdgeTerm { filter: Expr::all(conditions), value: None, ..edges.term.clone() };
        let reader = Reader::new(&Edges { term: &formula.term, ..*edges }, &test, levels.as_ref())?;
        let (waves, method) = match &levels {
            Some(levels) => (&levels.waves, "by levels"),
            None => (&speculate(order::by_counting(&reader, limits))?, "by counting"),
        };
        let targets = reader.targets();
        let count = targets.iter().map(|&vertex| waves[vertex as usize] as usize + 1).max().unwrap_or(0);
        let (_, order) =
            counting_sort(|| targets.iter().map(|&vertex| (waves[vertex as usize], vertex)), count);
        let sweep = Sweep { reader: &reader, formula: &formula, waves, limits };
        let value = with_monoid!(
            fold,
            formula.ty(),
            M => speculate(sweep.run::<M>(&order, seeds))?,
            _ => match fold {
                Fold::LogSum => speculate(sweep.run::<LogSum>(&order, seeds))?,
                _ => return decline("its values are not numbers"),
            },
        );
        Ok(self.on_cpu(|_| Ok(Done { value, method }))?)
    }
}

struct Sweep<'a> {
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

impl Sweep<'_> {
    fn run<M: Monoid<Item: Arithmetic>>(&self, order: &[u32], seeds: &Vertices) -> Result<Vertices> {
        let (vertices, (seeded, columns)) = (seeds.ids.len(), seeds.gather()?);
        let is_full = columns[0].len() == vertices;
        let mut state = State { values: vec![M::NEUTRAL; vertices], has_row: vec![false; vertices], is_full };
        state.set(seeded.listed().iter().copied().zip(numbers(&columns[0])?.iter().copied()));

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
        Ok(Vertices { ids: seeds.ids.clone(), present, columns: vec![M::Item::column(state.values).into()] })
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

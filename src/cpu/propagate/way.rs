//! One side of the matrix, and the term on its edges.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::picks::{Pick, Row};
use crate::cpu::edge_batch::{BatchedTerm, Contributions, Direction, EdgeBatch};
use crate::error::{Error, Result};
use crate::kernel::Edges;
use crate::kernel::propagate::{Job, Method};
use crate::kernel::simd::prefetch;
use crate::plan::EdgeInput;
use crate::storage::{Column, Csr, Graph, Segments, Side, Weights};

pub(super) struct Way<'a> {
    pub side: &'a Side,
    pub csr: &'a Csr,
    /// Units unless the term reads them.
    pub weights: &'a Weights,
    pub direction: Direction,
    term: BatchedTerm<'a>,
}

/// The state of the source of each pick.
pub(super) type States<'a> = &'a dyn Fn(&[Pick]) -> Column;

impl<'a> Way<'a> {
    /// The sides that together hold the relation: rows are sources to push, and targets to pull.
    pub fn all(job: Job<'a>, direction: Direction) -> Result<Vec<Self>> {
        graphs(job).map(|graph| Self::of(job, graph, direction)).collect()
    }

    pub fn of(job: Job<'a>, graph: &'a Graph, direction: Direction) -> Result<Self> {
        let side = if direction == Direction::Push { &graph.outgoing } else { &graph.incoming };
        let weights = if job.bounds.reads(EdgeInput::Weight) { side.weights.get()? } else { &Weights::Unit };
        let term = BatchedTerm::new(&Edges { graph, ..job.edges }, direction)?;
        Ok(Self { side, csr: side.csr.get()?, weights, direction, term })
    }

    /// Whether rows by target exist already. Transposing would cost more than pulling saves.
    pub fn can_pull(job: Job) -> bool {
        graphs(job).all(|graph| graph.facts.symmetric || graph.incoming.is_at_hand())
    }

    #[inline(always)]
    pub fn row(&self, vertex: u32, key: u64) -> Row {
        let entries = self.csr.rows.range(vertex as usize);
        Row { start: entries.start, end: entries.end, key, vertex }
    }

    /// Starts loading where a vertex's row lies.
    #[inline(always)]
    pub fn expect(&self, vertex: u32) {
        match &self.csr.rows {
            Segments::Narrow(offsets) => prefetch(offsets.as_ptr().wrapping_add(vertex as usize)),
            Segments::Wide(offsets) => prefetch(offsets.as_ptr().wrapping_add(vertex as usize)),
        }
    }

    /// Starts loading an entry's neighbour.
    #[inline(always)]
    pub fn expect_entry(&self, entry: usize) {
        prefetch(self.csr.neighbors.as_ptr().wrapping_add(entry));
    }

    /// What the picks contribute, or the first failure among them.
    pub fn evaluate(&self, rows: &[Row], picks: &[Pick], states: States) -> Result<Contributions> {
        let mut batch = EdgeBatch::default();
        for pick in picks {
            batch.push(rows[pick.row()].vertex, pick.entry()..pick.entry() + 1);
        }
        self.term.evaluate(&batch, |_| states(picks))
    }

    /// Hands over what the picks contribute, leaving out those that overflow.
    pub fn offer(
        &self,
        rows: &[Row],
        picks: &[Pick],
        states: States,
        failures: &Failures,
        accept: &mut dyn FnMut(Contributions),
    ) {
        if picks.is_empty() || failures.fatal.get().is_some() {
            return;
        }
        match self.evaluate(rows, picks, states) {
            Ok(contributions) => accept(contributions),
            Err(error) if failures.are_fatal => failures.abort(error),
            Err(_) if picks.len() == 1 => failures.note_overflow(),
            Err(_) => {
                let (first, second) = picks.split_at(picks.len() / 2);
                self.offer(rows, first, states, failures, accept);
                self.offer(rows, second, states, failures, accept);
            }
        }
    }
}

fn graphs(job: Job<'_>) -> impl Iterator<Item = &Graph> {
    std::iter::once(job.edges.graph).chain(job.backwards)
}

/// The edges whose term failed during the rounds.
pub(super) struct Failures {
    /// A failure need not be an overflow that a better value would avoid, so it ends the work.
    pub are_fatal: bool,
    fatal: OnceLock<Error>,
    overflowed: AtomicBool,
}

impl Failures {
    pub fn new(job: Job) -> Self {
        let is_synchronous = matches!(job.method, Method::Frontier { synchronous: true, .. });
        Self {
            are_fatal: is_synchronous || job.bounds.may_fail(),
            fatal: OnceLock::new(),
            overflowed: false.into(),
        }
    }

    pub fn abort(&self, error: Error) {
        self.fatal.get_or_init(|| error);
    }

    pub fn note_overflow(&self) {
        self.overflowed.store(true, Relaxed);
    }

    pub fn overflowed(&self) -> bool {
        self.overflowed.load(Relaxed)
    }

    pub fn check(&self) -> Result<()> {
        self.fatal.get().cloned().map_or(Ok(()), Err)
    }
}

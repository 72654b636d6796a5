//! Runs batches of rounds whose sizes and directions the device plans for itself.

use std::sync::Arc;

use super::Problem;
use crate::attempt::{Attempt, require};
use crate::error::Result;
use crate::gpu::Context;
use crate::gpu::device::{DeviceArray, Program};
use crate::gpu::tables::bitmap_words;
use crate::gpu::wgsl::{GROUP, Scalar, Shader, template};
use crate::kernel::propagate::Progress;

/// The longest row that a team takes, and the edges in each slice of a longer one.
const MEDIUM_ROW: usize = 256;
const SLICE: usize = 2048;
/// The vertices that a group of `collect` looks at.
const TILE: usize = 32 * GROUP;

/// The places in `orders` that the host knows: two flags, and two sizes of a dispatch.
const SETTLED: usize = 4;
const EXPLORED: usize = 5;
const EXPANSION: usize = 6;
const PULL: usize = 9;
const ORDERS: usize = 12;
const COUNTS: usize = 5;

/// Most searches of a small world end within the first batch. Later batches grow with the search.
const BATCHES: std::ops::RangeInclusive<u64> = 9..=64;
const ROUNDS_PER_SUBMISSION: usize = 3;
/// After this many rounds of fewer than [`THIN_ROUND`] edges on average, the CPU takes over.
const PATIENCE: u64 = 2048;
const THIN_ROUND: u64 = 256;

/// How the rounds of a traversal go.
#[derive(Clone, Copy)]
pub(super) enum Pace {
    /// Each takes all that is pending.
    Push,
    /// And pulls instead once the frontier has one in this many of the unexplored edges.
    PushOrPull(u64),
    BestFirst,
}

pub(super) struct Traversal {
    /// The code and the arrays of `worker`.
    pub shader: Shader,
    worker: Program,
    planner: Program,
    orders: Arc<DeviceArray>,
    pace: Pace,
    vertices: usize,
    /// A bit for each vertex that has been in a frontier.
    pub reached: Arc<DeviceArray>,
    /// And one for each that waits to be.
    pub pending: Arc<DeviceArray>,
    pub rounds: u64,
}

impl Traversal {
    /// Completes a method's shader with `frontier.wgsl`, and runs its entry points `set_up`, each
    /// for so many items.
    pub fn start(
        problem: &Problem,
        mut shader: Shader,
        pace: Pace,
        set_up: &[(&'static str, usize)],
    ) -> Attempt<Self> {
        let (context, ids) = (problem.context, &problem.graph.ids);
        let (memory, edges) = (&context.memory, problem.graph.facts.entries as usize);
        let (orders, counts) = (memory.zeros(Scalar::U32, ORDERS)?, memory.zeros(Scalar::U32, COUNTS)?);
        let bitmap = || memory.scratch(Scalar::U32, bitmap_words(ids));
        let (reached, pending) = (bitmap()?, bitmap()?);
        memory.clear(&[&reached, &pending])?;

        shader.code(template!("frontier"));
        shader.code(template!("orders"));
        shader.define("MEDIUM_ROW", format_args!("{MEDIUM_ROW}u"));
        shader.define("SLICE", format_args!("{SLICE}u"));
        shader.reads("orders", &orders);
        shader.updates("counts", &counts);
        shader.updates("pending", &pending);
        shader.writes("cached_pending", &pending);
        shader.writes("reached", &reached);
        shader.writes("queue", &memory.scratch(Scalar::U32, ids.len())?);
        shader.writes("slices", &memory.scratch(Scalar::U32, 2 * (edges / MEDIUM_ROW + edges / SLICE))?);
        let (worker, code) = (context.compile(shader.clone(), ids)?, shader);
        memory.run(&Vec::from_iter(set_up.iter().map(|&(entry, items)| worker.each(entry, items))))?;

        // A dispatch cannot take its size from an array that it may write, so this is a shader apart.
        let mut shader = Shader::default();
        shader.code(template!("plan"));
        shader.code(template!("orders"));
        for (name, place) in
            [("SETTLED", SETTLED), ("EXPLORED", EXPLORED), ("EXPANSION", EXPANSION), ("PULL", PULL)]
        {
            shader.define(name, format_args!("{place}u"));
        }
        shader.size("edges", edges);
        shader.size("pull_edge_share", if let Pace::PushOrPull(share) = pace { share as usize } else { 0 });
        shader.writes("orders", &orders);
        shader.writes("counts", &counts);
        let planner = context.compile(shader, ids)?;
        Ok(Self {
            shader: code,
            worker,
            planner,
            orders,
            pace,
            vertices: ids.len(),
            reached,
            pending,
            rounds: 0,
        })
    }

    /// Runs up to `rounds` rounds. Gives `None` if an `ensure` failed.
    pub fn advance(&mut self, context: &Context, rounds: u64) -> Attempt<Option<Progress>> {
        let end = self.rounds + rounds;
        while self.rounds < end {
            let batch = (self.rounds / 2).clamp(*BATCHES.start(), *BATCHES.end()).min(end - self.rounds);
            self.queue_rounds(context, batch as usize)?;
            self.rounds += batch;
            let watched: Vec<_> = std::iter::once(&self.orders).chain(&self.worker.failure).collect();
            let report = context.memory.peek(&watched)?;
            if report.get(ORDERS).is_some_and(|&failed| failed != 0) {
                return Ok(None);
            }
            if report[SETTLED] != 0 {
                return Ok(Some(Progress::Settled));
            }
            let is_worthwhile =
                self.rounds < PATIENCE || u64::from(report[EXPLORED]) >= self.rounds * THIN_ROUND;
            require(is_worthwhile, "the rounds are many, and too small to share out")?;
        }
        Ok(Some(Progress::Pending))
    }

    /// Rounds after the last one find nothing pending, and launch no groups.
    fn queue_rounds(&self, context: &Context, rounds: usize) -> Result<()> {
        let Self { worker, planner, orders, .. } = self;
        let tiles = self.vertices.div_ceil(TILE);
        let mut round = Vec::new();
        if let Pace::BestFirst = self.pace {
            round.extend([worker.striding("survey", tiles), worker.on_groups("choose_threshold", 1)]);
        }
        round.extend([worker.striding("collect", tiles), planner.on_groups("plan_round", 1)]);
        if let Pace::PushOrPull(_) = self.pace {
            round.extend([worker.indirect("pull", orders, PULL), planner.on_groups("plan_rest_of_pull", 1)]);
        }
        round.push(worker.indirect("expand", orders, EXPANSION));
        // The device starts on the first rounds while the host records the next.
        round
            .repeat(rounds)
            .chunks(ROUNDS_PER_SUBMISSION * round.len())
            .try_for_each(|steps| context.memory.run(steps))
    }
}

//! Runs batches of rounds whose sizes and directions the device plans for itself.

use std::sync::Arc;

use super::DeviceJob;
use super::minimum::Minimum;
use crate::attempt::{Attempt, require};
use crate::error::Result;
use crate::gpu::Context;
use crate::gpu::device::{DeviceArray, Program, Step};
use crate::gpu::tables::bitmap_words;
use crate::gpu::wgsl::{GROUP, Scalar, Shader, template};
use crate::kernel::propagate::{PULL_EDGE_SHARE, Progress};

/// The longest row that a team of lanes takes, and the edges in each slice of a longer one.
const MEDIUM_ROW: usize = 256;
const SLICE: usize = 2048;
/// The vertices that a group of `collect` looks at.
const TILE: usize = 32 * GROUP;

/// The positions in `commands` that the host reads or dispatches from.
const SETTLED: usize = 4;
const EXPLORED: usize = 5;
const EXPANSION: usize = 6;
const PULL: usize = 9;
const COMMANDS: usize = 12;
const COUNTS: usize = 5;

/// On a graph of small diameter, most searches end within the first batch. Later batches grow.
const BATCHES: std::ops::RangeInclusive<u64> = 9..=64;
const ROUNDS_PER_SUBMISSION: usize = 3;
/// After this many rounds of fewer than [`THIN_ROUND`] edges on average, the CPU takes over.
const PATIENCE: u64 = 2048;
const THIN_ROUND: u64 = 256;

/// How the rounds of a traversal go.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Schedule {
    /// Each round pushes from all pending vertices.
    Push,
    /// The same, but it pulls once the frontier is large.
    PushOrPull,
    BestFirst,
}

pub(super) struct Traversal {
    /// The code and the arrays of `worker`.
    pub shader: Shader,
    worker: Program,
    planner: Program,
    commands: Arc<DeviceArray>,
    schedule: Schedule,
    minimum: Minimum,
    vertices: usize,
    /// The most steps of a push or a pull.
    round_cost: u64,
    /// A bit for each vertex that has been in a frontier.
    pub reached: Arc<DeviceArray>,
    /// A bit for each vertex that waits for the next frontier.
    pub pending: Arc<DeviceArray>,
    pub rounds: u64,
}

impl Traversal {
    /// Completes a method's shader with `frontier.wgsl`, runs its entry points `set_up` over the
    /// vertices, and places the seeds.
    pub fn start(
        problem: &DeviceJob,
        mut shader: Shader,
        schedule: Schedule,
        minimum: Minimum,
        set_up: &[&'static str],
    ) -> Attempt<Self> {
        let (context, ids) = (problem.context, &problem.graph.ids);
        let (memory, edges) = (&context.memory, problem.graph.facts.entries as usize);
        let (commands, counts) = (memory.zeros(Scalar::U32, COMMANDS)?, memory.zeros(Scalar::U32, COUNTS)?);
        let bitmap = || memory.scratch(Scalar::U32, bitmap_words(ids));
        let (reached, pending) = (bitmap()?, bitmap()?);
        memory.clear(&[&reached, &pending])?;

        shader.code(template!("frontier"));
        shader.code(template!("commands"));
        shader.define("MEDIUM_ROW", format_args!("{MEDIUM_ROW}u"));
        shader.define("SLICE", format_args!("{SLICE}u"));
        shader.reads("commands", &commands);
        shader.updates("counts", &counts);
        shader.updates("pending", &pending);
        shader.writes("reached", &reached);
        shader.writes("queue", &memory.scratch(Scalar::U32, ids.len())?);
        shader.writes("slices", &memory.scratch(Scalar::U32, 2 * (edges / MEDIUM_ROW + edges / SLICE))?);
        let (worker, code) = (context.compile(shader.clone(), ids)?, shader);
        let mut steps = Vec::from_iter(set_up.iter().map(|entry| worker.each(entry, ids.len())));
        steps.extend(minimum.relaxation(&worker, worker.each("place_seeds", problem.seeds.len), ids.len()));
        memory.run(&steps)?;

        // A dispatch cannot take its size from an array that it may write, so this is a separate shader.
        let mut shader = Shader::default();
        shader.code(template!("plan"));
        shader.code(template!("commands"));
        for (name, place) in
            [("SETTLED", SETTLED), ("EXPLORED", EXPLORED), ("EXPANSION", EXPANSION), ("PULL", PULL)]
        {
            shader.define(name, format_args!("{place}u"));
        }
        let round_cost = (edges + ids.len()) as u64;
        shader.size("round_turns", memory.turns(round_cost));
        shader.size("edges", edges);
        shader.size(
            "pull_edge_share",
            if schedule == Schedule::PushOrPull { PULL_EDGE_SHARE as usize } else { 0 },
        );
        shader.writes("commands", &commands);
        shader.writes("counts", &counts);
        let planner = context.compile(shader, ids)?;
        Ok(Self {
            shader: code,
            worker,
            planner,
            commands,
            schedule,
            minimum,
            vertices: ids.len(),
            round_cost,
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
            let watched: Vec<_> = std::iter::once(&self.commands).chain(&self.worker.failure).collect();
            let report = context.memory.peek(&watched)?;
            if report.get(COMMANDS).is_some_and(|&failed| failed != 0) {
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

    /// What to run for a step that may give vertices better values. `program` extends [`shader`](Self::shader).
    pub fn relaxation<'a>(&self, program: &'a Program, step: Step<'a>) -> Vec<Step<'a>> {
        self.minimum.relaxation(program, step, self.vertices)
    }

    /// Rounds after the last one find nothing pending, and launch no groups.
    fn queue_rounds(&self, context: &Context, rounds: usize) -> Result<()> {
        let Self { worker, planner, commands, .. } = self;
        let scan = |entry| worker.striding(entry, self.vertices.div_ceil(TILE)).costing(self.vertices as u64);
        let follow = |entry, size| worker.indirect(entry, commands, size).costing(self.round_cost);
        let mut round = Vec::new();
        if let Schedule::BestFirst = self.schedule {
            round.extend(self.minimum.least_pending(worker, self.vertices));
            round.extend([scan("histogram"), worker.on_groups("choose_threshold", 1)]);
        }
        round.extend([scan("collect"), planner.on_groups("plan_round", 1)]);
        if let Schedule::PushOrPull = self.schedule {
            round.extend([follow("pull", PULL), planner.on_groups("plan_rest_of_pull", 1)]);
        }
        round.extend(self.relaxation(worker, follow("expand", EXPANSION)));
        // The device starts on the first rounds while the host records the next.
        round
            .repeat(rounds)
            .chunks(ROUNDS_PER_SUBMISSION * round.len())
            .try_for_each(|steps| context.memory.run(steps))
    }
}

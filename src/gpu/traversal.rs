//! Runs batches of rounds whose sizes and directions the device plans for itself.

use std::sync::Arc;

use super::minimum::Minimum;
use crate::attempt::{Attempt, OrDecline, require};
use crate::error::Result;
use crate::gpu::Context;
use crate::gpu::device::{DeviceArray, Program, Step};
use crate::gpu::tables::bitmap_words;
use crate::gpu::wgsl::{GROUP, Scalar, Shader, template};
use crate::kernel::propagate::{PULL_EDGE_SHARE, Progress};
use crate::storage::Dictionary;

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
    /// Each round pushes from all pending vertices, or pulls once they are many.
    PushOrPull,
    BestFirst,
    /// Each round starts with the method's `survey` of the tiles, if it has one, and then one thread of its `decide`.
    Staged {
        surveys: bool,
        action: Action,
    },
    /// Each round takes all pending vertices.
    Plain(Action),
}

/// What a round does with the rows of its frontier.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    /// As in `expand.wgsl`.
    Follow,
    /// As in `fold_frontier.wgsl`, with words of this type.
    Fold(Scalar),
}

impl Schedule {
    fn action(self) -> Action {
        if let Self::Staged { action, .. } | Self::Plain(action) = self { action } else { Action::Follow }
    }
}

/// What a traversal is over, and how it begins. A shader that has `starts_pending` also gets `mark_pending.wgsl`.
pub(super) struct Start<'a> {
    pub ids: &'a Dictionary,
    /// Of the matrix whose `offsets` the shader has.
    pub edges: usize,
    pub schedule: Schedule,
    pub minimum: Minimum,
    /// Entry points to run first, over the vertices.
    pub set_up: &'a [&'static str],
    /// The items of the shader's `place_seeds`.
    pub seeds: usize,
    /// The steps that an edge or a vertex may take.
    pub effort: usize,
}

impl<'a> Start<'a> {
    pub fn new(ids: &'a Dictionary, edges: usize, schedule: Schedule) -> Self {
        Self { ids, edges, schedule, minimum: Minimum::Atomic, set_up: &[], seeds: 0, effort: 1 }
    }
}

pub(super) struct Traversal {
    /// The code and the arrays of `worker`.
    pub shader: Shader,
    pub worker: Program,
    planner: Program,
    commands: Arc<DeviceArray>,
    schedule: Schedule,
    minimum: Minimum,
    vertices: usize,
    /// The most steps of a pass over the tiles, and of a push or a pull.
    scan_cost: u64,
    round_cost: u64,
    /// A bit for each vertex that has been in a frontier.
    pub reached: Arc<DeviceArray>,
    /// A bit for each vertex that waits for the next frontier.
    pub pending: Arc<DeviceArray>,
    pub rounds: u64,
}

impl Traversal {
    /// Completes a method's shader with `frontier.wgsl`, and makes its first vertices pending.
    pub fn start(context: &Context, mut shader: Shader, start: Start) -> Attempt<Self> {
        let Start { ids, edges, schedule, minimum, set_up, seeds, effort } = start;
        let (memory, most_slices) = (&context.memory, edges / MEDIUM_ROW + edges / SLICE);
        let (commands, counts) = (memory.zeros(Scalar::U32, COMMANDS)?, memory.zeros(Scalar::U32, COUNTS)?);
        let bitmap = || memory.scratch(Scalar::U32, bitmap_words(ids));
        let (reached, pending) = (bitmap()?, bitmap()?);
        memory.clear(&[&reached, &pending])?;

        shader.code(template!("frontier"));
        shader.code(template!("commands"));
        match schedule.action() {
            Action::Follow => shader.code(template!("expand")),
            Action::Fold(word) => {
                shader.code(template!("fold_lanes"));
                shader.code(template!("fold_frontier"));
                shader.writes("partials", &memory.scratch(word, most_slices)?);
            }
        }
        let marks_pending = shader.calls("starts_pending");
        if marks_pending {
            shader.code(template!("pack_bits"));
            shader.code(template!("mark_pending"));
        }
        shader.define("MEDIUM_ROW", format_args!("{MEDIUM_ROW}u"));
        shader.define("SLICE", format_args!("{SLICE}u"));
        shader.reads("commands", &commands);
        shader.updates("counts", &counts);
        shader.updates("pending", &pending);
        shader.writes("reached", &reached);
        shader.writes("queue", &memory.scratch(Scalar::U32, ids.len())?);
        shader.writes("slices", &memory.scratch(Scalar::U32, 2 * most_slices)?);
        let (worker, code) = (context.compile(shader.clone(), ids)?, shader);
        let mut steps = Vec::from_iter(set_up.iter().map(|entry| worker.each(entry, ids.len())));
        if seeds > 0 {
            steps.extend(minimum.relaxation(&worker, worker.each("place_seeds", seeds), ids.len()));
        }
        steps.extend(marks_pending.then(|| worker.each("mark_pending", ids.len())));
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
        let round_cost = (effort * (edges + ids.len())) as u64;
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
            scan_cost: (effort * ids.len()) as u64,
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

    /// Runs rounds until nothing is pending.
    pub fn settle(&mut self, context: &Context) -> Attempt<()> {
        self.advance(context, u64::MAX - self.rounds)?.map(drop).or_decline("a value is out of range")
    }

    /// Runs one round, and waits for it only if an `ensure` could fail.
    pub fn run_once(&self, context: &Context) -> Attempt<()> {
        self.queue_rounds(context, 1)?;
        self.worker.check()
    }

    /// Rounds after the last one find nothing pending, and launch no groups.
    fn queue_rounds(&self, context: &Context, rounds: usize) -> Result<()> {
        let Self { worker, planner, commands, .. } = self;
        let scan = |entry| worker.striding(entry, self.vertices.div_ceil(TILE)).costing(self.scan_cost);
        let follow = |entry, size| worker.indirect(entry, commands, size).costing(self.round_cost);
        let mut round = Vec::new();
        if let Schedule::BestFirst = self.schedule {
            round.extend(self.minimum.least_pending(worker, self.vertices));
            round.extend([scan("histogram"), worker.on_groups("choose_threshold", 1)]);
        } else if let Schedule::Staged { surveys, .. } = self.schedule {
            round.extend(surveys.then(|| scan("survey")).into_iter().chain([worker.on_groups("decide", 1)]));
        }
        round.extend([scan("collect"), planner.on_groups("plan_round", 1)]);
        if let Schedule::PushOrPull = self.schedule {
            round.extend([follow("pull", PULL), planner.on_groups("plan_rest_of_pull", 1)]);
        }
        match self.schedule.action() {
            Action::Follow => round.extend(self.relaxation(worker, follow("expand", EXPANSION))),
            Action::Fold(_) => round.extend(["fold_shares", "fold_slices"].map(|it| follow(it, EXPANSION))),
        }
        // The device starts on the first rounds while the host records the next.
        round
            .repeat(rounds)
            .chunks(ROUNDS_PER_SUBMISSION * round.len())
            .try_for_each(|steps| context.memory.run(steps))
    }
}

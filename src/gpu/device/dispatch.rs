//! Runs entry points so that no dispatch, and no queue of them, keeps the device busy for long.
//!
//! Desktop systems reset a device that is busy with one submission for two seconds, and only the host can
//! notice a cancellation. Work is counted in steps, each about one random read. A dispatch whose cost is known
//! is cut into *turns*, to which its groups are dealt. One whose cost is not known pauses and is run again.

use std::sync::Arc;

use super::{DeviceArray, Memory, Program};
use crate::attempt::Attempt;
use crate::error::Result;
use crate::gpu::wgsl::{GROUP, MOST_GROUPS, Scalar, Shader, template};
use crate::parallel::lock;

/// The steps that even a software driver takes in a moment. Smaller work needs no measurement.
const LEAST_ALLOWANCE: u64 = 1 << 22;
/// Far enough under the watchdogs for steps that take ten times as long as the measured ones.
const DISPATCH_SECONDS: f64 = 0.05;
/// What every device allows in one dimension.
const GROUPS_PER_DISPATCH: usize = 65_535;

/// A resumable thread takes enough steps to repay saving its state, and few enough for one slow thread.
const SHARES: std::ops::RangeInclusive<u64> = 1 << 10..=1 << 15;
const MOST_RESUMABLE_THREADS: usize = 1 << 19;

/// One entry point on some groups.
#[derive(Clone, Copy)]
pub(in crate::gpu) struct Step<'a> {
    program: &'a Program,
    entry: &'static str,
    groups: Groups<'a>,
    cost: u64,
}

#[derive(Clone, Copy)]
enum Groups<'a> {
    Fixed(usize),
    Stored(&'a DeviceArray, usize),
}

/// The work that the host has queued and not waited for.
#[derive(Default)]
pub(super) struct Backlog {
    /// The submission that last filled an allowance.
    mark: Option<wgpu::SubmissionIndex>,
    cost_since: u64,
    #[cfg(test)]
    pub submissions: u64,
}

impl Program {
    pub fn on_groups(&self, entry: &'static str, groups: usize) -> Step<'_> {
        Step { program: self, entry, groups: Groups::Fixed(groups), cost: (groups * GROUP) as u64 }
    }

    /// For an entry point with a grid-stride loop over the work of this many groups.
    pub fn striding(&self, entry: &'static str, groups: usize) -> Step<'_> {
        self.on_groups(entry, groups.min(MOST_GROUPS)).costing((groups * GROUP) as u64)
    }

    /// For an entry point with a grid-stride loop over `items`, a thread for each.
    pub fn each(&self, entry: &'static str, items: usize) -> Step<'_> {
        self.striding(entry, items.div_ceil(GROUP))
    }

    /// An indirect dispatch, whose size is the three words of `array` from position `at`. If it is given a
    /// cost, that size is of one turn: the groups, divided by [`Memory::turns`] and rounded up.
    pub fn indirect<'a>(&'a self, entry: &'static str, array: &'a DeviceArray, at: usize) -> Step<'a> {
        Step { program: self, entry, groups: Groups::Stored(array, at), cost: 0 }
    }
}

impl Step<'_> {
    /// The most steps that all the groups take together. By default, one for each item.
    pub fn costing(self, cost: u64) -> Self {
        Self { cost, ..self }
    }

    fn turns(&self, memory: &Memory) -> usize {
        let Groups::Fixed(groups) = self.groups else { return memory.turns(self.cost) };
        let by_cost = self.cost.div_ceil(memory.allowance(self.cost)).min(groups as u64) as usize;
        by_cost.max(groups.div_ceil(GROUPS_PER_DISPATCH))
    }

    fn in_turn(self, turn: usize, turns: usize) -> Self {
        let groups = match self.groups {
            Groups::Fixed(groups) => Groups::Fixed((groups - turn).div_ceil(turns)),
            stored => stored,
        };
        Self { groups, cost: self.cost.div_ceil(turns as u64), ..self }
    }
}

impl Memory {
    /// Queues the steps, and waits only if much is queued. Each sees all that the last one wrote.
    pub fn run(&self, steps: &[Step]) -> Result<()> {
        let allowance = self.allowance(steps.iter().map(|step| step.cost).fold(0, u64::saturating_add));
        let (mut first, mut cost) = (0, 0u64);
        for (at, step) in steps.iter().enumerate() {
            let turns = step.turns(self);
            if turns > 1 || cost.saturating_add(step.cost) > allowance {
                self.submit(&steps[first..at], allowance)?;
                (first, cost) = (at, 0);
            }
            if turns > 1 {
                self.run_in_turns(step, turns, allowance)?;
                first += 1;
            } else {
                cost += step.cost;
            }
        }
        self.submit(&steps[first..], allowance)
    }

    /// The turns of an indirect dispatch of this cost. They divide [`MOST_GROUPS`], so that no stride repeats a group.
    pub fn turns(&self, cost: u64) -> usize {
        (cost.div_ceil(self.allowance(cost)).min(MOST_GROUPS as u64) as usize).next_power_of_two()
    }

    /// How many threads should share `items` of unknown cost: whole groups, at least one.
    pub fn resumable_threads(&self, items: usize) -> usize {
        let affordable = self.allowance((items as u64).saturating_mul(*SHARES.start())) / SHARES.start();
        let groups = affordable.min(MOST_RESUMABLE_THREADS as u64) as usize / GROUP;
        groups.min(items.div_ceil(GROUP)).max(1) * GROUP
    }

    /// Completes a shader with `resumable.wgsl`, and runs `entry` again and again until no thread pauses.
    pub fn run_resumable(
        self: &Arc<Self>,
        mut shader: Shader,
        entry: &'static str,
        threads: usize,
        compile: impl FnOnce(Shader) -> Attempt<Program>,
    ) -> Attempt<()> {
        let allowance = self.allowance(threads as u64 * SHARES.start());
        let (share, paused) =
            ((allowance / threads as u64).clamp(1, *SHARES.end()), self.scratch(Scalar::U32, 1)?);
        shader.code(template!("resumable"));
        shader.size("threads", threads);
        shader.size("share", share as usize);
        shader.updates("paused", &paused);
        let program = compile(shader)?;
        loop {
            self.clear(&[&paused])?;
            self.run(&[program.on_groups(entry, threads / GROUP).costing(share * threads as u64)])?;
            program.check()?;
            if self.peek(&[&paused])? == [0] {
                return Ok(());
            }
        }
    }

    /// Queues filling the arrays with zeros.
    pub fn clear(&self, arrays: &[&Arc<DeviceArray>]) -> Result<()> {
        let parts = arrays.iter().flat_map(|array| &array.parts);
        self.device.submit(|encoder| parts.for_each(|part| encoder.clear_buffer(part, 0, None))).map(drop)
    }

    /// The most steps of one submission, for work of this cost in all.
    fn allowance(&self, cost: u64) -> u64 {
        let measured = || ((self.device.steps_per_second() * DISPATCH_SECONDS) as u64).max(LEAST_ALLOWANCE);
        self.fixed_allowance
            .unwrap_or_else(|| if cost <= LEAST_ALLOWANCE { LEAST_ALLOWANCE } else { measured() })
    }

    fn run_in_turns(&self, step: &Step, turns: usize, allowance: u64) -> Result<()> {
        let outcome = (0..turns).try_for_each(|turn| {
            step.program.set_turn(&self.device, turn, turns)?;
            self.submit(&[step.in_turn(turn, turns)], allowance)
        });
        outcome.and(step.program.set_turn(&self.device, 0, 1))
    }

    /// Keeps one allowance of work queued behind the one that the device is on, so that it never idles.
    fn submit(&self, steps: &[Step], allowance: u64) -> Result<()> {
        if steps.is_empty() {
            return Ok(());
        }
        self.monitor.check()?;
        let submission = self.dispatch(steps)?;
        let mut backlog = lock(&self.backlog);
        #[cfg(test)]
        {
            backlog.submissions += 1;
        }
        backlog.cost_since = steps.iter().map(|step| step.cost).fold(backlog.cost_since, u64::saturating_add);
        if backlog.cost_since < allowance / 2 {
            return Ok(());
        }
        backlog.cost_since = 0;
        let earlier = backlog.mark.replace(submission);
        drop(backlog);
        earlier.map_or(Ok(()), |earlier| self.device.wait(Some(earlier)))
    }

    fn dispatch(&self, steps: &[Step]) -> Result<wgpu::SubmissionIndex> {
        let pipeline = |step: &Step| step.program.pipeline(&self.device, step.entry);
        let pipelines = steps.iter().map(pipeline).collect::<Result<Vec<_>>>()?;
        self.device.submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for (step, pipeline) in steps.iter().zip(&pipelines) {
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, &step.program.bind_group, &[]);
                match step.groups {
                    Groups::Fixed(groups) => pass.dispatch_workgroups(groups as u32, 1, 1),
                    Groups::Stored(array, at) => {
                        pass.dispatch_workgroups_indirect(&array.parts[0], (at * size_of::<u32>()) as u64);
                    }
                }
            }
        })
    }
}

//! Prefix sums, which turn counts into the places where their items start.

use std::sync::Arc;

use super::Context;
use super::device::{DeviceArray, Program};
use super::wgsl::{GROUP, MOST_GROUPS, Scalar, Shader, template};
use crate::attempt::Attempt;

/// A thread takes at least a cache line.
const SHORTEST_RUN: usize = 16;

impl Context {
    /// Queues replacing each of the first `len` counts by the sum of those before it, which saturates. The total
    /// goes after them, and into the word that this gives.
    pub(super) fn prefix_sums(&self, counts: &Arc<DeviceArray>, len: usize) -> Attempt<Arc<DeviceArray>> {
        let run = len.div_ceil(MOST_GROUPS * GROUP).max(SHORTEST_RUN);
        let (groups, memory) = (len.div_ceil(run * GROUP).max(1), &self.memory);
        let (mut shader, total) = (Shader::default(), memory.scratch(Scalar::U32, 1)?);
        shader.code(template!("scan"));
        shader.size("counts", len);
        shader.size("run", run);
        shader.size("groups", groups);
        shader.writes("counts", counts);
        shader.writes("run_starts", &memory.scratch(Scalar::U32, groups.next_power_of_two() * GROUP)?);
        shader.writes("group_starts", &memory.scratch(Scalar::U32, MOST_GROUPS)?);
        shader.writes("total", &total);
        let program = Program::new(memory, shader)?;
        let on_runs = |entry| program.on_groups(entry, groups).costing(len as u64);
        memory.run(&[on_runs("sum_runs"), program.on_groups("scan_groups", 1), on_runs("scan_runs")])?;
        Ok(total)
    }
}

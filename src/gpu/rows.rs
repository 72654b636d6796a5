//! Cuts a matrix into tasks of about equal work, so that a hub and a million short rows both fill
//! the device.

use std::ops::Range;
use std::sync::Arc;

use super::Context;
use super::device::DeviceArray;
use super::wgsl::{GROUP, Scalar, Shader, template};
use crate::attempt::Attempt;
use crate::parallel::{self, pieces};
use crate::storage::{Csr, Dictionary, Segments};

/// A longer row is a hub, and is cut into slices.
pub(super) const TASK_EDGES: usize = 8192;
/// The most rows of a task, times the lanes of each.
const TASK_LANES: usize = 8 * GROUP;
const ROWS_PER_THREAD: usize = 1 << 16;

/// The `Task` of `rows.wgsl`, word for word.
type Task = [u32; 5];

/// The tasks of one matrix. The slices of hubs come first.
pub(super) struct Tasks {
    tasks: Arc<DeviceArray>,
    /// Where each hub's slices start, and then where they all end.
    pub hub_starts: Arc<DeviceArray>,
    pub len: usize,
    pub slices: usize,
}

fn task(rows: Range<usize>, edges: Range<usize>, lanes: usize) -> Task {
    [rows.start, rows.end, edges.start, edges.end, lanes].map(|number| number as u32)
}

impl Context {
    /// Gives the shader `rows.wgsl` for this matrix, apart from its offsets and neighbours.
    pub(super) fn bind_tasks(&self, shader: &mut Shader, csr: &Csr) -> Attempt<Arc<Tasks>> {
        let make = || self.upload_tasks(&csr.rows);
        let tasks = match &csr.rows {
            Segments::Narrow(offsets) => self.cached(offsets, make),
            Segments::Wide(offsets) => self.cached(offsets, make),
        }?;
        shader.code(template!("rows"));
        shader.reads("tasks", &tasks.tasks);
        Ok(tasks)
    }

    /// Runs `entry` on a group for each task of a matrix. They take `cost` steps in all, at most.
    pub(super) fn run_tasks(
        &self,
        mut shader: Shader,
        entry: &'static str,
        csr: &Csr,
        ids: &Dictionary,
        cost: u64,
    ) -> Attempt<()> {
        self.bind_rows(&mut shader, "", csr)?;
        let tasks = self.bind_tasks(&mut shader, csr)?;
        let program = self.compile(shader, ids)?;
        Ok(self.memory.run(&[program.on_groups(entry, tasks.len).costing(cost)])?)
    }

    fn upload_tasks(&self, rows: &Segments) -> Attempt<Tasks> {
        let grouped = parallel::map(pieces(0..rows.len(), ROWS_PER_THREAD), |range| group_rows(rows, range));
        let (hubs, runs): (Vec<_>, Vec<_>) = grouped.into_iter().unzip();
        let (mut tasks, mut hub_starts) = (Vec::new(), vec![0u32]);
        for hub in hubs.into_iter().flatten() {
            let slice = |edges| task(hub..hub + 1, edges, GROUP);
            tasks.extend(pieces(rows.range(hub), TASK_EDGES).map(slice));
            hub_starts.push(tasks.len() as u32);
        }
        let slices = tasks.len();
        tasks.extend(runs.into_iter().flatten());
        let hub_starts = self.memory.upload(Scalar::U32, &hub_starts)?.into();
        Ok(Tasks {
            len: tasks.len(),
            tasks: self.memory.upload(Scalar::U32, &tasks)?.into(),
            hub_starts,
            slices,
        })
    }
}

/// The hubs among some rows, and tasks for the other rows.
fn group_rows(rows: &Segments, range: Range<usize>) -> (Vec<usize>, Vec<Task>) {
    let (mut hubs, mut tasks) = (Vec::new(), Vec::new());
    let mut first = range.start;
    while first < range.end {
        let (mut end, mut lanes) = (first, 1);
        while end < range.end && rows.offset(end + 1) - rows.offset(first) <= TASK_EDGES {
            let wider = lanes_for(rows.range(end).len()).max(lanes);
            if (end + 1 - first) * wider > TASK_LANES {
                break;
            }
            (end, lanes) = (end + 1, wider);
        }
        if end == first {
            hubs.push(first);
        } else {
            tasks.push(task(first..end, rows.offset(first)..rows.offset(end), lanes));
        }
        first = end.max(first + 1);
    }
    (hubs, tasks)
}

/// A few edges to a lane, up to 32 lanes. Wider teams need barriers, so they wait for longer rows.
fn lanes_for(edges: usize) -> usize {
    edges.div_ceil(8).min(32).max(edges.div_ceil(32)).next_power_of_two().min(GROUP)
}

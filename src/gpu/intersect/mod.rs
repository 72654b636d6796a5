//! Counting the matches of cyclic patterns.

mod join;

use std::sync::Arc;

use super::device::DeviceArray;
use super::wgsl::{Scalar, Shader, template};
use super::{Context, Gpu, Work, Workload};
use crate::attempt::{Attempt, require};
use crate::kernel::IntersectSteps;
use crate::kernel::intersect::{Join, Matches};
use crate::limits::Limits;
use crate::parallel::{self, ROWS_PER_TASK, pieces};
use crate::storage::{Csr, Dictionary, Graph};

const TOTAL_SLOTS: usize = 1024;
/// With the hashed marks, these fit the 16 KiB of shared memory that every device has.
const EXACT_MARKS: usize = 96 << 10;
/// Probes read a row in order, so this many cost one step.
const PROBES_PER_STEP: u64 = 4;
/// The longest merge that an edge of a short row starts, apart from its neighbour's row.
const MERGE_PROBES: u64 = 32;

/// The cost of counting a graph's triangles, which is kept with the graph.
struct Steps(u64);

/// Counts on the device: one for each vertex, or slots that add up to a total.
struct Counts {
    array: Arc<DeviceArray>,
    by_vertex: bool,
}

impl IntersectSteps for Gpu {
    fn count_cliques(&self, graph: &Graph, size: usize, by_vertex: bool) -> Attempt<Matches> {
        let work =
            if size == 3 && !by_vertex { Work::Edges(Workload::Triangles, graph) } else { Work::Unknown };
        self.attempt(work, |context| {
            let (ids, counts) = (&graph.ids, Counts::new(context, &graph.ids, by_vertex)?);
            if size > 3 {
                let (search, sides) = (join::clique_search(size, by_vertex), [graph.outgoing.clone()]);
                join::run(context, ids, &sides, &search, &counts)?;
                return counts.read_back();
            }
            let (mut shader, csr) = (counts.shader(), graph.outgoing.csr.get()?);
            shader.code(template!("triangles"));
            shader.define("BY_VERTEX", by_vertex);
            shader.define("EXACT_MARKS", format_args!("{EXACT_MARKS}u"));
            // Few triangles have their lowest vertex beyond the first quarter.
            shader.size("exact_marks", EXACT_MARKS.min(ids.len() / 4));
            context.run_tasks(
                shader,
                "count_triangles",
                csr,
                ids,
                context.cached(&csr.neighbors, || Ok(Steps(triangle_steps(csr))))?.0,
            )?;
            counts.read_back()
        })
    }

    fn join(&self, join: &Join, _: &Limits) -> Attempt<Matches> {
        admit_key(join.key_width)?;
        self.attempt(Work::Unknown, |context| {
            let counts = Counts::new(context, &join.ids, join.key_width == 1)?;
            for search in &join.searches {
                join::run(context, &join.ids, &join.sides, search, &counts)?;
            }
            counts.read_back()
        })
    }
}

/// A vertex's lower neighbours each probe the part of its row that is below them.
pub(super) fn triangle_steps(csr: &Csr) -> u64 {
    let probes = |row: usize| {
        let degree = csr.rows.range(row).len() as u64;
        degree.min(row as u64).pow(2) / 2 + MERGE_PROBES * degree
    };
    let sums = parallel::map(pieces(0..csr.rows.len(), ROWS_PER_TASK), |rows| rows.map(probes).sum::<u64>());
    sums.into_iter().sum::<u64>() / PROBES_PER_STEP
}

pub(super) fn admit_key(key_width: usize) -> Attempt<()> {
    require(key_width <= 1, "shaders count matches in all or by one vertex, and list none")
}

impl Counts {
    fn new(context: &Context, ids: &Dictionary, by_vertex: bool) -> Attempt<Self> {
        let slots = if by_vertex { ids.len() } else { TOTAL_SLOTS };
        Ok(Self { array: context.memory.zeros(Scalar::U32, 2 * slots)?, by_vertex })
    }

    fn read_back(&self) -> Attempt<Matches> {
        let counts: Vec<u64> = self.array.read_back()?;
        Ok(if self.by_vertex { Matches::ByVertex(counts) } else { Matches::Total(counts.iter().sum()) })
    }

    /// A shader that can add to the counts.
    fn shader(&self) -> Shader {
        let mut shader = Shader::default();
        shader.code(template!("credit"));
        shader.define("TOTAL_SLOTS", format_args!("{TOTAL_SLOTS}u"));
        shader.updates("matches", &self.array);
        shader
    }
}

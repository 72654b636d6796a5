//! Counting the matches of cyclic patterns.

mod join;

use std::sync::Arc;

use super::device::DeviceArray;
use super::wgsl::{Scalar, Shader, template};
use super::{Context, Gpu, Sweep, Work, declined};
use crate::error::Result;
use crate::kernel::intersect::{Join, Matches};
use crate::kernel::{IntersectSteps, Offer};
use crate::limits::Limits;
use crate::storage::{Dictionary, Graph};

const TOTAL_SLOTS: usize = 1024;
/// With the hashed marks, these fit the 16 KiB of shared memory that every device has.
const EXACT_MARKS: usize = 96 << 10;

/// Counts on the device: one for each vertex, or slots that add up to a total.
struct Counts {
    array: Arc<DeviceArray>,
    by_vertex: bool,
}

impl IntersectSteps for Gpu {
    fn count_cliques(&self, graph: &Graph, size: usize) -> Offer<u64> {
        let work = if size == 3 { Work::Edges(Sweep::Triangles, graph) } else { Work::Unknown };
        self.offer(work, |context| Ok(self.cliques(context, graph, size, false)?.iter().sum()))
    }

    fn count_cliques_by_vertex(&self, graph: &Graph, size: usize) -> Offer<Vec<u64>> {
        self.offer(Work::Unknown, |context| self.cliques(context, graph, size, true))
    }

    fn join(&self, join: &Join, _: &Limits) -> Offer<Matches> {
        self.offer(Work::Unknown, |context| {
            admit_key(join.key_width)?;
            let counts = Counts::new(context, &join.ids, join.key_width == 1)?;
            for search in &join.searches {
                join::run(context, &join.ids, &join.sides, search, &counts, &self.monitor)?;
            }
            let entries: Vec<u64> = counts.array.read_back()?;
            Ok(if counts.by_vertex {
                Matches::ByVertex(entries)
            } else {
                Matches::Total(entries.iter().sum())
            })
        })
    }
}

pub(super) fn admit_key(key_width: usize) -> Result<()> {
    if key_width > 1 {
        Err(declined("shaders count matches in all or by one vertex, and list none"))
    } else {
        Ok(())
    }
}

impl Gpu {
    fn cliques(&self, context: &Context, graph: &Graph, size: usize, by_vertex: bool) -> Result<Vec<u64>> {
        let (ids, counts) = (&graph.ids, Counts::new(context, &graph.ids, by_vertex)?);
        if size > 3 {
            let (search, sides) = (join::clique_search(size, by_vertex), [graph.outgoing.clone()]);
            join::run(context, ids, &sides, &search, &counts, &self.monitor)?;
            return counts.array.read_back();
        }
        let (mut shader, csr) = (counts.shader(), graph.outgoing.csr.get()?);
        shader.code(template::TRIANGLES);
        shader.define("BY_VERTEX", by_vertex);
        shader.define("EXACT_MARKS", format_args!("{EXACT_MARKS}u"));
        // Few triangles have their lowest vertex beyond the first quarter.
        shader.size("exact_marks", EXACT_MARKS.min(ids.len() / 4));
        context.bind_rows(&mut shader, "", csr)?;
        let tasks = context.bind_tasks(&mut shader, csr)?;
        context.run_tasks(&shader, "count_triangles", &tasks, ids, &self.monitor)?;
        counts.array.read_back()
    }
}

impl Counts {
    fn new(context: &Context, ids: &Dictionary, by_vertex: bool) -> Result<Self> {
        let slots = if by_vertex { ids.len() } else { TOTAL_SLOTS };
        Ok(Self { array: context.memory.zeros(Scalar::U32, 2 * slots)?, by_vertex })
    }

    /// A shader that can add to the counts.
    fn shader(&self) -> Shader {
        let mut shader = Shader::default();
        shader.code(template::CREDIT);
        shader.define("TOTAL_SLOTS", format_args!("{TOTAL_SLOTS}u"));
        shader.updates("matches", &self.array);
        shader
    }
}

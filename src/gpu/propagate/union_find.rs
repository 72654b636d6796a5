//! Connected components, each of which takes the best value among its seeds.

use std::sync::Arc;

use super::Problem;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::gpu::device::DeviceArray;
use crate::gpu::wgsl::{Scalar, Shader, Words, template};
use crate::kernel::propagate::{CommonRoots, Ending, Merge, Progress, Propagation};
use crate::kernel::{Offer, Vertices};

const JOIN_LINKS: &str = "@compute @workgroup_size(GROUP)
fn join_links(thread: Thread) {
    for (var link = first_index(thread); link < uniforms.links; link += STRIDE) {
        visit(links(2u * link), links(2u * link + 1u));
    }
}";

/// Linking has no direction, so one side of the graph will do.
pub(super) struct Components<'a> {
    gpu: &'a Gpu,
    problem: Problem<'a>,
    words: Words,
    /// Each vertex's parent, and in the end its root.
    leaders: Arc<DeviceArray>,
    largest: Arc<DeviceArray>,
}

impl<'a> Components<'a> {
    /// Puts each vertex under its first neighbour.
    pub fn start(gpu: &'a Gpu, problem: Problem<'a>, words: Words) -> Result<Self> {
        let scratch = |len| problem.context.memory.scratch(Scalar::U32, len);
        let (leaders, largest) = (scratch(problem.graph.vertices())?, scratch(1)?);
        let components = Self { gpu, problem, words, leaders, largest };
        components.run(components.shader()?, &["link_first_edges"])?;
        Ok(components)
    }

    fn shader(&self) -> Result<Shader> {
        let (Problem { context, graph, .. }, mut shader) = (&self.problem, Shader::default());
        shader.code(template::UNION_FIND);
        shader.define("SYMMETRIC", graph.facts.symmetric);
        context.bind_rows(&mut shader, "", graph.outgoing.csr.get()?)?;
        shader.updates("leaders", &self.leaders);
        shader.writes("cached_leaders", &self.leaders);
        shader.writes("largest", &self.largest);
        Ok(shader)
    }

    /// Runs entry points that step through the vertices, or through fewer items.
    fn run(&self, shader: Shader, entries: &[&'static str]) -> Result<()> {
        let Problem { context, graph, .. } = &self.problem;
        let program = context.compile(shader, &graph.ids)?;
        let items = |entry| if entry == "find_largest" { 1 } else { graph.vertices() };
        context.memory.run(&Vec::from_iter(entries.iter().map(|&entry| program.each(entry, items(entry)))))
    }

    /// Runs `sampling`, which finds the largest tree, and then links all that lies outside that.
    fn link(&self, sampling: &[&'static str]) -> Result<()> {
        let (Problem { context, graph, .. }, mut shader) = (&self.problem, self.shader()?);
        self.run(shader.clone(), sampling)?;
        shader.code(template::EACH_EDGE);
        let tasks = context.bind_tasks(&mut shader, graph.outgoing.csr.get()?)?;
        context.run_tasks(&shader, "each_edge", &tasks, &graph.ids, &self.gpu.monitor)?;
        self.run(self.shader()?, &["flatten"])
    }

    /// Machines that start from one forest, and sample no further, all find the same largest tree.
    fn link_with(&mut self, merge: &dyn Merge) -> Offer<()> {
        let (gpu, context) = (self.gpu, self.problem.context);
        let Some(mut parents) = gpu.or_decline(context, self.leaders.read_back())? else { return Ok(None) };
        let roots = CommonRoots::splice(merge, &mut parents)?;
        let Some(parents) = gpu.or_decline(context, self.link_from(&parents))? else { return Ok(None) };
        let links = roots.swap_links(merge, &parents)?;
        gpu.or_decline(context, self.join(&links))
    }

    fn link_from(&mut self, parents: &[u32]) -> Result<Vec<u32>> {
        self.leaders = self.problem.context.memory.upload(Scalar::U32, bytemuck::cast_slice(parents))?.into();
        self.link(&["flatten", "find_largest"])?;
        self.leaders.read_back()
    }

    fn join(&self, links: &[[u32; 2]]) -> Result<()> {
        let (memory, mut shader) = (&self.problem.context.memory, self.shader()?);
        shader.code(JOIN_LINKS);
        shader.size("links", links.len());
        shader.reads("links", &memory.upload(Scalar::U32, bytemuck::cast_slice(links))?.into());
        self.run(shader, &["join_links", "flatten"])
    }

    fn labelled(&self) -> Result<Vertices> {
        let Self { problem, words, leaders, .. } = self;
        let (context, ids) = (problem.context, &problem.graph.ids);
        let best = context.memory.scratch(words.word(), ids.len())?;

        let mut shader = words.shader();
        shader.code(template::BEST_SEEDS);
        problem.seeds.bind(&mut shader, *words)?;
        shader.reads("leaders", leaders);
        shader.updates("words", &best);
        let program = context.compile(shader, ids)?;
        context.memory.run(&[program.each("reset", ids.len()), program.each("plant", problem.seeds.len)])?;
        program.check()?;

        let mut shader = words.shader();
        shader.code("fn vertex_word(vertex: u32) -> Word { return words(leaders(vertex)); }");
        shader.reads("leaders", leaders);
        shader.reads("words", &best);
        context.store_words(shader, *words, problem.value_type(), ids, problem.seeds.len == ids.len())
    }
}

impl Propagation for Components<'_> {
    fn advance(&mut self, _rounds: u64, merge: Option<&dyn Merge>) -> Result<Progress> {
        let linked = match merge {
            Some(merge) => self.link_with(merge)?,
            None => {
                let linked = self.link(&["link_sampled_edges", "flatten", "find_largest"]);
                self.gpu.or_decline(self.problem.context, linked)?
            }
        };
        Ok(linked.map_or(Progress::Declined, |()| Progress::Settled))
    }

    fn finish(self: Box<Self>) -> Result<Ending> {
        Ok(self.gpu.or_decline(self.problem.context, self.labelled())?.ok_or(Progress::Declined))
    }
}

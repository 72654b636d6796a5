//! Connected components, each of which takes the best value among its seeds.

use std::sync::Arc;

use super::DeviceJob;
use crate::attempt::Attempt;
use crate::error::Result;
use crate::gpu::device::DeviceArray;
use crate::gpu::minimum::Minimum;
use crate::gpu::tables::table_of;
use crate::gpu::wgsl::{Scalar, Shader, template};
use crate::kernel::Vertices;
use crate::kernel::propagate::{Exchange, Progress, Propagation, Stop};

/// About the reads of one link, as trees stay shallow.
const LINK_STEPS: u64 = 4;

/// Linking is undirected, so the out-edges are enough.
pub(super) struct Components<'a> {
    problem: DeviceJob<'a>,
    /// Each vertex's parent, and in the end its root.
    leaders: Arc<DeviceArray>,
    largest: Arc<DeviceArray>,
}

impl<'a> Components<'a> {
    /// Links each vertex to its first neighbour.
    pub fn start(problem: DeviceJob<'a>) -> Attempt<Self> {
        let scratch = |len| problem.context.memory.scratch(Scalar::U32, len);
        let (leaders, largest) = (scratch(problem.graph.vertices())?, scratch(1)?);
        let components = Self { problem, leaders, largest };
        components.run(components.shader(), &["link_first_edges"])?;
        Ok(components)
    }

    /// The union-find shader, without the graph's rows.
    fn shader(&self) -> Shader {
        let mut shader = Shader::default();
        shader.code(template!("union_find"));
        shader.define("SYMMETRIC", self.problem.graph.facts.symmetric);
        shader.updates("leaders", &self.leaders);
        shader.writes("largest", &self.largest);
        shader
    }

    /// Runs entry points that step through the vertices, or through fewer items.
    fn run(&self, mut shader: Shader, entries: &[&'static str]) -> Attempt<()> {
        let DeviceJob { context, graph, .. } = &self.problem;
        context.bind_rows(&mut shader, "", graph.outgoing.csr.get()?)?;
        let (program, vertices) = (context.compile(shader, &graph.ids)?, graph.vertices());
        let step = |&entry| match entry {
            "find_largest" => program.on_groups(entry, 1),
            _ => program.each(entry, vertices).costing(LINK_STEPS * vertices as u64),
        };
        Ok(context.memory.run(&Vec::from_iter(entries.iter().map(step)))?)
    }

    /// Finds the largest tree from a sample of edges, and then links all that lies outside that.
    fn link(&self) -> Attempt<()> {
        let (DeviceJob { context, graph, .. }, mut shader) = (&self.problem, self.shader());
        self.run(shader.clone(), &["link_sampled_edges", "flatten", "find_largest"])?;
        shader.code(template!("each_edge"));
        let cost = LINK_STEPS * graph.facts.entries;
        context.run_tasks(shader, "each_edge", graph.outgoing.csr.get()?, &graph.ids, cost)?;
        self.run(self.shader(), &["flatten"])
    }

    fn labelled(&self) -> Attempt<Vertices> {
        let Self { problem, leaders, .. } = self;
        let (context, words, ids) = (problem.context, problem.words, &problem.graph.ids);
        let best = context.memory.scratch(words.word(), ids.len())?;

        let mut shader = words.shader();
        shader.code(template!("best_seeds"));
        problem.seeds.bind(&mut shader, words)?;
        shader.reads("leaders", leaders);
        let minimum = Minimum::prepare(&context.memory, words, &mut shader)?;
        minimum.bind(&mut shader, "words", &best);
        let program = context.compile(shader, ids)?;
        let mut steps = vec![program.each("reset", ids.len())];
        steps.extend(minimum.passes(&program, program.each("place_seeds", problem.seeds.len)));
        context.memory.run(&steps)?;
        program.check()?;

        let mut shader = words.shader();
        shader.reads("leaders", leaders);
        shader.reads("words", &best);
        let has_every_row = problem.seeds.len == ids.len();
        let stored = context.store_words(shader, words, "words(leaders(vertex))", ids, has_every_row)?;
        Ok(table_of(ids, stored, words, problem.job.domain.ty().cloned()))
    }
}

impl Propagation for Components<'_> {
    fn advance(&mut self, _rounds: u64, _peers: Option<&dyn Exchange>) -> Result<Progress, Stop> {
        self.problem.gpu.recover(self.link())?;
        Ok(Progress::Settled)
    }

    fn finish(self: Box<Self>) -> Result<Vertices, Stop> {
        Ok(self.problem.gpu.recover(self.labelled())?)
    }
}

//! Connected components, each of which takes the best value among its seeds.

use std::sync::Arc;

use super::Problem;
use crate::error::Result;
use crate::gpu::device::DeviceArray;
use crate::gpu::wgsl::{Scalar, Shader, Words, template};
use crate::kernel::Vertices;
use crate::monitor::Monitor;

pub(super) fn run(problem: &Problem, words: Words, monitor: &Monitor) -> Result<Vertices> {
    let (context, ids) = (problem.context, &problem.graph.ids);
    let leaders = find_components(problem, monitor)?;
    let best = context.memory.scratch(words.word(), ids.len())?;

    let mut shader = words.shader();
    shader.code(template::BEST_SEEDS);
    problem.seeds.bind(&mut shader, words)?;
    shader.reads("leaders", &leaders);
    shader.updates("words", &best);
    let program = context.compile(shader, ids)?;
    context.memory.run(&[program.each("reset", ids.len()), program.each("plant", problem.seeds.len)])?;
    program.check()?;

    let mut shader = words.shader();
    shader.code("fn vertex_word(vertex: u32) -> Word { return words(leaders(vertex)); }");
    shader.reads("leaders", &leaders);
    shader.reads("words", &best);
    context.store_words(shader, words, problem.value_type(), ids, problem.seeds.len == ids.len())
}

/// The root of each vertex's component. Linking has no direction, so one side of the graph will do.
fn find_components(problem: &Problem, monitor: &Monitor) -> Result<Arc<DeviceArray>> {
    let Problem { context, graph, .. } = problem;
    let (memory, vertices, csr) = (&context.memory, graph.vertices(), graph.outgoing.csr.get()?);
    let leaders = memory.scratch(Scalar::U32, vertices)?;
    let mut shader = Shader::default();
    shader.code(template::UNION_FIND);
    shader.define("SYMMETRIC", graph.facts.symmetric);
    context.bind_rows(&mut shader, "", csr)?;
    shader.updates("leaders", &leaders);
    shader.writes("cached_leaders", &leaders);
    shader.writes("largest", &memory.scratch(Scalar::U32, 1)?);

    let sampling = context.compile(shader.clone(), &graph.ids)?;
    let flatten = sampling.each("flatten", vertices);
    memory.run(&[
        sampling.each("link_first_edges", vertices),
        sampling.each("link_sampled_edges", vertices),
        flatten,
        sampling.on_groups("find_largest", 1),
    ])?;
    shader.code(template::EACH_EDGE);
    let tasks = context.bind_tasks(&mut shader, csr)?;
    context.run_tasks(&shader, "each_edge", &tasks, &graph.ids, monitor)?;
    memory.run(&[flatten])?;
    Ok(leaders)
}

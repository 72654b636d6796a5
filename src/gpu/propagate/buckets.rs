//! Buckets, and the plain frontier: a bucket that holds all that is pending.

use std::sync::Arc;

use super::traversal::{Pace, Traversal};
use super::{Findings, Problem};
use crate::attempt::Attempt;
use crate::gpu::device::DeviceArray;
use crate::gpu::wgsl::{Scalar, Shader, Term, Words, template};
use crate::kernel::propagate::{Buckets, Method};

/// A round aims at one in this many of the graph's edges, and at no fewer than a group's worth.
const ROUNDS_PER_SWEEP: usize = 24;
const FEWEST_ROUND_EDGES: usize = 256;
const BINS: usize = 65;

pub(super) fn print(term: &Term, words: Words, method: &Method) -> Attempt<Shader> {
    let mut shader = words.shader();
    if let (Words::LeastWhole(_), Method::Buckets(Buckets { whole_sums: Some(sums), .. })) = (words, method) {
        let guard = |test: &String| format!("    if !{test} {{ return NOTHING; }}\n");
        let guards: String = term.presence_tests().iter().map(guard).collect();
        shader.may_fail = true;
        shader.code(&format!(
            "fn state_of(word: Word) -> Word {{ return word; }}

fn contribution(giver: u32, taker: u32, edge: u32, state: Word) -> Word {{
{guards}    let sum = state + u32(weight(edge));
    ensure(sum <= {}u);
    return sum;
}}",
            sums.limit
        ));
    } else {
        shader.code("fn state_of(word: Word) -> Item { return decode(word); }");
        term.print(&mut shader, words, true)?;
    }
    shader.code(template!("buckets"));
    Ok(shader)
}

pub(super) fn start(problem: &Problem, words: Words) -> Attempt<(Traversal, Findings)> {
    let (memory, graph) = (&problem.context.memory, &problem.graph);
    let best_first = matches!(problem.job.method, Method::Buckets(_));
    let mut shader = print(&problem.term, words, problem.job.method)?;
    shader.define("BEST_FIRST", best_first);
    shader.define("BINS", format_args!("{BINS}u"));
    shader.size("round_edges", (graph.facts.entries as usize / ROUNDS_PER_SWEEP).max(FEWEST_ROUND_EDGES));
    problem.bind(&mut shader, words)?;

    let (state, window) = (memory.scratch(words.word(), graph.vertices())?, memory.scratch(words.word(), 2)?);
    shader.updates("words", &state);
    shader.writes("cached_words", &state);
    shader.updates("window", &window);
    shader.writes("cached_window", &window);
    shader.updates("bins", &memory.zeros(Scalar::U32, BINS)?);
    let pace = if best_first { Pace::BestFirst } else { Pace::Push };
    let set_up = [("reset", graph.vertices()), ("plant", problem.seeds.len)];
    Ok((Traversal::start(problem, shader, pace, &set_up)?, Findings::Words(state)))
}

/// The values of the final words.
pub(super) fn decode(problem: &Problem, words: Words, state: &Arc<DeviceArray>) -> Attempt<Arc<DeviceArray>> {
    let mut shader = words.shader();
    shader.code("fn vertex_word(vertex: u32) -> Word { return words(vertex); }");
    shader.reads("words", state);
    problem.context.bind_presence(&mut shader, &problem.graph.ids, false)?;
    problem.context.store_values(shader, words, &problem.graph.ids)
}

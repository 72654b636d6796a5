//! Delta-stepping, and Bellman-Ford as the case of one bucket that holds all pending vertices.

use super::{DeviceJob, Output};
use crate::attempt::Attempt;
use crate::gpu::minimum::Minimum;
use crate::gpu::traversal::{Action, Schedule, Start, Traversal};
use crate::gpu::wgsl::{Scalar, Shader, Term, Words, template};
use crate::kernel::propagate::{Buckets, Method};

/// A round aims to relax one in this many of the graph's edges, and at least enough for a workgroup.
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

fn contribution(src: u32, dst: u32, edge: u32, state: Word) -> Word {{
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

pub(super) fn start(problem: &DeviceJob) -> Attempt<(Traversal, Output)> {
    let (memory, graph, words) = (&problem.context.memory, &problem.graph, problem.words);
    let best_first = matches!(problem.job.method, Method::Buckets(_));
    let mut shader = print(&problem.term, words, problem.job.method)?;
    shader.define("BEST_FIRST", best_first);
    shader.define("BINS", format_args!("{BINS}u"));
    shader.size("round_edges", (graph.facts.entries as usize / ROUNDS_PER_SWEEP).max(FEWEST_ROUND_EDGES));
    problem.bind(&mut shader)?;

    let (state, window) = (memory.scratch(words.word(), graph.vertices())?, memory.scratch(words.word(), 2)?);
    let (minimum, mut set_up) = (Minimum::prepare(memory, words, &mut shader)?, vec!["reset"]);
    if minimum == Minimum::Atomic {
        shader.code(template!("relax"));
        shader.updates("words", &state);
    } else {
        shader.code(template!("relax_by_halves"));
        shader.writes("words", &state);
        minimum.bind(&mut shader, "offers", &memory.scratch(words.word(), graph.vertices())?);
        set_up.push("reset_offers");
    }
    minimum.bind(&mut shader, "window", &window);
    shader.updates("bins", &memory.zeros(Scalar::U32, BINS)?);
    let schedule = if best_first { Schedule::BestFirst } else { Schedule::Plain(Action::Follow) };
    let start = Start { minimum, set_up: &set_up, ..problem.start(schedule) };
    Ok((Traversal::start(problem.context, shader, start)?, Output::Words(state)))
}

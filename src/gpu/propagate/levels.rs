//! Breadth-first search, for values or for the parents of values that are known.

use std::sync::Arc;

use super::{DeviceJob, Output};
use crate::attempt::Attempt;
use crate::error::Error;
use crate::gpu::device::DeviceArray;
use crate::gpu::traversal::{Action, Schedule, Traversal};
use crate::gpu::wgsl::{Scalar, Shader, Term, Words, template};
use crate::kernel::propagate::Method;
use crate::plan::EdgeInput;

pub(super) fn print(term: &Term, words: Words) -> Attempt<Shader> {
    let mut shader = words.shader();
    term.print(&mut shader, words, true)?;
    shader.code(template!("levels"));
    Ok(shader)
}

pub(super) fn start(
    problem: &DeviceJob,
    final_values: Option<&Arc<DeviceArray>>,
) -> Attempt<(Traversal, Output)> {
    let DeviceJob { context, graph, job, .. } = problem;
    let (memory, keeps_parents) = (&context.memory, job.propagate.parent.is_some());
    let mut shader = print(&problem.term, problem.words)?;
    shader.code(template!("pack_bits"));
    shader.define("VALUES_ARE_FINAL", final_values.is_some());
    shader.define("KEEPS_PARENTS", keeps_parents);
    problem.bind(&mut shader)?;

    // A pull does not know which weight goes with its edge, and is not worth a transpose.
    let (lightest, heaviest) = graph.facts.weight_range;
    let weights_matter = lightest != heaviest && job.edges.term.reads(EdgeInput::Weight);
    let (schedule, incoming) = match job.method {
        // Each device would choose the direction for itself, and a cluster's must agree.
        Method::Levels(_) if !weights_matter && graph.incoming.is_at_hand() && job.own.is_none() => {
            (Schedule::PushOrPull, &graph.incoming)
        }
        _ => (Schedule::Plain(Action::Follow), &graph.outgoing),
    };
    context.bind_rows(&mut shader, "incoming_", incoming.csr.get()?)?;

    let values =
        final_values.cloned().map_or_else(|| memory.scratch(problem.words.item(), graph.vertices()), Ok)?;
    if final_values.is_none() {
        // What was left at unreached vertices would widen the range of the values, and so their read-back.
        memory.clear(&[&values])?;
    }
    let parents = memory.scratch(Scalar::U32, if keeps_parents { graph.vertices() } else { 0 })?;
    shader.writes("values", &values);
    shader.writes("parents", &parents);
    let traversal = Traversal::start(context, shader, problem.start(schedule))?;
    Ok((traversal, Output::Values { values, parents: keeps_parents.then_some(parents) }))
}

pub(super) fn find_parents(problem: &DeviceJob, values: &Arc<DeviceArray>) -> Attempt<Arc<DeviceArray>> {
    let (mut traversal, Output::Values { parents: Some(parents), .. }) = start(problem, Some(values))? else {
        return Err(Error::internal("a search for parents kept none").into());
    };
    traversal.settle(problem.context)?;
    Ok(parents)
}

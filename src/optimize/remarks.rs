//! What the optimizer can tell a user about a node, for `explain`.

use hashbrown::{HashMap, HashSet};

use super::attributes::{Attributes, Known};
use super::joins::joins;
use super::query::{Atom, Query};
use super::{Miss, RECOGNIZERS, Root};
use crate::plan::{Op, Plan};

#[derive(Clone, Default)]
pub(crate) struct Remarks {
    /// The kind of each join that it makes.
    pub joins: Vec<&'static str>,
    /// Why it reaches no kernel, if it looks as though it might.
    pub no_kernel: Option<Miss>,
}

/// For each of `nodes`, which has each after its inputs.
pub(crate) fn remarks(results: &[Root], nodes: &[&Plan], known: Known) -> HashMap<Plan, Remarks> {
    let roots: Vec<Plan> = results.iter().map(|root| root.plan.clone()).collect();
    let all = Plan::post_order(&roots);
    let mut attributes = Attributes::new(&roots, &all, known);
    all.iter().for_each(|node| attributes.replace(node, node));
    let is_kernel = |node: &&Plan| matches!(node.op, Op::Kernel(..));
    let fallbacks: HashSet<&Plan> = all.iter().filter(is_kernel).map(|kernel| &kernel.inputs[0]).collect();
    let mut joins = joins(results, nodes, &attributes);
    let remarks = |&node: &&Plan| {
        let no_kernel = why_no_kernel(node, &attributes).filter(|_| !fallbacks.contains(node));
        (node.clone(), Remarks { joins: joins.remove(node).unwrap_or_default(), no_kernel })
    };
    nodes.iter().map(remarks).collect()
}

fn why_no_kernel(plan: &Plan, attributes: &Attributes) -> Option<Miss> {
    // A join of tables on one key is a step over vertex arrays, and misses nothing.
    let joins = |body: &Plan| {
        let query = Query::of(body);
        let is_lookup = |atom: &Atom| attributes.is_keyed_by(&atom.input, |_| false);
        let mut keys = query.atoms.iter().filter(|atom| !is_lookup(atom)).map(|atom| atom.variables.first());
        let has_two_keys = keys.next().is_some_and(|first| keys.any(|key| key != first));
        has_two_keys || query.atoms.iter().any(|atom| attributes.of(&atom.input).graph_edges)
    };
    let is_worth_a_word = match plan.op {
        Op::Output(_) => true,
        Op::Reduce(_) => !attributes.of(plan).graph_edges && plan.inputs[0].branches().iter().any(joins),
        _ => false,
    };
    let reason = RECOGNIZERS
        .iter()
        .find_map(|(_, recognize)| recognize(plan, attributes))
        .filter(|_| is_worth_a_word)?;
    Some(reason.err().unwrap_or("specialization is off; turn it on"))
}

//! Which nodes are shown, in what order, and what is said of each.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::Explanation;
use super::describe::{Binders, describe};
use super::names::Naming;
use super::stages::stages;
use crate::error::{Source, Span};
use crate::exec::{Event, Record};
use crate::optimize::{Remarks, remarks};
use crate::plan::{Member, Op, Operator, PhysicalPlan, Plan};

pub(super) struct Listing<'a> {
    /// Numbered from 1.
    pub entries: Vec<Entry>,
    /// The name and the number of each result.
    pub results: Vec<(&'a str, usize)>,
}

/// One node, in words.
pub(super) struct Entry {
    pub name: &'static str,
    pub table: Option<String>,
    pub columns: Vec<String>,
    /// The program and the line of its rule.
    pub place: Option<(String, usize)>,
    pub stage: usize,
    /// The loop or fixpoint whose body it is in, and how many are around it.
    pub within: Option<(usize, usize)>,
    pub inputs: Vec<usize>,
    pub detail: String,
    pub remarks: Remarks,
    /// The guarded operators with their guards, each before its fallback.
    pub guarded: Vec<(&'static str, &'static str)>,
    /// What runs if they all decline. For a kernel, the operators of the plan that it replaced.
    pub fallback: Vec<String>,
    /// The node that consumes its rows as they are made.
    pub pipelined_into: Option<usize>,
    pub placement: String,
    pub records: Vec<Record>,
}

impl<'a> Listing<'a> {
    pub fn of(plan: &Explanation<'a>) -> Self {
        let roots: Vec<Plan> = plan.results.iter().map(|root| root.plan.clone()).collect();
        let nodes = Plan::post_order(&roots);
        let records = |node: &Plan| Vec::from_iter(plan.profile.iter().flat_map(|profile| profile.of(node)));
        // A kernel's fallback is shown in full only if it ran.
        let inputs = |node: &Plan| match node.op {
            Op::Kernel(..) => node.inputs[usize::from(records(&node.inputs[0]).is_empty())..].to_vec(),
            _ => node.inputs.clone(),
        };
        let mut shown: HashSet<Plan> = roots.iter().cloned().collect();
        for node in nodes.iter().rev() {
            if shown.contains(node) {
                shown.extend(inputs(node));
            }
        }
        let mut listed: Vec<&Plan> = nodes.iter().filter(|node| shown.contains(*node)).collect();
        let (stages, remarks) = (stages(&listed, &inputs), remarks(plan.results, &listed, plan.known));
        let consumers = consumers(&listed, plan.physical);
        listed.sort_by_key(|node| stages[*node]);
        let binders: Binders = listed.iter().filter_map(|&node| Some((node.op.binds()?, node))).collect();
        let listed = nested(&listed, &binders, plan.physical);
        let naming = Naming::new(&nodes, listed.iter().map(|(node, _)| *node));
        // Where no kernel used a GPU, the operators between kernels had no reason to.
        let used_gpu = nodes.iter().flat_map(records).any(|record| record.backend() == Some("gpu"));
        let worded = |node: &Plan, record: &Record| {
            let mut record = record.clone();
            if let Event::Ran { gpu_declined, .. } = &mut record.event {
                let was_offered =
                    matches!(node.op, Op::Kernel(..)) || record.operator == Operator::RowByRow.name(&node.op);
                gpu_declined.take_if(|_| !used_gpu && !was_offered);
            }
            record
        };
        let mut lines = Lines::default();
        let entry = |&(node, within): &(&Plan, Option<(&Plan, usize)>)| Entry {
            name: node.op.name(),
            table: node.origin.as_ref().map(|origin| origin.table.to_string()),
            columns: naming.columns(node),
            place: node.origin.as_ref().and_then(|origin| origin.span.as_ref()).map(|span| lines.place(span)),
            stage: stages[node],
            within: within.map(|(binder, depth)| (naming.numbers[binder], depth)),
            inputs: inputs(node).iter().map(|input| naming.numbers[input]).collect(),
            detail: describe(node, &naming, &binders),
            remarks: remarks.get(node).cloned().unwrap_or_default(),
            guarded: plan.physical[node]
                .choice
                .operators()
                .map(|it| (it.name(&node.op), it.guard(node)))
                .collect(),
            fallback: fallback(node, &shown, plan.physical),
            pipelined_into: consumers
                .get(node)
                .filter(|_| node.op != Op::Union)
                .map(|&consumer| naming.numbers[consumer]),
            placement: placement(node, plan),
            records: records(node).into_iter().map(|record| worded(node, record)).collect(),
        };
        let entries = listed.iter().map(entry).collect();
        Self {
            entries,
            results: plan.results.iter().map(|root| (&*root.name, naming.numbers[&root.plan])).collect(),
        }
    }
}

fn placement(node: &Plan, plan: &Explanation) -> String {
    let mut members = plan.physical[node].region.iter().flat_map(|region| &region.members);
    let is_matrix = members.any(|member| member.is_matrix && member.plan == *node);
    let layout = is_matrix.then(|| format!("{} if its keys are vertices", Member::AS_MATRIX));
    let lines = [(plan.placement)(node)].into_iter().chain(layout);
    Vec::from_iter(lines.filter(|line| !line.is_empty())).join("\n")
}

/// Each loop or fixpoint with its body after it. A node comes with the innermost that it varies with, and its depth.
fn nested<'p>(
    nodes: &[&'p Plan],
    binders: &Binders<'p>,
    physical: &PhysicalPlan,
) -> Vec<(&'p Plan, Option<(&'p Plan, usize)>)> {
    let mut bodies: HashMap<Option<&Plan>, Vec<&Plan>> = HashMap::new();
    for &node in nodes {
        let around = physical[node].scopes.iter().filter_map(|scope| binders.get(scope).copied());
        bodies.entry(around.max_by_key(|binder| physical[*binder].scopes.len())).or_default().push(node);
    }
    let body = |binder| bodies.get(&binder).into_iter().flatten().rev();
    let (mut pending, mut order) = (Vec::from_iter(body(None).map(|&node| (node, None))), Vec::new());
    while let Some((node, within)) = pending.pop() {
        let depth = within.map_or(1, |(_, depth)| depth + 1);
        pending.extend(body(Some(node)).map(|&inner| (inner, Some((node, depth)))));
        order.push((node, within));
    }
    order
}

/// For each select that a reduction runs as it consumes the rows, that reduction.
fn consumers<'p>(nodes: &[&'p Plan], physical: &PhysicalPlan) -> HashMap<&'p Plan, &'p Plan> {
    let mut consumers = HashMap::new();
    for &node in nodes.iter().rev() {
        let consumer = match node.op {
            Op::Reduce(_) | Op::Fixpoint { .. } | Op::Recursion { .. } => node,
            Op::Union if consumers.contains_key(node) => consumers[node],
            _ => continue,
        };
        let is_pipelined = |input: &&Plan| {
            matches!(input.op, Op::Select(_) | Op::Union) && physical.can_pipeline(input, consumer)
        };
        consumers.extend(node.inputs.iter().filter(is_pipelined).map(|input| (input, consumer)));
    }
    consumers
}

/// As statistics name them, with the table if it is another's.
fn fallback(node: &Plan, shown: &HashSet<Plan>, physical: &PhysicalPlan) -> Vec<String> {
    let Op::Kernel(..) = node.op else { return vec![node.op.name().to_owned()] };
    let table = |node: &Plan| node.origin.as_ref().map(|origin| origin.table.clone());
    let (mut pending, mut seen, mut names) = (vec![&node.inputs[0]], HashSet::new(), Vec::new());
    while let Some(step) = pending.pop() {
        pending
            .extend(step.inputs.iter().rev().filter(|&input| !shown.contains(input) && seen.insert(input)));
        let is_work = matches!(step.op, Op::Select(_) | Op::Reduce(_)) || step.op.recursion().is_some();
        let other = table(step).filter(|other| Some(other) != table(node).as_ref());
        let guarded = physical[step].choice.operators().map(|it| it.name(&step.op));
        for name in guarded.chain(is_work.then(|| step.op.name())) {
            let name = other.as_ref().map_or_else(|| name.to_owned(), |table| format!("{name} {table}"));
            if !names.contains(&name) {
                names.push(name);
            }
        }
    }
    names
}

/// Where the line breaks of each program's text are.
#[derive(Default)]
struct Lines(HashMap<*const Source, Vec<usize>>);

impl Lines {
    fn place(&mut self, Span { source, bytes }: &Span) -> (String, usize) {
        let find = || source.text.match_indices('\n').map(|(at, _)| at).collect();
        let breaks = self.0.entry(Arc::as_ptr(source)).or_insert_with(find);
        (source.name.clone(), breaks.partition_point(|&at| at < bytes.start) + 1)
    }
}

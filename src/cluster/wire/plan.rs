//! A plan as a list of nodes, without the operators that only the client may run.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::malformed;
use crate::error::{Error, Result, Source, Span};
use crate::plan::{Call, Expr, Fold, Function, NamedFunction, Node, Op, Origin, Plan, Scope, Step};
use crate::storage::Type;

/// What a worker sees of a node that the client runs: an operator that no analysis looks through.
const STAND_IN: Op = Op::Cycles;

/// Each node comes after its inputs, and names them by position.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::cluster) struct PackedPlan {
    nodes: Vec<PackedNode>,
    roots: Vec<usize>,
}

pub(in crate::cluster) struct UnpackedPlan {
    pub nodes: Vec<Plan>,
    pub roots: Vec<Plan>,
    /// The position of each node that only stands in for one of the client's.
    pub on_client: HashMap<Plan, usize>,
}

#[derive(Clone, Serialize, Deserialize)]
struct PackedNode {
    /// `None` if the client runs it.
    op: Option<Op>,
    inputs: Vec<usize>,
    schema: Vec<Type>,
    origin: Option<(Arc<str>, Option<Span>)>,
}

/// Whether a node's result depends on the order of all rows, on chance or on the client's files.
pub(in crate::cluster) fn needs_client(op: &Op) -> bool {
    matches!(op, Op::Top { .. } | Op::Accumulate(_) | Op::Random(_) | Op::Cycles) || reads_files(op)
}

/// False if the client would have to take part in the rounds of a recursion.
pub(crate) fn is_distributable(nodes: &[Plan]) -> bool {
    let recursions: HashSet<Scope> = nodes.iter().filter_map(|plan| Some(plan.op.recursion()?.0)).collect();
    let recurs = |input: &Plan| matches!(input.op, Op::Variable { scope, .. } if recursions.contains(&scope));
    !nodes.iter().any(|plan| plan.inputs.iter().any(recurs) && needs_client(&plan.op))
}

impl PackedPlan {
    /// `nodes` are those under `roots`, in post order.
    pub fn of(roots: &[Plan], nodes: &[Plan]) -> Result<Self> {
        nodes.iter().try_for_each(refuse_user_functions)?;
        let places: HashMap<&Plan, usize> = nodes.iter().zip(0..).collect();
        let placed = |plans: &[Plan]| plans.iter().map(|plan| places[plan]).collect();
        let node = |plan: &Plan| {
            let (op, inputs) = match &plan.op {
                op if !needs_client(op) => (Some(op.clone()), &plan.inputs[..]),
                Op::Kernel(..) => (Some(Op::Union), &plan.inputs[..1]),
                _ => (None, &plan.inputs[..]),
            };
            let origin = plan.origin.clone().map(|origin| (origin.table, origin.span));
            PackedNode { op, inputs: placed(inputs), schema: plan.schema.clone(), origin }
        };
        Ok(Self { nodes: nodes.iter().map(node).collect(), roots: placed(roots) })
    }

    pub fn unpack(self) -> Result<UnpackedPlan> {
        let (mut plans, mut on_client) = (Vec::<Plan>::new(), HashMap::new());
        let picked = |plans: &[Plan], places: &[usize]| {
            places.iter().map(|&place| plans.get(place).cloned().ok_or_else(malformed)).collect::<Result<_>>()
        };
        for PackedNode { op, inputs, schema, origin } in self.nodes {
            let (is_remote, op) = (op.is_none(), op.unwrap_or(STAND_IN));
            if reads_files(&op) {
                return Err(Error::program("a job may not read a worker's files"));
            }
            let origin = origin.map(|(table, span)| Origin::new(table, span));
            let plan = Plan::from(Node { op, inputs: picked(&plans, &inputs)?, schema, origin });
            if is_remote {
                on_client.insert(plan.clone(), plans.len());
            }
            plans.push(plan);
        }
        Ok(UnpackedPlan { roots: picked(&plans, &self.roots)?, nodes: plans, on_client })
    }
}

/// Every call in the expressions of an operator.
fn calls(op: &Op) -> Vec<Arc<Call>> {
    let exprs: Vec<&Expr> = match op {
        Op::Select(select) => select.steps.iter().filter_map(Step::expr).chain(&select.output).collect(),
        Op::Check { condition, .. } => vec![condition],
        Op::Kernel(kernel, _) => {
            kernel.term().iter().flat_map(|term| term.filter.iter().chain(&term.value)).collect()
        }
        _ => Vec::new(),
    };
    let mut calls = Vec::new();
    for expr in exprs {
        expr.walk(&mut |part| {
            if let Expr::Call(call) = part {
                calls.push(call.clone());
            }
        });
    }
    calls
}

fn reads_files(op: &Op) -> bool {
    calls(op).iter().any(|call| call.function == Function::ReadLines)
}

fn span_of(plan: &Plan) -> Option<Span> {
    plan.origin.as_ref()?.span.clone()
}

fn refuse_user_functions(plan: &Plan) -> Result<()> {
    let refuse = |NamedFunction { name, .. }: &NamedFunction, span: Option<Span>| {
        let message = format!("the function ${name} lives in this process, so a cluster cannot call it");
        let error = span.iter().fold(Error::program(message), Error::at);
        Err(error.with_help("write it as rules, or run without a cluster"))
    };
    let folds = if let Op::Reduce(reduction) = &plan.op { &reduction.folds[..] } else { &[] };
    for fold in folds {
        if let Fold::User(function) = fold {
            return refuse(function, span_of(plan));
        }
    }
    calls(&plan.op).iter().try_for_each(|call| match &call.function {
        Function::User(function) => refuse(function, call.span.clone()),
        _ => Ok(()),
    })
}

/// Makes a worker's error point into the real text of one of `nodes`.
pub(in crate::cluster) fn restore_source(nodes: &[Plan], error: Error) -> Error {
    let of_calls = nodes.iter().flat_map(|plan| calls(&plan.op)).filter_map(|call| call.span.clone());
    let spans = nodes.iter().filter_map(span_of).chain(of_calls);
    let sources: HashMap<_, _> = spans.map(|span| (alias(&span.source), span.source)).collect();
    error.map_span(|span| Some(Span { source: sources.get(&span.source.name)?.clone(), ..span }))
}

/// Workers know a text only by a name made from its address.
fn alias(source: &Arc<Source>) -> String {
    if source.text.is_empty() { source.name.clone() } else { format!("{:p}", Arc::as_ptr(source)) }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (alias(&self.source), &self.bytes).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (name, bytes) = <(String, Range<usize>)>::deserialize(deserializer)?;
        Ok(Self { source: Arc::new(Source { name, text: String::new() }), bytes })
    }
}

const CODE_STAYS: &str = "a caller's function cannot be sent";

impl Serialize for NamedFunction {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Err(ser::Error::custom(CODE_STAYS))
    }
}

impl<'de> Deserialize<'de> for NamedFunction {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(de::Error::custom(CODE_STAYS))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worker_refuses_to_read_its_files() {
        let path = Expr::Constant("notes.txt".into());
        let plan = [Plan::row(vec![Expr::call(Function::ReadLines, vec![path], Type::String.list(), None)])];
        let mut packed = PackedPlan::of(&plan, &plan).unwrap();
        assert_eq!(packed.clone().unpack().unwrap().on_client.len(), 1, "the client keeps the node");
        packed.nodes[0].op = plan[0].as_select().cloned().map(Op::Select);
        assert!(packed.unpack().err().unwrap().message().contains("may not read"));
    }
}

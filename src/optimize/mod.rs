//! Rewrites a plan into a normal form, hands the parts that fit to kernels, and chooses
//! the operators of the physical plan.
//!
//! Recognition looks at algebra alone. Names, atom order, helper tables and the source
//! language are gone by the time it runs.

mod attributes;
mod candidates;
mod count_branches;
mod count_levels;
mod count_twins;
mod device_operators;
mod drop_absent_inputs;
mod edge_body;
mod group_by_end;
mod joins;
mod log;
mod merge_bodies;
mod physical;
mod push_down_demand;
mod query;
mod reachability;
mod recognize_closure;
mod recognize_degree_test;
mod recognize_intersect;
mod recognize_propagate;
mod recognize_spmv;
mod recognize_sweep;
mod recognize_topological;
mod regions;
mod regroup_product;
mod remarks;
mod rewrites;
mod stored_order;
mod strategy;
mod symmetry;
mod total_by_end;

pub(crate) use attributes::Known;
pub(crate) use candidates::Layout;
pub(crate) use drop_absent_inputs::drop_absent_inputs;
pub(crate) use log::Log;
pub(crate) use physical::{Site, Target, plan_physical};
pub(crate) use remarks::{Remarks, remarks};
pub(crate) use rewrites::scanned_columns;

use attributes::Attributes;
use query::Query;
use strategy::{Strategy, bottom_up, first_of, until_stable};

use crate::plan::{Expr, Function, Kernel, Node, Op, Plan, Reduction, Role};
use crate::storage::Type;

/// A result of a plan.
#[derive(Clone)]
pub(crate) struct Root {
    pub name: String,
    pub plan: Plan,
    /// Whether its rows are the items of inner lists.
    pub is_nested: bool,
}

impl Root {
    pub fn new(name: &str, plan: Plan) -> Self {
        Self { name: name.to_owned(), plan, is_nested: false }
    }
}

/// Why a node reaches no kernel and, after a semicolon, what to change, in words for `explain`.
type Miss = &'static str;

/// `None` if the node is not of the kind that the kernel replaces.
type Recognized = Option<Result<Plan, Miss>>;

type Recognizer = fn(&Plan, &Attributes) -> Recognized;

/// The recognizers that can say why they failed, in the order they are tried.
const RECOGNIZERS: &[(&str, Recognizer)] = &[
    ("recognize_closure", recognize_closure::recognize_closure),
    ("recognize_propagate", recognize_propagate::recognize_propagate),
    ("recognize_spmv", recognize_spmv::recognize_spmv),
    ("recognize_topological", recognize_topological::recognize_topological),
];

/// The result has a root for each of `roots`.
pub(crate) fn optimize(roots: &[Plan], known: Known, log: &Log) -> Vec<Plan> {
    let mut roots = normalize(roots, known, log);
    let unlogged = Log::default();
    let sweep = |plan: &Plan, attributes: &Attributes| {
        let has_no_kernel = |_: &Plan| aggregate_kernels(&unlogged).apply(plan, attributes).is_none();
        recognize_sweep::recognize_sweep(plan, attributes).filter(has_no_kernel)
    };
    let shortcuts = sweep.logged("recognize_sweep", log).or(first_of!(log; count_branches::count_branches));
    let shortened = bottom_up(&roots, known, &shortcuts);
    if shortened != roots {
        roots = normalize(&shortened, known, log);
    }
    // These leave kernels in the plan, which normalizing must not see.
    let without_pairs = first_of! {
        log;
        count_twins::count_twins,
        count_levels::count_levels,
        group_by_end::group_by_end,
        total_by_end::total_by_end,
    };
    let roots = bottom_up(&roots, known, &without_pairs);
    // An aggregate has to see its bodies whole, so what is left of the joins comes second.
    let joins =
        first_of!(log; recognize_intersect::list_cycles, recognize_degree_test::recognize_degree_test);
    let roots = bottom_up(&bottom_up(&roots, known, &aggregate_kernels(log)), known, &joins);
    push_down_demand::push_down_demand(&roots, known, log)
}

pub(crate) fn normalize(roots: &[Plan], known: Known, log: &Log) -> Vec<Plan> {
    until_stable(roots, |roots| {
        let rewritten = bottom_up(&rewrites::prune_loops(roots, log), known, &rewrites::local(log));
        rewrites::prune_columns(&rewritten, log)
    })
}

fn aggregate_kernels(log: &Log) -> impl Strategy {
    let recognize = move |plan: &Plan, attributes: &Attributes| {
        RECOGNIZERS.iter().find_map(|(name, recognize)| {
            recognize(plan, attributes)?.ok().inspect(|_| log.record(name, Some(plan)))
        })
    };
    first_of!(log; recognize_intersect::count_cycles).or(recognize)
}

/// A kernel that computes what `general` does, from `operands`.
fn kernel_node(kernel: Kernel, general: &Plan, operands: impl IntoIterator<Item = (Role, Plan)>) -> Plan {
    let (roles, mut inputs): (_, Vec<Plan>) = operands.into_iter().unzip();
    inputs.insert(0, general.clone());
    Node { op: Op::Kernel(kernel, roles), inputs, ..Node::clone(general) }.into()
}

/// A reduction with each body that `rewrite` accepts replaced, unless it accepts none.
fn map_bodies(reduce: &Plan, rewrite: impl Fn(&Plan) -> Option<Plan>) -> Option<Plan> {
    let bodies = reduce.inputs[0].branches();
    let rewritten = Vec::from_iter(bodies.iter().map(|body| rewrite(body).unwrap_or_else(|| body.clone())));
    (rewritten != bodies).then(|| reduce.with_inputs(vec![Plan::union(reduce.schema.clone(), rewritten)]))
}

fn as_matrices(plans: impl IntoIterator<Item = Plan>) -> impl Iterator<Item = (Role, Plan)> {
    plans.into_iter().map(|plan| (Role::Matrix, plan))
}

/// A kernel's long count in the type of the column that `table` keeps it in.
fn count_as(count: Expr, ty: &Type, table: &Plan) -> Expr {
    let span = table.origin.as_ref().and_then(|origin| origin.span.clone());
    if count.ty() == *ty { count } else { Expr::call(Function::Cast, vec![count], ty.clone(), span) }
}

/// Makes each row of a body of `table` fold as `count` copies of it would. `None` if a fold cannot.
fn repeat_terms(body: &mut Query, count: &Expr, reduction: &Reduction, table: &Plan) -> Option<()> {
    for (fold, column) in reduction.placed_folds() {
        let term = &mut body.output[column];
        *term = fold.repeated(term, count_as(count.clone(), &term.ty(), table))?;
    }
    Some(())
}

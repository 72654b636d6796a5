//! Tells that a recursion is reachability in some graph, so that its pairs need not be listed.

use super::attributes::Attributes;
use super::query::Query;
use super::recognize_closure::recognize_closure;
use crate::plan::{Kernel, Link, Matrix, Op, Plan, Role};

/// The pairs that a path of `edges` joins.
pub(super) struct Reachability {
    pub edges: Plan,
    /// The pairs `(v, v)`, if one end of a path must be such a vertex. The path may then be empty.
    pub anchors: Option<Plan>,
}

impl Reachability {
    pub fn of(plan: &Plan, attributes: &Attributes) -> Option<Self> {
        let kernel = recognize_closure(plan, attributes)?.ok()?;
        let Op::Kernel(Kernel::Closure(closure), _) = &kernel.op else { return None };
        let paths = closure.as_paths()?;
        let pairs = |link: &Link| {
            let Matrix::Given(index) = link.matrix else { return None };
            let given = kernel.operands_as(Role::Matrix).nth(index)?;
            Some(if link.transposed { given.project([1, 0]) } else { given.clone() })
        };
        let union = |links: &[Link]| {
            Some(Plan::union(plan.schema.clone(), links.iter().map(pairs).collect::<Option<_>>()?))
        };
        let seeds = union(&paths.seeds)?;
        if paths.closes_seeds() {
            return Some(Self { edges: seeds, anchors: None });
        }
        let is_diagonal = |seed: &Plan| matches!(&Query::of(seed).output[..], [a, b] if a == b);
        let edges = union(&[&paths.before[..], &paths.after].concat())?;
        (paths.is_one_sided() && seeds.branches().iter().all(is_diagonal))
            .then_some(Self { edges, anchors: Some(seeds) })
    }
}

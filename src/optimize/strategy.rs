//! Rewrites as partial functions, the ways to combine them, and the one traversal.

use std::hash::{Hash, Hasher};

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::Log;
use super::attributes::{Attributes, Known};
use crate::plan::{Op, Plan};
use crate::storage::Type;

/// Gives an equivalent of a node, or `None` where it does not apply.
pub(super) trait Strategy: Sized {
    fn apply(&self, plan: &Plan, attributes: &Attributes) -> Option<Plan>;

    /// `other` where this does not apply.
    fn or(self, other: impl Strategy) -> impl Strategy {
        move |plan: &Plan, attributes: &Attributes| {
            self.apply(plan, attributes).or_else(|| other.apply(plan, attributes))
        }
    }

    /// This, with an entry in `log` each time that it applies.
    fn logged(self, name: &str, log: &Log) -> impl Strategy {
        move |plan: &Plan, attributes: &Attributes| {
            self.apply(plan, attributes).inspect(|_| log.record(name, Some(plan)))
        }
    }

    /// This, then again on its result, for as long as it applies.
    fn repeated(self) -> impl Strategy {
        move |plan: &Plan, attributes: &Attributes| {
            std::iter::successors(self.apply(plan, attributes), |plan| self.apply(plan, attributes)).last()
        }
    }
}

/// The first of some rewrites that applies, logged under the name of its function.
macro_rules! first_of {
    ($log:expr; $module:ident::$rewrite:ident $(, $modules:ident::$rewrites:ident)* $(,)?) => {
        $module::$rewrite.logged(stringify!($rewrite), $log)
            $(.or($modules::$rewrites.logged(stringify!($rewrites), $log)))*
    };
}

pub(super) use first_of;

impl<F: Fn(&Plan, &Attributes) -> Option<Plan>> Strategy for F {
    fn apply(&self, plan: &Plan, attributes: &Attributes) -> Option<Plan> {
        self(plan, attributes)
    }
}

/// Tries `strategy` once on every node, inputs first.
///
/// A shared node is rewritten once and stays shared, and nodes that come out equal become one.
pub(super) fn bottom_up(roots: &[Plan], known: Known, strategy: &impl Strategy) -> Vec<Plan> {
    let nodes = Plan::post_order(roots);
    let mut attributes = Attributes::new(roots, &nodes, known);
    let mut rewritten: HashMap<&Plan, Plan> = HashMap::with_capacity(nodes.len());
    let mut distinct = HashMap::with_capacity(nodes.len());
    for node in &nodes {
        let inputs: Vec<Plan> = node.inputs.iter().map(|input| rewritten[input].clone()).collect();
        let rebuilt = if inputs == node.inputs { node.clone() } else { node.with_inputs(inputs) };
        let result = match strategy.apply(&rebuilt, &attributes) {
            Some(result) if is_better_named(node, &result) && !result.inputs.is_empty() => {
                result.with_origin(node.origin.clone())
            }
            result => result.unwrap_or(rebuilt),
        };
        let known: &mut Plan = distinct.entry(Content(result.clone())).or_insert_with(|| result.clone());
        // An input that takes its only user's place takes its table's name too.
        if is_better_named(&result, known) && attributes.has_one_use(known) {
            *known = result;
        }
        let result = known.clone();
        attributes.replace(node, &result);
        // Fusing a long chain would otherwise keep a copy of it for each link.
        for input in node.inputs.iter().filter(|_| result.as_select().is_some()) {
            let is_absorbed = |select: &Plan| {
                attributes.has_one_use(select) && *select != result && !result.inputs.contains(select)
            };
            if let Entry::Occupied(entry) = rewritten.entry(input)
                && entry.get().as_select().is_some()
                && is_absorbed(entry.get())
            {
                attributes.forget(entry.get());
                distinct.remove(&Content(entry.remove()));
            }
        }
        rewritten.insert(node, result);
    }
    roots.iter().map(|root| rewritten[root].clone()).collect()
}

/// Whether `plan` has an origin that `other` lacks, or adds the names of the columns to it.
fn is_better_named(plan: &Plan, other: &Plan) -> bool {
    match (&plan.origin, &other.origin) {
        (Some(own), Some(other)) => {
            own.table == other.table && own.columns.len() > 0 && other.columns.len() == 0
        }
        (own, _) => own.is_some(),
    }
}

/// A node, as equal to any other that computes the same from the same inputs.
struct Content(Plan);

impl Content {
    fn parts(&self) -> (&Op, &[Plan], &[Type]) {
        (&self.0.op, &self.0.inputs, &self.0.schema)
    }
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        self.parts() == other.parts()
    }
}

impl Eq for Content {}

impl Hash for Content {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.parts().hash(state);
    }
}

/// Runs `pass` until it changes nothing. Every pass leaves a correct plan, so the bound is safe.
pub(super) fn until_stable(roots: &[Plan], pass: impl Fn(&[Plan]) -> Vec<Plan>) -> Vec<Plan> {
    const MOST_PASSES: usize = 32;
    let mut roots = roots.to_vec();
    for _ in 0..MOST_PASSES {
        let next = pass(&roots);
        if next == roots {
            break;
        }
        roots = next;
    }
    roots
}

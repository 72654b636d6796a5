//! What is known about a node's rows, worked out on demand and cached for one pass.

mod loop_keys;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use self::loop_keys::LoopKeys;
use super::query::{Atom, Query};
use super::symmetry::symmetrized;
use crate::plan::{Expr, Function, Measure, Op, Plan, Scope, Step, Window};
use crate::storage::Facts;

/// What is known of the data that a plan will read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Known<'a> {
    /// Of the bound graph.
    pub facts: Option<&'a Facts>,
    /// Stored tables that will be read again and again, as when the caller runs a loop of its own.
    pub invariant: &'a [Arc<str>],
}

pub(super) struct Attributes<'a> {
    known: Known<'a>,
    uses: HashMap<Plan, usize>,
    fixpoints: HashSet<Scope>,
    loop_keys: LoopKeys,
    properties: RefCell<HashMap<Plan, Rc<Properties>>>,
}

/// Each is `None`, false or empty unless it is certain.
#[derive(Clone, Default)]
pub(super) struct Properties {
    /// Columns on which no two rows agree.
    pub key: Option<Vec<usize>>,
    /// Swapping the first two columns gives the same rows.
    pub symmetric: bool,
    /// The first two columns differ in every row.
    pub loop_free: bool,
    /// The rows are the bound graph's edges, so they are a matrix already.
    pub graph_edges: bool,
    /// The fixpoints and loops from whose one round to the next the rows can change.
    pub scopes: BTreeSet<Scope>,
}

impl<'a> Attributes<'a> {
    /// `nodes` are all those under `roots`.
    pub fn new(roots: &[Plan], nodes: &[Plan], known: Known<'a>) -> Self {
        let mut uses = HashMap::new();
        for used in nodes.iter().flat_map(|node| &node.inputs).chain(roots) {
            *uses.entry(used.clone()).or_default() += 1;
        }
        let mut this = Self {
            known,
            uses,
            fixpoints: nodes.iter().filter_map(|node| Some(node.op.recursion()?.0)).collect(),
            loop_keys: LoopKeys::new(),
            properties: RefCell::default(),
        };
        loop_keys::infer(nodes, &mut this);
        this
    }

    /// Forgets all that followed from other keys.
    fn assume(&mut self, keys: LoopKeys) {
        self.loop_keys = keys;
        self.properties.get_mut().clear();
    }

    /// Notes that the users of `old` now use `new`. Called on inputs first, it also keeps
    /// [`of`](Self::of) from recursing deeply.
    pub fn replace(&mut self, old: &Plan, new: &Plan) {
        if old != new {
            let uses = self.uses.get(old).copied().unwrap_or_default();
            *self.uses.entry(new.clone()).or_default() += uses;
        }
        self.of(new);
    }

    /// Lets go of a node that has lost its only user.
    pub fn forget(&mut self, plan: &Plan) {
        self.uses.remove(plan);
        self.properties.get_mut().remove(plan);
    }

    /// Of the bound graph.
    pub fn facts(&self) -> Option<&Facts> {
        self.known.facts
    }

    pub fn has_one_use(&self, plan: &Plan) -> bool {
        self.uses.get(plan) == Some(&1)
    }

    /// Whether what is built on these rows will serve later runs too.
    pub fn outlives_the_run(&self, plan: &Plan) -> bool {
        matches!(&plan.op, Op::Scan { name, .. } if self.known.invariant.contains(name))
    }

    pub fn is_recursive(&self, plan: &Plan) -> bool {
        self.of(plan).scopes.iter().any(|scope| self.fixpoints.contains(scope))
    }

    /// Whether no two rows agree on all the columns that `chosen` accepts.
    pub fn is_keyed_by(&self, plan: &Plan, chosen: impl Fn(usize) -> bool) -> bool {
        self.of(plan).key.as_ref().is_some_and(|key| key.iter().all(|&column| chosen(column)))
    }

    pub fn of(&self, plan: &Plan) -> Rc<Properties> {
        if let Some(known) = self.properties.borrow().get(plan) {
            return known.clone();
        }
        let scopes = plan.scopes(plan.inputs.iter().flat_map(|input| self.of(input).scopes.clone()));
        let properties = Rc::new(Properties { scopes, ..self.of_rows(plan) });
        self.properties.borrow_mut().insert(plan.clone(), properties.clone());
        properties
    }

    fn of_rows(&self, plan: &Plan) -> Properties {
        let keyed =
            |columns: usize| Properties { key: Some((0..columns).collect()), ..Properties::default() };
        let with_key = |key| Properties { key, ..Properties::default() };
        let variable = |scope, index| with_key(self.loop_keys.get(&(scope, index)).cloned().flatten());
        match &plan.op {
            Op::Variable { scope, index } => variable(*scope, *index),
            Op::Output(index) if let Op::Loop { scope } = plan.inputs[0].op => variable(scope, *index),
            Op::ReadPass | Op::WritePass => with_key(loop_keys::of_pass(plan, self)),
            Op::Scan { key: Some(key), .. } => keyed(*key),
            Op::Nodes | Op::Cycles => keyed(1),
            Op::Edges => {
                let holds = |fact: fn(&Facts) -> bool| self.known.facts.is_some_and(fact);
                Properties {
                    symmetric: holds(|facts| facts.symmetric),
                    loop_free: holds(|facts| !facts.self_loops),
                    graph_edges: true,
                    ..keyed(if holds(|facts| !facts.parallel_edges) { 2 } else { plan.schema.len() })
                }
            }
            Op::Reduce(reduction) => match symmetrized(plan, self) {
                Some(half) => {
                    let half = self.of(&half);
                    Properties {
                        symmetric: true,
                        loop_free: half.loop_free,
                        graph_edges: half.graph_edges,
                        ..keyed(reduction.keys)
                    }
                }
                None if self.is_keyed_by(&plan.inputs[0], |column| column < reduction.keys) => {
                    with_key(self.of(&plan.inputs[0]).key.clone())
                }
                None => keyed(reduction.keys),
            },
            Op::Output(index) => match plan.inputs[0].op.recursion() {
                Some((_, reductions)) => keyed(reductions[*index].keys),
                None => Properties::default(),
            },
            Op::Window(Window { segment, measure: Measure::Position { .. }, .. }) => Properties {
                key: Some((0..*segment).chain([plan.schema.len() - 1]).collect()),
                ..Properties::default()
            },
            Op::Window(Window { measure: Measure::Running { with_remainders: true, .. }, .. }) => {
                Properties::default()
            }
            Op::Window(window) => {
                let is_copied =
                    |key: &Vec<usize>| key.iter().all(|&at| at < window.copied_columns(plan.schema.len()));
                Properties {
                    key: self.of(&plan.inputs[0]).key.clone().filter(is_copied),
                    ..Properties::default()
                }
            }
            Op::Check { .. } | Op::Kernel(..) => Properties::clone(&self.of(&plan.inputs[0])),
            Op::Select(_) => self.of_select(plan),
            Op::Union => with_key(self.key_of_disjoint(&plan.inputs)),
            _ => Properties::default(),
        }
    }

    fn of_select(&self, plan: &Plan) -> Properties {
        let key = self.key_of(&Query::of(plan));
        match plan.as_edge_view() {
            Some((input, _)) => Properties { key, ..Properties::clone(&self.of(input)) },
            None => Properties { key, ..Properties::default() },
        }
    }

    /// Of a union of two, if one has only rows whose first column the other lacks, as `$replace` makes.
    fn key_of_disjoint(&self, parts: &[Plan]) -> Option<Vec<usize>> {
        let [a, b] = parts else { return None };
        let is_first = |query: &Query, variable: Option<usize>| {
            variable.is_some() && query.output.first().and_then(Expr::as_variable) == variable
        };
        let excludes = |own: &Plan, other: &Plan| {
            let (own, rows) = (Query::of(own), Query::of(other));
            own.clauses.iter().any(|clause| match (&clause.step, &clause.input) {
                (Step::Absent(terms), Some(input)) if let [first, rest @ ..] = &terms[..] => {
                    let gives_first =
                        |atom: &Atom| atom.input == *input && is_first(&rows, Some(atom.variables[0]));
                    is_first(&own, *first)
                        && rest.iter().all(Option::is_none)
                        && (input == other || rows.atoms.iter().any(gives_first))
                }
                _ => false,
            })
        };
        let are_keyed = parts.iter().all(|part| self.is_keyed_by(part, |column| column == 0));
        (are_keyed && (excludes(a, b) || excludes(b, a))).then(|| vec![0])
    }

    /// Starts from all output columns, and drops each that the others can do without.
    fn key_of(&self, query: &Query) -> Option<Vec<usize>> {
        let mut key: Vec<usize> = (0..query.output.len()).collect();
        if !self.determines_match(query, &key) {
            return None;
        }
        for column in (0..key.len()).rev() {
            key.remove(column);
            if !self.determines_match(query, &key) {
                key.insert(column, column);
            }
        }
        Some(key)
    }

    /// Whether the values of these output columns leave at most one row of every atom.
    fn determines_match(&self, query: &Query, columns: &[usize]) -> bool {
        let mut known: HashSet<usize> =
            columns.iter().filter_map(|&column| query.output[column].as_variable()).collect();
        if query.clauses.iter().any(|clause| matches!(clause.step, Step::Unnest(..))) {
            return false;
        }
        let mut open: Vec<_> = query.atoms.iter().collect();
        loop {
            let before = known.len() + query.atoms.len() - open.len();
            for clause in &query.clauses {
                known.extend(determined(&clause.step, &known));
            }
            open.retain(|atom| {
                let is_found =
                    self.is_keyed_by(&atom.input, |column| known.contains(&atom.variables[column]));
                known.extend(atom.variables.iter().filter(|_| is_found));
                !is_found
            });
            if open.is_empty() || before == known.len() + query.atoms.len() - open.len() {
                break;
            }
        }
        open.is_empty()
    }
}

/// The variable to which a step gives one value, once the `known` ones have theirs.
fn determined(step: &Step, known: &HashSet<usize>) -> Option<usize> {
    let is_known =
        |value: &Expr| !value.calls_user() && value.variables().iter().all(|it| known.contains(it));
    match (step, step.expr()?.as_call()) {
        (Step::Bind(variable, value), _) => is_known(value).then_some(*variable),
        (Step::Filter(_), Some((Function::Equal, [a, b]))) => {
            // Zero equals minus zero, and a row may hold either.
            let is_exact = |own: &Expr, value: &Expr| !own.ty().is_float() || value.variables().is_empty();
            [(a, b), (b, a)].into_iter().find_map(|(own, value)| {
                own.as_variable().filter(|_| is_known(value) && is_exact(own, value))
            })
        }
        _ => None,
    }
}

/// The variable that a condition equates with a constant.
pub(super) fn pinned_variable(condition: &Expr) -> Option<usize> {
    match condition.as_call()? {
        (Function::Equal, [Expr::Variable(variable, _), other] | [other, Expr::Variable(variable, _)]) => {
            other.variables().is_empty().then_some(*variable)
        }
        _ => None,
    }
}

//! Tells a search which of its rows are read, so that it can stop once those are final.
//!
//! Each atom that reads the search must fix its vertex, join that with some other table, or bound its value.
//! A search that stops early has the ancestors of those rows too, so a reader may also follow parents.

use hashbrown::{HashMap, HashSet};

use super::Log;
use super::attributes::{Attributes, Known, pinned_variable};
use super::query::Query;
use super::strategy::{Strategy, bottom_up};
use crate::plan::{Expr, Extreme, Function, Kernel, Node, Op, Plan, Propagate, Role, Scope, Step};
use crate::storage::{Type, Value};

/// The most nodes to look through for one reader, as the paths through a plan can be exponentially many.
const MOST_VISITS: usize = 256;

/// The values of an expression over a table's rows, or of a constant one, and what they are to the search.
type Operands = Vec<(Role, Option<Plan>, Expr)>;

pub(super) fn push_down_demand(roots: &[Plan], known: Known, log: &Log) -> Vec<Plan> {
    let (mut searched, mut fixpoints) = (HashSet::new(), HashMap::new());
    for node in Plan::post_order(roots) {
        if let Op::Fixpoint { scope, .. } = node.op {
            fixpoints.insert(scope, node.clone());
        }
        // To read its fallback would be to search again.
        searched.extend(as_search(&node).map(|_| node.inputs[0].clone()));
        if as_search(&node).is_some() || node.inputs.iter().any(|input| searched.contains(input)) {
            searched.insert(node);
        }
    }
    if searched.is_empty() {
        return roots.to_vec();
    }
    let readers = readers(roots);
    let restrict = |search: &Plan, attributes: &Attributes| {
        let (rule, mut operands) = (as_search(search).filter(|_| !roots.contains(search))?, Operands::new());
        for reader in readers.get(search)? {
            let (searched, fixpoints, assumed) = (&searched, &fixpoints, Vec::new());
            let mut demand = Demand { search, rule, attributes, searched, fixpoints, assumed, visits: 0 };
            for operand in demand.of_reader(reader)? {
                if !operands.contains(&operand) {
                    operands.push(operand);
                }
            }
        }
        let mut node = Node::clone(search);
        let Op::Kernel(_, roles) = &mut node.op else { return None };
        for (role, table, value) in operands {
            roles.push(role);
            node.inputs
                .push(table.map_or_else(|| Plan::row(vec![value.clone()]), |it| it.map(vec![value.clone()])));
        }
        Some(node.into())
    };
    bottom_up(roots, known, &restrict.logged("push_down_demand", log))
}

fn as_search(plan: &Plan) -> Option<&Propagate> {
    if let Op::Kernel(Kernel::Propagate(rule), _) = &plan.op { Some(rule) } else { None }
}

/// The users of each node. A kernel computes what its fallback does, so only that one's reads count.
fn readers(roots: &[Plan]) -> HashMap<&Plan, Vec<&Plan>> {
    let (mut readers, mut seen) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
    let mut pending = Vec::from_iter(roots);
    while let Some(node) = pending.pop() {
        let inputs = if let Op::Kernel(..) = node.op { &node.inputs[..1] } else { &node.inputs };
        if seen.insert(node) {
            inputs.iter().for_each(|input| readers.entry(input).or_default().push(node));
            pending.extend(inputs);
        }
    }
    readers
}

/// Each method gives `None` if it finds nothing that narrows the demand.
struct Demand<'a> {
    search: &'a Plan,
    rule: &'a Propagate,
    attributes: &'a Attributes<'a>,
    /// The nodes that depend on some search. None can be an operand, or two searches could wait for each other.
    searched: &'a HashSet<Plan>,
    fixpoints: &'a HashMap<Scope, Plan>,
    /// Columns of recursive tables that are being looked into, and so are covered by induction on the rounds.
    assumed: Vec<(Scope, usize, usize)>,
    visits: usize,
}

impl Demand<'_> {
    fn of_reader(&mut self, reader: &Plan) -> Option<Operands> {
        let (query, search, mut operands) =
            (Query::of(reader.as_select().and(Some(reader))?), self.search, Vec::new());
        for atom in (0..query.atoms.len()).filter(|&atom| query.atoms[atom].input == *search) {
            operands.extend(self.of_atom(&query, &[atom])?);
        }
        for clause in query.clauses.iter().filter(|clause| clause.input.as_ref() == Some(search)) {
            let Step::Absent(terms) = &clause.step else { return None };
            operands.extend(constant(&query, terms[0]?).or_else(|| self.joined(&query, terms[0]?, &[]))?);
        }
        Some(operands)
    }

    /// For the last of `atoms`, which read the search. The others wait for it, and so cannot narrow it.
    fn of_atom(&mut self, query: &Query, atoms: &[usize]) -> Option<Operands> {
        let variables = &query.atoms[*atoms.last()?].variables;
        constant(query, variables[0])
            .or_else(|| guards(query).find_map(|step| self.limit(query, step, *variables.get(1)?)))
            .or_else(|| self.joined(query, variables[0], atoms))
    }

    /// The bound in a filter that only values on the better side of it pass.
    fn limit(&self, query: &Query, step: &Step, value: usize) -> Option<Operands> {
        let Step::Filter(filter) = step else { return None };
        let is_value = |side: &Expr| match side.as_call() {
            Some((Function::Cast, [inner])) => side.ty() != Type::Float && inner.as_variable() == Some(value),
            _ => side.as_variable() == Some(value) && side.ty().is_number(),
        };
        let (function, sides) = filter.as_call()?;
        let (bound, inwards) = match (function, sides, self.rule.extreme) {
            (Function::Equal, [own, bound] | [bound, own], _) if is_value(own) => (bound, None),
            (Function::Less | Function::LessOrEqual, [own, bound], Extreme::Min) if is_value(own) => {
                (bound, Some(Function::Subtract))
            }
            (Function::Less | Function::LessOrEqual, [bound, own], Extreme::Max) if is_value(own) => {
                (bound, Some(Function::Add))
            }
            _ => return None,
        };
        if let Some(variable) = bound.as_variable() {
            return query.atoms.iter().filter(|atom| self.is_at_hand(&atom.input)).find_map(|atom| {
                let column = atom.variables.iter().position(|&other| other == variable)?;
                Some(vec![(Role::Limit, Some(atom.input.clone()), atom.input.column(column))])
            });
        }
        let (ty, one) = (bound.ty(), Expr::Constant(Value::Int(1)));
        let last = match inwards.filter(|_| *function == Function::Less && ty.is_integer()) {
            Some(inwards) => Expr::call(inwards, vec![bound.clone(), one.cast(&ty, None)], ty, None),
            None => bound.clone(),
        };
        last.variables().is_empty().then(|| vec![(Role::Limit, None, last)])
    }

    /// Covers the values that a variable takes in an atom other than those that are `waiting`.
    fn joined(&mut self, query: &Query, variable: usize, waiting: &[usize]) -> Option<Operands> {
        (0..query.atoms.len()).filter(|atom| !waiting.contains(atom)).find_map(|index| {
            let atom = &query.atoms[index];
            let column = atom.variables.iter().position(|&other| other == variable)?;
            self.visits += 1;
            match column {
                _ if self.visits > MOST_VISITS => None,
                _ if atom.input != *self.search => self.of_column(&atom.input, column),
                0 => self.of_atom(query, &[waiting, &[index]].concat()),
                2 if self.rule.parent.is_some() => self.of_atom(query, &[waiting, &[index]].concat()),
                _ => None,
            }
        })
    }

    fn is_at_hand(&self, table: &Plan) -> bool {
        let scopes = &self.attributes.of(table).scopes;
        !self.searched.contains(table) && scopes.is_subset(&self.attributes.of(self.search).scopes)
    }

    fn of_column(&mut self, table: &Plan, column: usize) -> Option<Operands> {
        self.visits += 1;
        match &table.op {
            _ if self.visits > MOST_VISITS || table == self.search => None,
            _ if table.op == Op::Nodes || self.attributes.of(table).graph_edges => None,
            _ if self.is_at_hand(table) => {
                Some(vec![(Role::Wanted, Some(table.clone()), table.column(column))])
            }
            Op::Select(select) => {
                let (query, variable) = (Query::of(table), select.output[column].as_variable()?);
                constant(&query, variable).or_else(|| self.joined(&query, variable, &[]))
            }
            Op::Union => self.of_columns(&table.inputs, column),
            Op::Reduce(reduction) if column < reduction.keys => self.of_column(&table.inputs[0], column),
            Op::Kernel(..) => self.of_column(&table.inputs[0], column),
            Op::Output(index) => self.of_recursion(table.inputs[0].op.binds()?, *index, column),
            Op::Variable { scope, index } => self.of_recursion(*scope, *index, column),
            _ => None,
        }
    }

    fn of_columns(&mut self, tables: &[Plan], column: usize) -> Option<Operands> {
        Some(tables.iter().map(|table| self.of_column(table, column)).collect::<Option<Vec<_>>>()?.concat())
    }

    fn of_recursion(&mut self, scope: Scope, index: usize, column: usize) -> Option<Operands> {
        let fixpoint = self.fixpoints.get(&scope)?;
        let Op::Fixpoint { reductions, .. } = &fixpoint.op else { return None };
        if self.assumed.contains(&(scope, index, column)) {
            return Some(Vec::new());
        }
        (column < reductions[index].keys).then_some(())?;
        self.assumed.push((scope, index, column));
        let operands =
            self.of_columns(&[0, reductions.len()].map(|at| fixpoint.inputs[at + index].clone()), column);
        self.assumed.pop();
        operands
    }
}

/// The steps that run before any that can fail, as that must not meet a value that is not final.
fn guards(query: &Query) -> impl Iterator<Item = &Step> {
    query.clauses.iter().take_while(|clause| !clause.can_fail()).map(|clause| &clause.step)
}

/// The one vertex that a variable can be.
fn constant(query: &Query, variable: usize) -> Option<Operands> {
    let vertex = guards(query).find_map(|step| match step {
        Step::Bind(bound, value) if *bound == variable => value.variables().is_empty().then_some(value),
        Step::Filter(filter) if pinned_variable(filter) == Some(variable) => {
            filter.as_call()?.1.iter().find(|side| side.variables().is_empty())
        }
        _ => None,
    })?;
    Some(vec![(Role::Wanted, None, vertex.clone())])
}

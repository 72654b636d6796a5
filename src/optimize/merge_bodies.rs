//! Makes one body of the several that a recursion over edges has.
//!
//! Bodies that join the same tables become one with a conditional value. Any others follow the union of
//! their edges, in which a column tells the body that each came from.

use super::attributes::Attributes;
use super::query::{Atom, Clause, Query};
use crate::plan::{Expr, Extreme, Function, Names, Plan, Scope, Step};
use crate::storage::{Type, Value};

/// Each body that may match the same edge as another doubles the size of the value.
const MOST_OVERLAPPING: usize = 4;

/// There is at least one body. Each reads the recursion once, and follows an edge from its key.
pub(super) fn merge_bodies(
    bodies: &[Query],
    scope: Scope,
    extreme: Extreme,
    attributes: &Attributes,
) -> Query {
    let bodies = Vec::from_iter(bodies.iter().map(|body| aligned(body.clone(), scope, attributes)));
    over_one_join(&bodies, extreme).unwrap_or_else(|| over_a_union(&bodies, attributes))
}

/// Puts the recursive atom first. Variable 0 is then the target, and those of the atoms follow in order.
fn aligned(mut body: Query, scope: Scope, attributes: &Attributes) -> Query {
    body.atoms.sort_by_key(|atom| {
        let properties = attributes.of(&atom.input);
        (!properties.scopes.contains(&scope), !properties.graph_edges)
    });
    body.canonical_by_keys(1, attributes)
}

fn over_one_join(bodies: &[Query], extreme: Extreme) -> Option<Query> {
    let mut merged = bodies[0].clone();
    bodies.iter().all(|body| body.atoms == merged.atoms).then_some(())?;
    merged.clauses.retain(|clause| bodies.iter().all(|body| body.clauses.contains(clause)));
    let own_filters = |body: &Query| {
        let own = body.clauses.iter().filter(|clause| !merged.clauses.contains(clause));
        own.map(|clause| clause.as_filter().filter(|filter| !filter.can_fail()).cloned()).collect()
    };
    let filters: Vec<Vec<Expr>> = bodies.iter().map(own_filters).collect::<Option<_>>()?;
    let are_disjoint = filters.iter().enumerate().all(|(index, own)| {
        filters[..index].iter().all(|other| own.iter().any(|a| other.iter().any(|b| contradict(a, b))))
    });
    let conditions = Vec::from_iter(filters.into_iter().map(Expr::all));
    for (column, output) in merged.output.iter_mut().enumerate() {
        let values = Vec::from_iter(bodies.iter().map(|body| body.output[column].clone()));
        *output = if are_disjoint || values.iter().all(|value| value == output) {
            first_that_applies(&conditions, values)
        } else if column == 1 && values.len() <= MOST_OVERLAPPING && !values.iter().any(Expr::can_fail) {
            best_that_applies(&conditions, values, extreme)
        } else {
            return None;
        };
    }
    merged.clauses.splice(0..0, any(&conditions).map(|condition| Step::Filter(condition).into()));
    Some(merged)
}

fn over_a_union(bodies: &[Query], attributes: &Attributes) -> Query {
    let recursive = bodies[0].atoms[0].clone();
    let first_column = 1 + recursive.variables.len();
    let mut types = Vec::new();
    let mut parts = Vec::from_iter(bodies.iter().map(|body| Part::of(body, first_column, &mut types)));
    let mut conditions = vec![None; parts.len()];
    if parts.iter().any(|part| part.rest != parts[0].rest) {
        let tag = Expr::Variable(first_column + types.len(), Type::Int);
        for (index, (part, condition)) in parts.iter_mut().zip(&mut conditions).enumerate() {
            let index = Expr::Constant(Value::Int(index as i32));
            *condition = Some(Expr::condition(Function::Equal, [tag.clone(), index.clone()]));
            part.columns.resize(types.len(), None);
            part.columns.push(Some(index));
        }
        types.push(Type::Int);
    }
    let mut output =
        Vec::from_iter((0..parts[0].rest.len()).map(|at| {
            first_that_applies(&conditions, parts.iter().map(|part| part.rest[at].clone()).collect())
        }));
    let filter = output.pop().filter(|filter| *filter != ALWAYS);
    let edges = Vec::from_iter(parts.into_iter().map(|part| part.into_plan(&types, attributes)));
    let variables = [&bodies[0].variables[..first_column], &types].concat();
    let edges = Atom {
        input: Plan::union(edges[0].schema.clone(), edges),
        variables: [1, 0].into_iter().chain(first_column..variables.len()).collect(),
    };
    let clauses = Vec::from_iter(filter.map(|filter| Step::Filter(filter).into()));
    Query { variables, atoms: vec![recursive, edges], clauses, output, names: Names::default() }
}

const ALWAYS: Expr = Expr::Constant(Value::Bool(true));

/// One body's share of a union of edges.
struct Part {
    /// All that does not read the recursion.
    edges: Query,
    /// What it puts in each column after the two ends.
    columns: Vec<Option<Expr>>,
    /// Its output and then its filter, which read those columns.
    rest: Vec<Expr>,
}

impl Part {
    /// `types` are those of the union's columns so far. Bodies share them, so that their terms may come out equal.
    fn of(body: &Query, first_column: usize, types: &mut Vec<Type>) -> Self {
        let is_of_edge = |reads: &[usize]| !reads.iter().any(|read| (2..first_column).contains(read));
        let is_local = |clause: &Clause| !clause.can_fail() && is_of_edge(&clause.step.reads());
        let (clauses, later): (_, Vec<Clause>) = body.clauses.iter().cloned().partition(is_local);
        let filter = Expr::all(later.iter().filter_map(Clause::as_filter).cloned()).unwrap_or(ALWAYS);
        let mut columns = vec![None; types.len()];
        let mut to_column = |part: &Expr| {
            let (reads, ty) = (part.variables(), part.ty());
            let can_hoist = part.as_variable().is_some() || ty.is_number() && !part.can_fail();
            (can_hoist && is_of_edge(&reads) && *reads.last()? >= first_column).then_some(())?;
            let fits = |(held, own): (&Option<Expr>, &Type)| *own == ty && held.iter().all(|it| it == part);
            let at = columns.iter().zip(&*types).position(fits).unwrap_or_else(|| {
                types.push(ty.clone());
                columns.push(None);
                types.len() - 1
            });
            columns[at] = Some(part.clone());
            Some(Expr::Variable(first_column + at, ty))
        };
        let rest = body.output.iter().chain([&filter]).map(|expr| expr.replace(&mut to_column)).collect();
        let (atoms, output) = (body.atoms[1..].to_vec(), vec![body.variable(1), body.variable(0)]);
        Self { edges: Query { atoms, clauses, output, ..body.emptied() }, columns, rest }
    }

    fn into_plan(mut self, types: &[Type], attributes: &Attributes) -> Plan {
        self.columns.resize(types.len(), None);
        let filled = |(column, ty): (Option<Expr>, _)| column.unwrap_or_else(|| Expr::blank(ty));
        self.edges.output.extend(self.columns.into_iter().zip(types).map(filled));
        self.edges.into_plan(attributes)
    }
}

/// A condition of `None` always holds, here and below.
fn any(conditions: &[Option<Expr>]) -> Option<Expr> {
    let conditions = conditions.iter().cloned().collect::<Option<Vec<_>>>()?;
    conditions.into_iter().reduce(|left, right| Expr::condition(Function::Or, [left, right]))
}

fn conditional(condition: Option<Expr>, yes: Expr, no: Expr) -> Expr {
    match (condition, yes.ty()) {
        (Some(condition), ty) if yes != no => Expr::call(Function::If, vec![condition, yes, no], ty, None),
        _ => yes,
    }
}

/// Where some condition holds, the value that goes with the first such.
fn first_that_applies(conditions: &[Option<Expr>], mut values: Vec<Expr>) -> Expr {
    let last = values.remove(values.len() - 1);
    conditions.iter().zip(values).rfold(last, |rest, (own, value)| conditional(own.clone(), value, rest))
}

/// Where some condition holds, the best of the values that go with those.
fn best_that_applies(conditions: &[Option<Expr>], mut values: Vec<Expr>, extreme: Extreme) -> Expr {
    let function = if extreme == Extreme::Min { Function::Least } else { Function::Greatest };
    let last = values.remove(values.len() - 1);
    values.into_iter().enumerate().rfold(last, |rest, (index, value)| {
        let best = Expr::call(function.clone(), vec![value.clone(), rest.clone()], value.ty(), None);
        conditional(conditions[index].clone(), conditional(any(&conditions[index + 1..]), best, value), rest)
    })
}

/// Whether it is plain that no row passes both filters.
fn contradict(a: &Expr, b: &Expr) -> bool {
    use Function::*;
    let denies = |a: &Expr, b: &Expr| match (a.as_call(), b.as_call()) {
        (Some((Not, [denied])), _) => denied == b,
        (Some((Less, [w, x])), Some((Less | LessOrEqual, [y, z]))) => (w, x) == (z, y),
        (Some((NotEqual, [w, x])), Some((Equal, [y, z]))) => (w, x) == (y, z) || (w, x) == (z, y),
        (Some((Equal, [w, Expr::Constant(x)])), Some((Equal, [y, Expr::Constant(z)]))) => w == y && x != z,
        _ => false,
    };
    denies(a, b) || denies(b, a)
}

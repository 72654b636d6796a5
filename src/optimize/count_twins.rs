//! Counts a cyclic pattern by its wedges, where two of its variables are interchangeable and only counted.
//!
//! If `b` and `d` each lie between `a` and `c` in the same way, then `n` such paths give `n(n - 1)/2` matches with
//! `b < d`. The paths are a matrix product, which runs row by row.

use super::attributes::Attributes;
use super::query::{Atom, Clause, Query};
use super::stored_order::in_stored_order;
use super::{map_bodies, repeat_terms};
use crate::plan::{Expr, Fold, Function, Op, Plan, Reduction, Step};
use crate::storage::{Type, Value, sorted_set};

pub(super) fn count_twins(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let Op::Reduce(reduction) = &plan.op else { return None };
    map_bodies(plan, |body| {
        body.as_select().filter(|select| select.atoms.len() > 3 && !attributes.is_recursive(body))?;
        let written = Query::of(body);
        let mut spellings = in_stored_order(&written, attributes).into_iter().chain([(written, 1)]);
        spellings.find_map(|(query, copies)| {
            let mut pairs =
                (0..query.variables.len()).flat_map(|b| (0..query.variables.len()).map(move |d| [b, d]));
            let (mut query, count) = pairs.find_map(|twins| by_wedges(plan, &query, twins, attributes))?;
            let count = if copies == 1 {
                count
            } else {
                long(Function::Multiply, count, Expr::Constant(copies.into()))
            };
            repeat_terms(&mut query, &count, reduction, plan)?;
            Some(query.into_plan(attributes).with_origin(body.origin.clone()))
        })
    })
}

/// The query without the twins, and the number of matches that each of its own stands for.
fn by_wedges(
    plan: &Plan,
    query: &Query,
    [b, d]: [usize; 2],
    attributes: &Attributes,
) -> Option<(Query, Expr)> {
    (b != d && !query.output.iter().flat_map(Expr::variables).any(|read| read == b || read == d))
        .then_some(())?;
    let mut rest = query.clone();
    let is_between = |clause: &mut Clause| [b, d].iter().all(|twin| clause.step.reads().contains(twin));
    let between = Vec::from_iter(rest.clauses.extract_if(.., is_between));
    let tests = between.iter().map(Clause::as_comparison).collect::<Option<Vec<_>>>()?;
    let is_ordered = tests.contains(&(&Function::Less, b, d));
    tests
        .iter()
        .all(|&test| *test.0 == Function::NotEqual || test == (&Function::Less, b, d))
        .then_some(())?;
    let [mut wedge, mut other] = [b, d].map(|twin| Query {
        atoms: rest.atoms.extract_if(.., |atom| atom.variables.contains(&twin)).collect(),
        clauses: rest.clauses.extract_if(.., |clause| clause.step.reads().contains(&twin)).collect(),
        ..query.emptied()
    });
    let ends =
        sorted_set(wedge.atoms.iter().flat_map(|atom| &atom.variables).copied().filter(|&end| end != b));
    let [a, c] = ends[..] else { return None };
    other.unify(b, d);
    // What is below the lesser twin is below the greater, and the other way round.
    let bounds = |half: &Query, is_lower: bool| {
        let is_bound = |clause: &&Clause| matches!(clause.as_comparison(), Some((Function::Less, low, _)) if (low != b) == is_lower);
        Vec::from_iter(half.clauses.iter().filter(is_bound).filter(|_| is_ordered).cloned())
    };
    other.clauses.extend(bounds(&wedge, true));
    wedge.clauses.extend(bounds(&other, false));
    let is_test = |clause: &Clause, variables: &[usize]| {
        clause.step.binds().is_none()
            && !clause.can_fail()
            && clause.step.reads().iter().all(|read| variables.contains(read))
    };
    let is_set = |atom: &Atom| attributes.is_keyed_by(&atom.input, |_| true);
    let fits = a != d && c != d
        && has_all(&wedge, &other, attributes)
        && has_all(&other, &wedge, attributes)
        && wedge.atoms.iter().all(|atom| atom.variables.len() <= 2 && is_set(atom))
        && wedge.clauses.iter().all(|clause| is_test(clause, &[a, b, c]))
        // An edge between the ends makes triangles, which are quicker to find.
        && !rest.atoms.iter().any(|atom| atom.variables.contains(&a) && atom.variables.contains(&c));
    fits.then_some(())?;
    wedge.clauses.extend(rest.clauses.extract_if(.., |clause| is_test(clause, &[a, c])));
    wedge.atoms.extend(
        rest.atoms.extract_if(.., |atom| (atom.variables == [a] || atom.variables == [c]) && is_set(atom)),
    );
    // The end that bounds the middle goes first, so that its row is cut before it is followed.
    let is_bounded_by_c =
        wedge.clauses.iter().any(|clause| clause.as_comparison() == Some((&Function::Less, c, b)));
    let ends = if is_bounded_by_c { [c, a] } else { [a, c] };
    wedge.output = vec![query.variable(ends[0]), query.variable(ends[1]), Fold::ONE];
    let origin = plan.origin_of_step();
    let input = wedge.into_plan(attributes).reduce(Reduction::count(2)).with_origin(origin);
    let paths = rest.new_variable(Type::Long);
    rest.atoms.insert(0, Atom { input, variables: vec![ends[0], ends[1], paths] });
    let paths = rest.variable(paths);
    if tests.is_empty() {
        return Some((rest, long(Function::Multiply, paths.clone(), paths)));
    }
    rest.clauses.insert(0, Step::Filter(Expr::condition(Function::Less, [Fold::ONE, paths.clone()])).into());
    let pairs = long(Function::Multiply, paths.clone(), long(Function::Subtract, paths, Fold::ONE));
    Some((
        rest,
        if is_ordered { long(Function::Divide, pairs, Expr::Constant(Value::Long(2))) } else { pairs },
    ))
}

/// Whether a query has each atom and clause of another, perhaps with its ends swapped where that changes nothing.
fn has_all(query: &Query, other: &Query, attributes: &Attributes) -> bool {
    let has_atom = |wanted: &Atom| {
        let is_flipped = |atom: &Atom| {
            atom.input == wanted.input && atom.variables.iter().eq(wanted.variables.iter().rev())
        };
        query
            .atoms
            .iter()
            .any(|atom| atom == wanted || (attributes.of(&atom.input).symmetric && is_flipped(atom)))
    };
    let has_clause = |wanted: &Clause| {
        let flipped = wanted
            .as_comparison()
            .filter(|test| *test.0 == Function::NotEqual)
            .map(|(test, a, b)| (test, b, a));
        query
            .clauses
            .iter()
            .any(|clause| clause == wanted || (flipped.is_some() && clause.as_comparison() == flipped))
    };
    other.atoms.iter().all(has_atom) && other.clauses.iter().all(has_clause)
}

fn long(function: Function, a: Expr, b: Expr) -> Expr {
    Expr::call(function, vec![a, b], Type::Long, None)
}

//! Turns an aggregate over a join by `<`, `<=` or `!=` into sorts and passes, so that it is not quadratic.
//!
//! One atom is the *probe side*, and gives the keys. The rest of the body is the *build side*, and gives
//! the terms. Both are sorted together by their operand of the comparison, and each probe row gets the fold
//! of the build rows before it. In a self-join on like columns, each row is on both sides.

mod windows;

use super::attributes::Attributes;
use super::edge_body::inlined;
use super::query::{Atom, Clause, Query};
use crate::plan::{Expr, Fold, Function, Op, Plan, Reduction, Step};
use crate::storage::Type;

pub(super) fn recognize_sweep(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let Op::Reduce(reduction) = &plan.op else { return None };
    let can_run = |(fold, first): (&Fold, usize)| {
        fold.extreme().is_some() || (fold.is_elementary() && plan.schema[first].is_number())
    };
    if !reduction.placed_folds().all(can_run) || attributes.is_recursive(plan) {
        return None;
    }
    let bodies = plan.inputs[0].branches();
    let is_alone = bodies.iter().filter(|body| !adds_zeros(body, reduction)).count() <= 1;
    let swept = |body: &Plan| {
        let is_free = body.as_select()?.atoms.len() > 1 && attributes.has_one_use(body);
        let query = is_free.then(|| inlined(body))?;
        // The graph's rows are sorted already, and its joins have kernels.
        // Against single rows, a comparison is no more than a filter.
        let tables = query.atoms.iter().filter(|atom| !attributes.is_keyed_by(&atom.input, |_| false));
        if query.atoms.iter().any(|atom| attributes.of(&atom.input).graph_edges) || tables.count() < 2 {
            return None;
        }
        let sweep = |query: &Query, is_whole: bool| {
            let splits =
                (0..query.atoms.len()).filter_map(|probe_atom| Split::of(query, probe_atom, reduction.keys));
            // With an equality to join on, testing `!=` is cheaper than two sorts.
            splits.filter(|split| is_whole || split.equal.is_empty()).find_map(|split| {
                let is_reduced = is_whole && split.has_one_probe_row_per_key(attributes);
                let rows = split.sweep(reduction, is_reduced, is_alone, attributes)?;
                Some((rows.with_origin(body.origin.clone()), is_reduced))
            })
        };
        sweep(&query, true).or_else(|| {
            let sides = either_side(&query, attributes)?.into_iter().map(|side| Some(sweep(&side, false)?.0));
            Some((Plan::union(plan.schema.clone(), sides.collect::<Option<_>>()?), false))
        })
    };
    let swept: Vec<Option<(Plan, bool)>> = bodies.iter().map(swept).collect();
    if let [Some((rows, true))] = &swept[..] {
        return Some(rows.clone());
    }
    let changed: Vec<Plan> = swept
        .into_iter()
        .zip(bodies)
        .map(|(swept, body)| swept.map_or_else(|| body.clone(), |(rows, _)| rows))
        .collect();
    (changed != bodies).then(|| plan.with_inputs(vec![Plan::union(plan.schema.clone(), changed)]))
}

/// Whether a body changes no sum, as one that gives every key a default.
fn adds_zeros(body: &Plan, reduction: &Reduction) -> bool {
    body.as_select().is_some_and(|select| {
        reduction
            .placed_folds()
            .all(|(fold, first)| fold.is_idempotent() || fold.is_identity(&select.output[first]))
    })
}

/// A body that links its atoms by `a != b`, as one with `a < b` and one with `b < a`, and for floats
/// two more in which just one is NaN. Against a single row, the join is no more than a filter.
fn either_side(body: &Query, attributes: &Attributes) -> Option<Vec<Query>> {
    let is_linking = |reads: Vec<usize>| {
        !body.atoms.iter().any(|atom| reads.iter().all(|variable| atom.variables.contains(variable)))
    };
    let (at, [a, b]) = body.clauses.iter().enumerate().find_map(|(at, clause)| {
        let (Function::NotEqual, [a, b]) = clause.as_filter()?.as_call()? else { return None };
        (is_linking(clause.step.reads()) && !clause.can_fail()).then_some((at, [a, b]))
    })?;
    let with = |sides: [&Expr; 2]| {
        let mut side = body.clone();
        side.clauses[at] = Step::Filter(Expr::condition(Function::Less, sides.map(Expr::clone))).into();
        side
    };
    let has_single_row = body.atoms.iter().any(|atom| attributes.is_keyed_by(&atom.input, |_| false));
    let nan_tests = a.ty().is_float().then(|| [a, b].map(Expr::is_ordered));
    let pairs = [[a, b]].into_iter().chain(nan_tests.as_ref().map(|tests| tests.each_ref()));
    (!matches!(a.ty(), Type::Bytes | Type::List(_)) && !has_single_row)
        .then(|| pairs.flat_map(|[a, b]| [with([a, b]), with([b, a])]).collect())
}

/// A body in two halves: the probe side outputs the keys, and the build side the terms.
struct Split {
    probe: Query,
    build: Query,
    /// The operands of each equality between the halves, the probe side first.
    equal: Vec<[Expr; 2]>,
    bounds: Vec<Bound>,
}

/// A comparison between the halves.
struct Bound {
    of_probe: Expr,
    of_build: Expr,
    /// Whether the build operand has to be the lesser.
    is_upper: bool,
    is_strict: bool,
    /// Where it stood among the build side's clauses.
    place: usize,
}

impl Split {
    fn of(body: &Query, probe_atom: usize, keys: usize) -> Option<Self> {
        let mut build = Query { clauses: Vec::new(), ..body.clone() };
        let atom = build.atoms.remove(probe_atom);
        let probe =
            Query { atoms: vec![atom], output: build.output.drain(..keys).collect(), ..body.emptied() };
        let shared = probe.atoms[0].variables.iter().filter(|&&variable| build.matches_of(variable) > 0);
        let equal = shared.map(|&variable| [body.variable(variable), body.variable(variable)]).collect();
        let mut split = Self { probe, build, equal, bounds: Vec::new() };
        body.clauses.iter().try_for_each(|clause| split.add(clause))?;

        let Self { probe, build, equal, bounds } = &split;
        let mut linking = equal.iter().flatten().chain(bounds.iter().skip(1).map(|bound| &bound.of_probe));
        let tied: Vec<usize> = equal.iter().flat_map(|[_, of_build]| of_build.variables()).collect();
        let fits = probe.output.iter().all(|key| has(probe, &key.variables()))
            && build.output.iter().all(|term| has(build, &term.variables()))
            // Rows with no partner are computed too, so they must not fail.
            && !probe.exprs().any(Expr::can_fail)
            && !linking.any(Expr::can_fail)
            // Atoms that only the probe atom joins would be a product without it.
            && build.atoms.iter().any(|atom| tied.iter().all(|variable| atom.variables.contains(variable)));
        fits.then_some(split)
    }

    fn add(&mut self, clause: &Clause) -> Option<()> {
        let reads = clause.step.reads();
        if clause.step.binds().is_some() {
            return None;
        } else if let Some(half) =
            [&mut self.build, &mut self.probe].into_iter().find(|half| has(half, &reads))
        {
            half.clauses.push(clause.clone());
            return Some(());
        }
        let (function, [left, right]) = clause.as_filter()?.as_call()? else { return None };
        let divides = |of_probe: &Expr, of_build: &Expr| {
            has(&self.probe, &of_probe.variables()) && has(&self.build, &of_build.variables())
        };
        let is_upper = divides(right, left);
        let [of_probe, of_build] = if is_upper { [right, left] } else { [left, right] }.map(Expr::clone);
        let (is_strict, place) = (*function == Function::Less, self.build.clauses.len());
        match function {
            _ if !divides(&of_probe, &of_build) => return None,
            Function::Equal => self.equal.push([of_probe, of_build]),
            Function::Less | Function::LessOrEqual => {
                self.bounds.push(Bound { of_probe, of_build, is_upper, is_strict, place })
            }
            _ => return None,
        }
        Some(())
    }

    fn has_one_probe_row_per_key(&self, attributes: &Attributes) -> bool {
        let Atom { input, variables } = &self.probe.atoms[0];
        attributes
            .is_keyed_by(input, |column| self.probe.output.contains(&self.probe.variable(variables[column])))
    }
}

fn has(half: &Query, variables: &[usize]) -> bool {
    variables.iter().all(|&variable| half.matches_of(variable) > 0)
}

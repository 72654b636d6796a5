//! Turns an aggregate over a join by `<`, `<=` or `!=` into sorts and passes, so that it is not quadratic.
//!
//! One atom *asks*: it gives the keys. The rest of the body *offers* the terms. Both go into one
//! order by their side of the comparison, in which a row that asks gets the fold of all before it.
//! Where a table is joined with itself on like columns, each of its rows plays both parts.

mod windows;

use super::attributes::Attributes;
use super::edge_body::inlined;
use super::query::{Atom, Clause, Query};
use crate::plan::{Expr, Fold, Function, Op, Plan, Reduction, Step};
use crate::storage::Type;

pub(super) fn recognize_sweep(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let Op::Reduce(reduction) = &plan.op else { return None };
    let can_run = |(fold, first): (&Fold, usize)| {
        matches!(fold, Fold::Best { .. }) || (*fold == Fold::Sum && plan.schema[first].is_number())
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
        if query.atoms.iter().any(|atom| attributes.of(&atom.input).graph_edges) {
            return None;
        }
        let sweep = |query: &Query, is_whole: bool| {
            let splits = (0..query.atoms.len()).filter_map(|asker| Split::of(query, asker, reduction.keys));
            // With an equality to join on, testing `!=` is cheaper than two sorts.
            splits.filter(|split| is_whole || split.equal.is_empty()).find_map(|split| {
                let is_reduced = is_whole && split.asks_once_for_each_key(attributes);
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
    let is_zero = |term: &Expr| matches!(term, Expr::Constant(value) if value.as_f64() == Some(0.0));
    body.as_select().is_some_and(|select| {
        reduction.placed_folds().all(|(fold, first)| *fold != Fold::Sum || is_zero(&select.output[first]))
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

/// A body in two halves, whose outputs are the keys and the terms.
struct Split {
    asks: Query,
    offers: Query,
    /// The two sides of each equality between the halves, the asking side first.
    equal: Vec<[Expr; 2]>,
    bounds: Vec<Bound>,
}

/// A comparison between the halves.
struct Bound {
    asked: Expr,
    offered: Expr,
    /// Whether the offered side has to be the lesser.
    is_upper: bool,
    is_strict: bool,
    /// Where it stood among the offering half's clauses.
    place: usize,
}

impl Split {
    fn of(body: &Query, asker: usize, keys: usize) -> Option<Self> {
        let mut offers = Query { clauses: Vec::new(), ..body.clone() };
        let atom = offers.atoms.remove(asker);
        let asks =
            Query { atoms: vec![atom], output: offers.output.drain(..keys).collect(), ..body.emptied() };
        let shared = asks.atoms[0].variables.iter().filter(|&&variable| offers.matches_of(variable) > 0);
        let equal = shared.map(|&variable| [body.variable(variable), body.variable(variable)]).collect();
        let mut split = Self { asks, offers, equal, bounds: Vec::new() };
        body.clauses.iter().try_for_each(|clause| split.add(clause))?;

        let Self { asks, offers, equal, bounds } = &split;
        let mut linking = equal.iter().flatten().chain(bounds.iter().skip(1).map(|bound| &bound.asked));
        let tied: Vec<usize> = equal.iter().flat_map(|[_, offered]| offered.variables()).collect();
        let fits = asks.output.iter().all(|key| has(asks, &key.variables()))
            && offers.output.iter().all(|term| has(offers, &term.variables()))
            // Rows with no partner are computed too, so they must not fail.
            && !asks.exprs().any(Expr::can_fail)
            && !linking.any(Expr::can_fail)
            // Atoms that only the asking one joins would be a product without it.
            && offers.atoms.iter().any(|atom| tied.iter().all(|variable| atom.variables.contains(variable)));
        fits.then_some(split)
    }

    fn add(&mut self, clause: &Clause) -> Option<()> {
        let reads = clause.step.reads();
        if clause.step.binds().is_some() {
            return None;
        } else if let Some(half) =
            [&mut self.offers, &mut self.asks].into_iter().find(|half| has(half, &reads))
        {
            half.clauses.push(clause.clone());
            return Some(());
        }
        let (function, [left, right]) = clause.as_filter()?.as_call()? else { return None };
        let divides = |asked: &Expr, offered: &Expr| {
            has(&self.asks, &asked.variables()) && has(&self.offers, &offered.variables())
        };
        let is_upper = divides(right, left);
        let [asked, offered] = if is_upper { [right, left] } else { [left, right] }.map(Expr::clone);
        let (is_strict, place) = (*function == Function::Less, self.offers.clauses.len());
        match function {
            _ if !divides(&asked, &offered) => return None,
            Function::Equal => self.equal.push([asked, offered]),
            Function::Less | Function::LessOrEqual => {
                self.bounds.push(Bound { asked, offered, is_upper, is_strict, place })
            }
            _ => return None,
        }
        Some(())
    }

    fn asks_once_for_each_key(&self, attributes: &Attributes) -> bool {
        let Atom { input, variables } = &self.asks.atoms[0];
        attributes
            .is_keyed_by(input, |column| self.asks.output.contains(&self.asks.variable(variables[column])))
    }
}

fn has(half: &Query, variables: &[usize]) -> bool {
    variables.iter().all(|&variable| half.matches_of(variable) > 0)
}

//! A rank that is spelled as a count of the better rows, with its ties broken, is a position in a sort.

use crate::optimize::attributes::Attributes;
use crate::optimize::count_as;
use crate::optimize::query::{Atom, Query};
use crate::plan::{Expr, Fold, Function, Op, Plan, Step};
use crate::storage::{Type, Value};

/// Rewrites the select that reads the ranks, since the window also has the columns that it may join them with.
pub(super) fn rank_by_position(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let select = plan.as_select()?;
    let (place, ranking) = (0..select.atoms.len()).find_map(|place| {
        let counts = Some(&plan.inputs[place]).filter(|counts| attributes.has_one_use(counts))?;
        Some((place, Ranking::of(counts, attributes)?))
    })?;
    let Ranking { table, keys, segment, order, first } = ranking;
    let mut query = Query::of(plan);
    let Atom { input: counts, mut variables } = query.atoms.remove(place);
    let rank = variables.pop().filter(|rank| query.matches_of(*rank) == 0 && !variables.contains(rank))?;
    let is_same_row = |atom: &Atom| {
        atom.input == table && keys.iter().zip(&variables).all(|(&at, key)| atom.variables[at] == *key)
    };
    let row = match query.atoms.iter().position(is_same_row) {
        Some(same) => query.atoms.remove(same).variables,
        None => {
            let key = |column| keys.iter().position(|&key| key == column).map(|at| variables[at]);
            (0..table.schema.len())
                .map(|at| key(at).unwrap_or_else(|| query.new_variable(table.schema[at].clone())))
                .collect()
        }
    };
    let others = (0..table.schema.len()).filter(|column| !segment.contains(column));
    let columns = Vec::from_iter(segment.iter().copied().chain(others));
    let place_of = |column| columns.iter().position(|&other| other == column).unwrap_or_default();
    let position = query.new_variable(Type::Long);
    let value = Expr::call(
        Function::Add,
        vec![query.variable(position), Expr::Constant(Value::Long(first))],
        Type::Long,
        None,
    );
    query.clauses.insert(0, Step::Bind(rank, count_as(value, &query.variables[rank], &counts)).into());
    let ranked = |rows: Plan| {
        let order = order.iter().map(|&(column, descends)| (place_of(column), descends)).collect();
        let input = rows.project(columns.iter().copied()).numbered(segment.len(), order, None);
        let origin = counts.origin_of_step();
        let variables = columns.iter().map(|&column| row[column]).chain([position]).collect();
        let mut query = query.clone();
        query.atoms.insert(0, Atom { input: input.with_origin(origin), variables });
        query.into_plan(attributes).with_origin(plan.origin.clone())
    };
    // NaN is neither better nor worse than a number, so such rows are ranked among themselves.
    let leading = table.column(order[0].0);
    let parts = match leading.ty().is_float() {
        true => vec![
            table.filter(leading.is_ordered()),
            table.filter(Expr::condition(Function::Not, [leading.is_ordered()])),
        ],
        false => vec![table.clone()],
    };
    Some(Plan::union(plan.schema.clone(), parts.into_iter().map(ranked).collect()))
}

/// A count, for each row of a table, of the rows of its segment that come before it.
struct Ranking {
    table: Plan,
    /// The table's columns that the counts are keyed by.
    keys: Vec<usize>,
    segment: Vec<usize>,
    order: Vec<(usize, bool)>,
    /// The rank of a segment's first row.
    first: i64,
}

/// A count of the rows that equal a row in some columns, and come before it in one more.
struct Comparison {
    equal: Vec<usize>,
    column: usize,
    descends: bool,
    is_strict: bool,
}

/// A table and some of its columns.
type Keyed = (Plan, Vec<usize>);

impl Ranking {
    fn of(counts: &Plan, attributes: &Attributes) -> Option<Self> {
        let Op::Reduce(reduction) = &counts.op else { return None };
        (reduction.folds == [Fold::COUNT] && counts.schema[reduction.keys].is_integer()).then_some(())?;
        let (mut ranked, mut comparisons, mut defaults) = (None, Vec::new(), Vec::new());
        for body in counts.inputs[0].branches() {
            let mut query = Query::of(body);
            let Some(Expr::Constant(term)) = query.output.pop() else { return None };
            let own = match query.as_projection() {
                Some((table, keys)) => {
                    defaults.push(term.as_i64().filter(|first| (0..=1).contains(first))?);
                    (table.clone(), keys)
                }
                None => {
                    (term.as_i64() == Some(1)).then_some(())?;
                    let (own, found) = [0, 1].into_iter().find_map(|row| Comparison::all(&query, row))?;
                    comparisons.extend(found);
                    own
                }
            };
            (*ranked.get_or_insert_with(|| own.clone()) == own).then_some(())?;
        }
        let (table, keys) = ranked.filter(|(table, _)| !attributes.is_recursive(table))?;
        comparisons.sort_by_key(|comparison| comparison.equal.len());
        let (last, earlier) = comparisons.split_last()?;
        let is_next = |[a, b]: &[Comparison; 2]| {
            let is_equal = |column: &usize| b.equal.contains(column);
            b.equal.len() == a.equal.len() + 1 && a.equal.iter().all(is_equal) && is_equal(&a.column)
        };
        let fits = comparisons.array_windows().all(is_next)
            && earlier.iter().all(|comparison| comparison.is_strict)
            && comparisons[1..].iter().all(|comparison| !table.schema[comparison.column].is_float())
            && !table.schema[last.column].is_float()
            && attributes.is_keyed_by(&table, |column| column == last.column || last.equal.contains(&column))
            && attributes.is_keyed_by(&table, |column| keys.contains(&column))
            && (1..keys.len()).all(|at| !keys[..at].contains(&keys[at]))
            // The first row has a count only if it is compared with itself or has a default.
            && (!last.is_strict || !defaults.is_empty());
        let first = defaults.iter().sum::<i64>() + i64::from(!last.is_strict);
        let order = comparisons.iter().map(|comparison| (comparison.column, comparison.descends)).collect();
        fits.then(|| Self { table, keys, segment: comparisons[0].equal.clone(), order, first })
    }
}

impl Comparison {
    /// Of a self-join whose atom `row` gives the output: the table and those columns, and a comparison for each alternative.
    fn all(query: &Query, row: usize) -> Option<(Keyed, Vec<Self>)> {
        let ([a, b], [clause]) = (&query.atoms[..], &query.clauses[..]) else { return None };
        let (own, other) = if row == 0 { (&a.variables, &b.variables) } else { (&b.variables, &a.variables) };
        let shared = Vec::from_iter((0..own.len()).filter(|&column| other.get(column) == Some(&own[column])));
        let is_plain = |column: usize| {
            [own, other]
                .iter()
                .all(|atom| query.matches_of(atom[column]) == 1 + usize::from(shared.contains(&column)))
        };
        (a.input == b.input && (0..own.len()).all(is_plain)).then_some(())?;
        let column =
            |atom: &[usize], value: &Expr| atom.iter().position(|&it| Some(it) == value.as_variable());
        let comparison = |alternative: &Expr| {
            let (mut equal, mut found) = (shared.clone(), None);
            for test in alternative.operands_of(&Function::And) {
                let (function, [left, right]) = test.as_call()? else { return None };
                let at = column(own, left).or_else(|| column(own, right))?;
                let descends = column(own, left).is_some();
                (column(other, if descends { right } else { left }) == Some(at) && !shared.contains(&at))
                    .then_some(())?;
                match function {
                    Function::Equal if !equal.contains(&at) => equal.push(at),
                    Function::Less | Function::LessOrEqual if found.is_none() => {
                        found = Some((at, descends, *function == Function::Less))
                    }
                    _ => return None,
                }
            }
            let (column, descends, is_strict) = found.filter(|(column, ..)| !equal.contains(column))?;
            Some(Self { equal, column, descends, is_strict })
        };
        let alternatives = clause.as_filter()?.operands_of(&Function::Or).into_iter().map(comparison);
        let keys = query.output.iter().map(|key| column(own, key)).collect::<Option<_>>()?;
        Some(((a.input.clone(), keys), alternatives.collect::<Option<_>>()?))
    }
}

//! What the operators mean, spelled as plainly as can be.

use std::collections::BTreeMap;

use super::*;
use crate::kernel::eval;
use crate::plan::{Extreme, Fold, Reduction};

/// `variables` are the current values of the one fixpoint around `plan`.
pub fn evaluate(plan: &Plan, environment: &Environment, variables: &[Vec<Row>]) -> Vec<Row> {
    let inputs =
        || plan.inputs.iter().map(|input| evaluate(input, environment, variables)).collect::<Vec<_>>();
    match &plan.op {
        Op::Scan { name, .. } => sorted_rows(&environment.tables[name].batch().unwrap()),
        Op::Variable { index, .. } => variables[*index].clone(),
        Op::Union => inputs().concat(),
        Op::Select(query) => select(query, &inputs()),
        Op::Reduce(reduction) => reduce(reduction, inputs().concat()),
        Op::Output(index) => fixpoint(&plan.inputs[0], environment).swap_remove(*index),
        other => panic!("the model has no {other:?}"),
    }
}

fn fixpoint(plan: &Plan, environment: &Environment) -> Vec<Vec<Row>> {
    let Op::Fixpoint { reductions, .. } = &plan.op else { panic!("not a fixpoint") };
    let advance = |values: &[Vec<Row>], plans: &[Plan]| -> Vec<Vec<Row>> {
        let more =
            |member: usize| [values[member].clone(), evaluate(&plans[member], environment, values)].concat();
        reductions.iter().enumerate().map(|(member, reduction)| reduce(reduction, more(member))).collect()
    };
    let (seeds, steps) = plan.inputs.split_at(reductions.len());
    let mut values = advance(&vec![Vec::new(); seeds.len()], seeds);
    loop {
        let next = advance(&values, steps);
        if std::mem::replace(&mut values, next) == values {
            return values;
        }
    }
}

type Match = Vec<Option<Value>>;

fn value(expr: &Expr, found: &Match) -> Value {
    eval::constant(&expr.replace(&mut |part| found[part.as_variable()?].clone().map(Expr::Constant))).unwrap()
}

fn with<'a>(found: &Match, pairs: impl IntoIterator<Item = (&'a usize, &'a Value)> + Clone) -> Option<Match> {
    let may_hold =
        |(&variable, value): (&usize, &Value)| found[variable].as_ref().is_none_or(|known| known == value);
    let mut found = pairs.clone().into_iter().all(may_hold).then(|| found.clone())?;
    pairs
        .into_iter()
        .all(|(&variable, value)| found[variable].get_or_insert(value.clone()) == value)
        .then_some(found)
}

fn select(select: &Select, inputs: &[Vec<Row>]) -> Vec<Row> {
    let (mut matches, mut inputs) = (vec![vec![None; select.variables.len()]], inputs.iter());
    for (atom, rows) in select.atoms.iter().zip(&mut inputs) {
        matches = matches
            .iter()
            .flat_map(|found| rows.iter().filter_map(|row| with(found, atom.iter().zip(row))))
            .collect();
    }
    for step in &select.steps {
        let negated = matches!(step, Step::Absent(_)).then(|| inputs.next().unwrap());
        let outcomes = |found: &Match| -> Vec<Match> {
            let passes = match step {
                Step::Filter(condition) => value(condition, found) == true.into(),
                Step::Bind(variable, expr) => {
                    return with(found, [(variable, &value(expr, found))]).into_iter().collect();
                }
                Step::Unnest(variable, list) => {
                    let Value::List(_, items) = value(list, found) else { panic!("not a list") };
                    return items.iter().filter_map(|item| with(found, [(variable, item)])).collect();
                }
                Step::Absent(terms) => negated.unwrap().iter().all(|row| {
                    with(
                        found,
                        terms.iter().zip(row).filter_map(|(term, value)| Some((term.as_ref()?, value))),
                    )
                    .is_none()
                }),
            };
            vec![found.clone(); passes.into()]
        };
        matches = matches.iter().flat_map(outcomes).collect();
    }
    matches.iter().map(|found| select.output.iter().map(|output| value(output, found)).collect()).collect()
}

fn reduce(reduction: &Reduction, rows: Vec<Row>) -> Vec<Row> {
    let mut groups = BTreeMap::<Row, Row>::new();
    for row in rows {
        let fold = |stored: &mut Row| {
            for (fold, first) in reduction.placed_folds() {
                let columns = first..first + fold.width();
                combine(fold, &mut stored[columns.clone()], &row[columns]);
            }
        };
        groups.entry(row[..reduction.keys].to_vec()).and_modify(fold).or_insert(row);
    }
    groups.into_values().collect()
}

fn combine(fold: &Fold, stored: &mut [Value], next: &[Value]) {
    match (fold, &stored[0], &next[0]) {
        (Fold::Sum, a, b) => {
            let [a, b] = [a, b].map(|term| Expr::Constant(term.clone()));
            stored[0] = eval::constant(&call(Function::Add, a, b)).unwrap();
        }
        (Fold::Best { extreme, .. }, a, b) => {
            let order = if *extreme == Extreme::Min { b.cmp(a) } else { a.cmp(b) };
            let is_nan = |value: &Value| value.as_f64().is_some_and(f64::is_nan);
            if is_nan(b).cmp(&is_nan(a)).then(order).then(next[1..].cmp(&stored[1..])).is_lt() {
                stored.clone_from_slice(next);
            }
        }
        (Fold::Union, Value::List(ty, a), Value::List(_, b)) => {
            let members: std::collections::BTreeSet<&Value> = a.iter().chain(&**b).collect();
            stored[0] = Value::List(ty.clone(), members.into_iter().cloned().collect());
        }
        other => panic!("the model has no {other:?}"),
    }
}

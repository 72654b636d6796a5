//! Aggregates that fill optional columns. Each skips nulls, and gives one only to a key that has nothing else.

use crate::plan::{Expr, Extreme, Fold, Plan, Reduction, Select, Step};
use crate::storage::Type;

/// Whether a fold of `reduction` could be given a null.
pub(super) fn folds_nulls(reduction: &Reduction, schema: &[Type]) -> bool {
    reduction.placed_folds().any(|(_, first)| schema[first].is_optional())
}

/// As [`Plan::reduce`]. A row may have a value for one fold and not for another, so each is then done apart.
pub(super) fn reduce(rows: &Plan, reduction: Reduction) -> Plan {
    if !folds_nulls(&reduction, &rows.schema) {
        return rows.reduce(reduction);
    }
    let (keys, mut whole) = (reduction.keys, Select::over(&rows.schema, Vec::new(), rows.columns()));
    let own_columns =
        |(fold, first): (&Fold, usize)| Vec::from_iter((0..keys).chain(first..first + fold.width()));
    whole.atoms = reduction.placed_folds().map(own_columns).collect();
    let folded =
        |(fold, columns): (&Fold, &Vec<usize>)| fold_one(&rows.project(columns.iter().copied()), keys, fold);
    let parts = reduction.folds.iter().zip(&whole.atoms).map(folded).collect();
    Plan::select(whole, parts)
}

fn fold_one(rows: &Plan, keys: usize, fold: &Fold) -> Plan {
    let reduce = |rows: Plan, fold: Fold| rows.reduce(Reduction { keys, folds: vec![fold] });
    let values = reduce(rows.without_nulls([keys]), fold.clone());
    if !rows.schema[keys].is_optional() {
        return values;
    }
    let lacks_values = Step::Absent((0..rows.schema.len()).map(|at| (at < keys).then_some(at)).collect());
    let steps = vec![Step::Filter(rows.column(keys).is_null()), lacks_values];
    let nulls =
        Plan::select(Select::over(&rows.schema, steps, rows.columns()), vec![rows.clone(), values.clone()]);
    let least = Fold::Best { extreme: Extreme::Min, tie_breakers: fold.width() - 1, witnesses: 0 };
    let mut output: Vec<Expr> = values.columns();
    output[keys] = values.column(keys).wrapped();
    Plan::union(rows.schema.clone(), vec![values.map(output), reduce(nulls, least)])
}

//! Brings a select to its simplest form, with canonical variable numbers.

use crate::optimize::attributes::Attributes;
use crate::optimize::query::{Clause, Query};
use crate::plan::{Expr, Function, Op, Plan, Step};
use crate::storage::{Type, Value};

pub(super) fn simplify_select(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    plan.as_select()?;
    let mut query = Query::of(plan);
    query.inline_binds(|value, readers| {
        readers == 1 || value.as_call().is_none() || (readers == 0 && !value.can_fail())
    });
    query.map_exprs(widen_constants);
    query.clauses = std::mem::take(&mut query.clauses).into_iter().flat_map(conjuncts).collect();
    join_on_equalities(&mut query);
    remove_implied_clauses(&mut query, attributes);
    remove_implied_atoms(&mut query);
    let simplified = query.into_plan(attributes);
    (simplified.op != plan.op || simplified.inputs != plan.inputs).then_some(simplified)
}

/// Writes `(double) 1` as `1.0`, so that later matches see a constant.
fn widen_constants(expr: &Expr) -> Expr {
    expr.replace(&mut |part| match (part.as_call()?, part.ty()) {
        ((Function::Cast, [same]), ty) if same.ty() == ty => Some(widen_constants(same)),
        ((Function::Cast, [Expr::Constant(Value::Int(value))]), ty) => Some(Expr::Constant(match ty {
            Type::Long => Value::Long((*value).into()),
            Type::Float => Value::Float(*value as f32),
            Type::Double => Value::Double((*value).into()),
            _ => return None,
        })),
        _ => None,
    })
}

fn conjuncts(clause: Clause) -> Vec<Clause> {
    let Some(condition) = clause.as_filter() else { return vec![clause] };
    condition.operands_of(&Function::And).into_iter().map(|part| Step::Filter(part.clone()).into()).collect()
}

fn join_on_equalities(query: &mut Query) {
    let equality = |query: &Query, index: usize| match query.clauses[index].as_comparison()? {
        (Function::Equal, left, right) if query.matches_of(left) > 0 && query.matches_of(right) > 0 => {
            Some((index, left, right))
        }
        _ => None,
    };
    while let Some((index, left, right)) = (0..query.clauses.len()).find_map(|index| equality(query, index)) {
        query.clauses.remove(index);
        query.unify(left, right);
    }
}

fn remove_implied_clauses(query: &mut Query, attributes: &Attributes) {
    let differ = |left: usize, right: usize| {
        query.atoms.iter().any(|atom| {
            attributes.of(&atom.input).loop_free
                && (atom.variables[..2] == [left, right] || atom.variables[..2] == [right, left])
        })
    };
    let mut kept: Vec<Clause> = Vec::new();
    for clause in &query.clauses {
        let implied = match clause.as_comparison() {
            Some((Function::NotEqual, left, right)) => differ(left, right),
            _ => clause.as_filter() == Some(&Expr::Constant(true.into())),
        };
        if !implied && !kept.contains(clause) {
            kept.push(clause.clone());
        }
    }
    query.clauses = kept;
}

/// An end of an edge is a vertex.
fn remove_implied_atoms(query: &mut Query) {
    let edges = query.atoms.iter().filter(|atom| atom.input.op == Op::Edges);
    let ends: Vec<usize> = edges.flat_map(|atom| &atom.variables[..2]).copied().collect();
    query.atoms.retain(|atom| atom.input.op != Op::Nodes || !ends.contains(&atom.variables[0]));
}

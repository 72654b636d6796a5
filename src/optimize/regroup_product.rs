//! Regroups `rank * weight / total` as `(rank / total) * weight`, whose first factor is then computed
//! once for each vertex. Like the order of a sum, this changes only the rounding.

use super::query::Query;
use crate::plan::{Expr, Function};
use crate::storage::Type;

/// [`Function::Multiply`] or [`Function::Divide`], and by what.
type Factor<'a> = (Function, &'a Expr);

pub(super) fn source_factors_first(value: &Expr, source: &Query) -> Expr {
    let mut factors = Vec::new();
    collect(value, &mut factors);
    let (mut at_source, others): (Vec<Factor>, Vec<Factor>) = factors
        .into_iter()
        .partition(|(_, factor)| factor.variables().iter().all(|&variable| source.binds(variable)));
    at_source.sort_by_key(|(function, _)| *function == Function::Divide);
    let [(Function::Multiply, first), rest @ ..] = &at_source[..] else { return value.clone() };
    let hoisted = product((*first).clone(), rest);
    if others.is_empty() || source.atoms.is_empty() || product(hoisted.clone(), &others) == *value {
        return value.clone();
    }
    let reads_source = !hoisted.variables().is_empty();
    match rest {
        [] => product(hoisted, &others),
        _ if reads_source => product(in_range(hoisted, &at_source), &others),
        _ => value.clone(),
    }
}

fn collect<'a>(expr: &'a Expr, factors: &mut Vec<Factor<'a>>) {
    match expr.as_call() {
        Some((Function::Multiply, [left, right])) => {
            [left, right].into_iter().for_each(|side| collect(side, factors))
        }
        Some((Function::Divide, [left, right])) => {
            collect(left, factors);
            factors.push((Function::Divide, right));
        }
        _ => factors.push((Function::Multiply, expr)),
    }
}

fn product(first: Expr, factors: &[Factor]) -> Expr {
    let ty = first.ty();
    factors.iter().fold(first, |product, (function, factor)| {
        Expr::call(function.clone(), vec![product, (*factor).clone()], ty.clone(), None)
    })
}

/// The product of `factors`, which fails if it has overflowed or underflowed. The written order may
/// stay in range, and a failure in the source's table has that run instead.
fn in_range(product: Expr, factors: &[Factor]) -> Expr {
    let ty = product.ty();
    let [least, most] = match ty {
        Type::Float => [f32::MIN_POSITIVE, f32::MAX].map(|end| Expr::Constant(end.into())),
        _ => [f64::MIN_POSITIVE, f64::MAX].map(|end| Expr::Constant(end.into())),
    };
    let size = Expr::call(Function::Abs, vec![product.clone()], ty.clone(), None);
    let is_zero =
        |(_, factor): &Factor| Expr::condition(Function::Equal, [(*factor).clone(), Expr::blank(&ty)]);
    let is_normal = Expr::condition(Function::LessOrEqual, [least, size.clone()]);
    let is_exact = factors.iter().map(is_zero).fold(is_normal, |a, b| Expr::condition(Function::Or, [a, b]));
    let fits =
        Expr::condition(Function::And, [Expr::condition(Function::LessOrEqual, [size, most]), is_exact]);
    let failure =
        Expr::call(Function::Fail("a product is out of range".into()), Vec::new(), ty.clone(), None);
    Expr::call(Function::If, vec![fits, product, failure], ty, None)
}

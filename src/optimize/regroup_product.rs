//! Regroups `rank * weight / total` as `(rank / total) * weight`, whose first factor is then computed
//! once for each vertex. Like the order of a sum, this changes only the rounding.

use super::query::Query;
use crate::plan::{Expr, Factor, Function};
use crate::storage::Type;

pub(super) fn source_factors_first(value: &Expr, source: &Query) -> Expr {
    let (mut at_source, others): (Vec<Factor>, Vec<Factor>) = value
        .factors()
        .into_iter()
        .partition(|(_, factor)| factor.variables().iter().all(|&variable| source.binds(variable)));
    at_source.sort_by_key(|(function, _)| *function == Function::Divide);
    let [(Function::Multiply, first), rest @ ..] = &at_source[..] else { return value.clone() };
    let hoisted = (*first).clone().times(rest);
    if others.is_empty() || source.atoms.is_empty() || hoisted.clone().times(&others) == *value {
        return value.clone();
    }
    let reads_source = !hoisted.variables().is_empty();
    match rest {
        [] => hoisted.times(&others),
        _ if reads_source => in_range(hoisted, &at_source).times(&others),
        _ => value.clone(),
    }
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

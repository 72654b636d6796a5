//! An argmin or argmax between two tables of vertex arrays.

use crate::error::Result;
use crate::kernel::{Kernels, VertexMap, Vertices};
use crate::plan::{Expr, Extreme, Function, Plan};

/// Both tables without their losing rows, so that they share no vertex. `plan` is the reduction.
pub(super) fn winners(
    kernels: &Kernels,
    plan: &Plan,
    [left, right]: [&Vertices; 2],
    extreme: Extreme,
    tie_breakers: usize,
) -> Result<[Vertices; 2]> {
    let width = plan.schema.len() - 1;
    let beats = |later: Option<Expr>, column: usize| {
        let (own, rival) = (plan.column(column), Expr::Variable(column + width, plan.schema[column].clone()));
        let ties = Expr::condition(Function::Equal, [own.clone(), rival.clone()]);
        let better =
            if column == 1 && extreme == Extreme::Max { Function::Greatest } else { Function::Least };
        // A comparison would not let a number beat NaN.
        let best = Expr::call(better, vec![own.clone(), rival], own.ty(), None);
        let wins = Expr::condition(Function::NotEqual, [best, own]);
        Some(match later {
            Some(later) => {
                Expr::condition(Function::Or, [wins, Expr::condition(Function::And, [ties, later])])
            }
            None => wins,
        })
    };
    let map = |tables: &[&Vertices], absent: Option<&Vertices>, filter, output| {
        let (tables, absent) =
            (tables.iter().copied().cloned().collect(), absent.into_iter().cloned().collect());
        let map = VertexMap { tables, absent, id_type: plan.schema[0].clone(), filter, output };
        kernels.vertex_map(&map).map(|ran| ran.value)
    };
    let beaten = map(&[left, right], None, (1..=1 + tie_breakers).rev().fold(None, beats), Vec::new())?;
    let left = map(&[left], Some(&beaten), None, plan.columns().split_off(1))?;
    let right = map(&[right], Some(&left), None, plan.columns().split_off(1))?;
    Ok([left, right])
}

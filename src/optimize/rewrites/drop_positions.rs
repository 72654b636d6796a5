//! Unnests an array's plain items, where nothing reads their positions.

use crate::optimize::attributes::Attributes;
use crate::optimize::query::Query;
use crate::plan::{Expr, Function, Plan, Step};
use crate::storage::Type;

pub(super) fn drop_positions(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    plan.as_select()?.steps.iter().enumerate().find_map(|(index, step)| {
        let Step::Unnest(pair, pairs) = step else { return None };
        let (Function::Enumerate, [array]) = pairs.as_call()? else { return None };
        let Type::List(ty) = array.ty() else { return None };
        let mut query = Query::of(plan);
        let item = query.new_variable(Type::clone(&ty));
        let unpacked = Expr::call(Function::Field(1), vec![query.variable(*pair)], Type::clone(&ty), None);
        let plain = query.variable(item);
        query.map_exprs(|expr| expr.replace(&mut |part| (*part == unpacked).then(|| plain.clone())));
        query.clauses[index].step =
            Step::Unnest(item, query.clauses[index].step.expr()?.as_call()?.1[0].clone());
        (!query.reads(*pair)).then(|| query.into_plan(attributes))
    })
}

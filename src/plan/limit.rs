//! The bound that a select puts on a position, so that a rank need not be a full sort.

use hashbrown::HashMap;

use super::{Expr, Function, Select, Step};

impl Select {
    /// The least value of a variable that counts from 0 at which no match passes, or `usize::MAX`.
    /// And whether anything but such upper bounds reads the variable.
    pub fn limit_on(&self, position: usize) -> (usize, bool) {
        // What each variable that follows the position adds to it.
        let mut offsets = HashMap::from([(position, 0)]);
        let (mut limit, mut reads) =
            (usize::MAX, Vec::from_iter(self.output.iter().flat_map(Expr::variables)));
        for step in &self.steps {
            match (step, step.expr().and_then(Expr::as_call)) {
                (Step::Bind(variable, value), _) if let Some(own) = offset(value, &offsets) => {
                    offsets.insert(*variable, own);
                }
                (
                    Step::Filter(_),
                    Some((test @ (Function::Less | Function::LessOrEqual | Function::Equal), [rank, bound])),
                ) if let Some((own, bound)) = offset(rank, &offsets).zip(integer(bound)) => {
                    let end = bound - own + i128::from(*test != Function::Less);
                    limit = limit.min(end.max(0).try_into().unwrap_or(usize::MAX));
                    reads.extend((*test == Function::Equal).then_some(position));
                }
                _ => reads.extend(step.reads()),
            }
        }
        let is_joined = self.atoms.iter().flatten().filter(|&&variable| variable == position).count() > 1;
        (limit, is_joined || reads.iter().any(|read| offsets.contains_key(read)))
    }
}

fn offset(expr: &Expr, offsets: &HashMap<usize, i128>) -> Option<i128> {
    expr.ty().is_integer().then_some(())?;
    match expr.as_call() {
        None => offsets.get(&expr.as_variable()?).copied(),
        Some((Function::Cast, [inner])) => offset(inner, offsets),
        Some((Function::Add, [a, b])) => {
            let sum = |inner, constant| Some(offset(inner, offsets)? + integer(constant)?);
            sum(a, b).or_else(|| sum(b, a))
        }
        Some(_) => None,
    }
}

fn integer(expr: &Expr) -> Option<i128> {
    match expr {
        Expr::Constant(value) if value.ty().is_integer() => value.as_i64().map(i128::from),
        _ => None,
    }
}

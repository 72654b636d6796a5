//! One operator in words.

use super::describe_closure::describe_closure;
use crate::plan::{
    Constraint, EdgeTerm, Expr, Extreme, Fold, Intersect, Kernel, Measure, Op, Plan, Reduction, Select, Step,
    Window,
};

/// The operator's name in lower case, such as `select` or `spmv`.
pub(super) fn operator_name(op: &Op) -> String {
    match op {
        Op::Kernel(Kernel::Tally(_)) => "spmv".to_owned(),
        Op::Kernel(Kernel::PropagateEach(..)) => "propagate".to_owned(),
        Op::Kernel(kernel) => variant_name(kernel),
        Op::ReadPass => "read pass".to_owned(),
        Op::WritePass => "write pass".to_owned(),
        other => variant_name(other),
    }
}

fn variant_name(value: &impl std::fmt::Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphabetic).collect::<String>().to_lowercase()
}

/// The inputs worth showing: of a kernel, not its general form nor the tables that it goes without.
pub(super) fn operands(plan: &Plan) -> impl Iterator<Item = &Plan> {
    let is_kernel = matches!(plan.op, Op::Kernel(_));
    plan.inputs.iter().skip(is_kernel.into()).filter(move |input| !is_kernel || is_given(input))
}

fn is_given(table: &Plan) -> bool {
    !table.schema.is_empty() && !table.branches().is_empty()
}

/// What follows the name. `name` says how to refer to an input.
pub(super) fn describe(plan: &Plan, name: &dyn Fn(&Plan) -> String) -> String {
    let names = |inputs: &[Plan]| list(inputs.iter().map(name));
    let (firsts, nexts) = plan.inputs.split_at(plan.inputs.len() / 2);
    match &plan.op {
        Op::Scan { name, .. } => format!("{name}({})", list(&plan.schema)),
        Op::Nodes | Op::Edges => format!("({})", list(&plan.schema)),
        Op::Select(select) => rule(select, &plan.inputs, name),
        Op::Reduce(reduction) => format!("{}: {}", names(&plan.inputs), grouping(reduction)),
        Op::Top { order, limit } => format!("{limit} of {}{}", names(&plan.inputs), by(order)),
        Op::Window(Window { segment, order, measure }) => {
            let measure = match measure {
                Measure::Position { limit: None } => "positions".to_owned(),
                Measure::Position { limit: Some(limit) } => format!("the first {limit}"),
                Measure::Running { folds, .. } => format!("running ({})", list(folds.iter().map(fold_name))),
            };
            let each = if *segment == 0 {
                String::new()
            } else {
                format!(" for each ({})", variables(&Vec::from_iter(0..*segment)))
            };
            format!("{}: {measure}{}{each}", names(&plan.inputs), by(order))
        }
        Op::Accumulate(machine) => {
            let over = format!("{:?}", machine.over).to_lowercase();
            format!(
                "over {over} of {}: from ({}) by ({})",
                names(&plan.inputs),
                list(&machine.initial),
                list(&machine.update)
            )
        }
        Op::Cycles => format!("of {}", names(&plan.inputs)),
        Op::Check { condition: Expr::Constant(_), .. } => {
            format!("{}: draws for each match", names(&plan.inputs))
        }
        Op::Check { condition, .. } => format!("{}: {condition}", names(&plan.inputs)),
        Op::Fixpoint { reductions, .. } => {
            format!("from {} by {}: {}", names(firsts), names(nexts), list(reductions.iter().map(grouping)))
        }
        Op::Loop { .. } => format!("from {} to {}", names(firsts), names(nexts)),
        Op::Union if plan.inputs.is_empty() => "of nothing".to_owned(),
        Op::Variable { index, .. } => index.to_string(),
        Op::Output(index) => format!("{index} of {}", names(&plan.inputs)),
        Op::Kernel(each @ (Kernel::Propagate(kernel) | Kernel::PropagateEach(kernel, _))) => {
            let fold = kernel.term.value.as_ref().map(|_| Fold::best(kernel.extreme));
            let ways = if kernel.both_ways { ", both ways" } else { "" };
            let parent = if kernel.parent.is_some() { ", with parents" } else { "" };
            let each = if matches!(each, Kernel::Propagate(_)) { "" } else { ", for each origin" };
            format!("{}{ways}{parent}{each}", edge_kernel(plan, &kernel.term, fold.as_ref(), name))
        }
        Op::Kernel(Kernel::Spmv(kernel)) => edge_kernel(plan, &kernel.term, kernel.fold.as_ref(), name),
        Op::Kernel(Kernel::Tally(kernel)) => {
            let what = if kernel.winner_only { "the commonest" } else { "a count of each" };
            format!("{what} label of {} over {}", name(&plan.inputs[1]), names(&plan.inputs[2..]))
        }
        Op::Kernel(Kernel::Closure(kernel)) => describe_closure(kernel, &|at| name(&plan.inputs[1 + at])),
        Op::Kernel(Kernel::Intersect(kernel)) => pattern(kernel, &plan.inputs[1..], name),
        _ => list(operands(plan).map(name)),
    }
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn by(order: &[(usize, bool)]) -> String {
    let key =
        |&(column, descends): &(usize, bool)| format!("v{column}{}", if descends { " desc" } else { "" });
    if order.is_empty() { String::new() } else { format!(" by {}", list(order.iter().map(key))) }
}

fn variables(variables: &[usize]) -> String {
    list(variables.iter().map(|variable| format!("v{variable}")))
}

fn rule(select: &Select, inputs: &[Plan], name: &dyn Fn(&Plan) -> String) -> String {
    let mut inputs = inputs.iter().map(name);
    let mut body: Vec<String> = select
        .atoms
        .iter()
        .zip(&mut inputs)
        .map(|(atom, input)| format!("{input}({})", variables(atom)))
        .collect();
    body.extend(select.steps.iter().map(|step| match step {
        Step::Filter(condition) => condition.to_string(),
        Step::Bind(variable, value) => format!("v{variable} = {value}"),
        Step::Unnest(variable, items) => format!("v{variable} in {items}"),
        Step::Absent(terms) => {
            let terms =
                terms.iter().map(|term| term.map_or("_".to_owned(), |variable| format!("v{variable}")));
            format!("!{}({})", inputs.next().unwrap_or_default(), list(terms))
        }
    }));
    let head = format!("({})", list(&select.output));
    if body.is_empty() { head } else { format!("{head} :- {}", list(body)) }
}

fn grouping(reduction: &Reduction) -> String {
    match (&reduction.folds[..], reduction.keys) {
        ([], _) => "distinct".to_owned(),
        (folds, 0) => list(folds.iter().map(fold_name)),
        (folds, 1) => format!("{} by the first column", list(folds.iter().map(fold_name))),
        (folds, keys) => format!("{} by the first {keys} columns", list(folds.iter().map(fold_name))),
    }
}

fn fold_name(fold: &Fold) -> String {
    match fold {
        Fold::Best { extreme: Extreme::Min, .. } => "min".to_owned(),
        Fold::Best { extreme: Extreme::Max, .. } => "max".to_owned(),
        other => variant_name(other),
    }
}

fn edge_kernel(plan: &Plan, term: &EdgeTerm, fold: Option<&Fold>, name: &dyn Fn(&Plan) -> String) -> String {
    let mut parts = vec![match (fold, &term.value) {
        (Some(fold), Some(value)) => format!("{} of {value} over {}", fold_name(fold), name(&plan.inputs[1])),
        _ => format!("the vertices reached over {}", name(&plan.inputs[1])),
    }];
    parts.extend(term.filter.iter().map(|filter| format!("where {filter}")));
    parts.extend(
        (0..).zip(&term.inputs).map(|(variable, input)| format!("v{variable} = {input:?}").to_lowercase()),
    );
    let tables = ["sources", "targets", "seeds"].into_iter().zip(&plan.inputs[2..]);
    parts.extend(
        tables.filter(|(_, table)| is_given(table)).map(|(role, table)| format!("{role} {}", name(table))),
    );
    list(parts)
}

fn pattern(kernel: &Intersect, matrices: &[Plan], name: &dyn Fn(&Plan) -> String) -> String {
    let edges = kernel
        .edges
        .iter()
        .zip(matrices)
        .map(|(ends, matrix)| format!("{}({})", name(matrix), variables(ends)));
    let constraints = kernel.constraints.iter().map(|constraint| match constraint {
        Constraint::Less(left, right) => format!("v{left} < v{right}"),
        Constraint::NotEqual(left, right) => format!("v{left} != v{right}"),
    });
    format!("count by ({}) of {}", variables(&kernel.group_by), list(edges.chain(constraints)))
}

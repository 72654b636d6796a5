//! What one node computes, in words.

use hashbrown::HashMap;

use super::names::Naming;
use crate::plan::{
    Chain, Closure, Constraint, EdgeInput, EdgeTerm, Expr, Fold, Intersect, Kernel, Link, Matrix, Measure,
    Op, Plan, PropertyScan, Reduction, Role, Scope, Select, Step, Topological, Window,
};

/// The loop or fixpoint of each scope.
pub(super) type Binders<'a> = HashMap<Scope, &'a Plan>;

/// What follows the operator's name.
pub(super) fn describe(plan: &Plan, naming: &Naming, binders: &Binders) -> String {
    let names = |inputs: &[Plan]| list(inputs.iter().map(|input| naming.node(input)));
    let (inputs, (firsts, nexts)) = (names(&plan.inputs), plan.inputs.split_at(plan.inputs.len() / 2));
    let columns = &plan.inputs.first().map(|input| naming.columns(input)).unwrap_or_default();
    match &plan.op {
        Op::Scan { .. } if let Some(scan) = PropertyScan::of(plan) => {
            format!("{}({})", scan.rows, list(plan.shown_types()))
        }
        Op::Scan { name, .. } => format!("{name}({})", list(plan.shown_types())),
        Op::Nodes | Op::Edges => format!("({})", list(&plan.schema)),
        Op::Select(select) => rule(plan, select, naming),
        Op::Reduce(reduction) => format!("{inputs}: {}", grouping(reduction, &naming.columns(plan))),
        Op::Top { order, limit } => format!("{limit} of {inputs}{}", by(order, columns)),
        Op::Window(Window { segment, order, measure }) => {
            let measure = match measure {
                Measure::Position { limit: None } => "positions".to_owned(),
                Measure::Position { limit: Some(limit) } => format!("the first {limit}"),
                Measure::Running { folds, .. } => {
                    format!("running ({})", list(folds.iter().map(|fold| fold.properties().name)))
                }
            };
            let each = (*segment > 0).then(|| format!(" for each ({})", list(&columns[..*segment])));
            format!("{inputs}: {measure}{}{}", by(order, columns), each.unwrap_or_default())
        }
        Op::Accumulate(machine) => {
            let state = (0..machine.initial.len()).map(|item| format!("state{item}"));
            let variables = Vec::from_iter(columns[machine.keys..].iter().cloned().chain(state));
            let spelled = |exprs: &[Expr]| list(exprs.iter().map(|expr| expr.spelled(&variables)));
            let over = format!("{:?}", machine.over).to_lowercase();
            format!(
                "over {over} of {inputs}: from ({}) by ({})",
                spelled(&machine.initial),
                spelled(&machine.update)
            )
        }
        Op::Cycles => format!("of {inputs}, around a hub first if the transpose is at hand"),
        Op::Check { condition: Expr::Constant(_), .. } => format!("{inputs}: draws for each match"),
        Op::Check { condition, .. } => format!("{inputs}: {}", condition.spelled(columns)),
        Op::Fixpoint { reductions, .. } | Op::Recursion { reductions, .. } => {
            let groupings =
                reductions.iter().zip(firsts).map(|(it, seed)| grouping(it, &naming.columns(seed)));
            let method = match plan.op {
                Op::Recursion { growth: Some(_), .. } => "; as growing sums, or else in dependency order",
                Op::Recursion { .. } => "; in dependency order",
                _ => "",
            };
            format!("from {} by {}: {}{method}", names(firsts), names(nexts), list(groupings))
        }
        Op::Loop { .. } => {
            format!("while {}, and then {}, has a row", names(&firsts[..1]), names(&nexts[..1]))
        }
        Op::Union if plan.inputs.is_empty() => "of nothing".to_owned(),
        Op::Variable { scope, index } => binders.get(scope).map_or_else(String::new, |binder| {
            let [first, next] =
                [0, binder.inputs.len() / 2].map(|half| naming.node(&binder.inputs[half + index]));
            format!("from {first}, and then {next}")
        }),
        Op::Output(_) => format!("of {inputs}"),
        Op::Kernel(kernel, _) => {
            let tables = [
                ("sources", Role::Sources),
                ("targets", Role::Targets),
                ("seeds", Role::Seeds),
                ("stops at the vertices", Role::Wanted),
                ("stops past the value", Role::Limit),
            ];
            let tables = tables.into_iter().flat_map(|(word, role)| {
                plan.operands_as(role).map(move |table| format!("{word} {}", naming.node(table)))
            });
            list(std::iter::once(kernel_work(plan, kernel, naming)).chain(tables))
        }
        _ => inputs,
    }
}

pub(super) fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn by(order: &[(usize, bool)], columns: &[String]) -> String {
    let key =
        |&(at, descends): &(usize, bool)| format!("{}{}", columns[at], if descends { " desc" } else { "" });
    if order.is_empty() { String::new() } else { format!(" by {}", list(order.iter().map(key))) }
}

fn rule(plan: &Plan, select: &Select, naming: &Naming) -> String {
    let variables = &naming.variables(plan, select);
    let mut inputs = plan.inputs.iter().map(|input| naming.node(input));
    let atom =
        |(atom, input): (&Vec<usize>, _)| format!("{input}({})", list(atom.iter().map(|&at| &variables[at])));
    let mut body: Vec<String> = select.atoms.iter().zip(&mut inputs).map(atom).collect();
    body.extend(select.steps.iter().map(|step| match step {
        Step::Filter(condition) => condition.spelled(variables),
        Step::Bind(variable, value) => format!("{} = {}", variables[*variable], value.spelled(variables)),
        Step::Unnest(variable, items) => format!("{} in {}", variables[*variable], items.spelled(variables)),
        Step::Absent(terms) => {
            let terms = terms.iter().map(|term| term.map_or("_", |variable| &variables[variable]));
            format!("!{}({})", inputs.next().unwrap_or_default(), list(terms))
        }
    }));
    let output = select.output.iter().zip(plan.shown_types()).map(|(value, ty)| match value {
        Expr::Constant(stored) => Expr::Constant(stored.clone().typed(ty)).spelled(variables),
        _ => value.spelled(variables),
    });
    let head = format!("({})", list(output));
    if body.is_empty() { head } else { format!("{head} :- {}", list(body)) }
}

fn grouping(reduction: &Reduction, columns: &[String]) -> String {
    let folds = reduction
        .placed_folds()
        .map(|(fold, first)| format!("{} of {}", fold.properties().name, columns[first]));
    match (&reduction.folds[..], reduction.keys) {
        ([], _) => "distinct".to_owned(),
        (_, 0) => list(folds),
        (_, keys) => format!("{} by {}", list(folds), list(&columns[..keys])),
    }
}

fn kernel_work(plan: &Plan, kernel: &Kernel, naming: &Naming) -> String {
    let matrices: Vec<String> = plan.operands_as(Role::Matrix).map(|matrix| naming.node(matrix)).collect();
    let over = format!("over {}", list(&matrices));
    match kernel {
        Kernel::Propagate(rule) | Kernel::PropagateEach(rule, _) => {
            let ways = if rule.both_ways { ", both ways" } else { "" };
            let parent = match &naming.columns(plan)[plan.schema.len() - rule.carried.columns.len()..] {
                _ if rule.parent.is_some() => ", with parents".to_owned(),
                [] => String::new(),
                carried => format!(", then {} along tight edges", carried.join(" and ")),
            };
            let each = if matches!(kernel, Kernel::Propagate(_)) { "" } else { ", for each origin" };
            let term = edge_term(plan, &rule.term, Some(&Fold::best(rule.extreme)), naming);
            format!("{term} {over}{ways}{parent}{each}")
        }
        Kernel::Spmv(product) => {
            format!("{} {over}", edge_term(plan, &product.term, product.fold.as_ref(), naming))
        }
        Kernel::Topological(Topological { term, fold, origins }) => {
            let each = if origins.is_empty() { "" } else { ", for each origin" };
            format!("{} {over}{each}", edge_term(plan, term, Some(fold), naming))
        }
        Kernel::Levels(_) => format!("a count of the vertices at each depth {over}, for each origin"),
        Kernel::Relabel => format!("{} with ids in stored order", list(&matrices)),
        Kernel::Closure(closure) => equations(plan, closure, &matrices),
        Kernel::Intersect(pattern) => matches(pattern, &matrices),
    }
}

fn edge_term(plan: &Plan, term: &EdgeTerm, fold: Option<&Fold>, naming: &Naming) -> String {
    let column =
        |role, at: usize| plan.operands_as(role).map(|table| naming.columns(table).swap_remove(at)).collect();
    let input = |input: &EdgeInput| {
        let (end, column): (_, String) = match *input {
            EdgeInput::SourceId => return "source".to_owned(),
            EdgeInput::TargetId => return "target".to_owned(),
            EdgeInput::State => {
                let keys = if matches!(&plan.op, Op::Kernel(kernel, _) if !kernel.origins().is_empty()) {
                    2
                } else {
                    1
                };
                ("source", naming.columns(plan).swap_remove(keys))
            }
            EdgeInput::Carried(at) => ("source", naming.columns(plan).swap_remove(2 + at)),
            EdgeInput::Column(at) => ("edge", column(Role::Matrix, Op::WEIGHT_COLUMN + at)),
            EdgeInput::Weight => ("edge", column(Role::Matrix, Op::WEIGHT_COLUMN)),
            EdgeInput::Source(at) => ("source", column(Role::Sources, 1 + at)),
            EdgeInput::Target(at) => ("target", column(Role::Targets, 1 + at)),
        };
        format!("{end}.{column}")
    };
    let variables = &Vec::from_iter(term.inputs.iter().map(input));
    let filter = term.filter.as_ref().map(|filter| format!(" where {}", filter.spelled(variables)));
    let value = fold
        .zip(term.value.as_ref())
        .map(|(fold, it)| format!("{} of {}", fold.properties().name, it.spelled(variables)));
    value.unwrap_or_else(|| "the vertices reached".to_owned()) + &filter.unwrap_or_default()
}

fn matches(pattern: &Intersect, matrices: &[String]) -> String {
    let variables = |numbers: &[usize]| list(numbers.iter().map(|&variable| pattern.names.spell(variable)));
    let edges =
        pattern.edges.iter().zip(matrices).map(|(ends, matrix)| format!("{matrix}({})", variables(ends)));
    let constraints = pattern.constraints.iter().map(|constraint| match *constraint {
        Constraint::Less(left, right) => format!("{} < {}", variables(&[left]), variables(&[right])),
        Constraint::NotEqual(left, right) => format!("{} != {}", variables(&[left]), variables(&[right])),
    });
    format!("count by ({}) of {}", variables(&pattern.group_by), list(edges.chain(constraints)))
}

/// Such as `Reach = Edge#1 + Reach * Edge#1`.
fn equations(plan: &Plan, closure: &Closure, matrices: &[String]) -> String {
    let tables = Vec::from_iter(plan.origin.iter().flat_map(|origin| origin.table.split(", ")));
    let derived =
        |relation: usize| tables.get(relation).map_or_else(|| format!("r{relation}"), ToString::to_string);
    let link = |link: &Link| {
        let name = match link.matrix {
            Matrix::Given(index) => matrices[index].clone(),
            Matrix::Derived(relation) => derived(relation),
        };
        if link.transposed { format!("reverse({name})") } else { name }
    };
    let chain = |chain: &Chain| {
        let product = Vec::from_iter(chain.links.iter().map(link)).join(" * ");
        if chain.distinct_ends { format!("without_loops({product})") } else { product }
    };
    let equation = |(relation, chains): (usize, &Vec<Chain>)| {
        format!("{} = {}", derived(relation), Vec::from_iter(chains.iter().map(chain)).join(" + "))
    };
    list(closure.relations.iter().enumerate().map(equation))
}

//! Sums on a cycle, which move only one way and are read only through bounds that then keep holding.
//!
//! The rounds are those of any fixpoint, and a sum's delta is the totals that the last round added to. So a total
//! may be read many times, while a match must add only once. A *gate* stands between the two: a hidden set of
//! the keys that have crossed a rule's bounds.

use super::{Member, Operand, Program, Rule};
use crate::error::{ErrorKind, Result};
use crate::exec::{Peers, Relation};
use crate::limits::Limits;
use crate::plan::{Expr, Extreme, Fold, Function, Reduction, Select, Step};
use crate::storage::{Batch, Type, sorted_set};

/// The rows of each member, or else the words for a term that would move its sum the other way.
/// With `peers`, each machine has the seeds of its own groups, and all end alike.
pub(super) fn run(
    members: &[Member],
    rules: &[Rule],
    seeds: &[Batch],
    toward: Extreme,
    peers: Option<&dyn Peers>,
    limits: &Limits,
) -> Result<Result<Vec<Relation>, String>> {
    let (sign, bounds) = if toward == Extreme::Max { ("negative", "lower") } else { ("positive", "upper") };
    let complaint =
        format!("a sum that is read through {bounds} bounds may lie on a cycle, but not with a {sign} term");
    let (mut rules, mut gates) = (rules.to_vec(), Vec::new());
    for rule in rules.iter_mut().filter(|rule| members[rule.head].key().is_some()) {
        let column = rule.select.output.len() - 1;
        let ty = rule.select.output[column].ty();
        let mut ascending = [Expr::blank(&ty), Expr::Variable(column, ty)];
        ascending.rotate_left(usize::from(toward == Extreme::Min));
        gates.extend(take_gate(rule, members, members.len() + gates.len()));
        rule.checks.push((Expr::condition(Function::LessOrEqual, ascending), complaint.as_str().into()));
    }
    let shape = |gate: &Rule| Vec::from_iter(gate.select.output.iter().map(Expr::ty));
    let shapes = Vec::from_iter(gates.iter().map(shape).map(|it| (Reduction::distinct(it.len()), it)));
    let growing = members.iter().map(|member| Member {
        latest: member.key().map(|keys| Reduction { keys, folds: vec![Fold::best(toward)] }),
        ..Member::empty(member.reduction, member.schema, &member.origin)
    });
    let hidden = shapes.iter().map(|(reduction, schema)| Member::empty(reduction, schema, &None));
    let all = Vec::from_iter(growing.chain(hidden));
    let seeds = Vec::from_iter(seeds.iter().cloned().chain(shapes.iter().map(|(_, it)| Batch::empty(it))));
    rules.extend(gates);
    let outcome = Program::new(&all, &rules, &seeds, false, limits)?.solve(&rules, &seeds, peers);
    match if let Some(peers) = peers { peers.agreed(outcome) } else { outcome } {
        Err(error) if error.kind() == ErrorKind::Evaluation && error.message().contains(&complaint) => {
            Ok(Err(error.message().to_owned()))
        }
        results => Ok(Ok(results?.into_iter().take(members.len()).collect())),
    }
}

/// Makes a rule read the member `gate` in place of its sums and their bounds, and gives that member's rule.
fn take_gate(rule: &mut Rule, members: &[Member], gate: usize) -> Option<Rule> {
    let sums = Vec::from_iter(rule.recursive_atoms().filter(|&(_, member)| members[member].key().is_some()));
    let whole = (!sums.is_empty()).then(|| rule.clone())?;
    let (mut totals, mut columns) = (Vec::new(), Vec::new());
    for &(atom, _) in sums.iter().rev() {
        rule.operands.remove(atom);
        columns.extend(rule.select.atoms.remove(atom));
        totals.extend(columns.pop());
    }
    rule.select.steps.retain(|step| {
        let is_bound = step.reads().iter().any(|variable| totals.contains(variable));
        if is_bound {
            totals.extend(step.binds());
            columns.extend(step.reads());
        }
        !is_bound
    });
    let mut columns = sorted_set(columns.into_iter().filter(|variable| !totals.contains(variable)));
    // A relation needs a column, even if there are no variables.
    let values = columns.iter().map(|&variable| whole.select.variable(variable));
    let output = Vec::from_iter(values.chain(columns.is_empty().then(|| Expr::blank(&Type::Int))));

    let select = &mut rule.select;
    for variable in &mut columns {
        // An atom cannot match a variable that a step assigns.
        let Some(step) = select.steps.iter().position(|step| step.binds() == Some(*variable)) else {
            continue;
        };
        let assigned = select.variable(*variable);
        *variable = select.new_variable(assigned.ty());
        let agree = Expr::condition(Function::Equal, [assigned, select.variable(*variable)]);
        select.steps.insert(step + 1, Step::Filter(agree));
    }
    columns.resize_with(output.len(), || select.new_variable(Type::Int));
    select.atoms.insert(0, columns);
    rule.operands.insert(0, Operand::Member(gate));
    Some(Rule { head: gate, select: Select { output, ..whole.select }, checks: Vec::new(), ..whole })
}

//! Which columns and variables are known before any aggregate or negation is: the *early* ones.
//!
//! The early columns of a member are its key. An aggregate's value is late, and so is whatever is
//! computed from one, or can only be found by one.

use super::super::{Member, Operand, Rule};
use crate::plan::{Expr, Function, Step};

/// For each member, whether each column is early.
pub(super) struct Columns(Vec<Vec<bool>>);

/// Whether each variable, atom and step of a rule is early.
pub(super) struct Early {
    pub variables: Vec<bool>,
    pub atoms: Vec<bool>,
    pub steps: Vec<bool>,
}

impl Columns {
    pub fn of(members: &[Member], rules: &[Rule]) -> Self {
        let keys = |member: &Member| (0..member.schema.len()).map(|at| at < member.reduction.keys).collect();
        let mut columns = Self(members.iter().map(keys).collect());
        loop {
            let before = columns.0.clone();
            for rule in rules {
                let early = columns.early(rule);
                for (member, variables) in rule.reads() {
                    for (is_early, variable) in columns.0[member].iter_mut().zip(variables) {
                        *is_early &= variable.is_some_and(|variable| early.variables[variable]);
                    }
                }
                for (is_early, value) in columns.0[rule.head].iter_mut().zip(&rule.select.output) {
                    *is_early &= value.variables().iter().all(|&variable| early.variables[variable]);
                }
            }
            if columns.0 == before {
                return columns;
            }
        }
    }

    pub fn are_early(&self, member: usize) -> &[bool] {
        &self.0[member]
    }

    /// Whether a column of each member is.
    pub fn are_all_early(&self, columns: &[usize]) -> bool {
        self.0.iter().zip(columns).all(|(are_early, &column)| are_early[column])
    }

    /// Parts an item for each column of a member into the early ones and the late ones.
    pub fn split<T>(&self, member: usize, items: impl IntoIterator<Item = T>) -> [Vec<T>; 2] {
        let mut parts = [Vec::new(), Vec::new()];
        items
            .into_iter()
            .zip(&self.0[member])
            .for_each(|(item, &early)| parts[usize::from(!early)].push(item));
        parts
    }

    pub fn early(&self, rule: &Rule) -> Early {
        let select = &rule.select;
        let split = |(variables, operand): (&Vec<usize>, &Operand)| match *operand {
            Operand::Member(member) => self.split(member, variables.iter().copied()),
            Operand::Fixed(_) => [variables.clone(), Vec::new()],
        };
        let parts = Vec::from_iter(select.atoms.iter().zip(&rule.operands).map(split));
        let atoms = are_linked_early(&parts, &select.steps, select.variables.len());
        let mut variables = vec![false; select.variables.len()];
        for ([keys, _], _) in parts.iter().zip(&atoms).filter(|(_, is_early)| **is_early) {
            keys.iter().for_each(|&variable| variables[variable] = true);
        }
        let mut negated = rule.operands[atoms.len()..].iter();
        let steps = select.steps.iter().map(|step| {
            let waits = match step.expr() {
                Some(expr) => expr.is_draw(),
                None => matches!(negated.next(), Some(Operand::Member(_))),
            };
            let is_early = !waits && step.reads().iter().all(|&variable| variables[variable]);
            step.binds().into_iter().for_each(|variable| variables[variable] = is_early);
            is_early
        });
        Early { steps: steps.collect(), variables, atoms }
    }
}

/// For each atom, given its early and its late variables, whether it can be joined early. It cannot if only
/// a value links it to the atom that gives that value: without the value, the join would be a product.
fn are_linked_early(atoms: &[[Vec<usize>; 2]], steps: &[Step], variables: usize) -> Vec<bool> {
    // Each atom, and then each variable, is in a class with all that it is joined to early.
    let mut classes = Vec::from_iter(0..atoms.len() + variables);
    let mut link = |first: usize, variables: &[usize]| {
        let (kept, merged) =
            (classes[first], Vec::from_iter(variables.iter().map(|at| classes[atoms.len() + at])));
        classes.iter_mut().filter(|class| merged.contains(class)).for_each(|class| *class = kept);
    };
    // The atom whose value each variable is tied to.
    let mut givers = vec![None; variables];
    for (atom, [keys, values]) in atoms.iter().enumerate() {
        link(atom, keys);
        values.iter().for_each(|&variable| givers[variable] = Some(atom));
    }
    for step in steps {
        let [left, right] = match (step.binds(), step.expr().and_then(Expr::as_call)) {
            (Some(variable), _) => [vec![variable], step.reads()],
            (_, Some((Function::Equal, [left, right]))) => [left.variables(), right.variables()],
            _ => continue,
        };
        let both = [&left[..], &right].concat();
        match [&left, &right].map(|side| side.iter().find_map(|&variable| givers[variable])) {
            [None, None] => both.first().into_iter().for_each(|first| link(atoms.len() + first, &both)),
            [None, giver] => left.iter().for_each(|&variable| givers[variable] = giver),
            [giver, None] => right.iter().for_each(|&variable| givers[variable] = giver),
            _ => {}
        }
    }
    let ties = givers.iter().zip(&classes[atoms.len()..]);
    let late = Vec::from_iter(ties.filter(|(giver, class)| giver.is_some_and(|at| classes[at] != **class)));
    classes[..atoms.len()].iter().map(|class| late.iter().all(|(_, other)| *other != class)).collect()
}

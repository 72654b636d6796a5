//! Finds the atom of a join that does nothing but give a product its groups.

use crate::plan::{Expr, Function, Select, Step};
use crate::storage::Type;

/// A body in three parts: the outer rows, the inner atom, and the tests of the totals.
pub(super) struct Split {
    pub atom: usize,
    /// Columns of that atom.
    pub probe: usize,
    pub group: usize,
    pub factor: Option<usize>,
    pub outer: Select,
    pub after: Select,
    /// The inputs of the negations of `after`.
    pub negated: Vec<usize>,
}

impl Split {
    /// For a reduction of `schema` by two columns, of which `column` is the block's key.
    pub fn of(body: &Select, schema: &[Type], column: usize) -> Option<Self> {
        let pair = [body.key_at(0)?, body.key_at(1)?];
        let (key, group) = (pair[column], pair[1 - column]);
        let mut outer = Select { steps: Vec::new(), ..body.clone() };
        let atom = body.atoms.iter().position(|atom| atom.contains(&group))?;
        let inner = outer.atoms.remove(atom);
        let is_outer = |variable: &usize| outer.atoms.iter().any(|atom| atom.contains(variable));
        let probe = inner.iter().position(is_outer)?;
        let own = Vec::from_iter(inner.iter().copied().filter(|&variable| variable != inner[probe]));
        let is_plain = (1..inner.len()).all(|at| !inner[..at].contains(&inner[at]));
        (is_plain && !own.iter().any(is_outer) && own.contains(&group) && is_outer(&key)).then_some(())?;
        let reads_inner = |reads: Vec<usize>| reads.iter().any(|read| own.contains(read));
        let column = |variable: usize| inner.iter().position(|&other| other == variable);
        let own_column =
            |value: &Expr| column(value.as_variable().filter(|variable| own.contains(variable))?);
        let (term, factor) = match body.output.get(2).map(|term| (term, term.as_call())) {
            Some((term, _)) if !reads_inner(term.variables()) => (Some(term), None),
            Some((term, Some((Function::Multiply, [a, b])))) if term.ty().is_float() => {
                let (outer, inner) = if reads_inner(a.variables()) { (b, a) } else { (a, b) };
                (
                    Some(outer).filter(|outer| !reads_inner(outer.variables()))?.into(),
                    Some(own_column(inner)?),
                )
            }
            Some((term, _)) => (None, Some(own_column(term)?)),
            None => (None, None),
        };
        outer.output = [key, inner[probe]]
            .map(|variable| body.variable(variable))
            .into_iter()
            .chain(term.cloned())
            .collect();
        let columns = schema.iter().cloned().enumerate().map(|(at, ty)| Expr::Variable(at, ty));
        let mut after = Select::over(schema, Vec::new(), columns.collect());
        let (mut negated, mut inputs) = (Vec::new(), body.atoms.len()..);
        let place = |variable: usize| usize::from(variable == pair[1]);
        for step in &body.steps {
            let input = matches!(step, Step::Absent(_)).then(|| inputs.next()).flatten();
            match step {
                _ if !reads_inner(step.reads()) => outer.steps.push(step.clone()),
                _ if !step.reads().iter().all(|read| pair.contains(read)) => return None,
                Step::Filter(condition) if !condition.can_fail() => {
                    after.steps.push(Step::Filter(condition.renumber(place)))
                }
                Step::Absent(terms) => {
                    after.steps.push(Step::Absent(terms.iter().map(|term| term.map(place)).collect()));
                    negated.extend(input);
                }
                _ => return None,
            }
        }
        Some(Self { atom, probe, group: column(group)?, factor, outer, after, negated })
    }
}

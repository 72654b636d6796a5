//! Shapes of nodes that both the optimizer and the operators ask about.

use super::{Expr, Extreme, Fold, Plan, Reduction, Select, Step};
use crate::storage::Type;

impl Plan {
    /// The input and its columns, if all that this node does is pick columns of another.
    pub fn as_projection(&self) -> Option<(&Self, Vec<usize>)> {
        let select = self.as_select().filter(|select| select.steps.is_empty() && !select.has_equi_join())?;
        let [atom] = &select.atoms[..] else { return None };
        let column = |value: &Expr| atom.iter().position(|&variable| Some(variable) == value.as_variable());
        Some((&self.inputs[0], select.output.iter().map(column).collect::<Option<_>>()?))
    }

    /// The input, if this node only copies its two ends and perhaps its weight, and whether it swaps the ends.
    pub fn as_edge_view(&self) -> Option<(&Self, bool)> {
        let (base, columns) = self.as_projection()?;
        matches!(columns[..], [0, 1] | [1, 0] | [0, 1, 2] | [1, 0, 2]).then(|| (base, columns[0] == 1))
    }

    /// If this node is its first input without the rows that match another: for each other input, the
    /// pairs of a column of the first and one of its own that have to agree.
    pub fn as_difference(&self) -> Option<Vec<Vec<(usize, usize)>>> {
        let select = self.as_select().filter(|select| !select.steps.is_empty() && !select.has_equi_join())?;
        let [atom] = &select.atoms[..] else { return None };
        select.output.iter().map(Expr::as_variable).eq(atom.iter().copied().map(Some)).then_some(())?;
        let keys = |step: &Step| {
            let Step::Absent(terms) = step else { return None };
            let pair = |(column, term): (usize, &Option<usize>)| {
                Some((atom.iter().position(|&variable| Some(variable) == *term)?, column))
            };
            Some(Vec::from_iter(terms.iter().enumerate().filter_map(pair))).filter(|keys| !keys.is_empty())
        };
        select.steps.iter().map(keys).collect()
    }
}

impl Select {
    /// Whether a variable stands in more than one column of the atoms.
    pub fn has_equi_join(&self) -> bool {
        let mut is_seen = vec![false; self.variables.len()];
        self.atoms.iter().flatten().any(|&variable| std::mem::replace(&mut is_seen[variable], true))
    }

    /// Whether an input is negated with no variable, so that all that matters is whether it has a row.
    #[cfg(feature = "cluster")]
    pub fn only_tests_for_a_row(&self, input: usize) -> bool {
        let negation = input.checked_sub(self.atoms.len()).and_then(|nth| self.negations().nth(nth));
        negation.is_some_and(|(_, terms)| terms.iter().all(Option::is_none))
    }

    /// Whether it gives each row of its one input, with no more than constants added.
    pub fn only_copies(&self) -> bool {
        let computes = self.output.iter().any(|value| value.as_call().is_some());
        self.atoms.len() == 1 && self.steps.is_empty() && !self.has_equi_join() && !computes
    }

    /// The variable of an atom that an output column copies.
    pub fn key_at(&self, column: usize) -> Option<usize> {
        self.output[column].as_variable().filter(|key| self.atoms.iter().any(|atom| atom.contains(key)))
    }

    /// Whether its steps could run in a pass over vertex arrays.
    pub fn may_be_vertex_join(&self) -> bool {
        // Assignments are written out, and each can double the size of an expression.
        const MOST_ASSIGNMENTS: usize = 10;
        let fits = |step: &Step| match step {
            Step::Absent(terms) => {
                matches!(&terms[..], [Some(_), rest @ ..] if rest.iter().all(Option::is_none))
            }
            Step::Unnest(..) => false,
            Step::Filter(_) | Step::Bind(..) => true,
        };
        let assignments = self.steps.iter().filter_map(Step::binds).count();
        self.steps.iter().all(fits) && assignments <= MOST_ASSIGNMENTS && !self.has_draws()
    }

    /// Whether an input's key is in a later column of an atom, as a parent or a community is.
    pub fn joins_through_a_column(&self) -> bool {
        let mut keys = self.input_variables().filter_map(|variables| *variables.first()?);
        keys.any(|key| self.atoms.iter().any(|atom| atom.iter().position(|&it| it == key) > Some(0)))
    }

    /// Whether its first column is the first column of an atom, and the others could be vertex arrays.
    pub fn is_keyed_by_an_atom(&self) -> bool {
        let Some((Some(key), values)) =
            self.output.split_first().map(|(key, rest)| (key.as_variable(), rest))
        else {
            return false;
        };
        self.atoms.iter().any(|atom| atom.first() == Some(&key)) && values.iter().all(Expr::fits_an_array)
    }
}

impl Expr {
    /// Text that comes straight from a vertex array is a vertex id.
    pub fn fits_an_array(&self) -> bool {
        self.ty() == Type::Bool || self.ty().is_number() || self.as_variable().is_some()
    }
}

impl Reduction {
    /// Whether `body` is a select that gives every row the same key.
    pub fn has_one_group_in(&self, body: &Plan) -> bool {
        body.as_select()
            .is_some_and(|select| select.output[..self.keys].iter().all(|key| key.variables().is_empty()))
    }

    /// Whether it has no fold, or else one sum of numbers.
    pub fn is_plain_sum(&self, schema: &[Type]) -> bool {
        self.folds.is_empty() || (self.folds == [Fold::Sum] && schema[self.keys].is_number())
    }

    /// The extreme and the tie-breakers of a lone minimum or maximum that a few other columns follow.
    pub fn as_argmin(&self) -> Option<(Extreme, usize)> {
        const MOST_COLUMNS: usize = 8;
        let (extreme, fold) = (self.extreme()?, &self.folds[0]);
        (2..=MOST_COLUMNS).contains(&fold.width()).then(|| (extreme, fold.tie_breakers()))
    }
}

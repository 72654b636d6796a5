//! The ways to read a query as one on matrices, by its shape alone.

use std::cmp::Reverse;

use super::{Expr, Select, Step};

/// Each that is tried costs a sample of a table.
const MOST_SPLITS: usize = 6;

/// A choice of the variable that names the dimensions.
pub(crate) struct DenseSplit {
    /// The atoms that have it.
    pub matrices: Vec<DenseAtom>,
    /// Where it is among the output's keys. If nowhere, the dimensions are added together.
    pub place: Option<usize>,
    /// The variables that differ from dimension to dimension. Only the summed terms read them.
    pub entries: Vec<usize>,
}

pub(crate) struct DenseAtom {
    pub atom: usize,
    pub axes: Axes,
}

/// A table's column that names the dimension, and those that name the row.
#[derive(Clone, PartialEq)]
pub(crate) struct Axes {
    pub dimension: usize,
    pub keys: Vec<usize>,
}

impl DenseSplit {
    /// Those that would make most atoms matrices come first. The output has `keys` keys, and then terms.
    pub fn all(select: &Select, keys: usize) -> Vec<Self> {
        if select.atoms.len() < 2 {
            return Vec::new();
        }
        let (keys, terms) = select.output.split_at(keys);
        let count = |variables: &mut dyn Iterator<Item = usize>| {
            let mut counts = vec![0_usize; select.variables.len()];
            variables.for_each(|variable| counts[variable] += 1);
            counts
        };
        let in_atoms = count(&mut select.atoms.iter().flatten().copied());
        let in_steps = count(&mut select.steps.iter().flat_map(Step::reads));
        let in_keys = count(&mut keys.iter().flat_map(Expr::variables));
        let in_terms = count(&mut terms.iter().flat_map(Expr::variables));
        let is_outer = |variable: usize| in_atoms[variable] > 1 || in_steps[variable] + in_keys[variable] > 0;

        let split = |dimension: usize| {
            let place = keys.iter().position(|key| key.as_variable() == Some(dimension));
            let (mut matrices, mut entries) = (Vec::new(), Vec::new());
            for (atom, variables) in select.atoms.iter().enumerate() {
                let Some(column) = variables.iter().position(|&variable| variable == dimension) else {
                    continue;
                };
                let others = (0..variables.len()).filter(|&other| other != column);
                let (keys, values): (Vec<_>, Vec<_>) = others.partition(|&other| is_outer(variables[other]));
                entries.extend(values.into_iter().map(|column| variables[column]));
                matrices.push(DenseAtom { atom, axes: Axes { dimension: column, keys } });
            }
            let is_plain =
                in_keys[dimension] == usize::from(place.is_some()) && in_atoms[dimension] == matrices.len();
            let is_summed = entries.iter().any(|&entry| in_terms[entry] > 0);
            (is_plain && is_summed).then_some(Self { matrices, place, entries })
        };
        let is_label = |&variable: &usize| {
            in_atoms[variable] > 0
                && in_steps[variable] + in_terms[variable] == 0
                && !select.variables[variable].is_float()
        };
        let mut dimensions: Vec<usize> = (0..select.variables.len()).filter(is_label).collect();
        dimensions.sort_by_key(|&dimension| Reverse(in_atoms[dimension]));
        dimensions.into_iter().take(MOST_SPLITS).filter_map(split).collect()
    }
}

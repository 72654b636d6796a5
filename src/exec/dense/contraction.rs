//! Rewriting a sum over dense tables as one over their keys.

use std::sync::Arc;

use super::pivot::{Pivot, is_unique};
use super::term::RowTerm;
use crate::error::Result;
use crate::exec::select::{Input, Pipeline, Threads};
use crate::exec::source::Source;
use crate::exec::{Relation, reduce};
use crate::limits::{Limits, check_addressable};
use crate::plan::{DenseSplit, Expr, Fold, Function, Reduction, Select, Step};
use crate::storage::{Batch, Column, Number, Type, Value};

/// A smaller join is done before its tables would have been looked at.
const LEAST_ROWS: usize = 128;

/// A query with one match for all dimensions of the original's.
pub(super) struct Contraction {
    select: Select,
    inputs: Vec<Relation>,
    keys: usize,
    /// If the original has the dimension among its keys, where, and what names each. Terms are then lists.
    dimensions: Option<(usize, Column)>,
}

impl Contraction {
    /// `None` unless the source is a join of dense tables, and large enough to pay for arranging them.
    pub fn of(source: &Source, keys: usize, limits: &Limits) -> Result<Option<Self>> {
        let Source::Query { select, inputs, .. } = source else { return Ok(None) };
        if inputs.iter().map(Relation::len).sum::<Result<usize>>()? < LEAST_ROWS {
            return Ok(None);
        }
        for split in DenseSplit::all(select, keys) {
            if let Some(pivots) = pivots(select, inputs, &split, limits)? {
                return Rewriter { select, inputs, split: &split, pivots, limits }.finish(keys);
            }
        }
        Ok(None)
    }

    /// The original's sums.
    pub fn sums(&self, limits: &Limits) -> Result<Batch> {
        let schema: Vec<Type> = self.select.output.iter().map(Expr::ty).collect();
        let reduction = Reduction { keys: self.keys, folds: vec![Fold::Sum; schema.len() - self.keys] };
        let sums = match self.has_a_group_a_match(limits)? {
            true => self.matches(limits)?,
            false => reduce::reduce(&reduction, &schema, &[self.query()], limits)?,
        };
        let Some((place, dimensions)) = &self.dimensions else { return Ok(sums) };
        let rows = sums.rows * dimensions.len();
        let _lease = limits.lease(rows * size_of::<u64>() * (schema.len() + 2))?;
        check_addressable(rows)?;
        let groups: Vec<u32> =
            (0..sums.rows as u32).flat_map(|group| std::iter::repeat_n(group, dimensions.len())).collect();
        let unfolded = |(at, column): (usize, &Column)| match column {
            Column::List(lists, items) if at >= self.keys => items.slice(lists.extent()),
            _ => column.take(&groups),
        };
        let mut columns: Vec<Column> = sums.columns.iter().enumerate().map(unfolded).collect();
        columns
            .insert(*place, dimensions.take(&Vec::from_iter(0..dimensions.len() as u32).repeat(sums.rows)));
        Ok(Batch { rows, columns })
    }

    /// Rows that add up to the original's sums.
    pub fn into_terms(self, limits: &Limits) -> Result<Source> {
        if self.dimensions.is_some() { self.sums(limits).map(Source::Rows) } else { Ok(self.query()) }
    }

    /// Whether the keys tell each atom's row, so that no two matches have the same.
    fn has_a_group_a_match(&self, limits: &Limits) -> Result<bool> {
        let Self { select, inputs, keys, .. } = self;
        for (atom, table) in select.atoms.iter().zip(inputs) {
            let is_key = |&column: &usize| select.output[..*keys].contains(&select.variable(atom[column]));
            if !is_unique(table, (0..atom.len()).filter(is_key).collect(), limits)? {
                return Ok(false);
            }
        }
        Ok(!select.steps.iter().any(|step| matches!(step, Step::Unnest(..))))
    }

    /// The largest table is read once and in order, while the others stay in cache.
    fn matches(&self, limits: &Limits) -> Result<Batch> {
        let sizes =
            self.inputs[..self.select.atoms.len()].iter().map(Relation::len).collect::<Result<Vec<_>>>()?;
        let largest = (0..sizes.len()).max_by_key(|&atom| sizes[atom]).unwrap_or_default();
        let inputs: Vec<Input> = self.inputs.iter().map(Input::fixed).collect();
        Pipeline::plan_from(largest, &self.select, &inputs, false, limits)?.collect(
            &inputs,
            Threads::All,
            limits,
        )
    }

    fn query(&self) -> Source {
        Source::Query { select: self.select.clone(), inputs: self.inputs.clone(), origin: None }
    }
}

/// One for each of the split's matrices, all with the same dimensions.
fn pivots(
    select: &Select,
    inputs: &[Relation],
    split: &DenseSplit,
    limits: &Limits,
) -> Result<Option<Vec<Arc<Pivot>>>> {
    let tables = || split.matrices.iter().map(|matrix| (&inputs[matrix.atom], &matrix.axes));
    for (table, axes) in tables() {
        if !Pivot::is_likely(table, axes, limits)? {
            return Ok(None);
        }
    }
    let plain = Pipeline::plan(select, &inputs.iter().map(Input::fixed).collect::<Vec<_>>(), false, limits)?;
    if plain.cost < tables().map(|(table, axes)| Pivot::cost(table, axes)).sum::<Result<f64>>()? {
        return Ok(None);
    }
    let pivots =
        tables().map(|(table, axes)| Pivot::of(table, axes, limits)).collect::<Result<Option<Vec<_>>>>()?;
    Ok(pivots.filter(|pivots| pivots.windows(2).all(|pair| pair[0].labels().eq(pair[1].labels()))))
}

struct Rewriter<'a> {
    select: &'a Select,
    inputs: &'a [Relation],
    split: &'a DenseSplit,
    pivots: Vec<Arc<Pivot>>,
    limits: &'a Limits,
}

impl Rewriter<'_> {
    fn finish(self, keys: usize) -> Result<Option<Contraction>> {
        let (mut select, mut inputs) = (self.select.clone(), self.inputs.to_vec());
        let terms = select.output.split_off(keys);
        let dimensions = self.split.place.map(|place| (place, self.pivots[0].dimensions.clone()));
        dimensions.iter().for_each(|(place, _)| drop(select.output.remove(*place)));
        let (keys, mut rows) = (select.output.len(), Vec::new());
        for (matrix, pivot) in self.split.matrices.iter().zip(&self.pivots) {
            let own: Vec<usize> =
                matrix.axes.keys.iter().map(|&column| select.atoms[matrix.atom][column]).collect();
            let row = select.new_variable(Type::Int);
            (select.atoms[matrix.atom], inputs[matrix.atom]) =
                ([own, vec![row]].concat(), pivot.keys.clone());
            rows.push(select.variable(row));
        }
        for term in terms {
            let Some(term) = self.of_all_dimensions(term, &rows)? else { return Ok(None) };
            select.output.push(term);
        }
        Ok(Some(Contraction { select, inputs, keys, dimensions }))
    }

    fn varies_by_dimension(&self, expr: &Expr) -> bool {
        expr.variables().iter().any(|variable| self.split.entries.contains(variable))
    }

    /// The matrix whose atom has all that `expr` reads.
    fn owner(&self, expr: &Expr) -> Option<usize> {
        let has_all = |atom: &[usize]| expr.variables().iter().all(|variable| atom.contains(variable));
        self.split.matrices.iter().position(|matrix| has_all(&self.select.atoms[matrix.atom]))
    }

    /// `rows` has each matrix's row. What needs only one matrix, or none, is not computed for each match and dimension.
    fn of_all_dimensions(&self, term: Expr, rows: &[Expr]) -> Result<Option<Expr>> {
        let (dimensions, keeps_dimensions, ty) =
            (self.pivots[0].dimensions.len(), self.split.place.is_some(), term.ty());
        if !self.varies_by_dimension(&term) {
            let times = Expr::Constant(Value::Int(dimensions as i32)).cast(&ty, None);
            return Ok(Some(if keeps_dimensions {
                term
            } else {
                Expr::call(Function::Multiply, vec![term, times], ty, None)
            }));
        }
        let (mut parts, mut is_whole) = (Vec::new(), ty == Type::Double);
        let term = term.replace(&mut |part| {
            let is_operand = part.ty() == Type::Double
                && !part.can_fail()
                && !part.variables().is_empty()
                && (!self.varies_by_dimension(part) || self.owner(part).is_some());
            is_whole &= is_operand || part.as_variable().is_none();
            if is_operand && !parts.contains(part) {
                parts.push(part.clone());
            }
            parts.iter().position(|known| known == part).map(|operand| Expr::Variable(operand, Type::Double))
        });
        if !is_whole {
            return Ok(None);
        }
        let (mut operands, mut arguments) = (Vec::new(), Vec::new());
        for part in parts {
            let owner = self.owner(&part).filter(|_| self.varies_by_dimension(&part));
            let entries = owner.map(|matrix| self.entries(matrix, &part)).transpose()?;
            operands.push(entries.as_ref().and_then(f64::items).cloned());
            arguments.push(owner.map_or(part, |matrix| rows[matrix].clone()));
        }
        Ok(Some(RowTerm { term, operands, dimensions, keeps_dimensions }.called_on(arguments)))
    }

    fn entries(&self, matrix: usize, entry: &Expr) -> Result<Column> {
        let atom = self.split.matrices[matrix].atom;
        let column =
            |variable| self.select.atoms[atom].iter().position(|&own| own == variable).unwrap_or_default();
        self.pivots[matrix].entries(&self.inputs[atom], entry.renumber(column), self.limits)
    }
}

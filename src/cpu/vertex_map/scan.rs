//! Expressions over the joined rows of vertex tables, a batch of consecutive vertices at a time.

use std::ops::Range;
use std::sync::Arc;

use super::better;
use crate::cpu::monoid::{Monoid, numbers, with_monoid};
use crate::cpu::parts::{self, words_of};
use crate::cpu::selection::Selection;
use crate::cpu::{Cpu, presence};
use crate::error::{Error, Result};
use crate::kernel::simd::vectorize;
use crate::kernel::{Array, Presence, VertexMap, Vertices, eval, sum};
use crate::parallel::{self, pieces};
use crate::plan::{Expr, Fold};
use crate::storage::{Bitmap, Column, Dictionary, Number, Type, Value, with_number};

/// The vertices that a [`VertexMap`] admits, and an array for each of its variables.
pub(super) struct Scan<'a> {
    cpu: &'a Cpu,
    ids: Arc<Dictionary>,
    present: Presence,
    variables: Vec<Array>,
}

/// An expression with its inputs on the host.
struct Batches<'a> {
    cpu: &'a Cpu,
    expr: Expr,
    present: Option<&'a Bitmap>,
    /// Those that `expr` does not read are left out.
    variables: Vec<Option<&'a Array>>,
}

impl<'a> Scan<'a> {
    pub fn new(cpu: &'a Cpu, map: &VertexMap) -> Result<Self> {
        let ids = map.tables.first().ok_or_else(|| Error::internal("a vertex map of no table"))?.ids.clone();
        let required: Vec<_> = map.tables.iter().map(|table| &table.present).collect();
        let excluded: Vec<_> = map.absent.iter().map(|table| &table.present).collect();
        let present = presence::combined(ids.len(), &required, &excluded)?;
        let columns = map.tables.iter().flat_map(|table| table.columns.iter().cloned());
        let variables = [Array::of_ids(&ids, map.id_type.clone())].into_iter().chain(columns).collect();
        let mut scan = Self { cpu, ids, present, variables };
        if let Some(filter) = &map.filter {
            scan.present = scan.passing(filter)?;
        }
        Ok(scan)
    }

    pub fn into_table(self, columns: Vec<Array>) -> Vertices {
        Vertices { ids: self.ids, present: self.present, columns }
    }

    pub fn is_empty(&self) -> Result<bool> {
        let is_clear = |present: &Bitmap| present.words.iter().all(|&word| word == 0);
        Ok(self.present.bitmap()?.map_or(self.ids.len() == 0, is_clear))
    }

    /// The value of `expr` at each vertex.
    pub fn array(&self, expr: &Expr) -> Result<Array> {
        let expr = self.with_constants(expr);
        match &expr {
            Expr::Variable(variable, _) => Ok(self.variables[*variable].clone()),
            // With no row any values will do, and these keep the column dictionary-encoded.
            _ if expr.ty() == self.variables[0].ty() && self.is_empty()? => Ok(self.variables[0].clone()),
            // With no row, nothing may fail.
            _ if expr.variables().is_empty() && !self.is_empty()? => {
                eval::constant(&expr).map(Array::Constant)
            }
            _ => {
                let (batches, parts) = (self.batches(&expr)?, self.parts());
                with_number!(expr.ty(), T => batches.numbers::<T>(&parts), _ => batches.any_values(&parts))
                    .map(Array::from)
            }
        }
    }

    /// Folds `expr` over the vertices, of which there must be one.
    pub fn fold(&self, expr: &Expr, fold: &Fold) -> Result<Value> {
        let (batches, parts) = (self.batches(expr)?, self.parts());
        with_monoid!(fold, expr.ty(), M => batches.total::<M>(&parts), _ => batches.best(&parts, fold))
    }

    fn passing(&self, filter: &Expr) -> Result<Presence> {
        let batches = self.batches(filter)?;
        let words = parallel::try_map(self.parts(), |part| {
            let mut words = vec![0; words_of(&part).len()];
            batches.for_each(part.clone(), &mut |rows, selected, variables| {
                let passed = selected.filter(&batches.expr, variables, rows.len())?;
                passed.set_bits(
                    &mut words[words_of(&(rows.start - part.start..rows.end - part.start))],
                    rows.len(),
                );
                Ok(())
            })?;
            Ok(words)
        })?;
        Ok(presence::of(Bitmap { words: words.concat().into() }, self.ids.len()))
    }

    fn parts(&self) -> Vec<Range<usize>> {
        parts::even(self.ids.len())
    }

    fn with_constants(&self, expr: &Expr) -> Expr {
        expr.replace(&mut |expr| match &self.variables[expr.as_variable()?] {
            Array::Constant(value) => Some(Expr::Constant(value.clone())),
            Array::Stored(..) => None,
        })
    }

    fn batches(&self, expr: &Expr) -> Result<Batches<'_>> {
        let expr = self.with_constants(expr);
        let mut variables = vec![None; self.variables.len()];
        for variable in expr.variables() {
            self.variables[variable].fetch()?;
            variables[variable] = Some(&self.variables[variable]);
        }
        Ok(Batches { cpu: self.cpu, expr, present: self.present.bitmap()?, variables })
    }
}

/// Takes the rows of a batch, those of them that are present, and the variables.
type Visit<'a> = dyn FnMut(Range<usize>, Selection, &[Column]) -> Result<()> + 'a;

/// Takes the rows of a batch, those of them that are present, and a value for each.
type VisitValues<'a> = dyn FnMut(Range<usize>, Selection, Column) -> Result<()> + 'a;

impl Batches<'_> {
    /// Visits each batch of `part` that has a present vertex.
    fn for_each(&self, part: Range<usize>, visit: &mut Visit) -> Result<()> {
        self.cpu.monitor.check()?;
        let mut variables = vec![Column::empty(&Type::Bool); self.variables.len()];
        for rows in pieces(part, eval::BATCH) {
            let selected = presence::selected(self.present, &rows);
            if matches!(selected, Selection::None) {
                continue;
            }
            for (variable, array) in variables.iter_mut().zip(&self.variables) {
                if let Some(array) = array {
                    *variable = array.slice(rows.clone())?;
                }
            }
            visit(rows, selected, &variables)?;
        }
        Ok(())
    }

    fn for_each_value(&self, part: Range<usize>, visit: &mut VisitValues) -> Result<()> {
        self.for_each(part, &mut |rows, selected, variables| {
            let values = selected.evaluate(&self.expr, variables, rows.len())?;
            values.map_or(Ok(()), |values| visit(rows, selected, values))
        })
    }

    fn numbers<T: Number>(&self, parts: &[Range<usize>]) -> Result<Column> {
        let (items, _) = parts::fill(parts, &|part, items: &mut [T]| {
            self.for_each_value(part.clone(), &mut |rows, _, values| {
                items[rows.start - part.start..rows.end - part.start].copy_from_slice(&numbers(&values)?);
                Ok(())
            })
        })?;
        Ok(T::column(items))
    }

    /// For booleans and ids. A batch with no present vertex is filled with a value from another.
    fn any_values(&self, parts: &[Range<usize>]) -> Result<Column> {
        let ty = self.expr.ty();
        let vertices = parts.last().map_or(0, |last| last.end);
        let mut batches = vec![None; vertices.div_ceil(eval::BATCH)];
        for (rows, values) in self.collect(parts, &|_, values| Ok(values))? {
            batches[rows.start / eval::BATCH] = Some(values);
        }
        let filler = match batches.iter().flatten().next() {
            Some(values) => values.take(&vec![0; eval::BATCH]),
            None if ty == Type::String => Column::repeat(&"".into(), eval::BATCH),
            None => Column::repeat(&false.into(), eval::BATCH),
        };
        let or_filler = |(rows, values): (Range<usize>, Option<Column>)| {
            values.unwrap_or_else(|| filler.slice(0..rows.len()))
        };
        let batches: Vec<Column> = pieces(0..vertices, eval::BATCH).zip(batches).map(or_filler).collect();
        Column::concat(&ty, &batches.iter().collect::<Vec<_>>())
    }

    fn total<M: Monoid>(&self, parts: &[Range<usize>]) -> Result<Value> {
        let totals = parallel::try_map(parts.iter().cloned(), |part| {
            let mut total = M::identity();
            self.for_each_value(part, &mut |_, selected, values| {
                let items = numbers(&values)?;
                let batch = vectorize!(self.cpu.simd, || match &selected {
                    Selection::Some(flags, _) => M::fold(&M::neutralized(&items, flags)),
                    _ => M::fold(&items),
                });
                total = M::combine(total, batch);
                Ok(())
            })?;
            Ok(total)
        })?;
        let total = totals.into_iter().fold(M::identity(), M::combine);
        M::narrow(total).map(Into::into).ok_or_else(sum::overflow::<M::Item>)
    }

    /// For booleans and ids, by a tournament.
    fn best(&self, parts: &[Range<usize>], fold: &Fold) -> Result<Value> {
        let winner = |mut values: Column| {
            while let rows @ 2.. = values.len() {
                let half = rows.div_ceil(2);
                values = better(fold, values.slice(0..half), values.slice(rows - half..rows))?;
            }
            Ok(values)
        };
        let winners = self.collect(parts, &|selected, values| match selected.positions() {
            Some(positions) => winner(values.take(&positions)),
            None => winner(values),
        })?;
        let winners: Vec<&Column> = winners.iter().map(|(_, values)| values).collect();
        Ok(winner(Column::concat(&self.expr.ty(), &winners)?)?.value(0))
    }

    /// Applies `change` to the values of each batch that has a present vertex.
    fn collect(
        &self,
        parts: &[Range<usize>],
        change: &(dyn Fn(Selection, Column) -> Result<Column> + Sync),
    ) -> Result<Vec<(Range<usize>, Column)>> {
        let batches = parallel::try_map(parts.iter().cloned(), |part| {
            let mut batches = Vec::new();
            self.for_each_value(part, &mut |rows, selected, values| {
                batches.push((rows, change(selected, values)?));
                Ok(())
            })?;
            Ok(batches)
        })?;
        Ok(batches.concat())
    }
}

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

/// Gives a result for a batch, from its rows, those of them that are present, and the variables.
type OfBatch<'a, R> = dyn Fn(Range<usize>, Selection, &[Column]) -> Result<R> + Sync + 'a;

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
            scan.present = scan.passing(&scan.with_constants(filter))?;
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
            _ => with_number!(expr.ty(), T => self.numbers::<T>(&expr), _ => self.any_values(&expr))
                .map(Array::from),
        }
    }

    /// Folds `expr` over the vertices, of which there must be one.
    pub fn fold(&self, expr: &Expr, fold: &Fold) -> Result<Value> {
        let expr = &self.with_constants(expr);
        with_monoid!(fold, expr.ty(), M => self.total::<M>(expr), _ => self.best(expr, fold))
    }

    fn with_constants(&self, expr: &Expr) -> Expr {
        expr.replace(&mut |expr| match &self.variables[expr.as_variable()?] {
            Array::Constant(value) => Some(Expr::Constant(value.clone())),
            Array::Stored(..) => None,
        })
    }

    /// The tasks of a parallel pass. First brings what `expr` reads to the host, which no task may do.
    fn parts(&self, expr: &Expr) -> Result<Vec<Range<usize>>> {
        self.present.bitmap()?;
        expr.variables().into_iter().try_for_each(|variable| self.variables[variable].fetch())?;
        Ok(parts::even(self.ids.len()))
    }

    /// Visits each batch of `part`. Only the variables of `expr` are filled in, if a vertex is present.
    fn batches<R>(
        &self,
        expr: &Expr,
        part: Range<usize>,
        mut visit: impl FnMut(Range<usize>, Selection, &[Column]) -> Result<R>,
    ) -> Result<Vec<R>> {
        self.cpu.monitor.check()?;
        let (present, read) = (self.present.bitmap()?, expr.variables());
        let mut variables = vec![Column::empty(&Type::Bool); self.variables.len()];
        // Threads that all sliced and cloned one array would queue for its reference count.
        let of_part =
            |&variable: &usize| Ok((variable, self.variables[variable].slice(part.clone())?.counted_apart()));
        let (first, columns) = (part.start, read.iter().map(of_part).collect::<Result<Vec<_>>>()?);
        let batch = |rows: Range<usize>| {
            let selected = presence::selected(present, &rows);
            if !matches!(selected, Selection::None) {
                for (variable, column) in &columns {
                    variables[*variable] = column.slice(rows.start - first..rows.end - first);
                }
            }
            visit(rows, selected, &variables)
        };
        pieces(part, eval::BATCH).map(batch).collect()
    }

    /// The result of each batch of each part.
    fn map<R: Send>(&self, expr: &Expr, of_batch: &OfBatch<R>) -> Result<Vec<Vec<R>>> {
        parallel::try_map(self.parts(expr)?, |part| self.batches(expr, part, of_batch))
    }

    fn passing(&self, filter: &Expr) -> Result<Presence> {
        let words = self.map(filter, &|rows, selected, variables| {
            let mut words = vec![0; words_of(&rows).len()];
            selected.filter(filter, variables, rows.len())?.set_bits(&mut words, rows.len());
            Ok(words)
        })?;
        let words: Vec<Vec<u64>> = words.into_iter().flatten().collect();
        Ok(presence::of(Bitmap { words: words.concat().into() }, self.ids.len()))
    }

    fn numbers<T: Number>(&self, expr: &Expr) -> Result<Column> {
        let (items, _) = parts::fill(&self.parts(expr)?, &|part, items: &mut [T]| {
            self.batches(expr, part.clone(), |rows, selected, variables| {
                if let Some(values) = selected.evaluate(expr, variables, rows.len())? {
                    items[rows.start - part.start..][..rows.len()].copy_from_slice(&numbers(&values)?);
                }
                Ok(())
            })
        })?;
        Ok(T::column(items))
    }

    /// For booleans and ids. A batch with no present vertex is filled with a value from another.
    fn any_values(&self, expr: &Expr) -> Result<Column> {
        let batches =
            self.map(expr, &|rows, selected, variables| selected.evaluate(expr, variables, rows.len()))?;
        let filler = match batches.iter().flatten().flatten().next() {
            Some(values) => values.take(&vec![0; eval::BATCH]),
            None if expr.ty() == Type::String => Column::repeat(&"".into(), eval::BATCH),
            None => Column::repeat(&false.into(), eval::BATCH),
        };
        let batches: Vec<Column> = pieces(0..self.ids.len(), eval::BATCH)
            .zip(batches.into_iter().flatten())
            .map(|(rows, values)| values.unwrap_or_else(|| filler.slice(0..rows.len())))
            .collect();
        Column::concat(&expr.ty(), &batches.iter().collect::<Vec<_>>())
    }

    fn total<M: Monoid>(&self, expr: &Expr) -> Result<Value> {
        let totals = self.map(expr, &|rows, selected, variables| {
            let Some(values) = selected.evaluate(expr, variables, rows.len())? else {
                return Ok(M::identity());
            };
            let items = numbers(&values)?;
            Ok(vectorize!(self.cpu.simd, || match &selected {
                Selection::Some(flags, _) => M::fold(&M::neutralized(&items, flags)),
                _ => M::fold(&items),
            }))
        })?;
        let combined = |totals: Vec<M::Total>| totals.into_iter().fold(M::identity(), M::combine);
        let total = combined(totals.into_iter().map(combined).collect());
        M::narrow(total).map(Into::into).ok_or_else(sum::overflow::<M::Item>)
    }

    /// For booleans and ids, by a tournament.
    fn best(&self, expr: &Expr, fold: &Fold) -> Result<Value> {
        let winner = |mut values: Column| -> Result<Column> {
            while let rows @ 2.. = values.len() {
                let half = rows.div_ceil(2);
                values = better(fold, values.slice(0..half), values.slice(rows - half..rows))?;
            }
            Ok(values)
        };
        let winners = self.map(expr, &|rows, selected, variables| {
            let Some(values) = selected.evaluate(expr, variables, rows.len())? else { return Ok(None) };
            winner(selected.positions().map(|present| values.take(&present)).unwrap_or(values)).map(Some)
        })?;
        let winners: Vec<&Column> = winners.iter().flatten().flatten().collect();
        Ok(winner(Column::concat(&expr.ty(), &winners)?)?.value(0))
    }
}

//! The arithmetic of all dimensions of a match, as a function for an ordinary query to call.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::kernel::eval;
use crate::kernel::simd::{Simd, vectorize};
use crate::parallel::pieces;
use crate::plan::{Expr, Function, NamedFunction, Signature, UserFunction};
use crate::storage::{Buffer, Column, Number, Segments, Series, Type};

/// Rows are copied this many entries at a time, so a matrix must have as many to spare.
pub(super) const PADDING: usize = 8;
/// A few vectors of this many entries fit in the first-level cache.
const ENTRIES_AT_ONCE: usize = 1 << 10;

pub(super) struct RowTerm {
    /// Its variables are the operands, all doubles.
    pub term: Expr,
    /// A matrix, whose row is the call's argument. With `None` the argument is a value for all dimensions.
    pub operands: Vec<Option<Buffer<f64>>>,
    pub dimensions: usize,
    /// Whether a call gives the list of the dimensions' values, or else their sum.
    pub keeps_dimensions: bool,
}

impl RowTerm {
    pub fn called_on(self, arguments: Vec<Expr>) -> Expr {
        let function = NamedFunction::new("dimensions", Arc::new(self));
        let ty = function.result_type();
        Expr::call(Function::User(function), arguments, ty, None)
    }

    /// An operand's value in each dimension of some rows.
    fn operand(&self, matrix: Option<&[f64]>, argument: &Column) -> Result<Column> {
        match (matrix, argument) {
            (Some(matrix), Column::Int(rows)) => Ok(self.fill(rows, |row, dimension, place| {
                place.copy_from_slice(&matrix[row as usize * self.dimensions + dimension..][..PADDING]);
            })),
            (None, Column::Double(values)) => Ok(self.fill(values, |value, _, place| place.fill(value))),
            _ => Err(Error::internal(format!("a {} among the operands of a dense sum", argument.ty()))),
        }
    }

    /// `write` is given a row's argument and a dimension. What it spills is overwritten by the next row.
    #[inline(always)]
    fn fill<A: Copy>(&self, arguments: &[A], write: impl Fn(A, usize, &mut [f64])) -> Column {
        let (dimensions, len) = (self.dimensions, arguments.len() * self.dimensions);
        let mut entries = vec![0.0; len + PADDING];
        let places = entries.as_mut_slice();
        vectorize!(Simd::chosen(), move || {
            for (row, &argument) in arguments.iter().enumerate() {
                for dimension in (0..dimensions.div_ceil(PADDING)).map(|chunk| chunk * PADDING) {
                    write(argument, dimension, &mut places[row * dimensions + dimension..][..PADDING]);
                }
            }
        });
        entries.truncate(len);
        f64::column(entries)
    }
}

impl UserFunction for RowTerm {
    fn signature(&self) -> Signature {
        let result = if self.keeps_dimensions { Type::Double.list() } else { Type::Double };
        Signature { arguments: None, results: vec![result], generator: false }
    }

    fn call(&self, arguments: &[Series], rows: usize) -> Result<Vec<Series>> {
        let mut results =
            Vec::with_capacity(if self.keeps_dimensions { rows * self.dimensions } else { rows });
        for rows in pieces(0..rows, ENTRIES_AT_ONCE.div_ceil(self.dimensions)) {
            let operands = self.operands.iter().zip(arguments);
            let operands = operands
                .map(|(matrix, argument)| self.operand(matrix.as_deref(), &argument.0.slice(rows.clone())));
            let values = eval::evaluate(
                &self.term,
                &operands.collect::<Result<Vec<_>>>()?,
                rows.len() * self.dimensions,
            )?;
            let values =
                f64::items(&values).ok_or_else(|| Error::internal("a dense sum is not of doubles"))?;
            match self.keeps_dimensions {
                true => results.extend_from_slice(values),
                false => results.extend(values.chunks_exact(self.dimensions).map(sum)),
            }
        }
        let results = f64::column(results);
        Ok(vec![Series::of(&match self.keeps_dimensions {
            true => Column::List(Segments::even(rows, self.dimensions), Arc::new(results)),
            false => results,
        })])
    }
}

/// In four running totals, which do not wait for one another.
#[inline(always)]
fn sum(values: &[f64]) -> f64 {
    let (fours, rest) = values.as_chunks::<4>();
    let [a, b, c, d] =
        fours.iter().fold([0.0; 4], |totals, four| std::array::from_fn(|at| totals[at] + four[at]));
    rest.iter().fold((a + c) + (b + d), |total, value| total + value)
}

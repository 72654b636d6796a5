//! Maps, folds and merges of vertex tables.

mod merge;
mod scan;
#[cfg(test)]
mod tests;

use self::scan::Scan;
use super::Cpu;
use crate::attempt::Attempt;
use crate::error::{Error, Result};
use crate::kernel::{VertexMap, VertexSteps, Vertices, eval};
use crate::plan::{Expr, Fold};
use crate::storage::{Column, Value};

impl VertexSteps for Cpu {
    fn vertex_map(&self, map: &VertexMap) -> Attempt<Vertices> {
        let scan = Scan::new(self, map)?;
        let columns = map.output.iter().map(|output| scan.array(output)).collect::<Result<_>>()?;
        Ok(scan.into_table(columns))
    }

    fn vertex_fold(&self, map: &VertexMap, folds: &[Fold]) -> Attempt<Option<Vec<Value>>> {
        let scan = Scan::new(self, map)?;
        if scan.is_empty()? {
            return Ok(None);
        }
        let totals = map.output.iter().zip(folds).map(|(output, fold)| scan.fold(output, fold));
        Ok(Some(totals.collect::<Result<_>>()?))
    }

    fn vertex_merge(&self, left: &Vertices, right: &Vertices, folds: &[Fold]) -> Attempt<Vertices> {
        Ok(self.merge(left, right, folds)?)
    }
}

/// The better of each pair of rows, for values that have no monoid. Ids stay dictionary-encoded.
fn better(fold: &Fold, a: Column, b: Column) -> Result<Column> {
    let function =
        fold.properties().operator.ok_or_else(|| Error::internal(format!("no kernel takes {fold:?}")))?;
    let (ty, rows) = (a.ty(), a.len());
    let arguments = vec![Expr::Variable(0, ty.clone()), Expr::Variable(1, ty.clone())];
    eval::evaluate(&Expr::call(function, arguments, ty, None), &[a, b], rows)
}

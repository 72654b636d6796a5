//! From an `spmv` node to its kernel.

use super::operands::Operands;
use crate::attempt::{Attempt, speculate};
use crate::exec::Relation;
use crate::exec::vertex::VertexTable;
use crate::kernel::Ran;
use crate::plan::{Role, Spmv};
use crate::storage::{Batch, Type};

pub(super) fn run(operands: &Operands, product: &Spmv) -> Attempt<Ran<Relation>> {
    let (edges, schema) = (operands.along_edges(&product.term)?, operands.schema);
    let (initial, others) = match operands.arrays(Role::Seeds)? {
        Some(VertexTable { known, others }) => (Some(known), others),
        None => (None, Batch::empty(schema)),
    };
    let ran = operands.environment.kernels()?.spmv(&edges.edges(), product.fold.as_ref(), initial.as_ref());
    // With other bodies still to come, a sum that overflows here may yet end in range.
    let ran = if schema.last().is_some_and(Type::is_integer) { speculate(ran)? } else { ran? };
    Ok(ran.map(|known| VertexTable { known, others }.into_relation(schema)))
}

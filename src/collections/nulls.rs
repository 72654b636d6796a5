//! An `Option` of a scalar is a flag and a value in a query, and one optional column in a table or a file.

use super::columns::Shape;
use crate::error::Result;
use crate::kernel::eval;
use crate::plan::{Expr, Function, Merges};
use crate::storage::{Batch, Type};

impl Shape {
    /// The names and types of a table's columns for items of this shape.
    pub(crate) fn table_columns(self) -> (Vec<String>, Vec<Type>) {
        self.named_columns(true)
    }

    /// A table's rows, in the columns that a query has for them.
    pub(crate) fn rows_of_table(self, table: &Batch) -> Result<Batch> {
        evaluated(&self.fields_of_table(0), table)
    }

    /// Those columns, from a table's that start at `first`.
    pub(super) fn fields_of_table(self, first: usize) -> Vec<Expr> {
        let mut fields = Vec::new();
        for (at, ty) in self.table_columns().1.iter().enumerate() {
            let column = Expr::Variable(first + at, ty.clone());
            if ty.is_optional() {
                let choice = vec![column.is_present(), column.unwrapped(), Expr::blank(ty.required())];
                fields.extend([
                    column.is_present(),
                    Expr::call(Function::If, choice, ty.required().clone(), None),
                ]);
            } else {
                fields.push(column);
            }
        }
        fields
    }

    /// The inverse of [`rows_of_table`](Self::rows_of_table).
    pub(crate) fn table_of_rows(self, rows: &Batch) -> Result<Batch> {
        let column =
            |(ty, at): (&Type, usize)| match (Expr::Variable(at, ty.required().clone()), ty.is_optional()) {
                (value, true) => value.only_if(Expr::Variable(at - 1, Type::Bool)),
                (value, false) => value,
            };
        evaluated(&Vec::from_iter(self.table_columns().1.iter().zip(self.value_fields()).map(column)), rows)
    }

    /// The fields of the table's columns that are among `merges`.
    pub(crate) fn merges_of_table(self, merges: &Merges) -> Merges {
        self.value_fields().enumerate().filter(|(column, _)| merges.contains(column)).map(|it| it.1).collect()
    }

    /// The table's columns whose fields are among `merges`.
    pub(crate) fn merges_for_table(self, merges: &Merges) -> Merges {
        self.value_fields().enumerate().filter(|(_, field)| merges.contains(field)).map(|it| it.0).collect()
    }

    /// For each of a table's columns, the position of its value among the [`fields`](Self::fields).
    fn value_fields(self) -> impl Iterator<Item = usize> {
        self.table_columns().1.into_iter().scan(0, |end, ty| {
            *end += 1 + usize::from(ty.is_optional());
            Some(*end - 1)
        })
    }
}

fn evaluated(columns: &[Expr], rows: &Batch) -> Result<Batch> {
    let columns = columns.iter().map(|column| eval::evaluate(column, &rows.columns, rows.rows));
    Ok(Batch { rows: rows.rows, columns: columns.collect::<Result<_>>()? })
}

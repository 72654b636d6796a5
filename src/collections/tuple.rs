//! The query for a tuple is a tuple of queries, so closures take it apart by pattern.

use super::columns::{Columns, Shape};
use super::data::{Data, Flat, Query};
use super::term::Term;

macro_rules! tuples {
    ($(($($data:ident $query:ident $index:tt),+))*) => {$(
        impl<$($data: Data),+> Data for ($($data,)+) {
            type Lazy = ($($data::Lazy,)+);

            const SHAPE: Shape = Shape::Record(&[$(("", $data::SHAPE)),+]);

            fn from_term(term: Term) -> Self::Lazy {
                ($($data::from_term(term.field($index)),)+)
            }

            fn write<'a>(values: impl Iterator<Item = Option<&'a Self>> + Clone) -> Columns {
                Columns::record(vec![$($data::write(values.clone().map(|value| Some(&value?.$index)))),+])
            }

            fn read(columns: &Columns, row: usize) -> Option<Self> {
                let mut fields = columns.fields();
                Some(($($data::read(fields.next()?, row)?,)+))
            }
        }

        impl<$($data: Flat),+> Flat for ($($data,)+) {}

        impl<$($data, $query: Query<$data>),+> Query<($($data,)+)> for ($($query,)+) {
            fn into_term(self) -> Term {
                Term::record(vec![$(self.$index.into_term()),+])
            }
        }
    )*};
}

tuples! {
    (A QA 0, B QB 1)
    (A QA 0, B QB 1, C QC 2)
    (A QA 0, B QB 1, C QC 2, D QD 3)
    (A QA 0, B QB 1, C QC 2, D QD 3, E QE 4)
    (A QA 0, B QB 1, C QC 2, D QD 3, E QE 4, F QF 5)
    (A QA 0, B QB 1, C QC 2, D QD 3, E QE 4, F QF 5, G QG 6)
    (A QA 0, B QB 1, C QC 2, D QD 3, E QE 4, F QF 5, G QG 6, H QH 7)
}

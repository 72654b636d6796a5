//! Gathering many batches into one.

use super::column::ColumnBuilder;
use super::{Batch, Column, Type};
use crate::error::Result;

/// A batch that grows by whole batches, which can then be dropped while they are still in cache.
/// So a large result takes its memory once, where [`Batch::concat`] of all its pieces takes it twice.
pub(crate) struct BatchBuilder {
    rows: usize,
    columns: Vec<ColumnBuilder>,
}

impl BatchBuilder {
    pub fn new(types: &[Type]) -> Self {
        Self { rows: 0, columns: types.iter().map(ColumnBuilder::new).collect() }
    }

    /// Copies `parts`, in parallel if they are large. `progress` estimates what fraction of the final
    /// rows is there after them, to reserve capacity.
    pub fn append(&mut self, parts: &[Batch], progress: f64) -> Result<()> {
        self.rows += parts.iter().map(|part| part.rows).sum::<usize>();
        self.columns.iter_mut().enumerate().try_for_each(|(index, column)| {
            let pieces: Vec<&Column> = parts.iter().map(|part| &part.columns[index]).collect();
            column.append(&pieces, progress)
        })
    }

    pub fn finish(self) -> Batch {
        Batch { rows: self.rows, columns: self.columns.into_iter().map(ColumnBuilder::finish).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::{Codes, Dictionary, DictionaryColumn, Value};

    #[test]
    fn slices_of_any_encoding_join_to_the_whole_whatever_the_guess() {
        let texts = Column::String((0..90_000).map(|row| (row % 1000).to_string()).collect());
        let (dictionary, mut codes) = Dictionary::encode(std::slice::from_ref(&texts)).unwrap();
        let coded = Column::Dictionary(DictionaryColumn {
            codes: Codes::Listed(codes.remove(0)),
            dictionary,
            ty: Type::String,
        });
        let lists: Vec<_> = (0..90_000)
            .map(|row| Value::List(Type::Int, vec![row.into(); row as usize % 3].into()))
            .collect();
        let lists = Column::from_values(&Type::Int.list(), lists.iter());
        let first = Batch::new(vec![coded.clone(), coded.clone(), lists.clone()]);
        let rest = Batch::new(vec![coded, texts, lists]);
        for progress in [1e-9, 0.5, 1.0] {
            let mut builder = BatchBuilder::new(&rest.types());
            builder.append(&[first.slice(0..0), first.slice(0..7)], progress).unwrap();
            builder.append(&[rest.slice(7..80_000), first.slice(80_000..80_001)], progress).unwrap();
            builder.append(&[rest.slice(80_001..90_000)], 1.0).unwrap();
            let whole = builder.finish();
            assert!(matches!(whole.columns[..], [Column::Dictionary(_), Column::String(_), _]));
            assert_eq!(whole.rows, rest.rows);
            assert!((0..whole.rows).step_by(7).all(|row| whole.row(row) == rest.row(row)));
        }
    }
}

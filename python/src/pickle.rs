//! A table as the bytes of an Arrow stream, for `pickle`.

use arrow_array::RecordBatch;
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use graphq::Result;
use pyo3::prelude::*;

use crate::error::{bad_data, raise};
use crate::series::Series;
use crate::table::Table;

#[pyfunction]
pub fn packed_columns(columns: Vec<(String, Bound<'_, Series>)>) -> PyResult<Vec<u8>> {
    let pack = || {
        let arrays = columns.iter().map(|(name, series)| Ok((name, series.get().0.to_arrow()?)));
        let batch = RecordBatch::try_from_iter(arrays.collect::<Result<Vec<_>>>()?).map_err(bad_data)?;
        let mut stream = StreamWriter::try_new(Vec::new(), &batch.schema()).map_err(bad_data)?;
        stream.write(&batch).and_then(|()| stream.into_inner()).map_err(bad_data)
    };
    pack().map_err(raise)
}

/// The `types` tell what Arrow does not, such as that a column with no null is optional.
#[pyfunction]
pub fn unpacked_table(name: &str, types: Vec<String>, packed: &[u8]) -> PyResult<Table> {
    let unpack = || {
        let batch = StreamReader::try_new(packed, None).map_err(bad_data)?.next();
        let batch = batch.ok_or_else(|| bad_data("the pickle has no rows"))?.map_err(bad_data)?;
        let column = |(at, ty): (usize, &String)| {
            let series = graphq::Series::from_arrow(&batch.columns()[at..=at])?;
            let series = if series.ty().to_string() == *ty { series } else { series.cast(&ty.parse()?)? };
            Ok((batch.schema().field(at).name().clone(), series))
        };
        let columns = (0..batch.num_columns()).zip(&types).map(column);
        graphq::Table::from_columns(name, columns.collect::<Result<Vec<_>>>()?)
    };
    unpack().map(Table).map_err(raise)
}

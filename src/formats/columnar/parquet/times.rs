//! What Parquet's own types do not tell of times: zones, durations, and the months of an interval.

use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, IntervalUnit, Schema, TimeUnit};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use parquet::arrow::ARROW_SCHEMA_META_KEY;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::Type as Stored;

/// With the zones and durations of the Arrow schema that the writer left in the footer.
pub(super) fn restored(metadata: ArrowReaderMetadata) -> ArrowReaderMetadata {
    let (written, legacy) = (written_schema(&metadata), legacy_columns(&metadata));
    let restore = |at: usize, field: &Field| {
        let hint = written
            .as_ref()
            .and_then(|schema| schema.fields().get(at))
            .filter(|it| it.name() == field.name());
        restored_type(
            field.data_type(),
            hint.map_or(&DataType::Null, |it| it.data_type()),
            legacy.contains(&at),
        )
    };
    retyped(&metadata, restore).unwrap_or(metadata)
}

/// The columns of Spark's and Hive's 96-bit timestamps.
pub(super) fn legacy_columns(metadata: &ArrowReaderMetadata) -> Vec<usize> {
    let leaves = metadata.parquet_schema();
    let legacy =
        (0..leaves.num_columns()).filter(|&leaf| leaves.column(leaf).physical_type() == Stored::INT96);
    legacy.map(|leaf| leaves.get_column_root_idx(leaf)).collect()
}

/// The library gives an interval's months or the rest of it, but not both. This gives the months.
pub(super) fn in_months(metadata: &ArrowReaderMetadata) -> Option<ArrowReaderMetadata> {
    retyped(metadata, |_, field| match field.data_type() {
        DataType::Interval(_) => DataType::Interval(IntervalUnit::YearMonth),
        other => other.clone(),
    })
}

fn written_schema(metadata: &ArrowReaderMetadata) -> Option<Schema> {
    let pairs = metadata.metadata().file_metadata().key_value_metadata()?;
    let encoded = pairs.iter().find(|pair| pair.key == ARROW_SCHEMA_META_KEY)?.value.as_ref()?;
    arrow_ipc::convert::try_schema_from_ipc_buffer(&BASE64_STANDARD.decode(encoded).ok()?).ok()
}

fn restored_type(found: &DataType, hint: &DataType, is_legacy: bool) -> DataType {
    match (found, hint) {
        (_, DataType::Dictionary(_, values)) => restored_type(found, values, is_legacy),
        (
            DataType::List(item),
            DataType::List(hint) | DataType::LargeList(hint) | DataType::FixedSizeList(hint, _),
        ) => DataType::List(with_type(item, restored_type(item.data_type(), hint.data_type(), is_legacy))),
        // Spark's 96-bit times would wrap round as nanoseconds, beyond the year 2262.
        (DataType::Timestamp(..), DataType::Timestamp(_, zone)) if is_legacy => {
            DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
        }
        (DataType::Timestamp(..), _) if is_legacy => DataType::Timestamp(TimeUnit::Microsecond, None),
        (DataType::Timestamp(unit, _), DataType::Timestamp(_, zone @ Some(_))) => {
            DataType::Timestamp(*unit, zone.clone())
        }
        (DataType::Int64, DataType::Duration(_) | DataType::Date64 | DataType::Timestamp(..)) => hint.clone(),
        _ => found.clone(),
    }
}

/// `None` if no type changes, or if the file cannot be read so.
fn retyped(
    metadata: &ArrowReaderMetadata,
    ty: impl Fn(usize, &Field) -> DataType,
) -> Option<ArrowReaderMetadata> {
    let fields = metadata.schema().fields().iter().enumerate();
    let schema = Schema::new(Vec::from_iter(fields.map(|(at, field)| with_type(field, ty(at, field)))));
    let options = (schema.fields() != metadata.schema().fields())
        .then(|| ArrowReaderOptions::new().with_schema(schema.into()))?;
    ArrowReaderMetadata::try_new(metadata.metadata().clone(), options).ok()
}

fn with_type(field: &Field, ty: DataType) -> FieldRef {
    Arc::new(field.clone().with_data_type(ty))
}

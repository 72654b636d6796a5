//! What converting an array will take, known before it is done.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, GenericListArray, OffsetSizeTrait};
use arrow_schema::DataType;

/// The bytes of text and lists that are copied out of views and dictionaries. Many rows may show
/// one long value, so this may be far more than the array holds.
pub(in crate::formats) fn copied_bytes(array: &dyn Array) -> usize {
    match array.data_type() {
        DataType::Utf8View => array.as_string_view().total_bytes_len(),
        DataType::BinaryView => array.as_binary_view().total_bytes_len(),
        DataType::List(_) => copied_bytes(&items(array.as_list::<i32>())),
        DataType::LargeList(_) => copied_bytes(&items(array.as_list::<i64>())),
        DataType::FixedSizeList(..) => copied_bytes(array.as_fixed_size_list().values()),
        DataType::Dictionary(_, values) if !values.is_primitive() => {
            let coded = array.as_any_dictionary();
            if coded.values().is_empty() {
                return 0;
            }
            coded.normalized_keys().into_iter().map(row_bytes(coded.values())).sum()
        }
        _ => 0,
    }
}

/// The size of the value in a row.
fn row_bytes(array: &dyn Array) -> Box<dyn Fn(usize) -> usize + '_> {
    match (array.as_string_opt::<i32>(), array.as_string_opt::<i64>(), array.as_string_view_opt()) {
        (Some(texts), ..) => Box::new(|row| texts.value(row).len()),
        (_, Some(texts), _) => Box::new(|row| texts.value(row).len()),
        (.., Some(texts)) => Box::new(|row| texts.value(row).len()),
        _ => Box::new(|row| {
            let value = array.slice(row, 1);
            copied_bytes(&value) + value.to_data().get_slice_memory_size().unwrap_or(0)
        }),
    }
}

/// Only those that the lists cover, as an array may be a slice of another.
pub(super) fn items<O: OffsetSizeTrait>(lists: &GenericListArray<O>) -> ArrayRef {
    let (start, end) = (lists.offsets()[0].as_usize(), lists.offsets()[lists.len()].as_usize());
    lists.values().slice(start, end - start)
}

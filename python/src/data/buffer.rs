//! Buffers of numbers, such as NumPy's, as Arrow arrays.

use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{ArrayRef, BooleanArray, FixedSizeListArray, PrimitiveArray};
use arrow_buffer::Buffer;
use arrow_schema::Field;
use pyo3::buffer::{ElementType, PyUntypedBuffer};
use pyo3::prelude::*;

use super::Memory;

/// A matrix gives a list for each row. `None` unless the numbers are packed, aligned and in the
/// machine's byte order.
pub(super) fn array_of(column: &Bound<'_, PyAny>, memory: Memory) -> Option<ArrayRef> {
    let view = PyUntypedBuffer::get(column).ok()?;
    let start = NonNull::new(view.buf_ptr().cast::<u8>())?;
    // A format that states a byte order has a second character.
    let is_native = view.format().count_bytes() == 1;
    if !is_native || !view.is_c_contiguous() || !start.addr().get().is_multiple_of(view.item_size()) {
        return None;
    }
    let width = match *view.shape() {
        [_] => None,
        [_, width] if width > 0 => Some(i32::try_from(width).ok()?),
        _ => return None,
    };
    let (element, length) = (ElementType::from_format(view.format()), view.len_bytes());
    // SAFETY: a contiguous view has `length` bytes at `start` for as long as it is held. They are
    // numbers whatever is written there, and the package's manual forbids writing during a call.
    let shared = unsafe { Buffer::from_custom_allocation(start, length, Arc::new(AssertUnwindSafe(view))) };
    let bytes = match memory {
        Memory::Copy => Buffer::from_slice_ref(shared.as_slice()),
        Memory::Borrow => shared,
    };
    let items = typed(element, bytes)?;
    let Some(width) = width else { return Some(items) };
    let field = Arc::new(Field::new_list_field(items.data_type().clone(), false));
    Some(Arc::new(FixedSizeListArray::try_new(field, width, items, None).ok()?))
}

fn typed(element: ElementType, bytes: Buffer) -> Option<ArrayRef> {
    fn numbers<T: ArrowPrimitiveType>(bytes: Buffer) -> ArrayRef {
        Arc::new(PrimitiveArray::<T>::new(bytes.into(), None))
    }
    Some(match element {
        ElementType::Bool => Arc::new(BooleanArray::new(bytes.iter().map(|&byte| byte != 0).collect(), None)),
        ElementType::SignedInteger { bytes: 1 } => numbers::<Int8Type>(bytes),
        ElementType::SignedInteger { bytes: 2 } => numbers::<Int16Type>(bytes),
        ElementType::SignedInteger { bytes: 4 } => numbers::<Int32Type>(bytes),
        ElementType::SignedInteger { bytes: 8 } => numbers::<Int64Type>(bytes),
        ElementType::UnsignedInteger { bytes: 1 } => numbers::<UInt8Type>(bytes),
        ElementType::UnsignedInteger { bytes: 2 } => numbers::<UInt16Type>(bytes),
        ElementType::UnsignedInteger { bytes: 4 } => numbers::<UInt32Type>(bytes),
        ElementType::UnsignedInteger { bytes: 8 } => numbers::<UInt64Type>(bytes),
        ElementType::Float { bytes: 2 } => numbers::<Float16Type>(bytes),
        ElementType::Float { bytes: 4 } => numbers::<Float32Type>(bytes),
        ElementType::Float { bytes: 8 } => numbers::<Float64Type>(bytes),
        _ => return None,
    })
}

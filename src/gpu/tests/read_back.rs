//! Arrays come back exactly, in as few bytes as their range allows.

use std::sync::Arc;

use bytemuck::{Pod, cast_slice};

use super::{Device, Memory, or_skip};
use crate::gpu::wgsl::Scalar;
use crate::monitor::Monitor;

/// Long enough to be narrowed, and no multiple of a word's items.
const LEN: usize = (1 << 20) + 3;

/// The bytes that cross for each of many small whole numbers and `last`.
#[track_caller]
fn bytes_for<T: Pod + Send + Sync>(
    device: &Arc<Device>,
    scalar: Scalar,
    widen: fn(u32) -> T,
    last: T,
) -> u64 {
    let memory = Arc::new(Memory::new(device.clone(), 3 << 20, Monitor::default()).with_narrowing());
    let items = Vec::from_iter((1..LEN as u32).map(|at| widen(at % 101)).chain([last]));
    let read = Arc::new(memory.upload(scalar, &items).unwrap()).read_back_numbers(widen).unwrap();
    assert!(cast_slice::<T, u8>(&read) == cast_slice::<T, u8>(&items));
    memory.transfers().read_back_bytes / LEN as u64
}

#[test]
fn integers_take_the_bits_of_their_range() {
    let Some(device) = &or_skip(Device::best()) else { return };
    for (last, bytes) in [(255, 1), (256, 2), (65_536, 4), (-1, 4)] {
        assert_eq!(bytes_for(device, Scalar::I32, |whole| whole as i32, last), bytes, "{last}");
    }
    for (last, bytes) in [(7, 1), (65_536, 4), (1 << 32, 8), (-1, 8)] {
        assert_eq!(bytes_for(device, Scalar::I64, i64::from, last), bytes, "{last}");
    }
}

#[test]
fn floats_are_narrowed_only_if_whole() {
    let Some(device) = &or_skip(Device::best()) else { return };
    for (last, bytes) in [(300.0, 2), (0.5, 4), (-0.0, 4), (f32::NAN, 4), (1e-45, 4)] {
        assert_eq!(bytes_for(device, Scalar::F32, |whole| whole as f32, last), bytes, "{last}");
    }
    for (last, bytes) in [(3.0, 1), (1e6, 4), (2.5, 8), (f64::INFINITY, 8)] {
        assert_eq!(bytes_for(device, Scalar::F64, f64::from, last), bytes, "{last}");
    }
}

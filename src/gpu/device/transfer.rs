//! Copies to the device, a piece at a time.

use std::sync::Arc;
use std::time::Instant;

use bytemuck::Pod;
use wgpu::{BufferSize, COPY_BUFFER_ALIGNMENT, WriteOnly};

use super::{DeviceArray, Memory};
use crate::error::Result;
use crate::gpu::wgsl::Scalar;
use crate::parallel::lock;

/// Each piece needs a staging copy, and wgpu loses the device if there is no room for one.
const PIECE_BYTES: usize = 32 << 20;
/// One thread copies slower than the bus does.
const BYTES_PER_TASK: usize = 1 << 20;

/// Running totals of the time spent on copying arrays.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Transfers {
    pub upload_seconds: f64,
    pub read_back_seconds: f64,
    #[cfg(test)]
    pub read_back_bytes: u64,
}

impl Memory {
    pub fn transfers(&self) -> Transfers {
        *lock(&self.transfers)
    }

    /// The bytes are padded with zeros to a whole number of scalars.
    pub fn upload<T: Pod>(self: &Arc<Self>, scalar: Scalar, items: &[T]) -> Result<DeviceArray> {
        let (start, bytes): (_, &[u8]) = (Instant::now(), bytemuck::cast_slice(items));
        let array = self.array(scalar, bytes.len().div_ceil(scalar.bytes()), false)?;
        let mut in_flight = None;
        for (part, bytes) in array.parts.iter().zip(bytes.chunks(self.part_bytes as usize)) {
            for (index, piece) in bytes.chunks(PIECE_BYTES).enumerate() {
                self.monitor.check()?;
                self.device.guard(|| self.stage(part, (index * PIECE_BYTES) as u64, piece))?;
                if piece.len() >= BYTES_PER_TASK
                    && let Some(previous) = in_flight.replace(self.device.submit(|_| ())?)
                {
                    self.device.wait(Some(previous))?;
                }
            }
        }
        if in_flight.is_some() {
            self.device.wait(None)?;
        }
        lock(&self.transfers).upload_seconds += start.elapsed().as_secs_f64();
        Ok(array)
    }

    fn stage(&self, buffer: &wgpu::Buffer, offset: u64, bytes: &[u8]) -> Option<()> {
        let padded = BufferSize::new((bytes.len() as u64).next_multiple_of(COPY_BUFFER_ALIGNMENT))?;
        let mut staging = self.device.queue.write_buffer_with(buffer, offset, padded)?;
        copy_in_parallel(staging.slice(..bytes.len()), bytes);
        staging.slice(bytes.len()..).fill(0);
        Some(())
    }
}

fn copy_in_parallel(mut to: WriteOnly<[u8]>, from: &[u8]) {
    if from.len() <= BYTES_PER_TASK {
        return to.copy_from_slice(from);
    }
    let half = from.len() / 2;
    let (left, right) = to.split_at(half);
    rayon::join(|| copy_in_parallel(left, &from[..half]), || copy_in_parallel(right, &from[half..]));
}

//! Copies between host and device, a piece at a time.

use std::sync::{Arc, mpsc};
use std::time::Instant;

use bytemuck::Pod;
use wgpu::{BufferSize, BufferUsages, COPY_BUFFER_ALIGNMENT, WriteOnly};

use super::{DeviceArray, Memory, failure};
use crate::error::Result;
use crate::gpu::wgsl::Scalar;
use crate::parallel::{self, lock};
use crate::storage::zeroed_vec;

/// Each piece needs a staging copy, and wgpu loses the device if there is no room for one.
const PIECE_BYTES: usize = 32 << 20;
/// One thread copies slower than the bus does.
const BYTES_PER_TASK: usize = 1 << 20;

const READ_USAGE: BufferUsages = BufferUsages::MAP_READ.union(BufferUsages::COPY_DST);

/// Running totals of the time spent on copying arrays.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Transfers {
    pub upload_seconds: f64,
    pub read_back_seconds: f64,
}

/// A buffer, and the offset and size of some of its bytes.
type Piece<'a> = (&'a wgpu::Buffer, u64, u64);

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

    /// The words of some short arrays, end to end, after all work so far. It takes one round trip.
    pub fn peek(&self, arrays: &[&Arc<DeviceArray>]) -> Result<Vec<u32>> {
        let pieces: Vec<Piece> =
            arrays.iter().flat_map(|array| &array.parts).map(|part| (part, 0, part.size())).collect();
        let mut words = vec![0u32; pieces.iter().map(|piece| piece.2 as usize / size_of::<u32>()).sum()];
        self.request(&pieces)?(bytemuck::cast_slice_mut(&mut words))?;
        Ok(words)
    }

    /// Starts copying the pieces to the host. The function that it gives waits, and takes the bytes.
    fn request(&self, pieces: &[Piece]) -> Result<impl FnOnce(&mut [u8]) -> Result<()> + use<'_>> {
        let staging = self.spare(pieces.iter().map(|piece| piece.2).sum(), READ_USAGE)?;
        let (sender, mapped) = mpsc::channel();
        let submission = self.device.submit(|encoder| {
            let mut at = 0;
            for &(buffer, offset, size) in pieces {
                encoder.copy_buffer_to_buffer(buffer, offset, &staging, at, size);
                at += size;
            }
            encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., move |outcome| {
                sender.send(outcome.is_ok()).unwrap_or_default();
            });
        })?;
        Ok(move |bytes: &mut [u8]| {
            self.device.wait(Some(submission))?;
            let view = (mapped.recv() == Ok(true)).then(|| staging.get_mapped_range(..).ok());
            let Some(view) = view.flatten() else { return Err(failure("the GPU's memory cannot be read")) };
            let tasks = bytes.chunks_mut(BYTES_PER_TASK).zip(view.chunks(BYTES_PER_TASK));
            parallel::for_each(tasks, |(to, from)| to.copy_from_slice(&from[..to.len()]));
            drop(view);
            self.device.guard(|| staging.unmap())?;
            self.recycle([staging]);
            Ok(())
        })
    }
}

impl DeviceArray {
    /// All the bytes, as items of any size that divides them.
    pub fn read_back<T: Pod>(&self) -> Result<Vec<T>> {
        self.memory.device.wait(None)?;
        let start = Instant::now();
        let mut items = zeroed_vec::<T>(self.len * self.scalar.bytes() / size_of::<T>());
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut items);
        // The device copies one piece while the host takes the one before.
        let mut in_flight = None;
        for (part, bytes) in self.parts.iter().zip(bytes.chunks_mut(self.memory.part_bytes as usize)) {
            for (index, piece) in bytes.chunks_mut(PIECE_BYTES).enumerate() {
                let receive =
                    self.memory.request(&[(part, (index * PIECE_BYTES) as u64, piece.len() as u64)])?;
                if let Some((receive, piece)) = in_flight.replace((receive, piece)) {
                    receive(piece)?;
                }
            }
        }
        in_flight.map_or(Ok(()), |(receive, piece)| receive(piece))?;
        lock(&self.memory.transfers).read_back_seconds += start.elapsed().as_secs_f64();
        Ok(items)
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

//! Copies from the device to the host.
//!
//! The device copies the next pieces of an array while the host's threads take the last, and write each item of
//! the result once. Small whole numbers, such as depths, cross the bus in fewer bits than their type has.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::{Arc, mpsc};
use std::time::Instant;

use bytemuck::Pod;
use wgpu::BufferUsages;

use super::{DeviceArray, Memory, Program, failure};
use crate::attempt::{Attempt, OrDecline, decline, require, settle};
use crate::error::{ErrorKind, Result};
use crate::gpu::wgsl::{Scalar, Shader, template};
use crate::parallel::{lock, pieces};
use crate::storage::{append_pieces, large_vec};

/// An array goes in about this many pieces, so the host waits for only a small part of it.
const PIECES: usize = 8;
/// Each costs a submission, and a staging buffer that is kept.
const PIECE_BYTES: RangeInclusive<usize> = 1 << 20..=8 << 20;
const PIECES_IN_FLIGHT: usize = 4;
/// A shorter array is copied in the time of the round trip that finds its range.
const FEWEST_TO_NARROW: usize = 1 << 20;
/// Whole numbers below this are small. Every type holds it exactly.
const NOT_SMALL: u32 = 1 << 30;

const READ_USAGE: BufferUsages = BufferUsages::MAP_READ.union(BufferUsages::COPY_DST);

/// A buffer, and the offset and size of some of its bytes.
type Piece<'a> = (&'a wgpu::Buffer, u64, u64);

/// A copy that the device has been asked for.
struct Request {
    staging: wgpu::Buffer,
    submission: wgpu::SubmissionIndex,
    mapped: mpsc::Receiver<bool>,
}

impl Memory {
    /// The words of some short arrays, end to end, after all work so far. It takes one round trip.
    pub fn peek(&self, arrays: &[&Arc<DeviceArray>]) -> Result<Vec<u32>> {
        let pieces: Vec<Piece> =
            arrays.iter().flat_map(|array| &array.parts).map(|part| (part, 0, part.size())).collect();
        self.receive(self.request(&pieces)?, bytemuck::pod_collect_to_vec)
    }

    fn request(&self, pieces: &[Piece]) -> Result<Request> {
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
        Ok(Request { staging, submission, mapped })
    }

    fn receive<T>(&self, request: Request, take: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let Request { staging, submission, mapped } = request;
        self.device.wait(Some(submission))?;
        let view = (mapped.recv() == Ok(true)).then(|| staging.get_mapped_range(..).ok());
        let taken = take(&view.flatten().ok_or_else(|| failure("the GPU's memory cannot be read"))?);
        #[cfg(test)]
        {
            lock(&self.transfers).read_back_bytes += staging.size();
        }
        self.device.guard(|| staging.unmap())?;
        self.recycle([staging]);
        Ok(taken)
    }

    /// Counts `copy` as read-back, apart from the work that was queued before it.
    fn timed<T>(&self, copy: impl FnOnce() -> Result<T>) -> Result<T> {
        self.device.wait(None)?;
        let (start, outcome) = (Instant::now(), copy());
        lock(&self.transfers).read_back_seconds += start.elapsed().as_secs_f64();
        outcome
    }
}

impl DeviceArray {
    /// All the bytes, as items whose size is a power of two.
    pub fn read_back<T: Pod + Send + Sync>(&self) -> Result<Vec<T>> {
        self.memory.timed(|| self.copy(self.len * self.scalar.bytes() / size_of::<T>(), |item: T| item))
    }

    /// The items, in their own type. If all are small whole numbers, they come in fewer bits and through `widen`.
    pub fn read_back_numbers<T: Pod + Send + Sync>(
        self: &Arc<Self>,
        widen: impl Fn(u32) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.memory.timed(|| match settle(self.narrowed())? {
            Ok((packed, u8::BITS)) => packed.copy(self.len, |whole: u8| widen(whole.into())),
            Ok((packed, u16::BITS)) => packed.copy(self.len, |whole: u16| widen(whole.into())),
            Ok((packed, _)) => packed.copy(self.len, &widen),
            Err(_) => self.copy(self.len, |item: T| item),
        })
    }

    /// The items as unsigned integers of the fewest bits that hold them all, and that number of bits.
    fn narrowed(self: &Arc<Self>) -> Attempt<(Arc<Self>, u32)> {
        require(self.memory.narrows && self.len >= FEWEST_TO_NARROW, "a plain copy is quicker")?;
        let (memory, used_bits) = (&self.memory, self.memory.scratch(Scalar::U32, 1)?);
        let compile = |bits: u32, packed: &Arc<Self>| {
            let mut shader = Shader::default();
            shader.code(&format!("alias Item = {};\nalias Bits = {};", self.scalar, self.scalar.bits()));
            shader.code(template!("narrowing"));
            shader.define("NOT_SMALL", format_args!("{NOT_SMALL}u"));
            shader.size("items", self.len);
            shader.size("bits", bits as usize);
            shader.reads("items", self);
            shader.updates("used_bits", &used_bits);
            shader.writes("packed_items", packed);
            Program::new(memory, shader)
        };
        memory.clear(&[&used_bits])?;
        memory.run(&[compile(0, &memory.scratch(Scalar::U32, 0)?)?.each("find_used_bits", self.len)])?;
        let needed = u32::BITS - memory.peek(&[&used_bits])?[0].leading_zeros();
        let suits =
            |&bits: &u32| needed <= bits.min(NOT_SMALL.ilog2()) && bits < 8 * self.scalar.bytes() as u32;
        let bits =
            [u8::BITS, u16::BITS, u32::BITS].into_iter().find(suits).or_decline("the range is wide")?;
        let packed = match memory.scratch(Scalar::U32, self.len.div_ceil((u32::BITS / bits) as usize)) {
            Err(error) if error.kind() == ErrorKind::Memory => return decline("the device is full"),
            packed => packed?,
        };
        memory.run(&[compile(bits, &packed)?.each("pack_items", packed.len).costing(self.len as u64)])?;
        Ok((packed, bits))
    }

    /// The first `len` items of type `S`, each converted.
    fn copy<S: Pod + Sync, T: Copy + Send + Sync>(
        &self,
        len: usize,
        convert: impl Fn(S) -> T + Sync,
    ) -> Result<Vec<T>> {
        let bytes = self.len * self.scalar.bytes();
        let piece_bytes =
            (bytes / PIECES).next_power_of_two().clamp(*PIECE_BYTES.start(), *PIECE_BYTES.end());
        let parts = self.parts.iter().zip(pieces(0..bytes, self.memory.part_bytes as usize));
        let mut unrequested = parts.flat_map(|(part, bytes)| {
            pieces(0..bytes.len(), piece_bytes)
                .map(move |piece| (part, piece.start as u64, piece.len() as u64))
        });
        let (mut items, mut requests) = (large_vec(len), VecDeque::new());
        loop {
            for piece in unrequested.by_ref().take(PIECES_IN_FLIGHT - requests.len()) {
                requests.push_back(self.memory.request(&[piece])?);
            }
            let Some(request) = requests.pop_front() else { return Ok(items) };
            self.memory.receive(request, |bytes| {
                let wanted = bytes.len().min((len - items.len()) * size_of::<S>());
                append_pieces(&mut items, &[bytemuck::cast_slice(&bytes[..wanted])], 1.0, |_, item| {
                    convert(item)
                });
            })?;
        }
    }
}

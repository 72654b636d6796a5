//! Arrays on the device, split into parts that each fit one binding.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use wgpu::BufferUsages;

use super::dispatch::Backlog;
use super::{Device, Transfers, adapter};
use crate::error::Result;
use crate::gpu::wgsl::Scalar;
use crate::monitor::Monitor;
use crate::parallel::lock;

/// How many freed buffers are kept for reuse: more than a pass of a loop needs.
const MOST_SPARES: usize = 48;

const ARRAY_USAGE: BufferUsages = BufferUsages::STORAGE
    .union(BufferUsages::COPY_SRC)
    .union(BufferUsages::COPY_DST)
    .union(BufferUsages::INDIRECT);

/// One engine's use of a device: it allocates there, and queues work.
pub(in crate::gpu) struct Memory {
    pub device: Arc<Device>,
    /// A multiple of every scalar's size.
    pub(super) part_bytes: u64,
    /// Oldest first. The queue runs in order, so a buffer may be reused as soon as it is dropped.
    spares: Mutex<VecDeque<wgpu::Buffer>>,
    pub(super) transfers: Mutex<Transfers>,
    pub(super) backlog: Mutex<Backlog>,
    /// The most steps of a submission, if that is not to be measured.
    pub(super) fixed_allowance: Option<u64>,
    /// Narrowing takes two passes over an array, which only a bus makes worthwhile.
    pub(super) narrows: bool,
    pub(super) monitor: Monitor,
}

pub(in crate::gpu) struct DeviceArray {
    pub scalar: Scalar,
    pub len: usize,
    /// At least one. All but the last are [`Memory::part_bytes`] long.
    pub(super) parts: Vec<wgpu::Buffer>,
    pub(super) memory: Arc<Memory>,
    is_scratch: bool,
}

impl Memory {
    /// Arrays are split at `binding_bytes`, or at the device's own limit if that is lower.
    pub fn new(device: Arc<Device>, binding_bytes: u64, monitor: Monitor) -> Self {
        let part_bytes = binding_bytes.min(adapter::binding_bytes(&device.raw.limits())) / 256 * 256;
        let (spares, transfers, backlog) = Default::default();
        let narrows = device.raw.adapter_info().device_type == wgpu::DeviceType::DiscreteGpu;
        Self { device, part_bytes, spares, transfers, backlog, fixed_allowance: None, narrows, monitor }
    }

    pub fn with_allowance(self, steps: u64) -> Self {
        Self { fixed_allowance: Some(steps), ..self }
    }

    #[cfg(test)]
    pub fn with_narrowing(self) -> Self {
        Self { narrows: true, ..self }
    }

    #[cfg(test)]
    pub fn submissions(&self) -> u64 {
        lock(&self.backlog).submissions
    }

    /// An array whose contents are unspecified at first.
    pub fn scratch(self: &Arc<Self>, scalar: Scalar, len: usize) -> Result<Arc<DeviceArray>> {
        self.array(scalar, len, true).map(Arc::new)
    }

    pub fn zeros(self: &Arc<Self>, scalar: Scalar, len: usize) -> Result<Arc<DeviceArray>> {
        self.array(scalar, len, false).map(Arc::new)
    }

    pub(super) fn array(
        self: &Arc<Self>,
        scalar: Scalar,
        len: usize,
        is_scratch: bool,
    ) -> Result<DeviceArray> {
        // A binding cannot be empty.
        let bytes = (len.max(1) * scalar.bytes()) as u64;
        let part = |index: u64| {
            let size = self.part_bytes.min(bytes - index * self.part_bytes);
            if is_scratch { self.spare(size, ARRAY_USAGE) } else { self.fresh(size, ARRAY_USAGE) }
        };
        let parts = (0..bytes.div_ceil(self.part_bytes)).map(part).collect::<Result<_>>()?;
        Ok(DeviceArray { scalar, len, parts, memory: self.clone(), is_scratch })
    }

    /// wgpu fills a new buffer with zeros.
    pub(super) fn fresh(&self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.guard(|| self.device.raw.create_buffer(&descriptor))
    }

    pub(super) fn spare(&self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let mut spares = lock(&self.spares);
        let fitting = spares.iter().rposition(|spare| (spare.size(), spare.usage()) == (size, usage));
        fitting.and_then(|at| spares.remove(at)).map_or_else(|| self.fresh(size, usage), Ok)
    }

    pub(super) fn recycle(&self, buffers: impl IntoIterator<Item = wgpu::Buffer>) {
        let mut spares = lock(&self.spares);
        spares.extend(buffers);
        let excess = spares.len().saturating_sub(MOST_SPARES);
        spares.drain(..excess);
    }

    pub fn release_spares(&self) {
        lock(&self.spares).clear();
    }
}

impl DeviceArray {
    pub fn part_count(&self) -> usize {
        self.parts.len()
    }

    /// The items in each part but the last.
    pub fn part_len(&self) -> u64 {
        self.memory.part_bytes / self.scalar.bytes() as u64
    }
}

impl Drop for DeviceArray {
    fn drop(&mut self) {
        if self.is_scratch {
            self.memory.recycle(self.parts.drain(..));
        }
    }
}

//! All that touches wgpu: adapters, memory, pipelines and submission.

mod adapter;
mod choice;
mod dispatch;
mod features;
mod memory;
mod probe;
mod program;
mod read_back;
mod speed;
mod transfer;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use pollster::block_on;
use wgpu::ErrorFilter;

pub use self::adapter::{DeviceInfo, devices};
pub(super) use self::choice::{Chosen, Eligible};
pub(super) use self::dispatch::Step;
pub(super) use self::memory::{DeviceArray, Memory};
pub(super) use self::program::Program;
#[cfg(test)]
pub(super) use self::program::SHADER_DIR;
pub(crate) use self::transfer::Transfers;
use super::wgsl::Abilities;
use crate::attempt::{Decline, settle};
use crate::error::{Error, ErrorKind, Result};
use crate::message::{Message, message};
use crate::panics::catch_silently;

fn driver_help() -> Message {
    message!("install a Vulkan, Metal or DirectX 12 driver, or use {}", Backend = "cpu")
}

/// An open device.
pub(super) struct Device {
    raw: wgpu::Device,
    queue: wgpu::Queue,
    pub abilities: Abilities,
    lost: Arc<OnceLock<String>>,
    steps_per_second: Arc<OnceLock<f64>>,
    /// By source text.
    modules: Mutex<HashMap<String, Arc<program::Module>>>,
}

impl Device {
    /// Fails unless the machine has a device of this number.
    pub fn require_present(number: usize) -> Result<()> {
        choice::candidate(number).map(drop)
    }

    #[cfg(test)]
    pub fn best() -> Result<Arc<Self>> {
        Self::required(None)
    }

    /// The best device, opened anew.
    #[cfg(test)]
    pub(super) fn open_best() -> Result<Arc<Self>> {
        let working = adapter::candidates()?.iter().find(|candidate| candidate.open().is_ok());
        working.map_or_else(Self::best, |candidate| Self::open(&candidate.adapter))
    }

    fn open(adapter: &wgpu::Adapter) -> Result<Arc<Self>> {
        let (features, abilities) = features::claimed(adapter)?;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: features,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (raw, queue) =
            block_on(adapter.request_device(&descriptor)).map_err(|error| failure(error.to_string()))?;

        let lost = Arc::new(OnceLock::new());
        let (on_loss, on_error) = (lost.clone(), lost.clone());
        raw.set_device_lost_callback(move |_, message| drop(on_loss.set(message)));
        raw.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(error.to_string()))));

        let claimed = Arc::new(Self {
            raw,
            queue,
            abilities,
            lost,
            steps_per_second: Arc::default(),
            modules: Mutex::default(),
        });
        let abilities =
            settle(probe::true_abilities(&claimed))?.map_err(|Decline(reason)| failure(reason))?;
        Ok(claimed.with(abilities))
    }

    /// The same device, restricted to these abilities.
    pub fn with(&self, abilities: Abilities) -> Arc<Self> {
        let (raw, queue, lost) = (self.raw.clone(), self.queue.clone(), self.lost.clone());
        let steps_per_second = self.steps_per_second.clone();
        Arc::new(Self { raw, queue, abilities, lost, steps_per_second, modules: Mutex::default() })
    }

    pub fn most_bindings(&self) -> usize {
        self.raw.limits().max_storage_buffers_per_shader_stage as usize
    }

    pub fn widest_group(&self) -> u32 {
        let limits = self.raw.limits();
        limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x)
    }

    pub fn is_lost(&self) -> bool {
        self.lost.get().is_some()
    }

    #[cfg(test)]
    pub fn lose(&self) {
        self.raw.destroy();
    }

    /// What wgpu does when a poll finds that the driver has reset the device.
    #[cfg(test)]
    pub fn fail_in_a_poll(&self) -> Result<()> {
        self.guard(|| panic!("Error in Device::poll"))
    }

    /// Turns what wgpu reports during `work` into an error.
    fn guard<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        adapter::require_own_drivers()?;
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let scopes = filters.map(|filter| self.raw.push_error_scope(filter));
        // wgpu panics if the device is lost while it is being polled.
        let value = catch_silently(work);
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| block_on(scope.pop())).collect();
        // A lost device fails validation, and reports its loss only when polled.
        let poll = || self.raw.poll(wgpu::PollType::wait_indefinitely());
        if value.is_none() || (!errors.is_empty() && catch_silently(poll).is_none()) {
            self.lost.get_or_init(|| "its driver failed".into());
        }
        match (value, self.lost.get(), errors.first()) {
            (Some(value), None, None) => Ok(value),
            (_, None, Some(wgpu::Error::OutOfMemory { .. })) => {
                Err(Error::new(ErrorKind::Memory, "the GPU is out of memory"))
            }
            (_, None, Some(error)) => {
                Err(Error::internal(format_args!("the GPU refused a command: {error}")))
            }
            (_, reason, _) => {
                Err(failure(format!("the GPU was lost ({})", reason.map_or("", String::as_str))))
            }
        }
    }

    fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> Result<wgpu::SubmissionIndex> {
        self.guard(|| {
            let mut encoder = self.raw.create_command_encoder(&Default::default());
            record(&mut encoder);
            self.queue.submit([encoder.finish()])
        })?
        .ok_or_else(|| failure("the GPU took no commands"))
    }

    /// Waits for one submission, or for all so far.
    pub fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        let status =
            self.guard(|| self.raw.poll(wgpu::PollType::Wait { submission_index, timeout: None }))?;
        status.map(drop).map_err(|error| failure(format!("the GPU did not finish: {error}")))
    }
}

/// A fault of the device or its driver.
fn failure(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Device, message)
}

//! Which of a machine's devices an engine gets.

use std::sync::Arc;

use wgpu::{Backend, DeviceType};

use super::adapter::{Candidate, candidates};
use super::{Device, driver_help, failure};
use crate::error::Result;
use crate::kernel::LOCAL_RANK;

/// The device for an engine that names none.
const DEVICE: &str = "GRAPHQ_DEVICE";

#[derive(Clone, Copy, PartialEq)]
pub(in crate::gpu) enum Eligible {
    /// Even a software driver.
    Any,
    /// A software driver only takes the CPU's own cores.
    Hardware,
}

pub(in crate::gpu) struct Chosen {
    /// Its place in [`devices`](super::devices).
    pub number: usize,
    /// The model, the driver and its version, and what works.
    pub identity: String,
    pub device: Arc<Device>,
}

impl Device {
    /// The device of this number or of the environment's, or else the best eligible one that works. `None` if
    /// none is eligible.
    pub fn choose(number: Option<usize>, eligible: Eligible) -> Result<Option<Chosen>> {
        if let Some(number) = number.map_or_else(|| number_in(DEVICE), |number| Ok(Some(number)))? {
            return open(number).map(Some);
        }
        let kind = |candidate: &Candidate| {
            let info = candidate.adapter.get_info();
            (info.device_type, info.backend)
        };
        let kinds = Vec::from_iter(candidates()?.iter().map(kind));
        first_to_open(&order_of_trial(&kinds, eligible, number_in(LOCAL_RANK)?.unwrap_or(0)), open)
            .transpose()
    }

    pub fn required(number: Option<usize>) -> Result<Arc<Self>> {
        let chosen = Self::choose(number, Eligible::Any)?.map(|chosen| chosen.device);
        chosen.ok_or_else(|| failure("no GPU was found").with_help(driver_help()))
    }
}

/// Fails unless the machine has this device.
pub(super) fn candidate(number: usize) -> Result<&'static Candidate> {
    let all = candidates()?;
    all.get(number).ok_or_else(|| {
        let named = |(number, it): (usize, &Candidate)| format!("{number} ({})", it.adapter.get_info().name);
        match Vec::from_iter(all.iter().enumerate().map(named)).join(", ").as_str() {
            "" => {
                failure(format!("there is no device {number}, as no GPU was found")).with_help(driver_help())
            }
            known => {
                failure(format!("there is no device {number}")).with_help(format!("this machine has {known}"))
            }
        }
    })
}

fn open(number: usize) -> Result<Chosen> {
    let candidate = candidate(number)?;
    let wgpu::AdapterInfo { name, backend, driver, driver_info, .. } = candidate.adapter.get_info();
    let device = candidate.open().map_err(|error| {
        failure(format!("{name} cannot be used: {}", error.message())).with_help(driver_help())
    })?;
    let identity =
        format!("{name}; {backend}, {driver} {driver_info}; {}", device.abilities.names().join(", "));
    Ok(Chosen { number, identity, device })
}

fn number_in(variable: &str) -> Result<Option<usize>> {
    let value = std::env::var_os(variable).unwrap_or_default();
    let text = value.to_string_lossy();
    let refuse = |_| failure(format!("{variable} must be a number from 0, and is `{text}`"));
    Some(text.trim()).filter(|text| !text.is_empty()).map(str::parse).transpose().map_err(refuse)
}

/// The eligible devices, of those that are given best first. The workers of one machine start at different ones
/// among the best. A card may be listed under two interfaces, so only the first interface counts for that.
fn order_of_trial(kinds: &[(DeviceType, Backend)], eligible: Eligible, rank: usize) -> Vec<usize> {
    let is_eligible = |&number: &usize| eligible == Eligible::Any || kinds[number].0 != DeviceType::Cpu;
    let (mut best, others): (Vec<_>, Vec<_>) =
        (0..kinds.len()).filter(is_eligible).partition(|&number| kinds[number] == kinds[0]);
    let first = rank % best.len().max(1);
    best.rotate_left(first);
    [best, others].concat()
}

/// The first that opens, or else the first one's error. `None` if there is none to try.
fn first_to_open<D>(numbers: &[usize], open: impl Fn(usize) -> Result<D>) -> Option<Result<D>> {
    let mut tries = numbers.iter().copied().map(open);
    Some(tries.next()?.or_else(|error| tries.find(Result::is_ok).unwrap_or(Err(error))))
}

#[cfg(test)]
mod tests {
    use wgpu::Backend::{Dx12, Vulkan};
    use wgpu::DeviceType::{Cpu, DiscreteGpu, IntegratedGpu};

    use super::*;

    #[test]
    fn workers_take_the_best_cards_in_turn() {
        let cards = [(DiscreteGpu, Vulkan), (DiscreteGpu, Vulkan), (DiscreteGpu, Dx12), (DiscreteGpu, Dx12)];
        let machine = [&cards[..], &[(IntegratedGpu, Vulkan), (Cpu, Vulkan)]].concat();
        let firsts = [0, 1, 2, 3].map(|rank| order_of_trial(&machine, Eligible::Any, rank)[0]);
        assert_eq!(firsts, [0, 1, 0, 1]);
        assert_eq!(order_of_trial(&machine, Eligible::Hardware, 1), [1, 0, 2, 3, 4]);
        assert_eq!(order_of_trial(&machine[5..], Eligible::Any, 3), [0]);
        assert!(order_of_trial(&machine[5..], Eligible::Hardware, 3).is_empty());
    }

    #[test]
    fn a_card_that_will_not_open_gives_way_to_the_next() {
        let open = |number| if number < 2 { Err(failure(format!("{number} is busy"))) } else { Ok(number) };
        assert_eq!(first_to_open(&[0, 1, 2, 3], open).unwrap().unwrap(), 2);
        assert_eq!(first_to_open(&[0, 1], open).unwrap().unwrap_err().message(), "0 is busy");
        assert!(first_to_open(&[], open).is_none());
    }
}

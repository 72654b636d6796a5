//! Which of a machine's devices an engine gets.

use wgpu::DeviceType;

use crate::error::Result;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Eligible {
    /// Even a software driver.
    Any,
    /// Only a discrete GPU is expected to beat the CPU.
    Discrete,
}

/// The first eligible candidate that opens, or else the first one's error. `None` if none is eligible.
pub(super) fn first_to_open<C, D>(
    candidates: impl IntoIterator<Item = (DeviceType, C)>,
    wanted: Eligible,
    open: impl Fn(C) -> Result<D>,
) -> Option<Result<D>> {
    let is_wanted = |kind| wanted == Eligible::Any || kind == DeviceType::DiscreteGpu;
    let mut tries =
        candidates.into_iter().filter(|(kind, _)| is_wanted(*kind)).map(|(_, candidate)| open(candidate));
    Some(tries.next()?.or_else(|error| tries.find(Result::is_ok).unwrap_or(Err(error))))
}

#[cfg(test)]
mod tests {
    use wgpu::DeviceType::{Cpu, DiscreteGpu, IntegratedGpu};

    use super::*;
    use crate::gpu::device::failure;

    fn chosen(machine: &[(DeviceType, &'static str)], wanted: Eligible) -> Option<String> {
        let open = |name: &'static str| if name.starts_with("busy") { Err(failure(name)) } else { Ok(name) };
        let outcome = first_to_open(machine.iter().copied(), wanted, open)?;
        Some(outcome.map_or_else(|error| format!("error: {}", error.message()), str::to_owned))
    }

    #[test]
    fn a_card_that_will_not_open_gives_way_only_to_a_wanted_device() {
        let machine = [(DiscreteGpu, "busy card"), (IntegratedGpu, "chip"), (Cpu, "software")];
        assert_eq!(chosen(&machine, Eligible::Discrete).unwrap(), "error: busy card");
        assert_eq!(chosen(&machine, Eligible::Any).unwrap(), "chip");
        assert_eq!(chosen(&machine[1..], Eligible::Discrete), None);
        let two_cards = [(DiscreteGpu, "busy card"), (DiscreteGpu, "second card"), (Cpu, "software")];
        assert_eq!(chosen(&two_cards, Eligible::Discrete).unwrap(), "second card");
    }
}

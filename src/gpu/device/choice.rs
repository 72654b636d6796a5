//! Which of a machine's devices an engine gets.

use wgpu::DeviceType;

use crate::error::Result;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    /// Even a software driver.
    Any,
    /// Only such a one beats the CPU.
    Discrete,
}

/// The first wanted candidate that opens. If none does, why the first did not. `None` if none is wanted.
pub(super) fn first_to_open<C, D>(
    candidates: impl IntoIterator<Item = (DeviceType, C)>,
    wanted: Wanted,
    open: impl Fn(C) -> Result<D>,
) -> Option<Result<D>> {
    let is_wanted = |kind| wanted == Wanted::Any || kind == DeviceType::DiscreteGpu;
    let mut tries =
        candidates.into_iter().filter(|(kind, _)| is_wanted(*kind)).map(|(_, candidate)| open(candidate));
    Some(tries.next()?.or_else(|error| tries.find(Result::is_ok).unwrap_or(Err(error))))
}

#[cfg(test)]
mod tests {
    use wgpu::DeviceType::{Cpu, DiscreteGpu, IntegratedGpu};

    use super::*;
    use crate::gpu::device::failure;

    fn chosen(machine: &[(DeviceType, &'static str)], wanted: Wanted) -> Option<String> {
        let open = |name: &'static str| if name.starts_with("busy") { Err(failure(name)) } else { Ok(name) };
        let outcome = first_to_open(machine.iter().copied(), wanted, open)?;
        Some(outcome.map_or_else(|error| format!("error: {}", error.message()), str::to_owned))
    }

    #[test]
    fn a_card_that_will_not_open_gives_way_only_to_a_wanted_device() {
        let machine = [(DiscreteGpu, "busy card"), (IntegratedGpu, "chip"), (Cpu, "software")];
        assert_eq!(chosen(&machine, Wanted::Discrete).unwrap(), "error: busy card");
        assert_eq!(chosen(&machine, Wanted::Any).unwrap(), "chip");
        assert_eq!(chosen(&machine[1..], Wanted::Discrete), None);
        let two_cards = [(DiscreteGpu, "busy card"), (DiscreteGpu, "second card"), (Cpu, "software")];
        assert_eq!(chosen(&two_cards, Wanted::Discrete).unwrap(), "second card");
    }
}

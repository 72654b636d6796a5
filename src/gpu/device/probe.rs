//! Checks a driver's claims, since some of its failures are silent.

use std::sync::Arc;

use super::{Device, Memory, Program};
use crate::attempt::{Attempt, require};
use crate::gpu::wgsl::{Abilities, Scalar, Shader, template};
use crate::monitor::Monitor;
use crate::storage::Value;

/// Old Mesa drivers leave a loop after 65,535 steps.
const STEPS: u32 = 70_000;

/// The claimed abilities, less those that give wrong results.
pub(super) fn true_abilities(device: &Arc<Device>) -> Attempt<Abilities> {
    let (memory, claimed) =
        (Arc::new(Memory::new(device.clone(), u64::MAX, Monitor::default())), device.abilities);
    let mut shader = Shader::default();
    shader.code(template!("probe"));
    shader.size("steps", STEPS as usize);
    let mut doubles_are_exact = "false".to_owned();
    if claimed.doubles {
        let (x, y) = (0.1f64, 7.3f64);
        let [x, y, quotient, root] =
            [x, y, x / y, y.sqrt()].map(|value| shader.constant(&Value::Double(value)));
        let (x, y) = (x?, y?);
        doubles_are_exact = format!("{x} / {y} == {} && sqrt({y}) == {}", quotient?, root?);
    }
    shader.code(&format!("fn doubles_are_exact() -> bool {{ return {doubles_are_exact}; }}"));
    let findings = memory.zeros(Scalar::U32, 3)?;
    shader.updates("findings", &findings);

    memory.run(&[Program::new(&memory, shader)?.on_groups("probe", 1)])?;
    let findings = memory.peek(&[&findings])?;
    let expected = (0..STEPS).fold(0u32, |state, step| (state ^ step).wrapping_mul(3).wrapping_add(1));
    require(findings[0] == expected, "its driver cuts long loops short, as Mesa did before version 25")?;
    let subgroup = if findings[2] == 0 { claimed.subgroup } else { 1 };
    Ok(Abilities { doubles: findings[1] == 1, subgroup, ..claimed })
}

//! How threads lower a word that they share.

use std::sync::Arc;

use crate::error::Result;
use crate::gpu::device::{DeviceArray, Memory, Program, Step};
use crate::gpu::wgsl::{Access, Scalar, Shader, Words, template};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Minimum {
    Atomic,
    /// In the two passes of `halves.wgsl`.
    ByHalves,
}

impl Minimum {
    /// Chooses for these words, and gives the shader what that needs.
    pub fn prepare(memory: &Arc<Memory>, words: Words, shader: &mut Shader) -> Result<Self> {
        if words.word() == Scalar::U32 || memory.device.abilities.has_wide_atomics() {
            return Ok(Self::Atomic);
        }
        shader.code(template!("halves"));
        shader.writes("passes", &memory.zeros(Scalar::U32, 1)?);
        Ok(Self::ByHalves)
    }

    /// Lets the shader call `{name}_min`.
    pub fn bind(self, shader: &mut Shader, name: &str, array: &Arc<DeviceArray>) {
        shader.bind(name, array, if self == Self::Atomic { Access::Atomic } else { Access::Halves });
    }

    /// What to run for a step of `program` that calls such a function.
    pub fn passes<'a>(self, program: &'a Program, step: Step<'a>) -> Vec<Step<'a>> {
        match self {
            Self::Atomic => vec![step],
            Self::ByHalves => [step, program.on_groups("next_pass", 1)].repeat(2),
        }
    }

    /// What to run for a step of a traversal that relaxes edges into these many vertices.
    pub fn relaxation<'a>(self, program: &'a Program, step: Step<'a>, vertices: usize) -> Vec<Step<'a>> {
        let mut steps = self.passes(program, step);
        steps.extend((self == Self::ByHalves).then(|| over_pending(program, "accept_offers", vertices)));
        steps
    }

    /// What to run before a round that needs the least pending word.
    pub fn least_pending(self, program: &Program, vertices: usize) -> Vec<Step<'_>> {
        match self {
            Self::Atomic => Vec::new(),
            Self::ByHalves => self.passes(program, over_pending(program, "find_least_pending", vertices)),
        }
    }
}

/// A thread for each 32 bits of the bitmap.
fn over_pending<'a>(program: &'a Program, entry: &'static str, vertices: usize) -> Step<'a> {
    program.each(entry, vertices.div_ceil(32)).costing(vertices as u64)
}

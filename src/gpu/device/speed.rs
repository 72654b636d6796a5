//! How quickly a device takes steps, which sets the size of its dispatches.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Device, Memory, Program};
use crate::attempt::Attempt;
use crate::gpu::wgsl::{Scalar, Shader, template};
use crate::monitor::Monitor;

/// Larger than the caches of GPUs, and no larger than any device's binding.
const WORDS: usize = 1 << 25;
const FIRST_READS: usize = 1 << 16;
const MOST_READS: usize = 1 << 30;
/// Long beside a round trip to the device.
const LONG_ENOUGH: Duration = Duration::from_millis(3);

impl Device {
    /// Measured on first use. Zero if that fails, as on a full device.
    pub(super) fn steps_per_second(self: &Arc<Self>) -> f64 {
        *self.steps_per_second.get_or_init(|| random_reads_per_second(self).unwrap_or(0.0))
    }
}

fn random_reads_per_second(device: &Arc<Device>) -> Attempt<f64> {
    let memory = Arc::new(Memory::new(device.clone(), u64::MAX, Monitor::default()).with_allowance(u64::MAX));
    let (words, sums) = (memory.zeros(Scalar::U32, WORDS)?, memory.zeros(Scalar::U32, 1)?);
    let time = |reads: usize| -> Attempt<Duration> {
        let mut shader = Shader::default();
        shader.code(template!("random_reads"));
        shader.size("reads", reads);
        shader.size("words", WORDS);
        shader.reads("words", &words);
        shader.updates("sums", &sums);
        let (program, start) = (Program::new(&memory, shader)?, Instant::now());
        memory.run(&[program.each("random_reads", reads)])?;
        device.wait(None)?;
        Ok(start.elapsed())
    };
    // The first run also compiles the shader and clears the array.
    let mut reads = FIRST_READS;
    time(reads)?;
    loop {
        let elapsed = time(reads)?;
        if elapsed >= LONG_ENOUGH || reads >= MOST_READS {
            return Ok(reads as f64 / elapsed.as_secs_f64());
        }
        reads *= 4;
    }
}

//! Benchmarks: the bundled programs, timed through the [`Engine`](crate::Engine) and validated.
//!
//! A trial runs from the compiled plan to the result in host memory. Validation is outside the
//! clock, and shares no code with the kernels.

pub mod graph500;
mod harness;
mod input;
mod kernel;
mod machine;
mod sample;
mod sources;
mod time_limit;
mod validate;

pub use harness::{Measurement, Outcome, Settings, Trial, measure};
pub use input::bind_kronecker;
pub use kernel::Kernel;
pub use machine::Machine;

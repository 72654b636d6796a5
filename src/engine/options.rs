//! Where and with what an engine runs.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::monitor::Monitor;

/// The settings of an [`Engine`](super::Engine).
#[derive(Clone)]
pub struct Options {
    /// The hardware for kernels.
    pub backend: Backend,
    /// By default, one for each core.
    pub threads: Option<NonZeroUsize>,
    /// The bytes that a run may take before it fails. By default, what the machine has free.
    pub memory: Option<u64>,
    /// Whether to use kernels at all. Without them the answers are the same, and slower.
    pub specialize: bool,
    /// The folder where MyriaL keeps stored relations between runs, by default `graphq-store`.
    /// With none, they are only tables of the engine.
    pub store: Option<PathBuf>,
    /// Receives notes and progress.
    pub monitor: Monitor,
    /// Workers to run on. The back end, threads and memory above are then those of each.
    #[cfg(feature = "cluster")]
    pub cluster: Option<crate::Cluster>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            backend: Backend::Auto,
            threads: None,
            memory: None,
            specialize: true,
            store: Some("graphq-store".into()),
            monitor: Monitor::default(),
            #[cfg(feature = "cluster")]
            cluster: None,
        }
    }
}

/// A choice of hardware.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Backend {
    /// A GPU where there is one and it should win, and otherwise the CPU.
    #[default]
    Auto,
    /// Never a GPU.
    Cpu,
    /// The GPU for all that it can compute exactly, and an error if there is none.
    Gpu,
}

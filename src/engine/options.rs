//! Where and with what an engine runs.

use std::num::NonZeroUsize;
use std::path::PathBuf;
#[cfg(feature = "cluster")]
use std::time::Duration;

use crate::monitor::Monitor;
use crate::setters::setters;

/// The settings of an [`Engine`](super::Engine), such as `Options::default().with_backend(Backend::Cpu)`.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The hardware for kernels.
    pub backend: Backend,
    /// Which GPU to use, counted from 0 in the order of `devices`. By default, the one that the environment
    /// variable `GRAPHQ_DEVICE` names, or else the best.
    pub device: Option<usize>,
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
    /// Workers to run on. The back end, device, threads and memory above are then those of each.
    #[cfg(feature = "cluster")]
    pub cluster: Option<crate::Cluster>,
    /// A folder that the workers share, or an `s3://` prefix. With one, loops save their state there, and a
    /// run goes on after it loses a worker.
    #[cfg(feature = "cluster")]
    pub checkpoint: Option<PathBuf>,
    /// The time from one checkpoint to the next, by default five minutes.
    #[cfg(feature = "cluster")]
    pub checkpoint_every: Duration,
}

impl Options {
    setters! {
        with_backend(backend: Backend);
        with_device(device: usize);
        /// 0 stands for the default.
        with_threads(threads: usize) => NonZeroUsize::new(threads);
        with_memory(memory: u64);
        with_specialize(specialize: bool);
        with_store(store: impl Into<Option<PathBuf>>);
        with_monitor(monitor: Monitor);
        #[cfg(feature = "cluster")]
        with_cluster(cluster: crate::Cluster);
        #[cfg(feature = "cluster")]
        with_checkpoint(checkpoint: impl Into<PathBuf>) => Some(checkpoint.into());
        #[cfg(feature = "cluster")]
        with_checkpoint_every(checkpoint_every: Duration);
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            backend: Backend::Auto,
            device: None,
            threads: None,
            memory: None,
            specialize: true,
            store: Some("graphq-store".into()),
            monitor: Monitor::default(),
            #[cfg(feature = "cluster")]
            cluster: None,
            #[cfg(feature = "cluster")]
            checkpoint: None,
            #[cfg(feature = "cluster")]
            checkpoint_every: Duration::from_secs(5 * 60),
        }
    }
}

/// A choice of hardware.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Backend {
    /// A GPU where there is one and it should win, and otherwise the CPU.
    #[default]
    Auto,
    /// Never a GPU.
    Cpu,
    /// The GPU for all that it can compute exactly, and an error if there is none.
    Gpu,
}

/// Reads a size such as `256M` or `1.5G`. All units are powers of 1,024.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let bare = text.trim_end_matches(['b', 'B']).trim_end_matches('i');
    let unit = if bare.ends_with(char::is_alphabetic) { "iB" } else { "" };
    let size = format!("{bare}{unit}").parse::<bytesize::ByteSize>();
    size.map(|size| size.0).map_err(|_| "give a size such as 512M or 8G".to_owned())
}

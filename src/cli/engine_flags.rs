//! The flags that choose the hardware.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::{Backend, Engine, Monitor, Options, Result, parse_size};

#[derive(clap::Args)]
#[command(next_help_heading = "Back end")]
pub struct EngineFlags {
    /// Where kernels run
    #[arg(long, default_value = "auto")]
    backend: Backend,
    /// Which GPU to use, by its number in `graphq devices` [default: GRAPHQ_DEVICE, or else the best]
    #[arg(long, value_name = "N")]
    device: Option<usize>,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Fail rather than use more than this, such as 8G [default: what is free]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,
    /// Use only the general operators, and no kernel
    #[arg(long)]
    no_specialize: bool,
    #[cfg(feature = "cluster")]
    #[command(flatten)]
    nodes: super::worker::ClusterFlags,
}

impl EngineFlags {
    pub fn engine(&self, store: Option<PathBuf>, monitor: &Monitor) -> Result<Engine> {
        Engine::with_options(Options {
            backend: self.backend,
            device: self.device,
            threads: self.threads,
            memory: self.memory,
            specialize: !self.no_specialize,
            store,
            monitor: monitor.clone(),
            #[cfg(feature = "cluster")]
            cluster: self.nodes.cluster()?,
            #[cfg(feature = "cluster")]
            checkpoint: self.nodes.checkpoint.clone(),
            #[cfg(feature = "cluster")]
            checkpoint_every: self.nodes.checkpoint_every(),
        })
    }
}

#[derive(clap::Args)]
pub struct StoreFlag {
    /// Where MyriaL's store and scan keep relations [default: graphq-store]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
}

impl StoreFlag {
    pub fn folder(&self) -> Option<PathBuf> {
        self.store.clone().or(Options::default().store)
    }
}

//! The server side of a cluster, and the client that an engine's options ask for.

use std::net::SocketAddr;
use std::path::Path;

use super::threads::Threads;
use super::{Backend, Hardware, Options};
use crate::cluster::{CheckpointPolicy, Client, ClusterKey, Server, Settings};
use crate::error::Result;
use crate::monitor::Monitor;

/// Serves the engines that have its key, any number at once. Each chooses its own [`Options`].
pub struct Worker(Server);

impl Worker {
    /// Listens on `HOST:PORT`. Port 0 takes any that is free.
    pub fn bind(address: &str, key: ClusterKey) -> Result<Self> {
        let server = Server::bind(address, key, |settings, monitor, session| {
            let &Settings { threads, memory, specialize, gpu, device } = settings;
            let backend = gpu.map_or(Backend::Auto, |gpu| if gpu { Backend::Gpu } else { Backend::Cpu });
            let options = Options {
                backend,
                device,
                threads,
                memory,
                specialize,
                monitor: monitor.clone(),
                ..Options::default()
            };
            let kernels = Hardware::new(&options)?.kernels(monitor);
            Threads::new(threads, memory, monitor.clone()).run(|| session(kernels))
        });
        server.map(Self)
    }

    /// Lets jobs read and write within a folder, or `s3://BUCKET/PREFIX`. By default they can do so nowhere.
    pub fn allow(mut self, location: impl AsRef<Path>) -> Result<Self> {
        self.0.allowed.add(location.as_ref())?;
        Ok(self)
    }

    /// Lets each client allow the locations of its own job. This is for the workers of [`Cluster::Local`](crate::Cluster::Local),
    /// whose key only the process that started them knows.
    pub fn trusting_clients(mut self) -> Self {
        self.0.allowed.takes_grants = true;
        self
    }

    /// Where it listens.
    pub fn address(&self) -> Result<SocketAddr> {
        self.0.address()
    }

    /// Serves for as long as the process lives. `monitor` gets a note of each caller that is refused.
    pub fn serve(&self, monitor: &Monitor) -> ! {
        self.0.serve(monitor)
    }
}

pub(super) fn client_of(options: &Options) -> Option<Client> {
    let &Options { threads, memory, specialize, backend, device, .. } = options;
    let gpu = (backend != Backend::Auto).then_some(backend == Backend::Gpu);
    let interval = options.checkpoint_every;
    let checkpoints = options.checkpoint.clone().map(|location| CheckpointPolicy { location, interval });
    Some(Client::new(
        options.cluster.clone()?,
        Settings { threads, memory, specialize, gpu, device },
        checkpoints,
    ))
}

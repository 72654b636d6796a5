//! `graphq worker`, and the flags that send work to one.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use crate::{Cluster, ClusterKey, Monitor, Options, Result};

use super::print;

/// What starts this command again, if that is not just the running executable.
pub(super) static LAUNCHER: OnceLock<Vec<OsString>> = OnceLock::new();

fn own_command() -> Result<Vec<OsString>> {
    // The name that it was started by may be that of a wrapper, such as an emulator's.
    let started_as = std::env::args_os().next().map(PathBuf::from);
    let program = || {
        started_as.filter(|path| path.is_absolute() && path.is_file()).map_or_else(std::env::current_exe, Ok)
    };
    LAUNCHER.get().cloned().map_or_else(|| Ok(vec![program()?.into()]), Ok)
}

/// Serve as a node of a cluster, with the shared key in GRAPHQ_CLUSTER_KEY
#[derive(clap::Args)]
pub struct Worker {
    /// Where to listen; port 0 takes any that is free
    #[arg(long, value_name = "HOST:PORT")]
    listen: String,
    /// Let jobs read and write within this folder or s3:// prefix; may be repeated [default: nowhere]
    #[arg(long, value_name = "LOCATION")]
    allow: Vec<PathBuf>,
    /// End when standard input closes, and let the client allow locations, as the workers of --nodes do
    #[arg(long, hide = true)]
    pub attached: bool,
}

impl Worker {
    pub fn run(self, monitor: &Monitor) -> Result<()> {
        let worker = crate::Worker::bind(&self.listen, ClusterKey::from_environment()?)?;
        let mut worker = self.allow.iter().try_fold(worker, crate::Worker::allow)?;
        super::worker_memory::manage()?;
        if self.attached {
            worker = worker.trusting_clients();
            std::thread::Builder::new().spawn(|| {
                let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
                std::process::exit(0)
            })?;
        }
        print(format_args!("listening on {}", worker.address()?))?;
        worker.serve(monitor)
    }
}

#[derive(clap::Args)]
pub struct ClusterFlags {
    /// Run on this many worker processes on this machine; --threads and --memory are then for each
    #[arg(long, value_name = "N", group = "workers")]
    nodes: Option<NonZeroUsize>,
    /// Run on these workers, with the shared key in GRAPHQ_CLUSTER_KEY
    #[arg(long, value_name = "HOST:PORT,...", value_delimiter = ',', group = "workers")]
    cluster: Vec<String>,
    /// Save loops in this shared folder or s3:// prefix, and go on if a worker is lost
    #[arg(long, value_name = "LOCATION", requires = "workers")]
    pub checkpoint: Option<PathBuf>,
    /// The time between checkpoints, such as 30s [default: 5m]
    #[arg(long, value_name = "TIME", requires = "checkpoint")]
    checkpoint_every: Option<humantime::Duration>,
}

impl ClusterFlags {
    pub fn checkpoint_every(&self) -> Duration {
        self.checkpoint_every.map_or(Options::default().checkpoint_every, Into::into)
    }

    pub fn cluster(&self) -> Result<Option<Cluster>> {
        Ok(match (self.nodes, self.cluster.clone()) {
            (Some(nodes), _) => Some(Cluster::Local { nodes, command: own_command()? }),
            (None, addresses) if addresses.is_empty() => None,
            (None, addresses) => Some(Cluster::Remote { addresses, key: ClusterKey::from_environment()? }),
        })
    }
}

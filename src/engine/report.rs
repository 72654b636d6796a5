//! What a run gives back, beside the tables that it leaves in the engine.

use super::Table;
use crate::exec::{OperatorStats, Recovery, Traffic};

/// The outcome of one run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The rows that match each `?-` query, or those of each `dump`, in order.
    pub answers: Vec<Table>,
    /// The table of the program's last rule, if it was kept.
    pub last_table: Option<String>,
    /// Where the time went.
    pub stats: Stats,
}

/// The timings of one run.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// Reading the program's inputs.
    pub load_seconds: f64,
    /// From the text to the plan, whenever that was done.
    pub compile_seconds: f64,
    /// From the plan to its results in host memory.
    pub run_seconds: f64,
    /// The part of the run that copied data to a GPU.
    pub upload_seconds: f64,
    /// The part of the run that copied results back from it.
    pub read_back_seconds: f64,
    /// Writing what a MyriaL program stores and exports.
    pub write_seconds: f64,
    /// The part of the run that moved data between the nodes of a cluster.
    pub traffic: Traffic,
    /// Checkpoints and lost workers. After a loss, `traffic` and `operators` cover only the work since.
    pub recovery: Recovery,
    /// Each operator and kernel that ran.
    pub operators: Vec<OperatorStats>,
}

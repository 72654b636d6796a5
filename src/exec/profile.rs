//! What ran for each node, what declined, and where the time went.

use std::borrow::Cow;

use hashbrown::HashMap;
use indexmap::IndexMap;

use crate::attempt::Decline;
use crate::plan::Plan;

/// The work of one operator or kernel, summed over all the passes of any loop around it.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct OperatorStats {
    /// What ran, and for which table.
    pub name: String,
    /// Where it ran, such as `cpu`.
    pub backend: &'static str,
    /// The rows that it gave.
    pub rows: u64,
    /// The time that it took, apart from its inputs.
    pub seconds: f64,
}

/// What the nodes of a cluster sent one another during a run. All zero on a single machine.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Traffic {
    /// From all nodes together, without the graph and the results.
    pub bytes: u64,
    /// The most of those bytes that one node received.
    pub most_received: u64,
    /// The times that all nodes waited for one another.
    pub rounds: u64,
    /// What a node spent in those rounds, on average.
    pub seconds: f64,
}

/// What a run on a cluster did to outlast the loss of a worker. All zero without checkpoints.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Recovery {
    /// The checkpoints that all nodes completed.
    pub checkpoints: u64,
    /// Written by all nodes together.
    pub checkpoint_bytes: u64,
    /// The times that the run lost workers and went on.
    pub losses: u64,
}

/// The calls of one operator, for one node, that ended alike.
#[derive(Clone)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Record {
    pub operator: Cow<'static, str>,
    pub event: Event,
    pub calls: u64,
    pub rows: u64,
    /// Apart from the operator's inputs.
    pub seconds: f64,
}

#[derive(Clone, PartialEq)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Event {
    Ran {
        /// `None` if the operator has only one.
        method: Option<Cow<'static, str>>,
        on_gpu: bool,
        gpu_declined: Option<Decline>,
    },
    /// It only passed rows on, as a scan or a loop does.
    Forwarded,
    Declined(Decline),
}

/// Records in the order of their first call.
#[derive(Default)]
pub(crate) struct Profile {
    records: Vec<(Plan, Record)>,
    places: HashMap<Plan, Vec<usize>>,
}

impl Record {
    /// The operator, and its method if it has several.
    pub fn label(&self) -> String {
        match &self.event {
            Event::Ran { method: Some(method), .. } => format!("{} ({method})", self.operator),
            _ => self.operator.to_string(),
        }
    }

    /// Where it ran, if it did any work.
    pub fn backend(&self) -> Option<&'static str> {
        let Event::Ran { on_gpu, .. } = self.event else { return None };
        Some(if on_gpu { "gpu" } else { "cpu" })
    }
}

impl Profile {
    pub fn add(&mut self, plan: &Plan, record: Record) {
        let places = self.places.entry_ref(plan).or_default();
        let is_alike = |known: &Record| known.operator == record.operator && known.event == record.event;
        match places.iter().find(|&&place| is_alike(&self.records[place].1)) {
            Some(&place) => {
                let known = &mut self.records[place].1;
                known.calls += record.calls;
                known.rows += record.rows;
                known.seconds += record.seconds;
            }
            None => {
                places.push(self.records.len());
                self.records.push((plan.clone(), record));
            }
        }
    }

    pub fn of(&self, plan: &Plan) -> impl Iterator<Item = &Record> {
        self.places.get(plan).into_iter().flatten().map(|&place| &self.records[place].1)
    }

    #[cfg(feature = "cluster")]
    pub fn into_records(self) -> Vec<(Plan, Record)> {
        self.records
    }

    /// The operators that did work, with an entry for each name and back end.
    pub fn operators(&self) -> Vec<OperatorStats> {
        let mut entries = IndexMap::new();
        for (plan, record) in &self.records {
            let Some(backend) = record.backend() else { continue };
            let mut name = record.label();
            name.extend(plan.origin.iter().flat_map(|origin| [" ", &origin.table]));
            let blank = OperatorStats { name: name.clone(), backend, rows: 0, seconds: 0.0 };
            let entry = entries.entry((name, backend)).or_insert(blank);
            entry.rows += record.rows;
            entry.seconds += record.seconds;
        }
        entries.into_values().collect()
    }
}

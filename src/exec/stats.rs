//! Where the time of a run went.

use hashbrown::HashMap;

/// The work of one operator or kernel, summed over all the passes of any loop around it.
#[derive(Clone, Debug)]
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
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Traffic {
    /// From all nodes together, without the graph and the results.
    pub bytes: u64,
    /// The times that all nodes waited for one another.
    pub rounds: u64,
    /// What a node spent in those rounds, on average.
    pub seconds: f64,
}

/// An entry for each name and back end, in order of first use.
#[derive(Default)]
pub(crate) struct Stats {
    pub entries: Vec<OperatorStats>,
    places: HashMap<(String, &'static str), usize>,
}

impl Stats {
    pub fn record(&mut self, name: String, backend: &'static str, rows: usize, seconds: f64) {
        let place = *self.places.entry((name, backend)).or_insert_with_key(|(name, _)| {
            self.entries.push(OperatorStats { name: name.clone(), backend, rows: 0, seconds: 0.0 });
            self.entries.len() - 1
        });
        self.entries[place].rows += rows as u64;
        self.entries[place].seconds += seconds;
    }
}

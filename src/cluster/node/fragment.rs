//! A piece of a plan whose inputs are all at hand, run as on a single machine.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::Result;
use crate::exec::{self, Environment, Event, Record, Relation};
use crate::optimize::Site;
use crate::plan::{Op, Plan};

#[derive(Clone)]
pub(in crate::cluster) struct Fragment {
    plan: Plan,
    /// The rows of its scans.
    tables: HashMap<Arc<str>, Relation>,
}

impl From<Relation> for Fragment {
    fn from(rows: Relation) -> Self {
        // Each scan has a name of its own, so that any fragments can be combined.
        static SCANS: AtomicU64 = AtomicU64::new(0);
        let name = Arc::<str>::from(SCANS.fetch_add(1, Relaxed).to_string());
        let plan = Plan::new(Op::Scan { name: name.clone(), key: None }, Vec::new(), rows.schema().to_vec());
        Self { plan, tables: [(name, rows)].into() }
    }
}

impl Fragment {
    /// The operator `op` on these inputs, with the schema and origin of `like`.
    pub fn new(op: Op, like: &Plan, inputs: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        let inputs = inputs.into_iter().map(Into::into);
        let (plans, tables): (_, Vec<_>) = inputs.map(|Self { plan, tables }| (plan, tables)).unzip();
        let plan = Plan::new(op, plans, like.schema.clone()).with_origin(like.origin.clone());
        Self { plan, tables: tables.into_iter().flatten().collect() }
    }

    /// Adds to `records` the operators that did work or declined.
    pub fn run(self, outer: &Environment, records: &mut Vec<Record>) -> Result<Relation> {
        let environment = outer.with_tables(self.tables);
        let mut outcome = exec::execute_at(Site::Fragment, &[self.plan], &environment, None)?;
        let own = outcome.profile.into_records().into_iter().map(|(_, record)| record);
        records.extend(own.filter(|record| record.event != Event::Forwarded));
        Ok(outcome.relations.remove(0))
    }
}

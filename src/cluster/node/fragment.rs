//! A piece of a plan whose inputs are all at hand, run as on a single machine.

use std::collections::HashMap;
use std::sync::Arc;

use crate::error::Result;
use crate::exec::{self, Environment, Event, Record, Relation};
use crate::plan::{Op, Plan, Select};

#[derive(Default)]
pub(in crate::cluster) struct Fragment {
    tables: HashMap<Arc<str>, Relation>,
}

impl Fragment {
    /// Runs one node on these values of its inputs.
    pub fn run_node(
        plan: &Plan,
        inputs: Vec<Relation>,
        outer: &Environment,
        records: &mut Vec<Record>,
    ) -> Result<Relation> {
        let mut fragment = Self::default();
        let scans = inputs.into_iter().map(|rows| fragment.scan(rows)).collect();
        fragment.run(&plan.with_inputs(scans), outer, records)
    }

    /// A leaf with these rows.
    pub fn scan(&mut self, rows: Relation) -> Plan {
        let (name, schema) = (Arc::<str>::from(self.tables.len().to_string()), rows.schema().to_vec());
        self.tables.insert(name.clone(), rows);
        Plan::new(Op::Scan { name, key: None }, Vec::new(), schema)
    }

    /// The join `like`, as `select` over these inputs.
    pub fn join(&mut self, like: &Plan, select: &Select, inputs: Vec<Relation>) -> Plan {
        let scans = inputs.into_iter().map(|rows| self.scan(rows)).collect();
        Plan::new(Op::Select(select.clone()), scans, like.schema.clone()).with_origin(like.origin.clone())
    }

    /// Adds to `records` the operators that did work or declined.
    pub fn run(&self, plan: &Plan, outer: &Environment, records: &mut Vec<Record>) -> Result<Relation> {
        let environment = outer.with_tables(self.tables.clone());
        let mut outcome = exec::execute_fragment(plan, &environment)?;
        let own = outcome.profile.into_records().into_iter().map(|(_, record)| record);
        records.extend(own.filter(|record| record.event != Event::Forwarded));
        Ok(outcome.relations.remove(0))
    }
}

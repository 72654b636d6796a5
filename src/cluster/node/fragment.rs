//! A piece of a plan whose inputs are all at hand, run as on a single machine.

use std::collections::HashMap;
use std::sync::Arc;

use crate::error::Result;
use crate::exec::{self, Environment, Relation, Stats};
use crate::plan::{Op, Plan};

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
        stats: &mut Stats,
    ) -> Result<Relation> {
        let mut fragment = Self::default();
        let scans = inputs.into_iter().map(|rows| fragment.scan(rows)).collect();
        fragment.run(&plan.with_inputs(scans), outer, stats)
    }

    /// A leaf with these rows.
    pub fn scan(&mut self, rows: Relation) -> Plan {
        let (name, schema) = (Arc::<str>::from(self.tables.len().to_string()), rows.schema().to_vec());
        self.tables.insert(name.clone(), rows);
        Plan::new(Op::Scan { name, key: None }, Vec::new(), schema)
    }

    /// A leaf that fails if it is ever read.
    pub fn trap(like: &Plan) -> Plan {
        Plan::new(Op::Scan { name: "".into(), key: None }, Vec::new(), like.schema.clone())
    }

    pub fn run(&self, plan: &Plan, outer: &Environment, stats: &mut Stats) -> Result<Relation> {
        let environment = Environment {
            graph: None,
            tables: self.tables.clone(),
            parameters: outer.parameters.clone(),
            kernels: outer.kernels.clone(),
            monitor: outer.monitor.clone(),
            memory: outer.memory,
        };
        let (mut relations, operators) = exec::execute(std::slice::from_ref(plan), &environment)?;
        operators
            .into_iter()
            .for_each(|ran| stats.record(ran.name, ran.backend, ran.rows as usize, ran.seconds));
        Ok(relations.remove(0))
    }
}

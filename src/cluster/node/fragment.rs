//! A piece of a plan whose inputs are all at hand, run as on a single machine.

use std::collections::HashMap;
use std::sync::Arc;

use crate::error::Result;
use crate::exec::{self, Company, Environment, Relation, Stats};
use crate::kernel::propagate::Merge;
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

    /// The join `like`, as `select` over these inputs.
    pub fn join(&mut self, like: &Plan, select: &Select, inputs: Vec<Relation>) -> Plan {
        let scans = inputs.into_iter().map(|rows| self.scan(rows)).collect();
        Plan::new(Op::Select(select.clone()), scans, like.schema.clone()).with_origin(like.origin.clone())
    }

    /// A leaf that fails if it is ever read.
    pub fn trap(like: &Plan) -> Plan {
        Plan::new(Op::Scan { name: "".into(), key: None }, Vec::new(), like.schema.clone())
    }

    pub fn run(&self, plan: &Plan, outer: &Environment, stats: &mut Stats) -> Result<Relation> {
        self.run_merging(plan, None, outer, stats)
    }

    /// With `merge`, the plan is a propagation that all workers run together.
    pub fn run_merging(
        &self,
        plan: &Plan,
        merge: Option<&dyn Merge>,
        outer: &Environment,
        stats: &mut Stats,
    ) -> Result<Relation> {
        let environment = Environment {
            tables: self.tables.clone(),
            parameters: outer.parameters.clone(),
            kernels: outer.kernels.clone(),
            monitor: outer.monitor.clone(),
            memory: outer.memory,
            ..Environment::default()
        };
        let (mut relations, operators) = exec::execute_with(
            std::slice::from_ref(plan),
            &environment,
            Company { peers: None, merge, is_fragment: true },
        )?;
        for ran in operators {
            stats.record(ran.name, ran.backend, ran.rows as usize, ran.seconds);
        }
        Ok(relations.remove(0))
    }
}

//! One query, as its client sees it.

use std::ops::RangeInclusive;

use hashbrown::HashSet;

use super::recovery::Job;
use super::session::Session;
use super::tables;
use crate::cluster::assignment::Assignment;
use crate::cluster::node::Fragment;
use crate::cluster::owners::Owners;
use crate::cluster::ranges::Ranges;
use crate::cluster::wire::{
    PackedPlan, PackedTable, Reply, Request, TableOutput, encode, malformed, needs_client, restore_source,
};
use crate::error::{ErrorKind, Result};
use crate::exec::{Environment, Outcome, Profile, Record, Traffic};
use crate::plan::{Op, Plan};

pub(super) struct Query<'a> {
    pub session: &'a Session,
    pub ranges: Option<&'a Ranges>,
    /// The workers' vertices, if they came from this client.
    pub dealt: Option<&'a Assignment>,
    pub roots: &'a [Plan],
    /// Those under the roots, in post order.
    pub nodes: &'a [Plan],
    pub environment: &'a Environment,
}

impl<'a> Query<'a> {
    /// Sends the tables and the plan, and gives the first replies.
    pub fn start(
        &self,
        plan: PackedPlan,
        declared: Vec<RangeInclusive<i64>>,
        outputs: Vec<TableOutput>,
    ) -> Result<Vec<Reply>> {
        // The client's operators may depend on the order of rows, which only slices keep.
        let keeps_order = self.nodes.iter().any(|plan| needs_client(&plan.op));
        let owners = Owners { vertices: self.ranges, declared: &declared, nodes: self.session.nodes() };
        let scanned = |plan: &'a Plan| if let Op::Scan { name, .. } = &plan.op { Some(name) } else { None };
        let read: HashSet<_> = self.nodes.iter().filter_map(scanned).collect();
        for (name, table) in self.environment.tables.iter().filter(|(name, _)| read.contains(name)) {
            tables::distribute(self.session, name, table, owners, keeps_order)?;
        }
        let parameters = self.environment.parameters.clone().into_iter().collect();
        let request = encode(&Request::Query { plan, parameters, declared, outputs })?;
        self.session.ask(|_| Ok(request.clone()))
    }

    /// Runs the nodes that the workers ask for, until they are done. The outer error ends the
    /// session, and the inner one only the query.
    pub fn finish(&self, mut replies: Vec<Reply>, mut job: Option<&mut Job>) -> Result<Result<Outcome>> {
        let (mut profile, mut traffic, mut own_failure) = (Profile::default(), Traffic::default(), None);
        loop {
            if let (Some(Reply::Saved(_)), Some(job)) = (replies.first(), &mut job) {
                replies = job.commit(self.session, replies)?;
                continue;
            }
            let (mut parts, mut asked) = (Vec::new(), None);
            for reply in replies {
                match reply {
                    Reply::Evaluate { node, inputs } => {
                        asked = Some(self.nodes.get(node).ok_or_else(malformed)?);
                        parts.push(inputs);
                    }
                    Reply::Done { roots, records, traffic: own } => {
                        parts.push(roots);
                        self.add_up(&mut profile, records, parts.len() == 1)?;
                        traffic.bytes += own.bytes;
                        traffic.most_received = traffic.most_received.max(own.most_received);
                        traffic.seconds += own.seconds / self.session.nodes() as f64;
                        traffic.rounds = own.rounds;
                    }
                    Reply::Failed(error) => {
                        return Ok(Err(own_failure.unwrap_or_else(|| restore_source(self.nodes, error))));
                    }
                    Reply::Ready
                    | Reply::Missing
                    | Reply::Parts(_)
                    | Reply::Note(_)
                    | Reply::Saved(_)
                    | Reply::Broken(_) => {
                        return Err(malformed());
                    }
                }
            }
            let wanted = asked.map_or(self.roots, |plan| &plan.inputs);
            let relations =
                PackedTable::gather_each(parts, wanted.iter().map(|plan| &plan.schema[..]), self.dealt)?;
            let Some(plan) = asked else {
                return Ok(Ok(Outcome { relations, profile, traffic, ..Outcome::default() }));
            };
            let mut records = Vec::new();
            let fragment = Fragment::new(plan.op.clone(), plan, relations);
            let result = match fragment.run(self.environment, &mut records) {
                Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                result => result.map_err(|error| own_failure = Some(error)).ok(),
            };
            records.into_iter().for_each(|record| profile.add(plan, record));
            let slice = |rows, node| PackedTable::slice(rows, node, self.session.nodes());
            replies = self
                .session
                .ask(|node| encode(&result.as_ref().map(|rows| slice(rows, node)).transpose()?))?;
        }
    }

    /// Adds one worker's records. Rows are totals, times are means, and calls are the first worker's.
    fn add_up(&self, profile: &mut Profile, records: Vec<(usize, Record)>, is_first: bool) -> Result<()> {
        for (node, record) in records {
            let (calls, seconds) =
                (record.calls * u64::from(is_first), record.seconds / self.session.nodes() as f64);
            profile.add(self.nodes.get(node).ok_or_else(malformed)?, Record { calls, seconds, ..record });
        }
        Ok(())
    }
}

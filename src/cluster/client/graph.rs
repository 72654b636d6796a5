//! Sends the bound graph to the workers that have not cached their partition of it.

use std::sync::{Arc, Mutex};

use ring::digest::{Context, SHA256};

use super::session::Session;
use crate::cluster::assignment::Assignment;
use crate::cluster::delivery::{Sender, send_rows, send_weights, sides};
use crate::cluster::wire::{Digest, Reply, Request, encode};
use crate::error::Result;
use crate::parallel::{self, lock};
use crate::plan::{Op, Plan};
use crate::storage::{Graph, Side};

const TASK: &str = "sending the graph";

/// The graph that the workers have.
pub(super) struct SentGraph {
    pub assignment: Assignment,
    edges: Arc<Side>,
    has_weights: bool,
}

impl Session {
    /// Sends the workers as much of the graph as the plan's `nodes` read.
    pub fn send_graph(&mut self, graph: &Graph, nodes: &[Plan]) -> Result<()> {
        if !nodes.iter().any(|plan| matches!(plan.op, Op::Nodes | Op::Edges)) {
            return Ok(());
        }
        let mut sent = match self.graph.take() {
            Some(sent) if Arc::ptr_eq(&sent.edges, &graph.outgoing) => sent,
            _ => {
                self.loaded_graph = None;
                let assignment = Assignment::new(graph, self.nodes())?;
                send_if_missing(self, Request::Graph, &|node, send| {
                    send_rows(graph, &assignment, node, send)
                })?;
                SentGraph { assignment, edges: graph.outgoing.clone(), has_weights: false }
            }
        };
        if !sent.has_weights && nodes.iter().any(|plan| plan.op == Op::Edges && plan.schema.len() > 2) {
            sides(graph).try_for_each(|side| side.weights.get().map(drop))?;
            send_if_missing(self, Request::Weights, &|node, send| {
                send_weights(graph, &sent.assignment, node, send)
            })?;
            sent.has_weights = true;
        }
        self.graph = Some(sent);
        Ok(())
    }
}

/// Tells each worker the digest of its `messages`, and sends them only if it has not cached those. A digest,
/// unlike a file's name, changes with the contents.
fn send_if_missing(
    session: &Session,
    request: fn(Option<Digest>) -> Request,
    messages: &(dyn Fn(usize, Sender) -> Result<()> + Sync),
) -> Result<()> {
    let digest = |node| {
        let mut hash = Context::new(&SHA256);
        messages(node, &mut |bytes| session.check().map(|()| hash.update(bytes)))?;
        Result::<_>::Ok(Digest::try_from(hash.finish().as_ref()).ok())
    };
    let replies =
        session.ask(|node| encode(&request(if session.is_remote { digest(node)? } else { None })))?;
    let lacking = Vec::from_iter((0..replies.len()).filter(|&node| matches!(replies[node], Reply::Missing)));
    let served = Mutex::new(0);
    parallel::try_map(&lacking, |&node| {
        session.monitor.progress(TASK, *lock(&served), lacking.len() as u64);
        messages(node, &mut |bytes| session.send(node, bytes))?;
        let mut served = lock(&served);
        *served += 1;
        session.monitor.progress(TASK, *served, lacking.len() as u64);
        Ok(())
    })?;
    session.replies(lacking.len()).map(drop)
}

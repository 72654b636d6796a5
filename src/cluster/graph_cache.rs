//! The graph that a worker keeps between clients.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use super::local_graph::LocalGraph;
use super::wire::Digest;
use crate::parallel::lock;

const LIFETIME: Duration = Duration::from_secs(15 * 60);

/// Holds at most one graph, and none while another arrives. So it never adds to a worker's peak.
#[derive(Default)]
pub(super) struct GraphCache(Arc<Mutex<Option<Kept>>>);

struct Kept {
    graph: LocalGraph,
    /// Dropping it calls off the expiry.
    _timer: Sender<()>,
}

impl GraphCache {
    /// The graph with this digest. Any other is freed, to make room for it.
    pub fn find(&self, digest: Option<Digest>) -> Option<LocalGraph> {
        let mut kept = lock(&self.0);
        kept.take_if(|kept| digest.is_none() || kept.graph.digest != digest);
        kept.as_ref().map(|kept| kept.graph.unconnected())
    }

    pub fn keep(&self, graph: LocalGraph) {
        self.keep_for(graph, LIFETIME);
    }

    /// Gives the thread that waits for the expiry. Without one, nothing is kept.
    fn keep_for(&self, graph: LocalGraph, life: Duration) -> Option<JoinHandle<()>> {
        let ((timer, called_off), cache, mut kept) = (channel(), self.0.clone(), lock(&self.0));
        let expire = move || {
            if called_off.recv_timeout(life) == Err(RecvTimeoutError::Timeout) {
                lock(&cache).take();
            }
        };
        let waiter = std::thread::Builder::new().name("graph cache".into()).spawn(expire).ok();
        *kept = waiter.is_some().then_some(Kept { graph, _timer: timer });
        waiter
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::examine::{received_graph, sent_graph};

    #[test]
    fn a_graph_expires_and_takes_no_later_one_with_it() {
        let (cache, digest) = (GraphCache::default(), Some([7; 32]));
        let graph = || received_graph(digest, sent_graph().unwrap()).unwrap();
        cache.keep_for(graph(), Duration::ZERO).unwrap().join().unwrap();
        assert!(cache.find(digest).is_none());

        let called_off = cache.keep_for(graph(), LIFETIME).unwrap();
        cache.keep(graph());
        called_off.join().unwrap();
        assert!(cache.find(digest).is_some());
    }
}

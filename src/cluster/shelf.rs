//! The graph that a worker keeps between clients.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use super::delivery::Holding;
use super::wire::Digest;
use crate::parallel::lock;

const SHELF_LIFE: Duration = Duration::from_secs(15 * 60);

/// Holds at most one graph, and none while another arrives. So it never adds to a worker's peak.
#[derive(Default)]
pub(super) struct Shelf(Arc<Mutex<Option<Kept>>>);

struct Kept {
    graph: Holding,
    /// Dropping it calls off the expiry.
    _timer: Sender<()>,
}

impl Shelf {
    /// The graph with this digest. Any other is freed, to make room for it.
    pub fn find(&self, digest: Option<Digest>) -> Option<Holding> {
        let mut kept = lock(&self.0);
        kept.take_if(|kept| digest.is_none() || kept.graph.digest != digest);
        kept.as_ref().map(|kept| kept.graph.clone())
    }

    pub fn keep(&self, graph: Holding) {
        self.keep_for(graph, SHELF_LIFE);
    }

    /// Gives the thread that waits for the expiry. Without one, nothing is kept.
    fn keep_for(&self, graph: Holding, life: Duration) -> Option<JoinHandle<()>> {
        let ((timer, called_off), shelf, mut kept) = (channel(), self.0.clone(), lock(&self.0));
        let expire = move || {
            if called_off.recv_timeout(life) == Err(RecvTimeoutError::Timeout) {
                lock(&shelf).take();
            }
        };
        let waiter = std::thread::Builder::new().name("shelf".into()).spawn(expire).ok();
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
        let (shelf, digest) = (Shelf::default(), Some([7; 32]));
        let graph = || received_graph(digest, sent_graph().unwrap()).unwrap();
        shelf.keep_for(graph(), Duration::ZERO).unwrap().join().unwrap();
        assert!(shelf.find(digest).is_none());

        let called_off = shelf.keep_for(graph(), SHELF_LIFE).unwrap();
        shelf.keep(graph());
        called_off.join().unwrap();
        assert!(shelf.find(digest).is_some());
    }
}

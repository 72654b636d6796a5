//! The timely dataflow that moves blocks between workers, and the only module that calls timely.
//!
//! An input feeds an exchange, which ends in an inbox. A timestamp is a round and a wave of blocks
//! within it. So timely's progress tracking tells both when a round is over, however much each
//! worker had to send, and when a wave has arrived, which bounds what its queues hold.

use std::cell::RefCell;
use std::io::{self, Write};
use std::net::Shutdown;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use timely::Accountable;
use timely::bytes::arc::Bytes;
use timely::communication::allocator::ProcessBuilder;
use timely::communication::allocator::zero_copy::initialize::{
    CommsGuard, initialize_networking_from_sockets,
};
use timely::communication::allocator::zero_copy::stream::Stream;
use timely::communication::{Allocator, Hooks, Push};
use timely::container::CapacityContainerBuilder;
use timely::dataflow::InputHandle;
use timely::dataflow::channels::pact::DistributorPact;
use timely::dataflow::channels::pushers::exchange::Distributor;
use timely::dataflow::channels::{ContainerBytes, Message, Stamp};
use timely::dataflow::operators::core::Input;
use timely::dataflow::operators::generic::Operator;
use timely::worker::{Config, ProgressMode, Worker};

use super::Connection;
use super::link::Link;
use crate::cluster::failure;
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::storage::Buffer;

/// The low bits of a timestamp, which count waves.
const WAVE_BITS: u32 = 24;
const CANCELLATION_POLL: Duration = Duration::from_millis(100);

/// What one of timely's buffers takes. Each link has a few, so they shrink as the links multiply.
fn buffer_bytes(nodes: usize) -> usize {
    ((2 << 20) / nodes.next_power_of_two()).clamp(64 << 10, 1 << 20)
}

/// Two blocks, the most that a link has in flight, fit one buffer with their headers.
pub(super) fn block_bytes(nodes: usize) -> usize {
    buffer_bytes(nodes) / 32 * 15
}

/// The kind and size of the message that a block belongs to.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Label {
    pub kind: u64,
    /// The bytes of the message that it is a piece of.
    pub total: u64,
}

/// Blocks that leave together, at most one for each other worker.
pub(super) type Wave = Vec<(usize, Label, Buffer<u8>)>;
/// Takes a block from a worker. Those of one worker come in order.
pub(super) type Receive<'a> = dyn FnMut(usize, Label, &[u8]) + 'a;

pub(super) struct Dataflow {
    /// `None` once a round has broken off.
    running: Option<Running>,
    connections: Vec<Connection>,
    threads: Option<CommsGuard>,
    monitor: Monitor,
}

struct Running {
    input: InputHandle<u64, CapacityContainerBuilder<Block>>,
    worker: Worker,
    inbox: Rc<RefCell<Inbox>>,
    round: u64,
}

#[derive(Default)]
struct Inbox {
    /// Another worker may be a round ahead.
    blocks: Vec<Block>,
    /// No block of an earlier time is still to come.
    frontier: u64,
}

impl Dataflow {
    /// `connections` lead to all the other workers, in order. Rounds must run on the calling thread.
    pub fn new(index: usize, connections: Vec<Connection>, monitor: Monitor) -> Result<Self> {
        let (mut hooks, bytes) = (Hooks::default(), buffer_bytes(connections.len() + 1));
        // timely asks for a MiB, and makes do with any buffer that holds the longest message.
        hooks.refill.logic = Arc::new(move |_| Box::new(vec![0u8; bytes]));
        let process = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
        let mut links: Vec<_> = connections.iter().map(|peer| Some(peer.link())).collect();
        links.insert(index, None);
        let (mut builders, threads) = initialize_networking_from_sockets(process, links, index, 1, hooks)?;
        let start = || builders.pop().map(|builder| Running::start(Allocator::Tcp(builder.build())));
        let running = catch_unwind(AssertUnwindSafe(start)).ok().flatten();
        Ok(Self { running, connections, threads: Some(threads), monitor })
    }

    /// Returns once every worker has sent all its waves of this round, and all have arrived.
    pub fn round(&mut self, waves: &mut dyn Iterator<Item = Wave>, receive: &mut Receive) -> Result<()> {
        let (mut running, monitor) = (self.running.take().ok_or_else(|| self.lost())?, &self.monitor);
        // timely reports a broken link by a panic.
        let round = move || running.round(waves, receive, monitor).map(|()| running);
        self.running = Some(catch_unwind(AssertUnwindSafe(round)).map_err(|_| self.lost())??);
        Ok(())
    }

    fn lost(&self) -> Error {
        Connection::first_fault(&self.connections)
            .unwrap_or_else(|| failure("the workers were cut off from one another"))
    }
}

impl Drop for Dataflow {
    fn drop(&mut self) {
        let (running, threads) = (self.running.take(), self.threads.take());
        let _ = catch_unwind(AssertUnwindSafe(|| drop(running)));
        self.connections.clear();
        let _ = catch_unwind(AssertUnwindSafe(|| drop(threads)));
    }
}

impl Running {
    fn start(allocator: Allocator) -> Self {
        // Spinning would keep a core from the threads that carry the very message that is awaited.
        let config = Config::default().progress_mode(ProgressMode::Eager).idle_spin(Duration::ZERO);
        let (mut worker, inbox) =
            (Worker::new(config, allocator, Some(Instant::now())), Rc::<RefCell<Inbox>>::default());
        let arrivals = inbox.clone();
        let input = worker.dataflow(|scope| {
            let (input, blocks) = scope.new_input::<Block>();
            blocks.sink(DistributorPact(|_| ByReceiver), "inbox", move |(blocks, frontier)| {
                let mut inbox = arrivals.borrow_mut();
                blocks.for_each(|_, block| inbox.blocks.push(std::mem::take(block)));
                inbox.frontier = frontier.frontier().first().copied().unwrap_or(u64::MAX);
            });
            input
        });
        Self { input, worker, inbox, round: 0 }
    }

    fn round(
        &mut self,
        waves: &mut dyn Iterator<Item = Wave>,
        receive: &mut Receive,
        monitor: &Monitor,
    ) -> Result<()> {
        let (sender, round) = (self.worker.index() as u64, self.round);
        for (wave, time) in waves.zip(round << WAVE_BITS..) {
            if time > round << WAVE_BITS {
                self.input.advance_to(time);
                self.worker.step();
                self.wait_for(time - 1, receive, monitor)?;
            }
            for (receiver, label, bytes) in wave {
                let header = Header { sender, round, label };
                self.input.send_batch(&mut Block { header, receiver, body: Body::Outgoing(bytes) });
            }
        }
        self.input.advance_to((round + 1) << WAVE_BITS);
        self.wait_for((round + 1) << WAVE_BITS, receive, monitor)?;
        self.round += 1;
        Ok(())
    }

    /// Takes this round's blocks until none is left of a time before `time`.
    fn wait_for(&mut self, time: u64, receive: &mut Receive, monitor: &Monitor) -> Result<()> {
        loop {
            let mut inbox = self.inbox.borrow_mut();
            for block in inbox.blocks.extract_if(.., |block| block.header.round <= self.round) {
                receive(block.header.sender as usize, block.header.label, block.bytes());
            }
            if inbox.frontier >= time {
                return Ok(());
            }
            drop(inbox);
            monitor.check()?;
            self.worker.step_or_park(Some(CANCELLATION_POLL));
        }
    }
}

/// Keeps the panics by which timely reports a closed link off standard error.
pub(in crate::cluster) fn silence_timely() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("timely_communication")) {
            report(panic);
        }
    }));
}

/// To timely, a container of one record, which it sends whole.
#[derive(Clone, Default)]
struct Block {
    header: Header,
    receiver: usize,
    body: Body,
}

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Header {
    sender: u64,
    round: u64,
    label: Label,
}

#[derive(Clone, Default)]
enum Body {
    #[default]
    Taken,
    Outgoing(Buffer<u8>),
    Incoming(Bytes),
}

impl Block {
    fn bytes(&self) -> &[u8] {
        match &self.body {
            Body::Taken => &[],
            Body::Outgoing(bytes) => bytes,
            Body::Incoming(bytes) => bytes,
        }
    }
}

impl Accountable for Block {
    fn record_count(&self) -> i64 {
        (!matches!(self.body, Body::Taken)).into()
    }
}

impl ContainerBytes for Block {
    fn from_bytes(mut bytes: Bytes) -> Self {
        let header = bytes.extract_to(size_of::<Header>().min(bytes.len()));
        let header = bytemuck::try_pod_read_unaligned(&header).unwrap_or_default();
        Self { header, receiver: 0, body: Body::Incoming(bytes) }
    }

    fn length_in_bytes(&self) -> usize {
        size_of::<Header>() + self.bytes().len()
    }

    fn into_bytes<W: Write>(&self, writer: &mut W) {
        // timely has reserved the room.
        let _ =
            writer.write_all(bytemuck::bytes_of(&self.header)).and_then(|()| writer.write_all(self.bytes()));
    }
}

struct ByReceiver;

impl Distributor<Block> for ByReceiver {
    fn partition<T: Clone, P: Push<Message<T, Block>>>(
        &mut self,
        block: &mut Block,
        stamp: &Stamp<T>,
        pushers: &mut [P],
    ) {
        let pusher = &mut pushers[block.receiver];
        Message::push_at(block, stamp.clone(), pusher);
    }

    fn flush<T: Clone, P: Push<Message<T, Block>>>(&mut self, _: &Stamp<T>, _: &mut [P]) {}
}

impl Stream for Link {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(self.clone())
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.socket().set_nonblocking(nonblocking)
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.socket().shutdown(how)
    }
}

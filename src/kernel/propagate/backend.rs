//! What a back end does for a propagation: it holds the state and runs rounds.

use super::{Bounds, Demand, Exchange, Method, Seeds};
use crate::attempt::{Attempt, Decline, Exit};
use crate::error::Result;
use crate::kernel::{Edges, Vertices};
use crate::plan::Propagate;
use crate::storage::{Bitmap, Graph, Type};

/// A propagation whose method has been chosen.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub edges: Edges<'a>,
    /// The transpose, if [`Propagate::both_ways`] adds its edges to the relation. The term's
    /// source is always the end that passes its value on.
    pub backwards: Option<&'a Graph>,
    pub propagate: &'a Propagate,
    /// Never empty, except on a cluster. Their values are plain numbers, or dictionary codes if the domain is [`Domain::Ids`].
    pub seeds: &'a Seeds,
    pub domain: &'a Domain,
    pub method: &'a Method,
    pub bounds: &'a Bounds<'a>,
    /// On a cluster, this machine's vertices. The graph has only their rows, but the whole graph's facts.
    pub own: Option<&'a Bitmap>,
    /// How many vertices the whole graph has.
    pub vertices: usize,
    /// Only if no step improves a value. A back end that ignores it gives all the rows.
    pub demand: Option<Demand<'a>>,
}

/// The values that vertices take.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Domain {
    /// No values: a vertex is reached or not.
    Reached,
    Numbers(Type),
    /// Vertex ids of this type, held as codes and ordered by `Dictionary::ranks`.
    Ids(Type),
}

impl Domain {
    /// The type of the values, if there are any.
    pub fn ty(&self) -> Option<&Type> {
        match self {
            Self::Reached => None,
            Self::Numbers(ty) | Self::Ids(ty) => Some(ty),
        }
    }
}

pub(crate) trait PropagateSteps {
    /// Puts the seeds in place.
    fn start_propagation<'a>(&'a self, job: Job<'a>) -> Attempt<Box<dyn Propagation + 'a>>;
}

/// The state of one propagation, wherever it lives.
pub(crate) trait Propagation {
    /// Runs up to `rounds` rounds of the job's method. A round relaxes the edges of one frontier.
    ///
    /// Union-find needs only one. On a cluster, all machines settle together.
    fn advance(&mut self, rounds: u64, peers: Option<&dyn Exchange>) -> Result<Progress, Stop>;

    /// Looks for a cycle among the edges that last improved each value, such as a negative cycle. It is
    /// called only for a [`Method::Frontier`] whose term only adds.
    fn find_cycle(&mut self, _among: Among, _peers: Option<&dyn Exchange>) -> Result<Option<Gain>> {
        Ok(None)
    }

    /// The reached vertices, with their value if any, and then their parent if any.
    ///
    /// An edge that overflows is ignored during the rounds, and checked here on its source's final value. If
    /// [`Bounds::may_fail`], so is every edge that the rounds skipped.
    fn finish(self: Box<Self>) -> Result<Vertices, Stop>;
}

/// The vertices that a search for a cycle starts from.
#[derive(Clone, Copy)]
pub(crate) enum Among {
    Pending,
    All,
}

/// Whether a value has truly improved by going round a cycle.
#[derive(Clone, Copy)]
pub(crate) enum Gain {
    Exact,
    /// It may be only rounding.
    Unproven,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    /// The frontier is not empty.
    Pending,
    Settled,
}

/// Why a back end stops short of the fixpoint.
pub(crate) enum Stop {
    /// It fails, or it declines and the next back end starts afresh.
    Exit(Exit),
    /// A sum passed [`WholeSums::limit`](super::WholeSums). The driver starts again with wider sums.
    OutOfRange,
    /// No back end can tell how the recursion ends, so the whole kernel declines.
    Undecided(Decline),
}

impl<E: Into<Exit>> From<E> for Stop {
    fn from(exit: E) -> Self {
        Self::Exit(exit.into())
    }
}

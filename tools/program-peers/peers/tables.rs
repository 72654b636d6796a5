//! Programs on tables other than the graph. Their peers build any index while they are timed, as graphq does.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::{HashMap, HashSet};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::csr::{Csr, Grouped};
use crate::workload::{Workload, by_vertex, listed, row};

pub fn visited_set(graph: Csr) -> Workload {
    Workload::new(graph, |_| {
        let (mut seen, mut frontier) = (HashSet::new(), Vec::from_iter(0..200_i64));
        for _ in 0..1000 {
            seen.extend(frontier.iter().copied());
            frontier = frontier.iter().map(|x| x + 200).filter(|y| !seen.contains(y)).collect();
        }
        listed([seen.len()], |size| row![size])
    })
}

pub fn random_walks(graph: Csr) -> Workload {
    Workload::new(graph, |graph| {
        let walk = |start: u32| {
            let (mut at, mut state) = (start, start as u64 * 2654435761 % 2147483646 + 1);
            (0..40).map(move |step| {
                state = state * 48271 % 2147483647;
                at = graph.neighbors(at)[state as usize % graph.degree(at)];
                (start, step, at)
            })
        };
        let steps: Vec<_> = graph.vertices().into_par_iter().flat_map_iter(walk).collect();
        listed(steps, |(walker, step, at)| row![walker, step, at])
    })
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Trip {
    from: u32,
    to: u32,
    leaves: u32,
    arrives: u32,
}

/// Four trips along each edge, at random times of a week.
pub fn timetable(graph: Csr) -> Workload {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut trips = Vec::new();
    for (from, to, minutes) in graph.edges() {
        for quarter in 0..4 {
            let leaves = quarter * 2520 + random.random_range(0..2520);
            trips.push(Trip { from, to, leaves, arrives: leaves + minutes as u32 });
        }
    }
    let rows = trips.clone().into_iter().map(|t| format!("{},{},{},{}", t.from, t.to, t.leaves, t.arrives));
    let peer = move |graph: &Csr, source: u32| {
        let trips = Grouped::new(graph.len(), &trips, |trip| trip.from);
        let (mut earliest, mut heap) =
            (vec![u32::MAX; graph.len()], BinaryHeap::from([Reverse((0, source))]));
        earliest[source as usize] = 0;
        while let Some(Reverse((now, at))) = heap.pop() {
            for trip in if now == earliest[at as usize] { trips.of(at) } else { &[] } {
                if trip.leaves >= now && trip.arrives < earliest[trip.to as usize] {
                    earliest[trip.to as usize] = trip.arrives;
                    heap.push(Reverse((trip.arrives, trip.to)));
                }
            }
        }
        by_vertex(earliest, |v, time| (time != u32::MAX).then(|| row![v, time]))
    };
    Workload::from_hub(graph, peer).with_table("Trip(long a, long b, long leaves, long arrives)", rows)
}

#[derive(Clone, Copy, Default)]
struct Payment {
    id: u32,
    payer: u32,
    payee: u32,
    time: u32,
}

const WEEK: u32 = 604_800;

/// The rings of three or four payments that start with `first`. A payer's payments are in time order.
fn rings(payments: &Grouped<Payment>, first: &Payment) -> Vec<[i64; 4]> {
    let after = |last: &Payment| {
        let all = payments.of(last.payee);
        let later = &all[all.partition_point(|next| next.time <= last.time)..];
        later.iter().take_while(|next| next.time <= first.time + WEEK)
    };
    let mut rings = Vec::new();
    for second in after(first).filter(|second| second.payee != first.payer) {
        for third in after(second).filter(|third| third.payee != first.payee) {
            let ring = |last: i64| [first.id as i64, second.id as i64, third.id as i64, last];
            if third.payee == first.payer {
                rings.push(ring(-1));
            } else {
                rings.extend(
                    after(third).filter(|last| last.payee == first.payer).map(|last| ring(last.id as i64)),
                );
            }
        }
    }
    rings
}

/// A million payments in a year, along random edges, between accounts that have names.
pub fn payment_rings(graph: Csr) -> Workload {
    let (mut random, edges) = (Xoshiro256PlusPlus::seed_from_u64(1), Vec::from_iter(graph.edges()));
    let named = Vec::from_iter((0..1_000_000_u32).map(|id| {
        let (payer, payee, _) = edges[random.random_range(0..edges.len())];
        (id, format!("acct{payer}"), format!("acct{payee}"), random.random_range(0..52 * WEEK))
    }));
    let rows =
        named.clone().into_iter().map(|(id, payer, payee, time)| format!("{id},{payer},{payee},{time},100"));
    let peer = move |_: &Csr| {
        let mut codes = HashMap::new();
        let mut code = |name| {
            let next = codes.len() as u32;
            *codes.entry(name).or_insert(next)
        };
        let mut all = Vec::from_iter(named.iter().map(|(id, from, to, time)| Payment {
            id: *id,
            payer: code(from),
            payee: code(to),
            time: *time,
        }));
        all.par_sort_unstable_by_key(|payment| payment.time);
        let payments = Grouped::new(codes.len(), &all, |payment| payment.payer);
        let found: Vec<_> = all.par_iter().flat_map_iter(|first| rings(&payments, first)).collect();
        listed(found, |ring| ring.map(|id| id as f64).to_vec())
    };
    Workload::new(graph, peer)
        .with_table("Tx(long tx_id, String payer, String payee, long ts, long cents)", rows)
}

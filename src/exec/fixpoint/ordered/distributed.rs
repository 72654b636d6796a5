//! Dependency order on several machines, by Kahn's algorithm.
//!
//! A key's matches go to its owner, which subscribes to the keys of other machines that they read. Each machine
//! computes waves for as long as it has keys whose inputs are final, and then all send what was subscribed to.

use super::matches::{ABSENT, Matches, Numbering, numbers};
use super::waves::Waves;
use super::{Ordered, Wording};
use crate::attempt::{Attempt, require};
use crate::error::{Error, Result};
use crate::exec::fixpoint::{Member, Rule, distributed};
use crate::exec::select::Threads;
use crate::exec::source::Source;
use crate::exec::{Destination, Peers, Relation, reduce};
use crate::limits::{Limits, batch_bytes};
use crate::plan::blame;
use crate::storage::{Batch, Column, Segments, counting_sort, positions};

/// Keys and matches lie with the owner of their first column.
const OWNER: Destination = Destination::OwnerOf(0);
/// For the two lists that a key has, its count, and the place of its rows.
const BYTES_PER_KEY: usize = 32;

/// Keys' numbers, for each machine and each member. Both ends of a subscription know a key by its place here.
type Lists = Vec<Vec<Vec<u32>>>;

/// Which keys wait for which.
struct Schedule {
    is_own: Vec<bool>,
    /// For each key, the reads of its matches that are not yet final.
    waiting: Vec<u32>,
    /// For each key, the key of each match that reads it.
    readers: (Segments, Vec<u32>),
    ready: Vec<u32>,
    /// This machine's keys that are not yet final.
    left: usize,
}

/// The other machines that read this one's keys.
struct Subscribers {
    /// A machine, a member, and a place in that list of the keys that were asked for.
    places: Vec<(usize, usize, u32)>,
    by_key: (Segments, Vec<u32>),
    /// For each machine and member, the keys that are final and yet to be sent, each with its place.
    due: Vec<Vec<Vec<(i32, i32)>>>,
}

/// This machine's part of each member. It declines on all machines alike.
pub(in crate::exec::fixpoint) fn run_distributed(
    members: &[Member],
    rules: &[Rule],
    seeds: &[Batch],
    wording: Wording,
    peers: &dyn Peers,
    limits: &Limits,
) -> Attempt<Vec<Relation>> {
    let ordered = Ordered::new(members, rules, seeds, wording, Some(peers), limits)?;
    require(!ordered.needs_values_to_end(), "only its values may end the search for its keys")?;
    let (own_keys, tables) = ordered.own_keys_and_tables(seeds, peers)?;
    let wanted = ordered.wanted_keys(&tables, peers)?;
    let asked = peers.all_to_all(wanted.clone())?;

    let known = own_keys.into_iter().enumerate().map(|(member, own)| {
        let others = wanted.iter().map(|keys| keys[member].clone());
        Batch::concat(&own.types(), &Vec::from_iter([own].into_iter().chain(others)))
    });
    let (numberings, count) = Numbering::of_members(&known.collect::<Result<Vec<_>>>()?, limits)?;
    let (wanted, asked) = (ordered.lists(wanted, &numberings)?, ordered.lists(asked, &numberings)?);
    let tables = tables.into_iter().zip(ordered.keys_in_tables());
    let tables = tables.map(|(table, members)| ordered.numbered(table, &members, &numberings));
    let tables = tables.collect::<Result<Vec<_>>>()?;
    let _lease = limits.lease(count * BYTES_PER_KEY + 3 * tables.iter().map(batch_bytes).sum::<usize>())?;

    let mut schedule = Schedule::new(count, &wanted, ordered.dependencies(&tables)?);
    let mut subscribers = Subscribers::new(count, &asked);
    let tables =
        tables.into_iter().map(|table| Matches::new(table, count, |key| key)).collect::<Result<Vec<_>>>()?;
    let mut waves = Waves::new(&ordered, count, Threads::All);
    loop {
        while !schedule.ready.is_empty() {
            let wave = std::mem::take(&mut schedule.ready);
            if waves.compute(&tables, &wave, |_| Ok(()))? {
                schedule.left -= wave.len();
                wave.iter().for_each(|&key| schedule.release(key));
                wave.iter().for_each(|&key| subscribers.notify(key));
            }
        }
        let mut has_news = false;
        for (message, wanted) in peers.all_to_all(subscribers.take_messages(&waves)?)?.iter().zip(&wanted) {
            has_news |= message[0].rows > 0;
            for (member, (news, wanted)) in message[1..].chunks(2).zip(wanted).enumerate() {
                let mut rows = news[1].clone();
                rows.columns[0] = keys_at(&rows.columns[0], wanted)?;
                waves.keep(member, &rows)?;
                numbers(&keys_at(&news[0].columns[0], wanted)?).iter().for_each(|&key| schedule.release(key));
            }
        }
        if !has_news {
            break;
        }
    }
    require(peers.total(schedule.left)? == 0, "its keys have a cycle")?;
    let own_rows = |(member, numbering)| {
        let own = positions(waves.keys(member), |&key| schedule.is_own[key as usize]);
        Ok(waves.table(member, numbering)?.take(&own).into())
    };
    numberings.iter().enumerate().map(own_rows).collect()
}

impl Ordered<'_> {
    /// The keys of each member that this machine owns, and their seeds and matches.
    fn own_keys_and_tables(&self, seeds: &[Batch], peers: &dyn Peers) -> Result<(Vec<Batch>, Vec<Batch>)> {
        let mut members = self.key_members();
        members
            .iter_mut()
            .zip(self.keys_of(seeds))
            .for_each(|(member, keys)| member.seeds = vec![Source::Rows(keys)]);
        let keys = distributed::run_distributed(members, self.key_rules(), peers, self.limits)?;
        let keys = keys.iter().map(|keys| peers.send(keys, OWNER)).collect::<Result<Vec<_>>>()?;

        let seeds =
            seeds.iter().enumerate().map(|(member, rows)| Ok(self.with_key_first(member, rows).into()));
        let matches = self.rules.iter().map(|rule| {
            let parts = rule.keys.operands.iter().map(|operand| operand.rows(&keys).clone());
            peers.matches(&rule.matches, parts.collect()).map_err(blame(&rule.keys.origin))
        });
        let tables = seeds.chain(matches).map(|part| peers.send(&part?, OWNER)?.batch());
        Ok((keys.iter().map(Relation::batch).collect::<Result<_>>()?, tables.collect::<Result<_>>()?))
    }

    /// For each other machine and each member, the keys there that the matches here read.
    fn wanted_keys(&self, tables: &[Batch], peers: &dyn Peers) -> Result<Vec<Vec<Batch>>> {
        let mut read = vec![Vec::new(); self.members.len()];
        for (table, members) in tables.iter().zip(self.keys_in_tables()) {
            let mut columns = 0..table.columns.len();
            let mut key =
                |member: usize| table.project(columns.by_ref().take(self.key_shapes[member].1.len()));
            for (member, keys) in members.into_iter().map(|member| (member, key(member))).skip(1) {
                read[member].push(Source::Rows(keys));
            }
        }
        let mut wanted = Vec::new();
        for ((distinct, schema), read) in self.key_shapes.iter().zip(read) {
            let keys = reduce::reduce(distinct, schema, &read, self.limits)?;
            let mut shares = peers.owners(&keys.columns[0]);
            shares[peers.place()].clear();
            wanted.resize(shares.len(), Vec::new());
            wanted.iter_mut().zip(shares).for_each(|(wanted, rows)| wanted.push(keys.take(&rows)));
        }
        Ok(wanted)
    }

    fn lists(&self, keys: Vec<Vec<Batch>>, numberings: &[Numbering]) -> Result<Lists> {
        let list = |(keys, numbering): (Batch, &Numbering)| {
            Ok(numbers(&numbering.number(&mut keys.columns.into_iter(), ABSENT, self.limits)?).to_vec())
        };
        keys.into_iter().map(|keys| keys.into_iter().zip(numberings).map(list).collect()).collect()
    }
}

/// The keys that another machine names by their places in `list`.
fn keys_at(places: &Column, list: &[u32]) -> Result<Column> {
    let keys = numbers(places).iter().map(|&place| list.get(place as usize).map(|&key| key as i32));
    keys.collect::<Option<Vec<_>>>()
        .map(|keys| Column::Int(keys.into()))
        .ok_or_else(|| Error::internal("a machine sent a key that was not asked for"))
}

impl Schedule {
    /// The two numbers for keys that were not found count as own keys with no match.
    fn new(count: usize, wanted: &Lists, dependencies: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let (mut is_own, mut waiting) = (vec![true; count], vec![0; count]);
        wanted.iter().flatten().flatten().for_each(|&key| is_own[key as usize] = false);
        dependencies.clone().for_each(|(key, _)| waiting[key as usize] += 1);
        let readers = counting_sort(|| dependencies.clone().map(|(key, read)| (read, key)), count);
        let own = (0..count as u32).filter(|&key| is_own[key as usize]);
        let ready = own.clone().filter(|&key| waiting[key as usize] == 0).collect();
        Self { left: own.count(), is_own, waiting, readers, ready }
    }

    /// Takes a key to be final.
    fn release(&mut self, key: u32) {
        for &reader in &self.readers.1[self.readers.0.range(key as usize)] {
            self.waiting[reader as usize] -= 1;
            self.ready.extend((self.waiting[reader as usize] == 0).then_some(reader));
        }
    }
}

impl Subscribers {
    fn new(count: usize, asked: &Lists) -> Self {
        let lists = asked.iter().enumerate().flat_map(|(machine, lists)| {
            lists.iter().enumerate().map(move |(member, keys)| (machine, member, keys.len() as u32))
        });
        let places =
            lists.flat_map(|(machine, member, keys)| (0..keys).map(move |place| (machine, member, place)));
        Self {
            places: places.collect(),
            by_key: counting_sort(|| asked.iter().flatten().flatten().copied().zip(0..), count),
            due: asked.iter().map(|lists| vec![Vec::new(); lists.len()]).collect(),
        }
    }

    fn notify(&mut self, key: u32) {
        for &at in &self.by_key.1[self.by_key.0.range(key as usize)] {
            let (machine, member, place) = self.places[at as usize];
            self.due[machine][member].push((key as i32, place as i32));
        }
    }

    /// For each machine, a table with a row if any machine is told anything. Then, for each member, the places of
    /// the keys that are final, and their rows.
    fn take_messages(&mut self, waves: &Waves) -> Result<Vec<Vec<Batch>>> {
        let has_news = self.due.iter().flatten().any(|due| !due.is_empty());
        let flag = Batch::new(vec![Column::Bool(Vec::from_iter(has_news.then_some(true)).into())]);
        let message = |due: &mut Vec<Vec<(i32, i32)>>| {
            let mut message = vec![flag.clone()];
            for (member, due) in due.iter_mut().enumerate() {
                let (keys, places): (Vec<_>, Vec<_>) = due.drain(..).unzip();
                let keys = Batch::new(vec![Column::Int(keys.into()), Column::Int(places.into())]);
                let rows = waves.with_rows(keys.clone(), 0, member)?;
                message.extend([keys.project([1]), rows.project(1..rows.columns.len())]);
            }
            Ok(message)
        };
        self.due.iter_mut().map(message).collect()
    }
}

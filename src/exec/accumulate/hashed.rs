//! Hash aggregation for a state of numbers: each row updates its group's state in place, with no sort.
//!
//! Threads partition a wave of rows by key, and then each takes one shard's rows in order.

use super::Machine;
use super::scan::{Scan, append_words, column_of};
use crate::error::Result;
use crate::exec::keys::{Codec, Groups, Sharding, Words};
use crate::exec::tasks::in_pieces;
use crate::kernel::eval::BATCH;
use crate::limits::Lease;
use crate::parallel::{self, pieces};
use crate::storage::{Batch, Type};

/// A wave stays in cache between being partitioned and being used.
const PIECES_PER_THREAD: usize = 4;
const ROWS_WORTH_SHARDING: usize = 1 << 16;

struct Shard {
    groups: Groups,
    /// For each item of the state, a word for each group.
    items: Vec<Vec<u64>>,
    lease: Lease,
}

/// The keys and the last state of each group. `None` if the state holds a text, or a row fails.
pub(super) fn run(machine: &Machine, keys: &Batch, arguments: &Batch) -> Result<Option<(Batch, Batch)>> {
    let Machine { scan, types, limits, .. } = machine;
    let is_word = |ty: &Type| matches!(ty, Type::Bool | Type::Long | Type::Double);
    let Some(scan) = scan.as_ref().filter(|_| types.iter().all(is_word)) else { return Ok(None) };
    let first = machine.start(1)?;
    let codecs: Vec<Codec> = keys.columns.iter().map(|column| Codec::like(column, limits)).collect();
    let sharding = if keys.rows < ROWS_WORTH_SHARDING { Sharding::NONE } else { Sharding::for_threads() };
    let new_shard = |_| Shard {
        groups: Groups::new(codecs.len(), sharding.implied_bits, 0),
        items: vec![Vec::new(); types.len()],
        lease: limits.empty_lease(),
    };
    let mut shards: Vec<Shard> = (0..sharding.shards()).map(new_shard).collect();
    let piece = BATCH * sharding.shards();
    for wave in pieces(0..keys.rows, piece * PIECES_PER_THREAD * rayon::current_num_threads()) {
        let (keys, arguments) = (keys.slice(wave.clone()), arguments.slice(wave));
        let dealt = in_pieces(keys.rows, piece, limits, |rows| {
            let (keys, arguments) =
                (Words::encode(&codecs, &keys.slice(rows.clone()))?, arguments.slice(rows));
            let shares = sharding.split(&keys.columns, keys.rows);
            Ok(Vec::from_iter(shares.iter().map(|rows| (keys.take(rows), arguments.take(rows)))))
        })?;
        let succeeded = parallel::try_map(shards.iter_mut().enumerate(), |(place, shard)| {
            shard.add(scan, &first, dealt.iter().map(|shares| &shares[place]))
        })?;
        if succeeded.contains(&false) {
            return Ok(None);
        }
    }
    let parts = parallel::try_map(shards, |shard| shard.finish(&codecs, types))?;
    let (key_parts, state_parts): (Vec<Batch>, Vec<Batch>) = parts.into_iter().unzip();
    Ok(Some((Batch::concat(&keys.types(), &key_parts)?, Batch::concat(types, &state_parts)?)))
}

impl Shard {
    /// Whether no row failed.
    fn add<'a>(
        &mut self,
        scan: &Scan,
        first: &Batch,
        shares: impl Iterator<Item = &'a (Words, Batch)>,
    ) -> Result<bool> {
        let mut initial = Vec::new();
        first.columns.iter().for_each(|column| append_words(&mut initial, column, &mut Vec::new()));
        for (keys, arguments) in shares.filter(|(keys, _)| keys.rows > 0) {
            let groups = self.groups.insert(&keys.columns, keys.rows)?.groups;
            let words = self.groups.len() * (keys.columns.len() + initial.len());
            self.lease.cover(self.groups.slot_bytes() + 2 * words * size_of::<u64>())?;
            self.items
                .iter_mut()
                .zip(&initial)
                .for_each(|(item, &word)| item.resize(self.groups.len(), word));
            if scan.run_grouped(arguments, &groups, first, &mut self.items).is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn finish(self, codecs: &[Codec], types: &[Type]) -> Result<(Batch, Batch)> {
        let rows = self.groups.len();
        let keys = codecs.iter().zip(self.groups.keys()).map(|(codec, words)| codec.decode(words));
        let items = self.items.iter().zip(types).map(|(words, ty)| column_of(ty, words));
        Ok((Batch { rows, columns: keys.collect::<Result<_>>()? }, Batch { rows, columns: items.collect() }))
    }
}

//! The states of many groups, updated by rows in the order in which they lie. Nothing is sorted.
//!
//! Threads deal a wave of rows out to shards by key, and then each takes a shard through its share.

use super::Machine;
use super::scan::Scan;
use crate::error::Result;
use crate::exec::keys::{Codec, Groups, Sharding, Words};
use crate::exec::tasks::in_pieces;
use crate::kernel::eval::BATCH;
use crate::limits::Lease;
use crate::parallel::{self, pieces};
use crate::storage::{Batch, Column, Type};

/// A wave stays in cache from being dealt to being used.
const PIECES_PER_THREAD: usize = 4;
const ROWS_WORTH_SHARDING: usize = 1 << 16;

struct Shard {
    groups: Groups,
    /// For each item of the state, a word for each group.
    items: Vec<Vec<u64>>,
    lease: Lease,
}

/// The keys and the last state of each group. `None` if the update is not fit for this, or a row fails.
pub(super) fn run(machine: &Machine, keys: &Batch, arguments: &Batch) -> Result<Option<(Batch, Batch)>> {
    let Machine { scan, types, limits, .. } = machine;
    let Some(scan) = scan.as_ref().filter(|scan| scan.can_interleave(types)) else { return Ok(None) };
    let first: Vec<u64> = machine.start(1)?.columns.iter().map(first_word).collect();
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
            shard.add(scan, types, &first, dealt.iter().map(|shares| &shares[place]))
        })?;
        if succeeded.contains(&false) {
            return Ok(None);
        }
    }
    let parts = parallel::try_map(shards, |shard| shard.finish(&codecs, types))?;
    let (key_parts, state_parts): (Vec<Batch>, Vec<Batch>) = parts.into_iter().unzip();
    Ok(Some((Batch::concat(&keys.types(), &key_parts)?, Batch::concat(types, &state_parts)?)))
}

fn first_word(column: &Column) -> u64 {
    let value = column.value(0);
    value.as_i64().map_or_else(|| value.as_f64().unwrap_or_default().to_bits(), |long| long as u64)
}

impl Shard {
    /// Whether no row failed.
    fn add<'a>(
        &mut self,
        scan: &Scan,
        types: &[Type],
        first: &[u64],
        shares: impl Iterator<Item = &'a (Words, Batch)>,
    ) -> Result<bool> {
        for (keys, arguments) in shares.filter(|(keys, _)| keys.rows > 0) {
            let groups = self.groups.insert(&keys.columns, keys.rows)?.groups;
            let words = self.groups.len() * (keys.columns.len() + types.len());
            self.lease.cover(self.groups.slot_bytes() + 2 * words * size_of::<u64>())?;
            self.items.iter_mut().zip(first).for_each(|(item, &first)| item.resize(self.groups.len(), first));
            if scan.interleave(arguments, &groups, types, &mut self.items).is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn finish(self, codecs: &[Codec], types: &[Type]) -> Result<(Batch, Batch)> {
        let rows = self.groups.len();
        let keys = codecs.iter().zip(self.groups.keys()).map(|(codec, words)| codec.decode(words));
        let items = self.items.into_iter().zip(types).map(|(words, ty)| match ty {
            Type::Long => Column::Long(bytemuck::cast_vec(words).into()),
            _ => Column::Double(bytemuck::cast_vec(words).into()),
        });
        Ok((Batch { rows, columns: keys.collect::<Result<_>>()? }, Batch { rows, columns: items.collect() }))
    }
}

//! The build side of a hash join: a fixed numbering of a table's keys.

use super::packing::{Packing, bounds};
use super::ranks::Ranks;
use super::{ABSENT, Codec, Groups, Sharding, Words};
use crate::error::Result;
use crate::exec::tasks::{in_pieces, in_tasks};
use crate::kernel::eval::BATCH;
use crate::limits::Limits;
use crate::parallel;
use crate::storage::{Batch, Column};

/// An array is worth this many unused entries for each row.
const SPARSEST_DIRECT: usize = 4;
const ROWS_WORTH_SHARDING: usize = 1 << 17;

/// Gives each distinct key a number below [`len`](Self::len). Some numbers may have no key.
pub(crate) struct Directory {
    codecs: Vec<Codec>,
    method: Method,
    len: usize,
}

enum Method {
    /// The packed key is the number.
    Direct(Packing),
    Ranked(Packing, Ranks),
    /// Each shard, with the number of its first key.
    Hashed(Sharding, Vec<(u32, Groups)>),
}

impl Directory {
    /// The directory of these keys, and the number of each, a batch at a time.
    pub(super) fn build(keys: &Batch, limits: &Limits) -> Result<(Self, Vec<Vec<u32>>)> {
        let codecs: Vec<Codec> = keys.columns.iter().map(|column| Codec::like(column, limits)).collect();
        let pieces = in_pieces(keys.rows, BATCH, limits, |rows| Words::encode(&codecs, &keys.slice(rows)))?;
        let range = |column: usize| bounds(pieces.iter().map(|piece| &piece.columns[column][..]));
        let packing = Packing::covering((0..codecs.len()).map(range), 0);
        let (method, len) = if packing.bits() <= (SPARSEST_DIRECT * keys.rows + 64).ilog2().min(31) {
            let len = 1 << packing.bits();
            (Method::Direct(packing), len)
        } else if Ranks::suit(packing.bits(), keys.rows) {
            let ranks = Ranks::new(packing.bits(), pieces.iter().flat_map(|piece| packed(&packing, piece)));
            let len = ranks.len();
            (Method::Ranked(packing, ranks), len)
        } else {
            hash(&pieces, keys.rows, limits)?
        };
        let numbers = in_tasks(pieces.len(), limits, |piece| Ok(method.numbers(&pieces[piece])))?;
        Ok((Self { codecs, method, len }, numbers))
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The number of each key, or [`ABSENT`].
    pub fn find<'a>(&self, keys: impl Iterator<Item = &'a Column>, rows: usize) -> Result<Vec<u32>> {
        let columns = self.codecs.iter().zip(keys).map(|(codec, column)| codec.look_up(column));
        Ok(self.method.numbers(&Words { rows, columns: columns.collect::<Result<_>>()? }))
    }
}

fn hash(pieces: &[Words], rows: usize, limits: &Limits) -> Result<(Method, usize)> {
    let columns = pieces.first().map_or(0, |piece| piece.columns.len());
    if rows < ROWS_WORTH_SHARDING {
        let mut groups = Groups::new(columns, 0, rows);
        pieces.iter().try_for_each(|piece| groups.insert(&piece.columns, piece.rows).map(drop))?;
        let len = groups.len();
        return Ok((Method::Hashed(Sharding::NONE, vec![(0, groups)]), len));
    }
    let sharding = Sharding::for_threads();
    let splits = parallel::map(pieces, |piece| sharding.split(&piece.columns, piece.rows));
    let fill = |shard: usize| {
        let mut groups = Groups::new(columns, sharding.implied_bits, rows / sharding.shards());
        for (piece, split) in pieces.iter().zip(&splits).filter(|(_, split)| !split[shard].is_empty()) {
            limits.check()?;
            groups.insert(&piece.take(&split[shard]).columns, split[shard].len())?;
        }
        Ok(groups)
    };
    let mut len = 0;
    let place = |groups: Groups| {
        len += groups.len();
        ((len - groups.len()) as u32, groups)
    };
    let shards = in_tasks(sharding.shards(), limits, fill)?.into_iter().map(place).collect();
    Ok((Method::Hashed(sharding, shards), len))
}

fn packed(packing: &Packing, keys: &Words) -> Vec<u64> {
    packing.pack(keys.columns.iter().map(Vec::as_slice), keys.rows)
}

impl Method {
    fn numbers(&self, keys: &Words) -> Vec<u32> {
        match self {
            Self::Direct(packing) => {
                packed(packing, keys).iter().map(|&packed| packed.min(ABSENT.into()) as u32).collect()
            }
            Self::Ranked(packing, ranks) => ranks.find(&packed(packing, keys)),
            Self::Hashed(Sharding::NONE, shards) => shards[0].1.find(&keys.columns, keys.rows),
            Self::Hashed(sharding, shards) => {
                let mut numbers = vec![ABSENT; keys.rows];
                for ((first, groups), rows) in shards.iter().zip(sharding.split(&keys.columns, keys.rows)) {
                    for (&row, group) in rows.iter().zip(groups.find(&keys.take(&rows).columns, rows.len())) {
                        numbers[row as usize] = group.saturating_add(*first);
                    }
                }
                numbers
            }
        }
    }
}

//! An edge packed into one integer, so that sorting integers sorts edges.

use bytemuck::Pod;

use crate::storage::Number;
use crate::storage::graph::{WeightKind, Weights};

/// An edge's *place*, which is its row and neighbour, in the high bits, and its weight's sort key in the low ones.
pub(super) trait Entry: Pod + Ord + Send + Sync {
    const PLACE_BITS: u32;

    fn new(place: u64, weight: u64) -> Self;
    fn place(self) -> u64;
    fn weight(self) -> u64;
}

macro_rules! entry {
    ($integer:ty, $weight_bits:literal) => {
        impl Entry for $integer {
            const PLACE_BITS: u32 = Self::BITS - $weight_bits;

            #[inline(always)]
            fn new(place: u64, weight: u64) -> Self {
                (place as Self) << $weight_bits | (weight as Self).weight() as Self
            }

            #[inline(always)]
            fn place(self) -> u64 {
                (self >> $weight_bits) as u64
            }

            #[inline(always)]
            fn weight(self) -> u64 {
                self as u64 & u64::MAX.unbounded_shr(64 - $weight_bits)
            }
        }
    };
}

// Weights that are all 1 need no key.
entry!(u32, 0);
entry!(u64, 16);
entry!(u128, 64);

/// How weights become keys, and back. `Small` ones, of 16 bits, are their own keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keying {
    Small,
    Long,
    Double,
}

impl Keying {
    pub fn of(kind: WeightKind) -> Self {
        match kind {
            WeightKind::Unit | WeightKind::U8 | WeightKind::U16 => Self::Small,
            WeightKind::I32 | WeightKind::I64 => Self::Long,
            WeightKind::F32 | WeightKind::F64 => Self::Double,
        }
    }

    /// Replaces `keys` by those of the `len` weights.
    pub fn encode(self, weights: &Weights, len: usize, keys: &mut Vec<u64>) {
        keys.clear();
        let wide = match (self, weights) {
            (Self::Small, Weights::Unit) => WeightKind::Unit,
            (Self::Small, _) => WeightKind::U16,
            (Self::Long, _) => WeightKind::I64,
            (Self::Double, _) => WeightKind::F64,
        };
        match weights.convert(len, wide) {
            Weights::U16(items) => keys.extend(items.iter().map(|&item| u64::from(item))),
            Weights::I64(items) => keys.extend(items.iter().map(|item| item.sort_key())),
            Weights::F64(items) => keys.extend(items.iter().map(|item| item.sort_key())),
            _ => keys.resize(len, 1),
        }
    }

    pub(super) fn decode<E: Entry>(self, entries: &[E], kind: WeightKind) -> Weights {
        let keys = entries.iter().map(|entry| entry.weight());
        let wide = match self {
            _ if kind == WeightKind::Unit => Weights::Unit,
            Self::Small => Weights::U16(keys.map(|key| key as u16).collect()),
            Self::Long => Weights::I64(keys.map(long).collect()),
            Self::Double => Weights::F64(keys.map(double).collect()),
        };
        wide.convert(entries.len(), kind)
    }

    /// The key of the total weight, or `None` if it has none. Not for `Small` keys.
    pub(super) fn sum<E: Entry>(self, entries: &[E]) -> Option<u64> {
        let keys = entries.iter().map(|entry| entry.weight());
        if self == Self::Double {
            return Some(keys.map(double).sum::<f64>()).filter(|sum| !sum.is_nan()).map(f64::sort_key);
        }
        i64::try_from(keys.map(|key| i128::from(long(key))).sum::<i128>()).ok().map(i64::sort_key)
    }
}

/// The inverse of `i64::sort_key`.
fn long(key: u64) -> i64 {
    (key ^ 1 << 63) as i64
}

/// The inverse of `f64::sort_key`.
fn double(key: u64) -> f64 {
    let bits = long(key);
    f64::from_bits((bits ^ (bits >> 63 & i64::MAX)) as u64)
}

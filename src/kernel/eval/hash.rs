//! The hash that programs can see. It is part of the language, unlike those of the engine's own tables.

use twox_hash::XxHash64;

use super::{mistyped, spread};
use crate::error::Result;
use crate::plan::Function;
use crate::storage::Column;

/// Each argument is hashed with the hash of those before it as the seed. Leading constants are hashed once.
pub(super) fn hash(arguments: &[Column]) -> Result<Column> {
    let mut hashes = vec![0];
    for argument in arguments {
        hashes.resize(hashes.len().max(argument.len()), hashes[0]);
        match spread(argument.decoded(), hashes.len())? {
            Column::Long(items) => absorb(&mut hashes, items.iter().map(|item| item.to_le_bytes())),
            Column::Double(items) => absorb(&mut hashes, items.iter().map(|&item| bits(item).to_le_bytes())),
            Column::String(texts) => absorb(&mut hashes, texts.iter()),
            _ => return Err(mistyped(&Function::Hash, arguments)),
        }
    }
    Ok(Column::Long(hashes.iter().map(|hash| (hash >> 1) as i64).collect()))
}

fn absorb(hashes: &mut [u64], values: impl Iterator<Item = impl AsRef<[u8]>>) {
    hashes.iter_mut().zip(values).for_each(|(hash, value)| *hash = XxHash64::oneshot(*hash, value.as_ref()));
}

/// The same for doubles that are equal: both zeros, and every NaN.
fn bits(number: f64) -> u64 {
    const QUIET_NAN: u64 = 0x7ff8 << 48;
    if number.is_nan() { QUIET_NAN } else { (number + 0.0).to_bits() }
}

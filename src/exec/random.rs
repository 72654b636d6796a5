//! Random numbers and samples.

use std::hash::{BuildHasher, RandomState};

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::error::Result;
use crate::limits::{Limits, batch_bytes, check_addressable};
use crate::plan::Draw;
use crate::storage::{Batch, Column, Value};

pub(super) fn run(draw: &Draw, mut rows: Batch, limits: &Limits) -> Result<Batch> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(RandomState::new().hash_one(()));
    let Draw::Rows { size, with_replacement } = draw else {
        rows.columns.push(Column::Double((0..rows.rows).map(|_| random.random::<f64>()).collect()));
        return Ok(rows);
    };
    let wanted = match size {
        Value::Double(percent) => (percent / 100.0 * rows.rows as f64).round() as usize,
        count => count.as_i64().unwrap_or_default() as usize,
    };
    let wanted = if *with_replacement && rows.rows > 0 { wanted } else { wanted.min(rows.rows) };
    check_addressable(wanted.max(rows.rows))?;
    let _lease = limits.lease(wanted * (size_of::<u32>() + batch_bytes(&rows) / rows.rows.max(1)))?;
    let all = rows.rows as u32;
    let mut chosen = Vec::with_capacity(wanted);
    if *with_replacement {
        chosen.extend((0..wanted).map(|_| random.random_range(0..all)));
    } else {
        // Knuth's selection sampling: a row's chance is the share of those left that are still wanted.
        for row in 0..all {
            if (random.random_range(0..all - row) as usize) < wanted - chosen.len() {
                chosen.push(row);
            }
        }
    }
    Ok(rows.take(&chosen))
}

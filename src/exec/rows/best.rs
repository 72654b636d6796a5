//! The best row of each key in a block, or its best few.

use super::block::{Block, runs};
use crate::error::Result;
use crate::exec::keys::Codec;
use crate::exec::sort::{Key, Order, keep_first, sort_entries};
use crate::plan::{Extreme, Fold};
use crate::storage::{Batch, Column, positions};

/// The result of a minimum or maximum by the first column, unless it compares text or lists.
///
/// It goes a column at a time, and only the rows that tie with their key's best go on to the next.
pub(super) fn winners(rows: &Batch, fold: &Fold, block: &Block) -> Result<Option<Batch>> {
    let ranked = &rows.columns[1..=1 + fold.tie_breakers()];
    if !ranked.iter().all(Key::has_one_digit) {
        return Ok(None);
    }
    let codes = block.dictionary.find(&rows.columns[0]);
    let mut groups = Vec::from_iter(codes.iter().map(|code| code - block.keys.start));
    let mut tied: Option<Vec<u32>> = None;
    for (at, column) in ranked.iter().enumerate() {
        let column = tied.as_ref().map_or_else(|| column.clone(), |tied| column.take(tied));
        let words = Key::new(&column, at == 0 && fold.extreme() == Some(Extreme::Max)).first_digits();
        let mut best = vec![u64::MAX; block.keys.len()];
        for (&group, &word) in groups.iter().zip(&words) {
            best[group as usize] = best[group as usize].min(word);
        }
        let leaders = positions(groups.iter().zip(&words), |(&group, &word)| best[group as usize] == word);
        let pick = |items: &[u32]| Vec::from_iter(leaders.iter().map(|&row| items[row as usize]));
        groups = pick(&groups);
        tied = Some(tied.map_or_else(|| leaders.clone(), |tied| pick(&tied)));
    }
    let mut winners = vec![u32::MAX; block.keys.len()];
    groups.iter().zip(tied.unwrap_or_default()).rev().for_each(|(&group, row)| winners[group as usize] = row);
    winners.retain(|&row| row != u32::MAX);
    let mut result = rows.take(&winners);
    // As in a hash table of groups, -0 becomes 0.
    for column in result.columns.iter_mut().filter(|column| column.ty().is_float()) {
        let codec = Codec::like(column, &block.limits);
        *column = codec.decode(&codec.encode(column)?)?;
    }
    Ok(Some(result))
}

/// The first `limit` rows for each value of the first column, with their positions. Unless `is_ordered`, those
/// are given out in any order.
pub(super) fn leaders(
    rows: Batch,
    order: &[(usize, bool)],
    limit: usize,
    is_ordered: bool,
    block: &Block,
) -> Batch {
    let (rows, codes) = block.clustered(rows, 0);
    let keys = Key::all(&rows, order);
    let words = keys.first().map_or_else(|| vec![0; rows.rows], Key::first_digits);
    let (mut kept, mut places, mut entries) = (Vec::new(), Vec::new(), Vec::new());
    for run in runs(&codes) {
        places.extend(0..run.len().min(limit) as i64);
        if run.len() <= limit && !is_ordered {
            kept.extend(run);
            continue;
        }
        let words = words[run.start as usize..run.end as usize].iter().copied();
        keep_first(words.zip(run), Order::of(&keys), limit, &mut entries);
        if is_ordered {
            sort_entries(&mut entries, &keys);
        }
        kept.extend(entries.iter().map(|&(_, row)| row));
    }
    let mut rows = if kept.len() == rows.rows && !is_ordered { rows.clone() } else { rows.take(&kept) };
    rows.columns.push(Column::Long(places.into()));
    rows
}

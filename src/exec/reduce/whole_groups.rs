//! The folds that need all of a group's values at once: those of logarithms, sets, lists, Bloom filters and user functions.

use std::cmp::Reverse;
use std::sync::Arc;

use super::layout::{Layout, is_streaming};
use super::table::Table;
use crate::error::{Error, Result};
use crate::exec::keys::{Clusters, Codec, Sharding};
use crate::exec::sort::{Key, sort_entries};
use crate::exec::tasks::in_pieces;
use crate::kernel::eval::BATCH;
use crate::kernel::{sketch, sum};
use crate::limits::{Limits, batch_bytes, column_bytes};
use crate::plan::{Fold, NamedFunction, Reduction};
use crate::storage::{Batch, Column, Segments};

/// Each group's rows are folded in the order in which `rows` has them.
pub(super) fn reduce(reduction: &Reduction, rows: &Batch, limits: &Limits) -> Result<Batch> {
    let lease = limits.lease(2 * batch_bytes(rows))?;
    let keys = Batch { rows: rows.rows, columns: rows.columns[..reduction.keys].to_vec() };
    let clusters = Clusters::of(&keys, limits)?;
    let boundaries = clusters.boundaries();
    let parts = in_pieces(boundaries.len() - 1, BATCH, limits, |groups| {
        let boundaries = &boundaries[groups.start..=groups.end];
        let lists = Segments::Narrow(boundaries.iter().map(|boundary| boundary - boundaries[0]).collect());
        let rows = rows.take(&clusters.rows(boundaries[0] as usize..boundaries[groups.len()] as usize));
        let firsts: Vec<u32> = lists.ranges().map(|list| list.start as u32).collect();
        let mut columns: Vec<Column> =
            rows.columns[..reduction.keys].iter().map(|key| key.take(&firsts)).collect();
        for (fold, first) in reduction.placed_folds() {
            columns.extend(fold_lists(fold, &lists, &rows.columns[first..first + fold.width()], limits)?);
        }
        let part = Batch::new(columns);
        lease.grow(batch_bytes(&part).saturating_sub(batch_bytes(&rows))).map(|()| part)
    })?;
    Batch::concat(&rows.types(), &parts)
}

/// A row for each of `groups`, which cuts `columns` into lists that are not empty.
fn fold_lists(fold: &Fold, groups: &Segments, columns: &[Column], limits: &Limits) -> Result<Vec<Column>> {
    Ok(vec![match (fold, &columns[0]) {
        _ if is_streaming(fold) => return fold_in_table(fold, groups, columns, limits),
        (Fold::User(function), values) => fold_with(function, groups, values, limits)?,
        (Fold::LogSum, Column::Double(logs)) => {
            Column::Double(groups.ranges().map(|group| sum::Scaled::total(&logs[group]).log()).collect())
        }
        (Fold::Union, Column::List(lists, items)) => unite(groups, lists, items, limits)?,
        (Fold::List { descending }, Column::List(lists, _)) => {
            return Ok(collect(groups, lists, columns, descending));
        }
        (Fold::Sketch(kind), Column::Bytes(sketches)) => {
            let merged =
                groups.ranges().map(|group| sketch::merge(*kind, group.map(|row| sketches.bytes(row))));
            Column::Bytes(merged.collect::<Result<_>>()?)
        }
        (_, other) => return Err(Error::internal(format!("{fold:?} does not apply to {}", other.ty()))),
    }])
}

fn fold_in_table(fold: &Fold, groups: &Segments, columns: &[Column], limits: &Limits) -> Result<Vec<Column>> {
    let numbers = (0..).zip(groups.ranges()).flat_map(|(number, group)| group.map(move |_| number));
    let rows = Batch::new([&[Column::Int(numbers.collect())], columns].concat());
    let layout = Layout::like(&Reduction { keys: 1, folds: vec![fold.clone()] }, &rows, limits)?;
    let mut table = Table::new(&layout, Sharding::NONE, groups.len());
    table.insert(&layout.encode(&rows)?)?;
    Ok(table.batch()?.columns.split_off(1))
}

/// Unless the function folds whole groups, they advance in lockstep: one call takes the next value of each.
fn fold_with(
    function: &NamedFunction,
    groups: &Segments,
    values: &Column,
    limits: &Limits,
) -> Result<Column> {
    if let Some(folded) = function.fold(&Column::List(groups.clone(), Arc::new(values.clone())))? {
        return Ok(folded);
    }
    let mut longest_first: Vec<u32> = (0..groups.len() as u32).collect();
    longest_first.sort_by_key(|&group| Reverse(groups.range(group as usize).len()));
    let nth = |n| {
        let rows = longest_first.iter().map_while(|&group| groups.range(group as usize).nth(n));
        values.take(&rows.map(|row| row as u32).collect::<Vec<_>>())
    };
    let (mut stored, mut finished, lease) = (nth(0), Vec::new(), limits.empty_lease());
    let mut finished_bytes = 0;
    for next in (1..).map(nth).take_while(|next| next.len() > 0) {
        limits.check()?;
        let rows = next.len();
        if rows < stored.len() {
            // A slice would keep the values of every other group alive.
            finished_bytes += column_bytes(
                finished.push_mut(stored.take(&Vec::from_iter(rows as u32..stored.len() as u32))),
            );
        }
        let results = function.call(&[stored.slice(0..rows), next], rows)?;
        stored = results.into_iter().next().ok_or_else(|| function.fault("nothing"))?;
        lease.cover(finished_bytes + column_bytes(&stored))?;
    }
    finished.push(stored);
    let mut places = vec![0; groups.len()];
    (0..).zip(&longest_first).for_each(|(place, &group)| places[group as usize] = place);
    Ok(Column::concat(&values.ty(), &finished.iter().rev().collect::<Vec<_>>())?.take(&places))
}

/// Each of `columns` has lists of the same lengths as `lists`.
fn collect(groups: &Segments, lists: &Segments, columns: &[Column], descending: &[bool]) -> Vec<Column> {
    let flattened = |column: &Column| match column {
        Column::List(lists, items) => items.slice(lists.extent()),
        other => other.clone(),
    };
    let items = Batch::new(columns.iter().map(flattened).collect());
    let order = Vec::from_iter((1..).zip(descending.iter().copied()).chain([(0, false)]));
    let joined =
        Segments::from_lengths(groups.ranges().map(|it| lists.offset(it.end) - lists.offset(it.start)));
    let (keys, mut entries) =
        (Key::all(&items, &order), Vec::from_iter((0..items.rows as u32).map(|at| (0, at))));
    joined.ranges().for_each(|list| sort_entries(&mut entries[list], &keys));
    let sorted = items.take(&Vec::from_iter(entries.iter().map(|&(_, item)| item)));
    sorted.columns.into_iter().map(|items| Column::List(joined.clone(), Arc::new(items))).collect()
}

fn unite(groups: &Segments, lists: &Segments, items: &Column, limits: &Limits) -> Result<Column> {
    let codec = Codec::new(&items.ty(), None, limits);
    let (mut words, first) = (codec.encode(&items.slice(lists.extent()))?, lists.offset(0));
    let (mut members, order) = (Vec::new(), codec.order());
    let sets = Segments::from_lengths(groups.ranges().map(|group| {
        let (words, start) =
            (&mut words[lists.offset(group.start) - first..lists.offset(group.end) - first], members.len());
        // Repeats go before the values are compared, which may be costly.
        words.sort_unstable();
        members.extend(words.chunk_by(i64::eq).map(|repeats| repeats[0]));
        members[start..].sort_unstable_by(|&a, &b| order(a, b));
        members.len() - start
    }));
    drop(order);
    Ok(Column::List(sets, Arc::new(codec.decode(&members)?)))
}

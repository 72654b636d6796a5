//! Gives each component the value of its best seed, whichever worker has that.

use crate::attempt::Attempt;
use crate::cluster::node::Node;
use crate::cluster::shard::Shard;
use crate::cluster::wire::{PackedRows, malformed};
use crate::cpu::Groups;
use crate::exec::{Relation, VertexTable};
use crate::kernel::Presence;
use crate::plan::Extreme;
use crate::storage::{Batch, Bitmap, Column, Number, Type, positions, with_number};

const NONE: u32 = u32::MAX;

impl Node<'_> {
    pub(super) fn labelled(
        &self,
        groups: Groups,
        seeds: &Relation,
        extreme: Extreme,
        shard: &Shard,
    ) -> Attempt<Relation> {
        let (Groups { of_own: mut rows, shared }, schema) = (groups, seeds.schema());
        let VertexTable { known, others } = VertexTable::of(seeds, &shard.mirrors.own_ids)?;
        let (seeded, mut columns) = known.gather()?;
        let own_values = columns.remove(0).decoded();
        let group_of = |seed: usize| rows[seeded.get(seed) as usize] as usize;
        let mut bests = best_rows(&own_values, &group_of, shared + rows.len(), extreme);

        let offered = positions(bests[..shared].iter(), |&best| best != NONE);
        let values = own_values.take(&Vec::from_iter(offered.iter().map(|&group| bests[group as usize])));
        let offers =
            Batch::new(vec![Column::Long(offered.iter().map(|&group| group.into()).collect()), values]);
        let offers = self.mesh.all_gather(PackedRows::of(&offers))?;
        let offers = PackedRows::unpack_all(offers, &[Type::Long, schema[1].clone()])?;
        let [Column::Long(offered), values] = &offers.columns[..] else { return Err(malformed().into()) };
        if offered.iter().any(|&group| group as usize >= shared) {
            return Err(malformed().into());
        }
        let winners = best_rows(values, &|offer| offered[offer] as usize, shared, extreme);
        let after_own = |offer: u32| if offer == NONE { NONE } else { own_values.len() as u32 + offer };
        bests.iter_mut().zip(winners).for_each(|(best, offer)| *best = after_own(offer));

        rows.iter_mut().for_each(|row| *row = bests[*row as usize]);
        drop(bests);
        let Some(&any) = rows.iter().find(|&&row| row != NONE) else { return Ok(others.into()) };
        let mut present = Presence::All;
        if rows.contains(&NONE) {
            present = Bitmap::of(rows.len(), positions(rows.iter(), |&row| row != NONE)).into();
            rows.iter_mut().filter(|row| **row == NONE).for_each(|row| *row = any);
        }
        let labels = Column::concat(&schema[1], &[&own_values, values])?.take(&rows);
        Ok(shard.own_relation(present, vec![labels], others, schema)?)
    }
}

/// The row of each group's best value, or [`NONE`].
fn best_rows(
    values: &Column,
    group_of: &impl Fn(usize) -> usize,
    groups: usize,
    extreme: Extreme,
) -> Vec<u32> {
    let is_least = extreme == Extreme::Min;
    with_number!(values.ty(), T => {
        let (items, flip) = (T::items(values).map_or(&[][..], |items| items), if is_least { 0 } else { u64::MAX });
        choose(items.len(), group_of, groups, |row, best| items[row].directed_key(flip) < items[best].directed_key(flip))
    }, _ => choose(values.len(), group_of, groups, |row, best| values.compare(row, best).is_lt() == is_least))
}

fn choose(
    rows: usize,
    group_of: &impl Fn(usize) -> usize,
    groups: usize,
    is_better: impl Fn(usize, usize) -> bool,
) -> Vec<u32> {
    let mut bests = vec![NONE; groups];
    for row in 0..rows {
        let best = &mut bests[group_of(row)];
        if *best == NONE || is_better(row, *best as usize) {
            *best = row as u32;
        }
    }
    bests
}

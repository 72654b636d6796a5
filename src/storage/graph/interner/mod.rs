//! Interning: provisional codes for a stream of ids, until the vertex order is known.

mod census;

use rayon::prelude::*;

pub(super) use self::census::Census;
use super::check_vertex_count;
use crate::error::{Error, Result};
use crate::storage::{Column, KeyTable, Strings, large_vec, zeroed_vec};

/// A table indexed by id is no bigger than a hash table while one slot in this many is used.
const DIRECT_SPARSITY: usize = 8;

/// Numbers ids as they first appear. Once any id is text, integers stand for their spelling.
pub(super) struct Interner {
    /// One more than the code of each small integer, or zero if it has none yet.
    direct: Vec<u32>,
    /// Text, or else the bytes of the integers that lie outside `direct`.
    hashed: KeyTable,
    textual: bool,
    len: u32,
}

impl Interner {
    pub fn new() -> Self {
        Self { direct: Vec::new(), hashed: KeyTable::new(), textual: false, len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// The most memory held from now until [`finish`](Self::finish) returns, if no id is added.
    pub fn peak_bytes(&self) -> u64 {
        let sorted = if self.textual { self.hashed.bytes() } else { 16 * self.hashed.len() };
        (size_of_val(&*self.direct) + self.hashed.bytes() + sorted + 8 * self.len()) as u64
    }

    /// The code of each id in an `int`, `long` or `String` column.
    pub fn intern(&mut self, ids: &Column) -> Result<Vec<u32>> {
        check_vertex_count((self.len() + ids.len()) as u64)?;
        match ids.decoded() {
            Column::Int(ids) => self.intern(&Column::Long(ids.iter().map(|&id| id.into()).collect())),
            Column::Long(ids) if self.textual => self.intern_text(&Strings::spelling(&ids)),
            Column::Long(ids) => Ok(self.intern_integers(&ids)),
            Column::String(ids) => self.intern_text(&ids),
            other => {
                Err(Error::data(format!("vertex ids must be integers or text, not of type {}", other.ty())))
            }
        }
    }

    fn intern_integers(&mut self, ids: &[i64]) -> Vec<u32> {
        self.widen_direct(ids);
        let (direct, mut len) = (self.direct.as_mut_slice(), self.len);
        let mut outside = Vec::new();
        let direct_code = |(row, &id): (usize, &i64)| {
            let Some(slot) = direct.get_mut(id as usize) else {
                outside.push(row);
                return 0;
            };
            if *slot == 0 {
                len += 1;
                *slot = len;
            }
            *slot - 1
        };
        let mut codes: Vec<u32> = ids.iter().enumerate().map(direct_code).collect();
        self.len = len;
        let key = |index: usize| ids[outside[index]].to_ne_bytes();
        self.hashed.intern(outside.len(), key, &mut self.len, |index, code| codes[outside[index]] = code);
        codes
    }

    /// Extends `direct` over those of `ids` that keep it dense enough, and moves them out of `hashed`.
    fn widen_direct(&mut self, ids: &[i64]) {
        let known = self.direct.len() as u64;
        if ids.iter().all(|&id| (id as u64) < known) {
            return;
        }
        let affordable = (DIRECT_SPARSITY * (self.len() + ids.len())) as u64;
        let wanted = ids.iter().map(|&id| id as u64).filter(|id| (known..affordable).contains(id)).max();
        let Some(wanted) = wanted else { return };
        let mut direct = zeroed_vec((wanted + 1).max(known + known / 4) as usize);
        direct[..self.direct.len()].copy_from_slice(&self.direct);
        self.direct = direct;
        let hashed = std::mem::replace(&mut self.hashed, KeyTable::new());
        for (id, code) in integers_of(&hashed) {
            match self.direct.get_mut(id as usize) {
                Some(slot) => *slot = code + 1,
                None => self.hashed.insert(&id.to_ne_bytes(), code),
            }
        }
    }

    /// Each id with its code, while all are integers.
    fn integers(&self) -> impl Iterator<Item = (i64, u32)> {
        let direct = (0..).zip(&self.direct).filter_map(|(id, slot)| Some((id, slot.checked_sub(1)?)));
        direct.chain(integers_of(&self.hashed))
    }

    fn intern_text(&mut self, ids: &Strings) -> Result<Vec<u32>> {
        if !std::mem::replace(&mut self.textual, true) {
            let mut spelled = KeyTable::new();
            self.integers()
                .for_each(|(id, code)| spelled.insert(itoa::Buffer::new().format(id).as_bytes(), code));
            (self.direct, self.hashed) = (Vec::new(), spelled);
        }
        ids.numbered_by_run(|ids| {
            let mut codes = Vec::with_capacity(ids.len());
            self.hashed.intern(ids.len(), |row| ids.bytes(row), &mut self.len, |_, code| codes.push(code));
            Ok(codes)
        })
    }

    /// The ids in ascending order, and the code of each.
    pub fn finish(self) -> (Column, Vec<u32>) {
        if self.textual {
            return sorted_text(&self.hashed);
        }
        let mut outside: Vec<(i64, u32)> = integers_of(&self.hashed).collect();
        outside.par_sort_unstable();
        let (below, above) = outside.split_at(outside.partition_point(|&(id, _)| id < 0));
        let mut ids = large_vec(self.len as usize);
        ids.extend(below.iter().map(|&(id, _)| id));
        ids.extend((0..).zip(&self.direct).filter(|&(_, &slot)| slot != 0).map(|(id, _)| id));
        ids.extend(above.iter().map(|&(id, _)| id));
        let mut codes = self.direct;
        codes.retain(|&slot| slot != 0);
        codes.iter_mut().for_each(|slot| *slot -= 1);
        codes.splice(0..0, below.iter().map(|&(_, code)| code));
        codes.extend(above.iter().map(|&(_, code)| code));
        (Column::Long(ids.into()), codes)
    }
}

fn integers_of(table: &KeyTable) -> impl Iterator<Item = (i64, u32)> {
    table
        .places()
        .map(|place| table.entry(place))
        .map(|(code, key)| (bytemuck::pod_read_unaligned(key), code))
}

fn sorted_text(table: &KeyTable) -> (Column, Vec<u32>) {
    let key = |place: usize| table.entry(place).1;
    let shared_start = |a: &'_ [u8], b: &[u8]| a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let first = table.places().next().map(key).unwrap_or_default();
    let shared = table.places().map(|place| shared_start(first, key(place))).min().unwrap_or(0);
    // Sorting on the eight bytes after the common prefix spares most comparisons a read of the key.
    let head = |place: usize| {
        let mut bytes = [0; 8];
        bytes.iter_mut().zip(&key(place)[shared..]).for_each(|(byte, from)| *byte = *from);
        u64::from_be_bytes(bytes)
    };
    let mut sorted = Vec::with_capacity(table.len());
    sorted.extend(table.places().map(|place| (head(place), place)));
    sorted.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| key(a.1).cmp(key(b.1))));
    let ids = sorted.iter().map(|&(_, place)| key(place)).collect();
    (Column::String(ids), sorted.iter().map(|&(_, place)| table.entry(place).0).collect())
}

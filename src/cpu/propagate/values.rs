//! The best key that each vertex has been offered, and who offered it.

use std::cmp::Ordering;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use super::arrays::{
    SharedBitmap, VERTICES_PER_TASK, WORDS_PER_TASK, filled, mask_of_first, parent_array, positions,
    tabulate, unshared,
};
use super::coding::{Coding, Kind};
use super::parents::Parents;
use crate::cpu::presence;
use crate::error::Result;
use crate::kernel::propagate::Seeds;
use crate::kernel::simd::{Simd, prefetch, prefetch_to_write, vectorize};
use crate::kernel::{Vertices, coded};
use crate::parallel;
use crate::plan::Parent;
use crate::storage::{Bitmap, Column, Number, Type};

const SEEDS_PER_TASK: usize = 1 << 12;

enum Storage {
    Narrow(Vec<AtomicU32>),
    Wide(Vec<AtomicU64>),
}

/// Each vertex's key. A loop takes its own copy of this, which then stays in registers.
#[derive(Clone, Copy)]
pub(super) enum Keys<'a> {
    Narrow(&'a [AtomicU32]),
    Wide(&'a [AtomicU64]),
}

impl Keys<'_> {
    #[inline(always)]
    pub fn get(self, vertex: u32) -> u64 {
        match self {
            Self::Narrow(keys) => keys[vertex as usize].load(Relaxed).into(),
            Self::Wide(keys) => keys[vertex as usize].load(Relaxed),
        }
    }

    /// Starts loading a vertex's key.
    #[inline(always)]
    pub fn expect(self, vertex: u32) {
        match self {
            Self::Narrow(keys) => prefetch(keys.as_ptr().wrapping_add(vertex as usize)),
            Self::Wide(keys) => prefetch(keys.as_ptr().wrapping_add(vertex as usize)),
        }
    }

    /// Gets ready to change a vertex's key.
    #[inline(always)]
    pub fn expect_change(self, vertex: u32) {
        match self {
            Self::Narrow(keys) => prefetch_to_write(keys.as_ptr().wrapping_add(vertex as usize)),
            Self::Wide(keys) => prefetch_to_write(keys.as_ptr().wrapping_add(vertex as usize)),
        }
    }

    /// The positions of the vertices whose key and item pass `keep`.
    #[inline(always)]
    pub fn positions<'r, T: Copy>(
        self,
        vertices: &[u32],
        items: &[T],
        room: &'r mut Vec<u32>,
        keep: impl Fn(u64, T) -> bool,
    ) -> &'r mut [u32] {
        let items = &items[..vertices.len()];
        let test = |keys: Self, at: usize| keep(keys.get(vertices[at]), items[at]);
        match self {
            Self::Narrow(keys) => positions(vertices.len(), room, |at| test(Self::Narrow(keys), at)),
            Self::Wide(keys) => positions(vertices.len(), room, |at| test(Self::Wide(keys), at)),
        }
    }

    /// Whether `key` is less than the vertex's, which it then replaces.
    #[inline(always)]
    pub fn lower(self, vertex: u32, key: u64) -> bool {
        match self {
            Self::Narrow(keys) => {
                let lower = |old: u32| ((key as u32) < old).then_some(key as u32);
                keys[vertex as usize].try_update(Relaxed, Relaxed, lower).is_ok()
            }
            Self::Wide(keys) => {
                keys[vertex as usize].try_update(Relaxed, Relaxed, |old| (key < old).then_some(key)).is_ok()
            }
        }
    }
}

pub(super) struct Values {
    pub coding: Coding,
    /// An unreached vertex has the worst key.
    keys: Storage,
    /// The vertices that were offered the worst key, which is the value of a type's last integer.
    offered_worst: SharedBitmap,
    pub parents: Option<Parents>,
}

impl Values {
    pub fn new(simd: Simd, coding: Coding, parents: Option<Parents>) -> Result<Self> {
        let vertices = coding.ids.len();
        let keys = if coding.is_wide() {
            let keys = tabulate(simd, vertices, |range| range.map(|_| u64::MAX))?;
            Storage::Wide(keys.into_iter().map(AtomicU64::new).collect())
        } else {
            Storage::Narrow(filled(simd, vertices, u32::MAX)?)
        };
        Ok(Self { coding, keys, offered_worst: SharedBitmap::from_words(vertices, |_| 0), parents })
    }

    /// Gives each seed its key, and tells `sown` of them a batch at a time, on any thread.
    pub fn sow(&self, seeds: &Seeds, sown: impl Fn(&[u32], &[u64]) + Sync) -> Result<()> {
        let (vertices, values) = seeds.rows()?;
        let sow = |rows: std::ops::Range<usize>| {
            let values = values.as_ref().map(|values| values.slice(rows.clone()));
            let (keys, vertices) =
                (self.coding.encode(values.as_ref(), rows.len())?, vertices.slice(rows).listed());
            for (&vertex, &key) in vertices.iter().zip(&keys) {
                self.set(vertex, key);
            }
            if let Some(parents) = &self.parents {
                vertices.iter().for_each(|&vertex| parents.chosen[vertex as usize].store(vertex, Relaxed));
            }
            sown(&vertices, &keys);
            Ok(())
        };
        parallel::try_map(parallel::pieces(0..vertices.len(), SEEDS_PER_TASK), sow).map(drop)
    }

    #[inline(always)]
    pub fn keys(&self) -> Keys<'_> {
        match &self.keys {
            Storage::Narrow(keys) => Keys::Narrow(keys),
            Storage::Wide(keys) => Keys::Wide(keys),
        }
    }

    #[inline(always)]
    pub fn key(&self, vertex: u32) -> u64 {
        self.keys().get(vertex)
    }

    #[inline(always)]
    pub fn is_reached(&self, vertex: u32) -> bool {
        self.key(vertex) != self.coding.worst() || self.offered_worst.contains(vertex)
    }

    /// Whether an offer that only equals a key can still change the parent.
    pub fn ties_matter(&self) -> bool {
        self.parents.as_ref().is_some_and(|parents| parents.rule == Some(Parent::Least))
    }

    /// For a vertex that no other thread is changing.
    #[inline(always)]
    fn set(&self, vertex: u32, key: u64) {
        match self.keys() {
            Keys::Narrow(keys) => keys[vertex as usize].store(key as u32, Relaxed),
            Keys::Wide(keys) => keys[vertex as usize].store(key, Relaxed),
        }
        if key == self.coding.worst() {
            self.offered_worst.insert(vertex);
        }
    }

    /// Whether the offer improved the target, or reached it for the first time.
    #[inline(always)]
    pub fn offer(&self, target: u32, key: u64, source: u32) -> bool {
        match &self.parents {
            Some(_) if key > self.key(target) => false,
            Some(parents) => self.offer_with_parent(target, key, source, parents),
            None if key == self.coding.worst() => {
                !self.is_reached(target) && self.offered_worst.insert(target)
            }
            None => self.keys().lower(target, key),
        }
    }

    fn offer_with_parent(&self, target: u32, key: u64, source: u32, parents: &Parents) -> bool {
        parents.contest(target, source, self.coding.ids.ranks(), || {
            let outcome = if self.is_reached(target) { key.cmp(&self.key(target)) } else { Ordering::Less };
            if outcome.is_lt() {
                self.set(target, key);
            }
            outcome
        })
    }

    pub fn into_vertices(self, simd: Simd) -> Result<Vertices> {
        let Self { coding, keys, offered_worst, parents } = self;
        let mut words: Vec<u64> = offered_worst.0.into_iter().map(AtomicU64::into_inner).collect();
        let values = match keys {
            Storage::Narrow(keys) => {
                let keys = unshared(keys);
                add_reached(simd, &keys, u32::MAX, &mut words);
                narrow_column(simd, &coding, keys)?
            }
            Storage::Wide(keys) => {
                let keys: Vec<u64> = keys.into_iter().map(AtomicU64::into_inner).collect();
                add_reached(simd, &keys, u64::MAX, &mut words);
                Some(match coding.kind {
                    Kind::Long => in_place(simd, keys, |key| coding.long(key)),
                    _ => in_place(simd, keys, |key| coding.double(key)),
                })
            }
        };
        let parents = parents.filter(|parents| parents.rule.is_some());
        let parents = parents.map(|parents| parent_array(parents.chosen, &coding.ids));
        let columns = values.map(Into::into).into_iter().chain(parents).collect();
        let present = presence::of(Bitmap { words: words.into() }, coding.ids.len());
        Ok(Vertices { ids: coding.ids, present, columns })
    }
}

fn add_reached<K: Copy + PartialEq + Sync>(simd: Simd, keys: &[K], worst: K, words: &mut [u64]) {
    let tasks = keys.chunks(VERTICES_PER_TASK).zip(words.chunks_mut(WORDS_PER_TASK));
    parallel::for_each(tasks, |(keys, words)| {
        vectorize!(simd, || {
            for (keys, word) in keys.chunks(64).zip(words) {
                *word |= mask_of_first(keys, |key| key != worst);
            }
        });
    });
}

fn narrow_column(simd: Simd, coding: &Coding, mut keys: Vec<u32>) -> Result<Option<Column>> {
    let len = keys.len();
    Ok(Some(match (coding.kind, &coding.ty) {
        (Kind::Whole, Type::Int) => i32::column(bytemuck::cast_vec(keys)),
        (Kind::Whole, Type::Long) => {
            i64::column(tabulate(simd, len, |range| keys[range].iter().map(|&key| i64::from(key)))?)
        }
        (Kind::Whole, Type::Float) => in_place(simd, keys, |key| key as i32 as f32),
        (Kind::Whole, _) => {
            f64::column(tabulate(simd, len, |range| keys[range].iter().map(|&key| f64::from(key as i32)))?)
        }
        (Kind::Int, _) => in_place(simd, keys, |key| coding.int(key.into())),
        (Kind::Float, _) => in_place(simd, keys, |key| coding.float(key.into())),
        (Kind::Rank, ty) => {
            rewrite(simd, &mut keys, |key| coding.vertex(key.into()));
            coded(keys, &coding.ids, ty.clone())
        }
        (Kind::Nothing | Kind::Long | Kind::Double, _) => return Ok(None),
    }))
}

/// The values take the place of keys of their own size.
fn in_place<K: bytemuck::Pod + Send, T: Number>(
    simd: Simd,
    mut keys: Vec<K>,
    value: impl Fn(K) -> T + Sync,
) -> Column {
    rewrite(simd, &mut keys, |key| bytemuck::cast(value(key)));
    T::column(bytemuck::cast_vec(keys))
}

fn rewrite<K: Copy + Send>(simd: Simd, keys: &mut [K], new: impl Fn(K) -> K + Sync) {
    parallel::for_each(keys.chunks_mut(VERTICES_PER_TASK), |keys| {
        vectorize!(simd, || keys.iter_mut().for_each(|key| *key = new(*key)));
    });
}

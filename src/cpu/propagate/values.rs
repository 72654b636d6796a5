//! The best key that each vertex has so far, and its parent.

use std::cmp::Ordering;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use super::arrays::{
    SharedBitmap, VERTICES_PER_TASK, WORDS_PER_TASK, filled, mask_of_first, parent_array, positions, unshared,
};
use super::codec::{KeyCodec, Kind};
use super::parents::Parents;
use crate::cpu::parts::tabulate;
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

/// Each vertex's key. It is `Copy`, so that a loop can keep it in registers.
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
    pub fn prefetch(self, vertex: u32) {
        match self {
            Self::Narrow(keys) => prefetch(keys.as_ptr().wrapping_add(vertex as usize)),
            Self::Wide(keys) => prefetch(keys.as_ptr().wrapping_add(vertex as usize)),
        }
    }

    /// Starts loading a vertex's key for an atomic update.
    #[inline(always)]
    pub fn prefetch_to_write(self, vertex: u32) {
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
        buffer: &'r mut Vec<u32>,
        keep: impl Fn(u64, T) -> bool,
    ) -> &'r mut [u32] {
        let items = &items[..vertices.len()];
        let test = |keys: Self, at: usize| keep(keys.get(vertices[at]), items[at]);
        match self {
            Self::Narrow(keys) => positions(vertices.len(), buffer, |at| test(Self::Narrow(keys), at)),
            Self::Wide(keys) => positions(vertices.len(), buffer, |at| test(Self::Wide(keys), at)),
        }
    }

    /// An atomic minimum. Tells whether `key` was less.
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
    pub codec: KeyCodec,
    /// An unreached vertex has the worst key.
    keys: Storage,
    /// The vertices that were reached with the worst key, which is also a valid value of an integer type.
    reached_at_worst: SharedBitmap,
    pub parents: Option<Parents>,
}

impl Values {
    pub fn new(simd: Simd, codec: KeyCodec, parents: Option<Parents>) -> Result<Self> {
        let vertices = codec.ids.len();
        let keys = if codec.is_wide() {
            let keys = tabulate(simd, vertices, |range| range.map(|_| u64::MAX))?;
            Storage::Wide(keys.into_iter().map(AtomicU64::new).collect())
        } else {
            Storage::Narrow(filled(simd, vertices, u32::MAX)?)
        };
        Ok(Self { codec, keys, reached_at_worst: SharedBitmap::from_words(vertices, |_| 0), parents })
    }

    /// Gives each seed its key, and passes the seeds to `on_seeded` a batch at a time, on any thread.
    pub fn seed(&self, seeds: &Seeds, on_seeded: impl Fn(&[u32], &[u64]) + Sync) -> Result<()> {
        let (vertices, values) = seeds.rows()?;
        let seed = |rows: std::ops::Range<usize>| {
            let values = values.as_ref().map(|values| values.slice(rows.clone()));
            let (keys, vertices) =
                (self.codec.encode(values.as_ref(), rows.len())?, vertices.slice(rows).listed());
            for (&vertex, &key) in vertices.iter().zip(&keys) {
                self.set(vertex, key);
            }
            if let Some(parents) = &self.parents {
                vertices.iter().for_each(|&vertex| parents.chosen[vertex as usize].store(vertex, Relaxed));
            }
            on_seeded(&vertices, &keys);
            Ok(())
        };
        parallel::try_map(parallel::pieces(0..vertices.len(), SEEDS_PER_TASK), seed).map(drop)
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
        self.key(vertex) != self.codec.worst() || self.reached_at_worst.contains(vertex)
    }

    /// Whether a candidate that only equals a key can still change the parent.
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
        if key == self.codec.worst() {
            self.reached_at_worst.insert(vertex);
        }
    }

    /// Relaxes one edge. Tells whether it improved the target, or reached it for the first time.
    #[inline(always)]
    pub fn relax(&self, target: u32, key: u64, source: u32) -> bool {
        match &self.parents {
            Some(_) if key > self.key(target) => false,
            Some(parents) => self.relax_with_parent(target, key, source, parents),
            None if key == self.codec.worst() => {
                !self.is_reached(target) && self.reached_at_worst.insert(target)
            }
            None => self.keys().lower(target, key),
        }
    }

    fn relax_with_parent(&self, target: u32, key: u64, source: u32, parents: &Parents) -> bool {
        parents.update_locked(target, source, self.codec.ids.ranks(), || {
            let outcome = if self.is_reached(target) { key.cmp(&self.key(target)) } else { Ordering::Less };
            if outcome.is_lt() {
                self.set(target, key);
            }
            outcome
        })
    }

    pub fn into_vertices(self, simd: Simd) -> Result<Vertices> {
        let Self { codec, keys, reached_at_worst, parents } = self;
        let mut words: Vec<u64> = reached_at_worst.0.into_iter().map(AtomicU64::into_inner).collect();
        let values = match keys {
            Storage::Narrow(keys) => {
                let keys = unshared(keys);
                add_reached(simd, &keys, u32::MAX, &mut words);
                narrow_column(simd, &codec, keys)?
            }
            Storage::Wide(keys) => {
                let keys: Vec<u64> = keys.into_iter().map(AtomicU64::into_inner).collect();
                add_reached(simd, &keys, u64::MAX, &mut words);
                Some(match codec.kind {
                    Kind::Long => in_place(simd, keys, |key| codec.long(key)),
                    _ => in_place(simd, keys, |key| codec.double(key)),
                })
            }
        };
        let parents = parents.filter(|parents| parents.rule.is_some());
        let parents = parents.map(|parents| parent_array(parents.chosen, &codec.ids));
        let columns = values.map(Into::into).into_iter().chain(parents).collect();
        let present = presence::of(Bitmap { words: words.into() }, codec.ids.len());
        Ok(Vertices { ids: codec.ids, present, columns })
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

fn narrow_column(simd: Simd, codec: &KeyCodec, mut keys: Vec<u32>) -> Result<Option<Column>> {
    let len = keys.len();
    Ok(Some(match (codec.kind, &codec.ty) {
        (Kind::Whole, Type::Int) => i32::column(bytemuck::cast_vec(keys)),
        (Kind::Whole, Type::Long) => {
            i64::column(tabulate(simd, len, |range| keys[range].iter().map(|&key| i64::from(key)))?)
        }
        (Kind::Whole, Type::Float) => in_place(simd, keys, |key| key as i32 as f32),
        (Kind::Whole, _) => {
            f64::column(tabulate(simd, len, |range| keys[range].iter().map(|&key| f64::from(key as i32)))?)
        }
        (Kind::Int, _) => in_place(simd, keys, |key| codec.int(key.into())),
        (Kind::Float, _) => in_place(simd, keys, |key| codec.float(key.into())),
        (Kind::Rank, ty) => {
            rewrite(simd, &mut keys, |key| codec.vertex(key.into()));
            coded(keys, &codec.ids, ty.clone())
        }
        (Kind::Nothing | Kind::Long | Kind::Double, _) => return Ok(None),
    }))
}

/// Decodes keys in place, into values of the same size.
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

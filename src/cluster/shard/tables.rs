//! Vertex tables between a worker's own vertices and its local ones. An owner sends a vertex's row only to
//! the workers that mirror it.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::bits::{WORD, add_bits, extract_bits, low_bits};
use super::numbering::Run;
use super::{Mirrors, Numbering};
use crate::cluster::net::Mesh;
use crate::cluster::wire::{PackedColumn, malformed};
use crate::error::Result;
use crate::kernel::{Array, Presence, Vertices};
use crate::storage::{
    Bitmap, Buffer, Codes, Column, Dictionary, Number, Type, large_vec, with_number, zeroed_vec,
};

/// The rows for some of the codes that one worker exports to another.
#[derive(Serialize, Deserialize)]
struct Piece {
    words: Range<usize>,
    /// The codes in those words that have a row, unless all the exported ones have.
    present: Option<Buffer<u64>>,
    columns: Vec<PackedColumn>,
}

/// A table over the local vertices, while its pieces arrive.
struct Arriving<'a> {
    numbering: &'a Numbering,
    present: Vec<u64>,
    columns: Vec<(Type, Box<dyn Slots>)>,
}

/// An array that is filled in any order.
trait Slots {
    fn fill(&mut self, runs: &[Range<usize>], values: &Column);

    fn finish(self: Box<Self>) -> Column;
}

impl Mirrors {
    /// A table of `own` vertices, as one over the local `ids` in which mirrors have their owners' rows.
    /// It holds no text.
    pub fn mirrored(&self, mesh: &Mesh, own: &Vertices, ids: &Arc<Dictionary>) -> Result<Vertices> {
        let (exports, mut local) = (self.exports(mesh)?, Arriving::new(&self.numbering, own));
        let mut next_words = vec![0; mesh.nodes];
        let mut piece =
            |peer: usize| Piece::next(own, &exports[peer], &mut next_words[peer], mesh.block_bytes());
        let mut add = |owner: usize, piece: Piece| local.add(owner, piece);
        mesh.stream(&mut piece, &mut add)?;
        Ok(local.finish(ids))
    }

    /// The same with no exchange, for a table whose rows for mirrors are never read.
    pub fn widened(&self, own: &Vertices, ids: &Arc<Dictionary>) -> Result<Vertices> {
        const PIECE_BYTES: usize = 1 << 16;
        let (numbering, is_stored) = (&self.numbering, |array: &Array| matches!(array, Array::Stored(..)));
        let stored = Vertices {
            columns: own.columns.iter().filter(|it| is_stored(it)).cloned().collect(),
            ..own.clone()
        };
        let mut local = Vertices::all(ids.clone());
        if !stored.columns.is_empty() || own.present.bitmap()?.is_some() {
            let (mut arriving, mut next_word) = (Arriving::new(numbering, &stored), 0);
            let codes = Vec::from_iter(numbering.runs(numbering.node).map(|run| run.codes));
            while let Some(piece) = Piece::next(&stored, &codes, &mut next_word, PIECE_BYTES)? {
                arriving.add(numbering.node, piece)?;
            }
            local = arriving.finish(ids);
        }
        let mut arrays = local.columns.into_iter();
        let array = |array: &Array| if is_stored(array) { arrays.next() } else { Some(array.clone()) };
        let present = if let Presence::All = own.present { Presence::All } else { local.present };
        Ok(Vertices { ids: ids.clone(), present, columns: own.columns.iter().filter_map(array).collect() })
    }

    /// Which own vertices have a row in a table over the `local` ones, and columns with an entry for each.
    pub fn narrowed(&self, local: &Vertices) -> Result<(Presence, Vec<Column>)> {
        let (numbering, present) = (&self.numbering, local.present.bitmap()?);
        let own_words = |present: &Bitmap| {
            let runs = numbering.runs(numbering.node).take(self.own_ids.len().div_ceil(WORD));
            Bitmap { words: runs.map(|run| run.bits(&present.words)).collect() }
        };
        let own = present.map(own_words).filter(|own| own.count() < self.own_ids.len());
        let runs = Vec::from_iter(numbering.runs(numbering.node).map(Run::vertices));
        let column = |array: &Array| {
            Ok(match array.slice(0..numbering.len())? {
                // The entry of an absent vertex may hold anything.
                Column::Dictionary(coded) => {
                    let last = coded.dictionary.len() as u32 - 1;
                    let codes =
                        numbering.own_vertices().map(|it| coded.codes.get(it as usize).min(last)).collect();
                    coded.with_codes(Codes::Listed(codes))
                }
                plain => with_number!(
                    plain.ty(),
                    T => T::column(joined(T::items(&plain).map_or(&[], |items| items), &runs)),
                    _ => plain.take(&Vec::from_iter(numbering.own_vertices())),
                ),
            })
        };
        Ok((
            own.map_or(Presence::All, Presence::from),
            local.columns.iter().map(column).collect::<Result<_>>()?,
        ))
    }
}

impl Piece {
    /// The rows of `table` for the `exported` codes from `next_word` on, in at most `bytes`.
    fn next(table: &Vertices, exported: &[u64], next_word: &mut usize, bytes: usize) -> Result<Option<Self>> {
        const HEADER_BYTES: usize = 32;
        let width = |array: &Array| if matches!(array.ty(), Type::Long | Type::Double) { 8 } else { 4 };
        let row_bytes: usize = table.columns.iter().map(width).sum();
        let (present, first) = (table.present.bitmap()?, *next_word);
        let mut room = bytes.saturating_sub(HEADER_BYTES * (table.columns.len() + 1));
        let (mut words, mut is_whole) = (Vec::new(), true);
        for (&exported, word) in exported[first..].iter().zip(first..) {
            let bits = exported & present.map_or(u64::MAX, |it| it.words.get(word).copied().unwrap_or(0));
            let size = size_of::<u64>() + bits.count_ones() as usize * row_bytes;
            if size > room && word > first {
                break;
            }
            room = room.saturating_sub(size);
            words.push(bits);
            is_whole &= bits == exported;
        }
        if words.is_empty() {
            return Ok(None);
        }
        *next_word += words.len();
        let (span, mut codes) = (first * WORD..*next_word * WORD, Vec::new());
        let is_full = words.iter().all(|&bits| bits == u64::MAX);
        for (&bits, start) in words.iter().zip((span.start as u32..).step_by(WORD)).filter(|_| !is_full) {
            codes.extend(Bitmap::ones(bits).map(|bit| start + bit));
        }
        let column = |array: &Array| {
            Ok(PackedColumn::of(&if is_full { array.slice(span.clone()) } else { array.take(&codes) }?))
        };
        let columns = table.columns.iter().map(column).collect::<Result<_>>()?;
        Ok(Some(Self { words: first..*next_word, present: (!is_whole).then(|| words.into()), columns }))
    }
}

impl<'a> Arriving<'a> {
    /// With the columns of `like`, and no rows.
    fn new(numbering: &'a Numbering, like: &Vertices) -> Self {
        let slots = |array: &Array| {
            let slots: Box<dyn Slots> = with_number!(
                array.ty(),
                T => Box::new(zeroed_vec::<T>(numbering.len())),
                _ => Box::new(Flags(vec![false; numbering.len()])),
            );
            (array.ty(), slots)
        };
        Self {
            numbering,
            present: vec![0; numbering.own.words.len()],
            columns: like.columns.iter().map(slots).collect(),
        }
    }

    fn add(&mut self, owner: usize, Piece { words, present, columns }: Piece) -> Result<()> {
        if words.end > self.numbering.numbers.words_each()
            || present.as_ref().is_some_and(|present| present.len() != words.len())
            || columns.len() != self.columns.len()
        {
            return Err(malformed());
        }
        let mut runs = Vec::with_capacity(words.len());
        for (index, word) in words.enumerate() {
            let run = self.numbering.run(owner, word);
            let bits = present.as_ref().map_or(low_bits(run.len()), |it| extract_bits(it[index], run.codes));
            add_bits(&mut self.present, run.first, bits);
            if bits == low_bits(run.len()) {
                runs.push(run.vertices());
            } else {
                runs.extend(Bitmap::ones(bits).map(|bit| run.first + bit as usize).map(|it| it..it + 1));
            }
        }
        let rows = runs.iter().map(Range::len).sum();
        for ((ty, slots), values) in self.columns.iter_mut().zip(columns) {
            slots.fill(&runs, &values.unpack(ty, rows)?);
        }
        Ok(())
    }

    fn finish(self, ids: &Arc<Dictionary>) -> Vertices {
        let present = Bitmap { words: self.present.into() };
        let present = if present.count() == ids.len() { Presence::All } else { present.into() };
        let columns = self.columns.into_iter().map(|(_, slots)| slots.finish().into()).collect();
        Vertices { ids: ids.clone(), present, columns }
    }
}

fn joined<T: Copy>(items: &[T], runs: &[Range<usize>]) -> Vec<T> {
    let mut joined = large_vec(runs.iter().map(Range::len).sum());
    runs.iter().for_each(|run| joined.extend_from_slice(&items[run.clone()]));
    joined
}

fn fill<T: Copy>(slots: &mut [T], runs: &[Range<usize>], mut values: &[T]) {
    for run in runs {
        slots[run.clone()].copy_from_slice(&values[..run.len()]);
        values = &values[run.len()..];
    }
}

impl<T: Number> Slots for Vec<T> {
    fn fill(&mut self, runs: &[Range<usize>], values: &Column) {
        T::items(values).into_iter().for_each(|values| fill(self, runs, values));
    }

    fn finish(self: Box<Self>) -> Column {
        T::column(*self)
    }
}

struct Flags(Vec<bool>);

impl Slots for Flags {
    fn fill(&mut self, runs: &[Range<usize>], values: &Column) {
        if let Column::Bool(values) = values {
            fill(&mut self.0, runs, values);
        }
    }

    fn finish(self: Box<Self>) -> Column {
        Column::Bool(self.0.into())
    }
}

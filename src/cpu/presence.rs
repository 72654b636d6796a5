//! Bitmaps of the vertices that have a row in a vertex table.

use std::ops::Range;

use super::parts::{self, WORD, words_of};
use super::selection::Selection;
use crate::error::Result;
use crate::kernel::Presence;
use crate::kernel::simd::{CACHE_LINE, prefetch_stream};
use crate::storage::Bitmap;

/// Replaces a full bitmap by [`Presence::All`], so that later steps need not read it.
pub(super) fn of(bitmap: Bitmap, vertices: usize) -> Presence {
    let (full, rest) = bitmap.words.split_at(vertices / WORD);
    let is_all = full.iter().all(|&word| word == u64::MAX)
        && rest.iter().all(|word| word.count_ones() as usize == vertices % WORD);
    if is_all { Presence::All } else { bitmap.into() }
}

/// The present vertices of a part.
pub(super) fn selected(present: Option<&Bitmap>, rows: &Range<usize>) -> Selection {
    present.map_or(Selection::All, |present| Selection::from_bits(&present.words[words_of(rows)], rows.len()))
}

/// One word of the bitmap, where `None` stands for all vertices below `end`.
#[inline(always)]
pub(super) fn word(present: Option<&Bitmap>, index: usize, end: usize) -> u64 {
    present.map_or(u64::MAX >> WORD.saturating_sub(end - index * WORD), |present| present.words[index])
}

#[inline(always)]
pub(super) fn has_any(present: &Bitmap, vertices: &[u32]) -> bool {
    vertices.iter().any(|&vertex| present.contains(vertex as usize))
}

#[inline(always)]
pub(super) fn count_among(present: &Bitmap, vertices: &[u32]) -> usize {
    let words: &[u64] = &present.words;
    let bit = |&vertex: &u32| (words[vertex as usize / WORD] >> (vertex as usize % WORD)) as usize & 1;
    let mut count = 0;
    for line in vertices.chunks(CACHE_LINE / size_of::<u32>()) {
        prefetch_stream(line);
        count += line.iter().map(bit).sum::<usize>();
    }
    count
}

/// The vertices that are in all of `required` and none of `excluded`.
pub(super) fn combined(vertices: usize, required: &[&Presence], excluded: &[&Presence]) -> Result<Presence> {
    let marked: Vec<&Presence> =
        required.iter().copied().filter(|present| !matches!(present, Presence::All)).collect();
    match (&marked[..], excluded) {
        ([], []) => return Ok(Presence::All),
        (&[only], []) => return Ok(only.clone()),
        _ => {}
    }
    let flipped = marked.into_iter().map(|it| (it, 0)).chain(excluded.iter().map(|&it| (it, u64::MAX)));
    let masks: Vec<_> =
        flipped.map(|(present, flip)| Ok((present.bitmap()?, flip))).collect::<Result<_>>()?;
    // There are few tasks, so each is a plain pass over one bitmap at a time, which vectorises.
    let (words, _) = parts::fill(&parts::even(vertices.div_ceil(WORD)), &|part, words: &mut [u64]| {
        words.fill(u64::MAX);
        words[part.len() - 1] = word(None, part.end - 1, vertices);
        for &(bitmap, flip) in &masks {
            match bitmap {
                Some(bitmap) => words
                    .iter_mut()
                    .zip(&bitmap.words[part.clone()])
                    .for_each(|(word, bits)| *word &= bits ^ flip),
                None => words.iter_mut().for_each(|word| *word &= !flip),
            }
        }
        Ok(())
    })?;
    Ok(of(Bitmap { words: words.into() }, vertices))
}

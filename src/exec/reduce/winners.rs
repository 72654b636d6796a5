//! An argmin or argmax for each group: its best row so far.

use std::cmp::Ordering;
use std::hint::select_unpredictable;

use crate::exec::keys::{Codec, gather};
use crate::plan::Extreme;
use crate::storage::positions;

/// The columns of a [`Fold::Best`](crate::plan::Fold::Best), as words.
pub(super) struct Winners {
    pub columns: Vec<Vec<i64>>,
    extreme: Extreme,
    tie_breakers: usize,
}

impl Winners {
    pub fn new(extreme: Extreme, tie_breakers: usize, width: usize) -> Self {
        Self { columns: vec![Vec::new(); width], extreme, tie_breakers }
    }

    /// Adds a group for each of `first_rows`.
    pub fn add_groups(&mut self, rows: &[Vec<i64>], first_rows: &[u32]) {
        self.columns
            .iter_mut()
            .zip(rows)
            .for_each(|(stored, words)| stored.extend(gather(words, first_rows)));
    }

    /// Keeps each row that beats its group's. Gives the groups where one did, perhaps repeated.
    ///
    /// It goes a column at a time, and only the rows that tie with the best go on to the next.
    pub fn update(&mut self, groups: &[u32], rows: &[Vec<i64>], codecs: &[Codec]) -> Vec<u32> {
        let (mut improved, mut tied) = (Vec::new(), Vec::from_iter(0..groups.len() as u32));
        for at in 0..=self.tie_breakers {
            let Some((best, later)) = self.columns[at..].split_first_mut() else { break };
            let (extreme, words) = (if at == 0 { self.extreme } else { Extreme::Min }, &rows[at][..]);
            let leaders = match &codecs[at] {
                codec @ Codec::Ordered(_) => {
                    let rank = ranking(extreme, codec);
                    keep_better(best, groups, words, &tied, |a, b| rank(a) < rank(b))
                }
                numbered => {
                    let order = numbered.order();
                    keep_better(best, groups, words, &tied, |a, b| is_better(extreme, order(a, b)))
                }
            };
            for (stored, words) in later.iter_mut().zip(&rows[at + 1..]) {
                leaders.iter().for_each(|&row| stored[groups[row as usize] as usize] = words[row as usize]);
            }
            improved.extend(leaders.iter().map(|&row| groups[row as usize]));
            if at < self.tie_breakers {
                let ties = |&row: &u32| best[groups[row as usize] as usize] == words[row as usize];
                tied = positions(&tied, ties).into_iter().map(|place| tied[place as usize]).collect();
            }
        }
        improved
    }

    /// Whether a group's value is strictly better than `word`.
    pub fn beats(&self, group: u32, word: i64, codec: &Codec) -> bool {
        let (best, rank) = (self.columns[0][group as usize], ranking(self.extreme, codec));
        match codec {
            Codec::Ordered(_) => rank(best) < rank(word),
            numbered => is_better(self.extreme, numbered.order()(best, word)),
        }
    }
}

/// How far an ordered word is from the best possible one. Under a maximum, NaN wraps round to the far end.
fn ranking(extreme: Extreme, codec: &Codec) -> impl Fn(i64) -> u64 + use<> {
    let (flip, best) = if extreme == Extreme::Min { (0, i64::MIN) } else { (!0, codec.greatest_word()) };
    move |word| (word ^ flip).wrapping_sub(best ^ flip) as u64
}

fn is_better(extreme: Extreme, order: Ordering) -> bool {
    if extreme == Extreme::Min { order.is_lt() } else { order.is_gt() }
}

/// Stores each word that beats its group's, and gives the rows that did.
fn keep_better(
    best: &mut [i64],
    groups: &[u32],
    words: &[i64],
    rows: &[u32],
    beats: impl Fn(i64, i64) -> bool,
) -> Vec<u32> {
    let (mut leaders, mut count) = (vec![0; rows.len()], 0);
    for &row in rows {
        let (best, word) = (&mut best[groups[row as usize] as usize], words[row as usize]);
        let wins = beats(word, *best);
        *best = select_unpredictable(wins, word, *best);
        leaders[count] = row;
        count += usize::from(wins);
    }
    leaders.truncate(count);
    leaders
}

//! The best row so far for each group.

use std::cmp::Ordering;
use std::hint::select_unpredictable;

use crate::exec::keys::{Codec, gather};
use crate::exec::select::positions;
use crate::plan::Extreme;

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

    /// Adds a group for each of the rows `founders`.
    pub fn found(&mut self, rows: &[Vec<i64>], founders: &[u32]) {
        self.columns.iter_mut().zip(rows).for_each(|(stored, words)| stored.extend(gather(words, founders)));
    }

    /// Keeps each row that beats its group's. Gives the groups where one did, perhaps repeated.
    pub fn challenge(&mut self, groups: &[u32], rows: &[Vec<i64>], codecs: &[Codec]) -> Vec<u32> {
        if let ([best], [Codec::Ordered(_)]) = (&mut self.columns[..], codecs) {
            return challenge_numbers(best, self.extreme, groups, &rows[0]);
        }
        let (mut improved, orders) = (Vec::new(), Vec::from_iter(codecs.iter().map(Codec::order)));
        for row in self.contenders(groups, &rows[0], &codecs[0]) {
            let (group, row) = (groups[row as usize], row as usize);
            let order = |at: usize| orders[at](rows[at][row], self.columns[at][group as usize]);
            let tie =
                || (1..=self.tie_breakers).map(order).find(|order| order.is_ne()).unwrap_or(Ordering::Equal);
            if self.oriented(order(0)).then_with(tie).is_lt() {
                self.columns.iter_mut().zip(rows).for_each(|(best, words)| best[group as usize] = words[row]);
                improved.push(group);
            }
        }
        improved
    }

    /// The rows that may win. Of numbers, those are found without a branch or a look at other columns.
    fn contenders(&mut self, groups: &[u32], words: &[i64], codec: &Codec) -> Vec<u32> {
        if !matches!(codec, Codec::Ordered(_)) {
            return (0..groups.len() as u32).collect();
        }
        let best = &mut self.columns[0];
        let before: Vec<i64> = gather(best, groups).collect();
        challenge_numbers(best, self.extreme, groups, words);
        let rows = positions(groups.iter().zip(words), |(&group, &word)| best[group as usize] == word);
        rows.iter().for_each(|&row| best[groups[row as usize] as usize] = before[row as usize]);
        rows
    }

    /// Whether a group's value is strictly better than `word`.
    pub fn beats(&self, group: u32, word: i64, codec: &Codec) -> bool {
        self.oriented(codec.order()(self.columns[0][group as usize], word)).is_lt()
    }

    /// Makes better mean less.
    fn oriented(&self, order: Ordering) -> Ordering {
        if self.extreme == Extreme::Min { order } else { order.reverse() }
    }
}

fn challenge_numbers(best: &mut [i64], extreme: Extreme, groups: &[u32], words: &[i64]) -> Vec<u32> {
    let flip = if extreme == Extreme::Min { 0 } else { !0 };
    let (mut improved, mut count) = (vec![0; groups.len()], 0);
    for (&group, &word) in groups.iter().zip(words) {
        let best = &mut best[group as usize];
        let wins = word ^ flip < *best ^ flip;
        *best = select_unpredictable(wins, word, *best);
        improved[count] = group;
        count += usize::from(wins);
    }
    improved.truncate(count);
    improved
}

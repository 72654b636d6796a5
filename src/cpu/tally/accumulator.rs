//! Counting the votes of one row.

/// The votes for one label.
#[derive(Clone, Copy)]
pub(super) struct Votes<K> {
    /// Orders and equates as the label does.
    pub key: K,
    /// A source that has the label.
    pub voter: u32,
    pub count: i64,
}

/// A hash table that is reused for each row, at a cost proportional to that row's length.
#[derive(Default)]
pub(super) struct SparseAccumulator<K> {
    /// Positions in `votes`, from 1. Their number is a power of two, and at least half are free.
    slots: Vec<u32>,
    votes: Vec<Votes<K>>,
}

impl<K: Copy + Ord + Into<u64>> SparseAccumulator<K> {
    /// Forgets all votes, and makes room for as many as `labels` labels.
    #[inline]
    pub fn restart(&mut self, labels: usize) {
        self.votes.clear();
        self.slots.clear();
        self.slots.resize((4 * labels).next_power_of_two().max(16), 0);
    }

    #[inline(always)]
    pub fn add(&mut self, votes: Votes<K>) {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let last = self.slots.len() - 1;
        let mut slot = (votes.key.into().wrapping_mul(GOLDEN_RATIO) >> last.leading_zeros()) as usize;
        while let Some(earlier) = self.slots[slot].checked_sub(1) {
            let earlier = &mut self.votes[earlier as usize];
            if earlier.key == votes.key {
                earlier.count += votes.count;
                return;
            }
            slot = (slot + 1) & last;
        }
        self.votes.push(votes);
        self.slots[slot] = self.votes.len() as u32;
    }

    pub fn votes(&self) -> &[Votes<K>] {
        &self.votes
    }

    /// The argmax: the most frequent label, and the least of those that tie.
    pub fn winner(&self) -> Option<Votes<K>> {
        self.votes.iter().copied().min_by_key(|votes| (-votes.count, votes.key))
    }
}

/// The position and count of the winning key, by comparing all pairs.
#[inline(always)]
pub(super) fn winner_of_few<K: Copy + Ord>(keys: &[K]) -> Option<(usize, usize)> {
    let (mut winner, mut least, mut most) = (0, *keys.first()?, 0);
    for (at, &key) in keys.iter().enumerate() {
        let count = keys[at..].iter().filter(|&&other| other == key).count();
        let wins = (count > most) | (count == most) & (key < least);
        (winner, least, most) =
            std::hint::select_unpredictable(wins, (at, key, count), (winner, least, most));
    }
    Some((winner, most))
}

/// The position and count of the winning key, if it can be found without a table: when the first
/// key has a majority, as it soon does once labels spread, or when the row fills a few vectors.
#[inline(always)]
pub(super) fn quick_winner<K: Copy + Ord>(keys: &[K]) -> Option<(usize, usize)> {
    const LANES: usize = 16;
    const SHORT: usize = 6 * LANES;
    let first = *keys.first()?;
    let count = keys.iter().filter(|&&key| key == first).count();
    if 2 * count > keys.len() {
        return Some((0, count));
    }
    if keys.len() > SHORT {
        return None;
    }

    // Comparing all pairs, a vector at a time, has no branch to mispredict.
    let mut padded = [first; SHORT];
    padded[..keys.len()].copy_from_slice(keys);
    let padded = &padded[..keys.len().next_multiple_of(LANES)];
    let mut counts = [[0u32; LANES]; SHORT / LANES];
    for (counts, lanes) in counts.iter_mut().zip(padded.as_chunks::<LANES>().0) {
        for key in keys {
            counts.iter_mut().zip(lanes).for_each(|(count, lane)| *count += u32::from(lane == key));
        }
    }
    let counts = &counts.as_flattened()[..padded.len()];
    let most = counts.iter().copied().fold(0, u32::max);
    let greatest = padded.iter().copied().fold(first, K::max);
    let if_winning = |(&key, &count): (&K, &u32)| if count == most { key } else { greatest };
    let least = padded.iter().zip(counts).map(if_winning).fold(greatest, K::min);
    Some((keys.iter().position(|&key| key == least)?, most as usize))
}

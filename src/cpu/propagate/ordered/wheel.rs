//! A queue of buckets, for any 64-bit bucket numbers that are taken in rising order.
//!
//! It is a hierarchical timing wheel (Varghese and Lauck). The buckets just ahead each have a
//! slot. Further ones share slots that span 64 times as many at each level, and are spread over
//! the levels below when their turn comes.

const DIGIT_BITS: u32 = 6;
const SLOTS: usize = 1 << DIGIT_BITS;
const LEVELS: usize = u64::BITS.div_ceil(DIGIT_BITS) as usize;
/// A slot keeps no more room than this once it is empty.
const KEPT_ROOM: usize = 1 << 12;

pub(super) struct Wheel<T> {
    now: u64,
    occupied: [u64; LEVELS],
    slots: Vec<Vec<T>>,
    /// A bucket whose turn has not come, and how many items of its slot have been sifted.
    sifted: (u64, usize),
}

impl<T> Default for Wheel<T> {
    fn default() -> Self {
        Self {
            now: 0,
            occupied: [0; LEVELS],
            slots: (0..LEVELS * SLOTS).map(|_| Vec::new()).collect(),
            sifted: (0, 0),
        }
    }
}

impl<T> Wheel<T> {
    /// A bucket that has passed counts as the present one.
    #[inline(always)]
    pub fn file(&mut self, bucket: u64, item: T) {
        let (level, digit) = self.place(bucket.max(self.now));
        self.occupied[level] |= 1 << digit;
        self.slots[level * SLOTS + digit].push(item);
    }

    /// Where the first occupied slot starts.
    #[inline]
    pub fn earliest(&self) -> Option<u64> {
        let level = self.occupied.iter().position(|&digits| digits != 0)?;
        let shift = level as u32 * DIGIT_BITS;
        let digit = u64::from(self.occupied[level].trailing_zeros());
        Some((self.now >> shift & !(SLOTS as u64 - 1) | digit) << shift)
    }

    /// How many items share the slot of `bucket`.
    pub fn load(&self, bucket: u64) -> usize {
        let (level, digit) = self.place(bucket);
        self.slots[level * SLOTS + digit].len()
    }

    /// Removes the items of the first occupied slot that `leaves` accepts. It is asked once of each.
    pub fn sift_earliest(&mut self, mut leaves: impl FnMut(&T) -> bool) -> Vec<T> {
        let Some(bucket) = self.earliest() else { return Vec::new() };
        let ((level, digit), done) =
            (self.place(bucket), if self.sifted.0 == bucket { self.sifted.1 } else { 0 });
        let slot = &mut self.slots[level * SLOTS + digit];
        let left = slot.extract_if(done.., |item| leaves(item)).collect();
        self.sifted = (bucket, slot.len());
        left
    }

    /// Moves on to `bucket`, which is no later than [`earliest`](Self::earliest). `locate` gives
    /// the bucket of each item that must move, or `None` to drop it.
    pub fn advance(&mut self, bucket: u64, locate: impl Fn(&T) -> Option<u64>) {
        let (level, digit) = self.place(bucket);
        self.now = bucket;
        if self.sifted.0 == bucket {
            self.sifted.1 = 0;
        }
        if level > 0 {
            self.occupied[level] &= !(1 << digit);
            for item in std::mem::take(&mut self.slots[level * SLOTS + digit]) {
                if let Some(bucket) = locate(&item) {
                    self.file(bucket, item);
                }
            }
        }
    }

    /// Moves on to `last`, which takes in all the buckets before it.
    pub fn gather(&mut self, last: u64, locate: impl Fn(&T) -> Option<u64>) {
        let (mut all, mut items) = (Vec::new(), Vec::new());
        while let Some(bucket) = self.earliest().filter(|&bucket| bucket <= last) {
            self.advance(bucket, &locate);
            self.take_present(&mut items);
            all.append(&mut items);
        }
        self.advance(last, &locate);
        self.sifted = (last, 0);
        all.into_iter().for_each(|item| self.file(last, item));
    }

    pub fn present(&self) -> &[T] {
        &self.slots[self.now as usize % SLOTS]
    }

    /// Replaces `items` by those of the present bucket.
    pub fn take_present(&mut self, items: &mut Vec<T>) {
        items.clear();
        if items.capacity() > KEPT_ROOM {
            *items = Vec::new();
        }
        let digit = self.now as usize % SLOTS;
        self.occupied[0] &= !(1 << digit);
        std::mem::swap(items, &mut self.slots[digit]);
    }

    #[inline(always)]
    fn place(&self, bucket: u64) -> (usize, usize) {
        let differing = bucket ^ self.now;
        let level = if differing < SLOTS as u64 { 0 } else { differing.ilog2() / DIGIT_BITS };
        (level as usize, (bucket >> (level * DIGIT_BITS)) as usize % SLOTS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_come_out_in_order() {
        let mut buckets = [u64::MAX, 0, 63, 64, 65, 4096, 1 << 40, (1 << 40) + 1, 1 << 63, 64];
        let mut wheel = Wheel::default();
        buckets.iter().for_each(|&bucket| wheel.file(bucket, bucket));
        let (mut taken, mut items) = (Vec::new(), Vec::new());
        while let Some(bucket) = wheel.earliest() {
            wheel.advance(bucket, |&item| Some(item));
            wheel.take_present(&mut items);
            assert!(items.iter().all(|&item| item == bucket));
            taken.extend_from_slice(&items);
        }
        buckets.sort_unstable();
        assert_eq!(taken, buckets);
    }
}

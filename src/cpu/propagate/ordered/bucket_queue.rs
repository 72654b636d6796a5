//! A monotone bucket queue, for any 64-bit bucket numbers.
//!
//! It is a hierarchical timing wheel (Varghese and Lauck). The buckets just ahead each have a slot. Further
//! ones share slots that span 64 times as many at each level, and are spread over the levels below when they
//! are reached.

const DIGIT_BITS: u32 = 6;
const SLOTS: usize = 1 << DIGIT_BITS;
const LEVELS: usize = u64::BITS.div_ceil(DIGIT_BITS) as usize;
/// An empty slot keeps at most this capacity.
const KEPT_CAPACITY: usize = 1 << 12;

pub(super) struct BucketQueue<T> {
    now: u64,
    occupied: [u64; LEVELS],
    slots: Vec<Vec<T>>,
    /// A future bucket, and how many items of its slot `extract_earliest` has already tested.
    extracted: (u64, usize),
}

impl<T> Default for BucketQueue<T> {
    fn default() -> Self {
        Self {
            now: 0,
            occupied: [0; LEVELS],
            slots: (0..LEVELS * SLOTS).map(|_| Vec::new()).collect(),
            extracted: (0, 0),
        }
    }
}

impl<T> BucketQueue<T> {
    /// A bucket that has passed counts as the present one.
    #[inline(always)]
    pub fn insert(&mut self, bucket: u64, item: T) {
        let (level, digit) = self.place(bucket.max(self.now));
        self.occupied[level] |= 1 << digit;
        self.slots[level * SLOTS + digit].push(item);
    }

    /// The first bucket of the first occupied slot.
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

    /// Removes the items of the first occupied slot that `leaves` accepts. Each item is tested only once.
    pub fn extract_earliest(&mut self, mut leaves: impl FnMut(&T) -> bool) -> Vec<T> {
        let Some(bucket) = self.earliest() else { return Vec::new() };
        let ((level, digit), done) =
            (self.place(bucket), if self.extracted.0 == bucket { self.extracted.1 } else { 0 });
        let slot = &mut self.slots[level * SLOTS + digit];
        let left = slot.extract_if(done.., |item| leaves(item)).collect();
        self.extracted = (bucket, slot.len());
        left
    }

    /// Moves on to `bucket`, which is no later than [`earliest`](Self::earliest). `locate` gives
    /// the bucket of each item that must move, or `None` to drop it.
    pub fn advance(&mut self, bucket: u64, locate: impl Fn(&T) -> Option<u64>) {
        let (level, digit) = self.place(bucket);
        self.now = bucket;
        if self.extracted.0 == bucket {
            self.extracted.1 = 0;
        }
        if level > 0 {
            self.occupied[level] &= !(1 << digit);
            for item in std::mem::take(&mut self.slots[level * SLOTS + digit]) {
                if let Some(bucket) = locate(&item) {
                    self.insert(bucket, item);
                }
            }
        }
    }

    /// Moves on to `last`, and moves the items of all earlier buckets into it.
    pub fn gather(&mut self, last: u64, locate: impl Fn(&T) -> Option<u64>) {
        let (mut all, mut items) = (Vec::new(), Vec::new());
        while let Some(bucket) = self.earliest().filter(|&bucket| bucket <= last) {
            self.advance(bucket, &locate);
            self.take_present(&mut items);
            all.append(&mut items);
        }
        self.advance(last, &locate);
        self.extracted = (last, 0);
        all.into_iter().for_each(|item| self.insert(last, item));
    }

    pub fn present(&self) -> &[T] {
        &self.slots[self.now as usize % SLOTS]
    }

    /// Replaces `items` by those of the present bucket.
    pub fn take_present(&mut self, items: &mut Vec<T>) {
        self.take_slot(self.now as usize % SLOTS, items);
    }

    /// Replaces `items` by those of the earliest bucket, if that is no later than `last`, has a slot of its own and
    /// holds no more than `most`. The present bucket stays what it is, so earlier ones can still be filled.
    pub fn take_earliest(&mut self, last: u64, most: usize, items: &mut Vec<T>) -> bool {
        let is_due = |&bucket: &u64| bucket <= last && self.place(bucket).0 == 0 && self.load(bucket) <= most;
        let Some(bucket) = self.earliest().filter(is_due) else { return false };
        self.take_slot(bucket as usize % SLOTS, items);
        true
    }

    fn take_slot(&mut self, digit: usize, items: &mut Vec<T>) {
        items.clear();
        if items.capacity() > KEPT_CAPACITY {
            *items = Vec::new();
        }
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
        let mut queue = BucketQueue::default();
        buckets.iter().for_each(|&bucket| queue.insert(bucket, bucket));
        let (mut taken, mut items) = (Vec::new(), Vec::new());
        while let Some(bucket) = queue.earliest() {
            queue.advance(bucket, |&item| Some(item));
            queue.take_present(&mut items);
            assert!(items.iter().all(|&item| item == bucket));
            taken.extend_from_slice(&items);
        }
        buckets.sort_unstable();
        assert_eq!(taken, buckets);
    }

    #[test]
    fn looking_ahead_leaves_earlier_buckets_open() {
        let (mut queue, mut items) = (BucketQueue::default(), Vec::new());
        [5, 9, 9, 64].into_iter().for_each(|bucket| queue.insert(bucket, bucket));
        assert!(!queue.take_earliest(4, 8, &mut items));
        assert!(queue.take_earliest(99, 8, &mut items) && items == [5]);
        queue.insert(2, 2);
        assert_eq!(queue.earliest(), Some(2));
        assert!(queue.take_earliest(99, 1, &mut items) && !queue.take_earliest(99, 1, &mut items));
        assert!(queue.take_earliest(99, 2, &mut items) && items == [9, 9]);
        assert!(!queue.take_earliest(99, 8, &mut items), "64 shares its slot");
    }
}

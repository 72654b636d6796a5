//! Shared, immutable arrays, on the heap or in a mapped file.

use std::any::Any;
use std::mem::MaybeUninit;
use std::ops::{Deref, Range};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering};

use bytemuck::{Pod, Zeroable};
use memmap2::Mmap;

use crate::free_memory::addresses_are_limited;
use crate::parallel;

/// Work on fewer items stays on the calling thread. So a batch does, and a whole table runs in parallel.
pub(super) const ITEMS_PER_TASK: usize = 1 << 16;

/// A slice that keeps its memory alive. Cloning and slicing copy nothing.
pub(crate) struct Buffer<T> {
    /// Invariant: points into memory that `owner` holds and never changes or moves.
    items: NonNull<[T]>,
    owner: Arc<dyn Any + Send + Sync>,
}

// SAFETY: a buffer only hands out shared references, and its owner is `Send + Sync`.
unsafe impl<T: Sync> Send for Buffer<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Buffer<T> {}

/// Memory that is filled from its start, for the buffers that [`Buffer::extended`] makes.
struct Room<T> {
    memory: Vec<T>,
    /// No buffer covers anything from here on.
    free: AtomicPtr<T>,
}

impl<T> Room<T> {
    /// Reserves `count` items, if `items` end where the free part starts.
    fn claim(&self, items: &[T], count: usize) -> Option<NonNull<T>> {
        let end = items.as_ptr_range().end;
        let spare =
            (self.memory.as_ptr().wrapping_add(self.memory.capacity()).addr() - end.addr()) / size_of::<T>();
        let advance =
            |free: *mut T| (free.cast_const() == end && count <= spare).then(|| free.wrapping_add(count));
        NonNull::new(self.free.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()?)
    }
}

impl<T> Buffer<T> {
    /// The slice that `owner` lends, which is asked for once.
    pub fn owned_by(owner: impl AsRef<[T]> + Send + Sync + 'static) -> Self {
        let owner = Arc::new(owner);
        Self { items: NonNull::from((*owner).as_ref()), owner }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        Self { items: NonNull::from(&self[range]), owner: self.owner.clone() }
    }

    /// The same items, whose slices and clones touch no count that other buffers share.
    pub(super) fn counted_apart(self) -> Self {
        if self.is_mapped() { self } else { Self { items: self.items, owner: Arc::new(self.owner) } }
    }

    /// A weak handle on the memory, so that a copy on a GPU can be freed once this is.
    #[cfg(feature = "gpu")]
    pub fn owner(&self) -> std::sync::Weak<dyn Send + Sync> {
        Arc::<dyn Any + Send + Sync>::downgrade(&self.owner)
    }

    pub(super) fn is_mapped(&self) -> bool {
        self.owner.is::<Mmap>()
    }
}

impl<T: Copy + Send + Sync + 'static> Buffer<T> {
    pub(super) fn copied(&self) -> Self {
        let mut items = Vec::new();
        append_pieces(&mut items, &[&self[..]], 1.0, |_, item| item);
        items.into()
    }

    /// These items and then `more`, in amortized time for `more` alone. The result shares this buffer's
    /// memory if nothing has been put after it yet.
    pub fn extended(&self, more: &[T]) -> Self {
        let len = self.len() + more.len();
        if let Some(place) =
            self.owner.downcast_ref::<Room<T>>().and_then(|room| room.claim(self, more.len()))
        {
            // SAFETY: the claim is this call's alone, no buffer covers it, and it starts where this one ends.
            let items = unsafe {
                place.copy_from_nonoverlapping(NonNull::from(more).cast(), more.len());
                NonNull::slice_from_raw_parts(place.sub(self.len()), len)
            };
            return Self { items, owner: self.owner.clone() };
        }
        let mut memory = large_vec(room_for(len, 0.5));
        write_pieces(&mut memory, &[&self[..], more], &|_, item| item);
        let start = memory.as_mut_ptr();
        let items = NonNull::slice_from_raw_parts(NonNull::new(start).unwrap_or(NonNull::dangling()), len);
        Self { items, owner: Arc::new(Room { memory, free: start.wrapping_add(len).into() }) }
    }

    /// A copy if the items are part of a file.
    pub(super) fn unmapped(&self) -> Self {
        if self.is_mapped() { self.copied() } else { self.clone() }
    }
}

impl<T: Pod> Buffer<T> {
    /// Views part of a file, or gives `None` if the range is misaligned or outside it.
    pub fn mapped(file: &Arc<Mmap>, bytes: Range<usize>) -> Option<Self> {
        let items: &[T] = bytemuck::try_cast_slice(file.get(bytes)?).ok()?;
        Some(Self { items: NonNull::from(items), owner: file.clone() })
    }

    /// The same bytes as items of any size, or `None` if they do not line up.
    pub fn regroup<U: Pod + Send + Sync>(&self) -> Option<Buffer<U>> {
        if self.is_empty() {
            return Some(Buffer::default());
        }
        let items: &[U] = bytemuck::try_cast_slice(self).ok()?;
        Some(Buffer { items: NonNull::from(items), owner: self.owner.clone() })
    }
}

impl Buffer<u8> {
    /// `None` unless each byte is 0 or 1. They must not lie in a file that another program can change.
    pub(super) fn as_bools(&self) -> Option<Buffer<bool>> {
        let items: &[bool] = bytemuck::checked::try_cast_slice(self).ok()?;
        Some(Buffer { items: NonNull::from(items), owner: self.owner.clone() })
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the invariant of `items`.
        unsafe { self.items.as_ref() }
    }
}

impl<T> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        Self { items: self.items, owner: self.owner.clone() }
    }
}

impl<T: Send + Sync + 'static> From<Vec<T>> for Buffer<T> {
    fn from(items: Vec<T>) -> Self {
        Self::owned_by(items)
    }
}

impl<T: Send + Sync + 'static> FromIterator<T> for Buffer<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<T: Send + Sync + 'static> Default for Buffer<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.deref().fmt(f)
    }
}

/// An empty vector whose room is on huge pages where the system offers them.
pub(crate) fn large_vec<T>(capacity: usize) -> Vec<T> {
    on_huge_pages(Vec::with_capacity(capacity))
}

/// Makes room for `additional` items, like `reserve`, but stays on huge pages.
pub(super) fn reserve_large<T: Copy>(items: &mut Vec<T>, additional: usize) {
    if items.len() + additional > items.capacity() {
        let mut roomier = large_vec(2 * (items.len() + additional));
        roomier.extend_from_slice(items);
        *items = roomier;
    }
}

/// Adds the items of `pieces`, each as `change` gives it from the index of its piece.
/// `progress` guesses what share of its final length the vector will then have.
pub(crate) fn append_pieces<S: Copy + Sync, T: Copy + Send + Sync>(
    items: &mut Vec<T>,
    pieces: &[&[S]],
    progress: f64,
    change: impl Fn(usize, S) -> T + Sync,
) {
    let added: usize = pieces.iter().map(|piece| piece.len()).sum();
    let len = items.len() + added;
    if len > items.capacity() {
        let mut roomier = large_vec(room_for(len, progress));
        write_pieces(&mut roomier, &[&items[..]], &|_, item| item);
        *items = roomier;
    }
    write_pieces(items, pieces, &change);
}

/// The capacity for a vector that has `len` items at `progress` of its length. Untouched capacity is free, except
/// under `ulimit`. An early estimate may be far too high, so capacity approaches it in steps.
fn room_for(len: usize, progress: f64) -> usize {
    const STEP: usize = 8;
    const MARGIN: f64 = 1.25;
    if progress >= 1.0 {
        return len;
    }
    let mut room = (len as f64 / progress * MARGIN) as usize;
    while room > 2 * STEP * len {
        room /= STEP;
    }
    if len > ITEMS_PER_TASK && addresses_are_limited() { room.min(len + len / 2) } else { room }
}

/// `items` must have room for them.
fn write_pieces<S: Copy + Sync, T: Send>(
    items: &mut Vec<T>,
    pieces: &[&[S]],
    change: &(impl Fn(usize, S) -> T + Sync),
) {
    let added: usize = pieces.iter().map(|piece| piece.len()).sum();
    let mut rest = &mut items.spare_capacity_mut()[..added];
    let chunks = pieces
        .iter()
        .enumerate()
        .flat_map(|(piece, all)| all.chunks(ITEMS_PER_TASK).map(move |chunk| (piece, chunk)));
    let copies = chunks.filter_map(|(piece, chunk)| Some((piece, chunk, rest.split_off_mut(..chunk.len())?)));
    let write = |(piece, chunk, place): (usize, &[S], &mut [MaybeUninit<T>])| {
        place.iter_mut().zip(chunk).for_each(|(slot, &item)| _ = slot.write(change(piece, item)));
    };
    if added <= ITEMS_PER_TASK {
        copies.for_each(write)
    } else {
        parallel::for_each(copies, write)
    }
    // SAFETY: the chunks add up to `added` items, and each has been written after the one before.
    unsafe { items.set_len(items.len() + added) };
}

/// Zeros, on huge pages where the system offers them.
pub(crate) fn zeroed_vec<T: Zeroable>(len: usize) -> Vec<T> {
    on_huge_pages(bytemuck::zeroed_vec(len))
}

/// Random access to a vertex array is bound by TLB misses, and filling one by page faults.
fn on_huge_pages<T>(items: Vec<T>) -> Vec<T> {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = items.as_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE);
        let bytes = (items.capacity() * size_of::<T>()).saturating_sub(skipped);
        if bytes >= HUGE_PAGE {
            let whole_pages = bytes - bytes % HUGE_PAGE;
            // SAFETY: the range lies inside the allocation, and the advice changes no contents.
            unsafe { libc::madvise(start.add(skipped).cast_mut().cast(), whole_pages, libc::MADV_HUGEPAGE) };
        }
    }
    items
}

//! Shared, immutable arrays, on the heap or in a mapped file.

use std::ops::{Deref, Range};
use std::ptr::NonNull;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use memmap2::Mmap;

/// A slice that keeps its memory alive. Cloning and slicing copy nothing.
pub(crate) struct Buffer<T> {
    /// Invariant: points into memory that `owner` holds and never changes or moves.
    items: NonNull<[T]>,
    owner: Arc<dyn Send + Sync>,
}

// SAFETY: a buffer only hands out shared references, and its owner is `Send + Sync`.
unsafe impl<T: Sync> Send for Buffer<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Buffer<T> {}

impl<T> Buffer<T> {
    /// The slice that `owner` lends, which is asked for once.
    pub fn owned_by(owner: impl AsRef<[T]> + Send + Sync + 'static) -> Self {
        let owner = Arc::new(owner);
        Self { items: NonNull::from((*owner).as_ref()), owner }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        Self { items: NonNull::from(&self[range]), owner: self.owner.clone() }
    }

    /// Lives as long as the memory does, so that a copy elsewhere can be freed with it.
    #[cfg(feature = "gpu")]
    pub fn owner(&self) -> std::sync::Weak<dyn Send + Sync> {
        Arc::downgrade(&self.owner)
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

//! Products over a graph's [`Tiles`].

mod batches;
mod column;
mod loops;

pub(super) use self::batches::batches;
pub(super) use self::column::column;
use crate::storage::graph::Tiles;
use crate::storage::{Buffer, Number};

type Tile<T> = [T; Tiles::SIDE];

/// An item for each source, cut into tiles that any 16-bit column can index.
struct TiledItems<T> {
    items: Buffer<T>,
    /// The items after the last whole tile, padded to one.
    last: Box<Tile<T>>,
}

impl<T: Number> TiledItems<T> {
    fn new(items: Buffer<T>) -> Self {
        let mut last: Box<Tile<T>> = bytemuck::zeroed_box();
        let (_, rest) = items.as_chunks::<{ Tiles::SIDE }>();
        last[..rest.len()].copy_from_slice(rest);
        Self { items, last }
    }

    /// A tile that is about to be read `reads` times.
    fn tile(&self, tile: usize, reads: usize) -> &Tile<T> {
        let items = self.items.as_chunks().0.get(tile).unwrap_or(&self.last);
        loops::warm(items, reads);
        items
    }
}

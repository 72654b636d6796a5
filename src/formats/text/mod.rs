//! Rows of text: cutting a stream into chunks, working out its layout, parsing and writing.

mod cells;
mod chunks;
mod detect;
mod header;
mod layout;
mod numbers;
mod quick;
mod records;
mod sample;
mod write;

pub(super) use cells::{Cells, Kind, utf8};
pub(super) use chunks::{Chunk, Text, endless_row, line_after, lines, may_grow};
pub(super) use layout::Layout;
pub(super) use numbers::{Spelling, plain_integer};
pub(super) use records::{Dialect, Records, Separator};
pub(super) use sample::COMMENT_MARKS;
pub(super) use write::TextWriter;

//! Rows of text: cutting a stream into chunks, working out its layout, parsing and writing.

mod binary;
mod cells;
mod chain;
mod chunks;
mod comments;
mod detect;
mod fast;
mod guess;
mod head;
mod header;
mod ids;
mod layout;
mod missing;
mod numbers;
mod preamble;
mod records;
mod row_checks;
mod sample;
mod scan;
mod separator;
mod stream;
mod write;

pub(super) use cells::{Cells, Kind, as_text, checked_id, utf8};
pub(super) use chain::FileChain;
pub(super) use chunks::{Chunk, Text, endless, filled_lines, line_after, lines, may_grow};
pub(super) use comments::unclear_comment;
pub(super) use fast::FastParser;
pub(super) use guess::Guess;
pub(super) use ids::{is_missing_mark, whole_id};
pub(super) use layout::Layout;
pub(crate) use missing::Missing;
pub(super) use numbers::{NumberStyle, plain_integer};
pub(super) use preamble::Preamble;
pub(super) use records::{Dialect, Records, Separator};
pub(super) use stream::Stream;
pub(super) use write::TextWriter;

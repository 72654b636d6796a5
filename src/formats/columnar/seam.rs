//! Files that were joined end to end, of which the last one's footer would give only some rows.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use crate::error::{Error, Result};

/// Padding, and what the footer does not measure, make the gap larger than the files before the last.
const MOST_SLACK: u64 = 16 << 20;

/// `gap` is the distance to the footer from the end of all that the footer describes. Its offsets
/// count from the last file's start, so that is about where the `seam` would be.
pub(super) fn refuse_joined(mut file: &File, gap: u64, seam: &[u8]) -> Result<()> {
    let (start, mut bytes) = (gap.saturating_sub(MOST_SLACK), Vec::new());
    file.seek(SeekFrom::Start(start))?;
    file.take(gap - start + seam.len() as u64).read_to_end(&mut bytes)?;
    memchr::memmem::find(&bytes, seam).map_or(Ok(()), |_| Err(joined()))
}

pub(super) fn joined() -> Error {
    Error::data("this is several files joined end to end, which the format does not allow")
        .with_help("name their folder, or a pattern such as 'part-*'")
}

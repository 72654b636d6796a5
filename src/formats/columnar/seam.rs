//! Refusing files that were joined with `cat`. The last one's footer would silently give only some rows.

use std::io::{Read, Seek, SeekFrom};

use crate::error::{Error, Result};

/// How far before its expected place the seam is looked for, to allow for padding and unlisted sections.
const MOST_SLACK: u64 = 16 << 20;

/// `gap` is the distance to the footer from the end of all that the footer describes. Its offsets
/// count from the last file's start, so that is about where the `seam` would be.
pub(super) fn refuse_joined(mut file: impl Read + Seek, gap: u64, seam: &[u8]) -> Result<()> {
    let (start, mut bytes) = (gap.saturating_sub(MOST_SLACK), Vec::new());
    file.seek(SeekFrom::Start(start))?;
    file.take(gap - start + seam.len() as u64).read_to_end(&mut bytes)?;
    memchr::memmem::find(&bytes, seam).map_or(Ok(()), |_| Err(joined()))
}

pub(super) fn joined() -> Error {
    Error::data("this is several files joined end to end, which the format does not allow")
        .with_help("name their folder, or a pattern such as 'part-*'")
}

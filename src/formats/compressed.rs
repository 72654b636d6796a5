//! Streams of bytes, which may be compressed.

use std::io::{self, Cursor, Read, Write};

use crate::error::Result;
use crate::monitor::Monitor;

pub(super) type Bytes = Box<dyn Read + Send>;

/// An xz header may ask for 4 GiB. The strongest preset needs 65 MiB.
const MOST_XZ_MEMORY: u64 = 256 << 20;

/// The first `len` bytes, which stay unread.
pub(super) fn peek(bytes: &mut Bytes, len: usize) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    bytes.by_ref().take(len as u64).read_to_end(&mut start)?;
    let rest = std::mem::replace(bytes, Box::new(io::empty()));
    *bytes = Box::new(Cursor::new(start.clone()).chain(rest));
    Ok(start)
}

/// The plain bytes, and whether they were compressed.
pub(super) fn decompressed(mut bytes: Bytes) -> io::Result<(Bytes, bool)> {
    use liblzma::stream::{CONCATENATED, Stream};
    let plain: Bytes = match peek(&mut bytes, 10)?[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(bytes)),
        // The second is the frame that parallel compressors put first.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50, 0x2a, 0x4d, 0x18, ..] => Box::new(zstd::Decoder::new(bytes)?),
        [b'B', b'Z', b'h', _, ref block @ ..] if matches!(block, b"1AY&SY" | b"\x17rE8P\x90") => {
            Box::new(bzip2::read::MultiBzDecoder::new(bytes))
        }
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            let stream = Stream::new_stream_decoder(MOST_XZ_MEMORY, CONCATENATED)?;
            Box::new(liblzma::read::XzDecoder::new_stream(bytes, stream))
        }
        _ => return Ok((bytes, false)),
    };
    Ok((plain, true))
}

/// A copy that can be cancelled.
pub(super) fn copy_all(from: &mut impl Read, to: &mut impl Write, monitor: &Monitor) -> Result<()> {
    while io::copy(&mut from.by_ref().take(1 << 20), to)? > 0 {
        monitor.check()?;
    }
    Ok(())
}

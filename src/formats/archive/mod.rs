//! The one graph in a zip or tar archive, which is read where it lies.

mod choose;

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use self::choose::choose;
use super::compressed::{Bytes, copy_all, decompressed};
use super::foreign;
use crate::error::{Error, Result};
use crate::monitor::Monitor;

const MOST_MEMBERS: usize = 10_000;
/// What a tar archive may say about one member. The library holds all of it in memory.
const MOST_HEADER_BYTES: u64 = 32 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Archive {
    Zip,
    /// With or without compression.
    Tar,
}

impl Archive {
    pub fn of(start: &[u8]) -> Option<Self> {
        const TAR_MAGIC_AT: usize = 257;
        if start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06") {
            return Some(Self::Zip);
        }
        matches!(start.get(TAR_MAGIC_AT..)?.first_chunk()?, b"ustar\x0000" | b"ustar  \0")
            .then_some(Self::Tar)
    }

    /// The member that holds the graph: what messages call it, and its bytes.
    pub fn graph(self, file: File, name: &Path, monitor: &Monitor) -> Result<(PathBuf, Bytes)> {
        let pick = |members: &[String]| {
            let chosen = choose(members)?;
            if members.len() > 1 {
                monitor.note_on(name, format_args!("reading `{}`", members[chosen]));
            }
            Ok((chosen, name.join(members[chosen].trim_start_matches('/'))))
        };
        match self {
            Self::Zip => zip_member(file, pick),
            Self::Tar => tar_member(file, pick, monitor),
        }
    }
}

fn zip_member(
    mut file: File,
    pick: impl Fn(&[String]) -> Result<(usize, PathBuf)>,
) -> Result<(PathBuf, Bytes)> {
    let damaged = |error: ZipError| Error::data(error.to_string()).with_help("is the archive cut short?");
    let mut archive = ZipArchive::new(BufReader::new(&file)).map_err(damaged)?;
    check_members(archive.len())?;
    let (mut indices, mut names) = (Vec::new(), Vec::new());
    for index in 0..archive.len() {
        let member = archive.by_index_data(index).map_err(damaged)?;
        let name = member.name().map_err(damaged)?.replace('\\', "/");
        foreign::refuse_zipped(&name)?;
        if member.is_file() {
            indices.push(index);
            names.push(name);
        }
    }
    let (chosen, name) = pick(&names)?;
    let member = archive.by_index_raw(indices[chosen]).map_err(damaged)?;
    let (method, len, crc) = (member.compression(), member.compressed_size(), member.crc32());
    let is_readable =
        !member.encrypted() && [CompressionMethod::STORE, CompressionMethod::DEFLATE].contains(&method);
    let Some(start) = member.data_start().filter(|_| is_readable) else {
        let error = Error::data("this member is encrypted, or compressed otherwise than with Deflate");
        return Err(error.in_file(name).with_help("unpack it"));
    };
    drop(member);
    file.seek(SeekFrom::Start(start))?;
    let packed = file.take(len);
    let bytes: Bytes = if method == CompressionMethod::STORE {
        Box::new(packed)
    } else {
        Box::new(DeflateDecoder::new(packed))
    };
    Ok((name, Box::new(Checked { bytes: CrcReader::new(bytes), crc })))
}

/// A member of a zip archive. The library's own reader borrows the archive, and so cannot outlive this module.
struct Checked {
    bytes: CrcReader<Bytes>,
    crc: u32,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.bytes.read(buffer)? {
            0 if !buffer.is_empty() && self.bytes.crc().sum() != self.crc => Err(io::Error::new(
                io::ErrorKind::InvalidData,
                "the archive is damaged: its checksum differs",
            )),
            len => Ok(len),
        }
    }
}

/// A tar archive has no index, so a first pass lists it. That also shows it to be whole.
fn tar_member(
    mut file: File,
    pick: impl Fn(&[String]) -> Result<(usize, PathBuf)>,
    monitor: &Monitor,
) -> Result<(PathBuf, Bytes)> {
    let (plain, _) = decompressed(Box::new(file.try_clone()?))?;
    let allowed = Cell::new(MOST_HEADER_BYTES);
    let mut archive = tar::Archive::new(LimitedReader { bytes: plain, allowed: &allowed });
    let (mut places, mut names) = (Vec::new(), Vec::new());
    for (index, member) in archive.entries()?.enumerate() {
        check_members(index + 1)?;
        let mut member = member?;
        if member.header().entry_type().is_file() {
            places.push((member.raw_file_position(), member.size()));
            names.push(String::from_utf8_lossy(&member.path_bytes()).into_owned());
        }
        allowed.set(u64::MAX);
        copy_all(&mut member, &mut io::sink(), monitor)?;
        if u64::MAX - allowed.replace(MOST_HEADER_BYTES) < member.header().entry_size()? {
            return Err(Error::data("the archive is cut short"));
        }
    }
    copy_all(&mut archive.into_inner().bytes, &mut io::sink(), monitor)?;

    let (chosen, name) = pick(&names)?;
    let (start, len) = places[chosen];
    file.rewind()?;
    let (mut plain, _) = decompressed(Box::new(file))?;
    copy_all(&mut plain.by_ref().take(start), &mut io::sink(), monitor)?;
    Ok((name, Box::new(plain.take(len))))
}

/// Bytes of which only so many may be read.
struct LimitedReader<'a> {
    bytes: Bytes,
    allowed: &'a Cell<u64>,
}

impl Read for LimitedReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.bytes.read(buffer)?;
        let left = self.allowed.get().checked_sub(len as u64);
        self.allowed.set(left.ok_or_else(|| io::Error::other("a member's header is too long"))?);
        Ok(len)
    }
}

fn check_members(count: usize) -> Result<()> {
    if count <= MOST_MEMBERS {
        return Ok(());
    }
    Err(Error::data(format!("this archive has more than {MOST_MEMBERS} members")).with_help("unpack it"))
}

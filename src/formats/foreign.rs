//! Formats that graphq does not read, which it names rather than take for rows of text.

use std::path::Path;

use super::ending::plain_extension;
use super::text::lines;
use crate::error::{Error, Result};

const WEB_PAGE: &str = "a web page in HTML";
const EXPORT: &str = "export its edges as CSV or Parquet";
const CONVERT: &str = "save it as GraphML or as an edge list";
const UNPACK: &str = "unpack it; gzip, zstd, bzip2, xz, zip and tar are read directly, and so is a pipe";
const DOWNLOAD: &str = "download the data itself";

/// A format, by the starts that its files may have, or by their endings.
struct Foreign {
    name: &'static str,
    starts: &'static [&'static [u8]],
    endings: &'static [&'static str],
    help: &'static str,
}

const fn foreign(
    name: &'static str,
    starts: &'static [&'static [u8]],
    endings: &'static [&'static str],
    help: &'static str,
) -> Foreign {
    Foreign { name, starts, endings, help }
}

const BINARY: &[Foreign] = &[
    foreign("an Excel workbook or another Office file", &[b"\xd0\xcf\x11\xe0"], &[], EXPORT),
    foreign("an SQLite database", &[b"SQLite format 3\0"], &[], EXPORT),
    foreign(
        "a Python pickle",
        &[b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"],
        &["gpickle", "pickle", "pkl"],
        EXPORT,
    ),
    foreign("in HDF5 format", &[b"\x89HDF\r\n"], &[], EXPORT),
    foreign("a NumPy array", &[b"\x93NUMPY"], &[], EXPORT),
    foreign(
        "a MATLAB file",
        &[b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT"],
        &[],
        "write its matrix as Matrix Market",
    ),
    foreign("R data", &[b"RDX2\n", b"RDX3\n", b"X\n\0\0\0"], &[], EXPORT),
    foreign("in Avro format", &[b"Obj\x01"], &[], EXPORT),
    foreign("in ORC format", &[], &["orc"], EXPORT),
    foreign("a DuckDB database", &[], &["duckdb"], EXPORT),
    foreign("in graph-tool's format", &[b"\xe2\x9b\xbe gt"], &[], CONVERT),
    foreign("a PDF document", &[b"%PDF-"], &[], DOWNLOAD),
    foreign("an image", &[b"\x89PNG", b"\xff\xd8\xff"], &[], DOWNLOAD),
    foreign("a 7z archive", &[b"7z\xbc\xaf\x27\x1c"], &[], UNPACK),
    foreign("a RAR archive", &[b"Rar!\x1a\x07"], &[], UNPACK),
    foreign("compressed with LZ4", &[b"\x04\x22\x4d\x18"], &[], UNPACK),
    foreign("compressed with LZMA", &[b"\x5d\0\0"], &[], UNPACK),
    foreign("compressed with `compress`", &[b"\x1f\x9d"], &[], UNPACK),
    foreign("a zip archive, compressed again", &[b"PK\x03\x04"], &[], UNPACK),
    foreign("Parquet, compressed again", &[b"PAR1\x15"], &[], "decompress it"),
];

/// Their starts are in lower case.
const TEXT: &[Foreign] = &[
    foreign(WEB_PAGE, &[b"<!doctype html", b"<html"], &[], DOWNLOAD),
    foreign("a Git LFS pointer", &[b"version https://git-lfs"], &[], "fetch the data with `git lfs pull`"),
    foreign(
        "RDF",
        &[b"@prefix ", b"@base "],
        &["jsonld", "n3", "nq", "nt", "owl", "rdf", "trig", "ttl"],
        EXPORT,
    ),
    foreign(
        "in graph6 format",
        &[b">>graph6<<", b">>sparse6<<", b">>digraph6<<"],
        &["d6", "g6", "s6"],
        CONVERT,
    ),
    foreign("in LEDA format", &[b"leda.graph"], &["gw", "leda"], CONVERT),
    foreign("in UCINET's DL format", &[b"dl n=", b"dl n =", b"dl\n", b"dl\r"], &[], CONVERT),
    foreign("in GUESS's GDF format", &[b"nodedef>"], &["gdf"], CONVERT),
    foreign("in Netdraw's VNA format", &[b"*node data"], &["vna"], CONVERT),
    foreign("in Tulip's format", &[b"(tlp "], &["tlp"], CONVERT),
    foreign("in Ligra's format", &[b"adjacencygraph", b"weightedadjacencygraph"], &[], CONVERT),
    foreign("in LGL format", &[], &["lgl"], CONVERT),
    foreign("in Trivial Graph Format", &[], &["tgf"], CONVERT),
    foreign("YAML", &[b"%yaml "], &["yaml", "yml"], CONVERT),
];

/// Refuses what cannot be text.
pub(super) fn refuse_binary(start: &[u8], name: &Path) -> Result<()> {
    refuse(BINARY, start, name)
}

/// Refuses text whose rows are not edges.
pub(super) fn refuse_text(start: &[u8], name: &Path) -> Result<()> {
    // N-Triples has no banner.
    let first = lines(start).find(|line| !line.is_empty() && !line.starts_with(b"#")).unwrap_or_default();
    if first.starts_with(b"<") && first.trim_ascii_end().ends_with(b" .") {
        return Err(refusal("RDF", EXPORT));
    }
    refuse(TEXT, &start.trim_ascii_start().to_ascii_lowercase(), name)
}

/// Refuses a zip archive whose members show it to be a document.
pub(super) fn refuse_zipped(member: &str) -> Result<()> {
    match member {
        "xl/workbook.xml" | "xl/workbook.bin" => Err(refusal("an Excel workbook", EXPORT)),
        "[Content_Types].xml" => Err(refusal("an Excel workbook or another Office file", EXPORT)),
        "META-INF/manifest.xml" => Err(refusal("an OpenDocument file", EXPORT)),
        "Project_xml" => Err(refusal("a Gephi project", CONVERT)),
        _ if member.ends_with(".npy") => Err(refusal("an archive of NumPy arrays", EXPORT)),
        _ => Ok(()),
    }
}

fn refuse(formats: &[Foreign], start: &[u8], name: &Path) -> Result<()> {
    let ending = plain_extension(name);
    let by_start = formats.iter().find(|format| format.starts.iter().any(|magic| start.starts_with(magic)));
    let found = by_start.or_else(|| formats.iter().find(|format| format.endings.contains(&&*ending)));
    found.map_or(Ok(()), |format| Err(refusal(format.name, format.help)))
}

pub(super) fn web_page() -> Error {
    refusal(WEB_PAGE, DOWNLOAD)
}

pub(super) fn refusal(what: &str, help: &str) -> Error {
    Error::data(format!("this file is {what}, which graphq does not read")).with_help(help)
}

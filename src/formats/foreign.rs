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

/// A format's name, the magic bytes and the endings that show it, and what the user can do.
type Foreign = (&'static str, &'static [&'static [u8]], &'static [&'static str], &'static str);

const BINARY: &[Foreign] = &[
    ("an Excel workbook or another Office file", &[b"\xd0\xcf\x11\xe0"], &[], EXPORT),
    ("an SQLite database", &[b"SQLite format 3\0"], &[], EXPORT),
    (
        "a Python pickle",
        &[b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"],
        &["gpickle", "pickle", "pkl"],
        EXPORT,
    ),
    ("in HDF5 format", &[b"\x89HDF\r\n"], &[], EXPORT),
    ("a NumPy array", &[b"\x93NUMPY"], &[], EXPORT),
    ("a MATLAB file", &[b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT"], &[], "write its matrix as Matrix Market"),
    ("R data", &[b"RDX2\n", b"RDX3\n", b"X\n\0\0\0"], &[], EXPORT),
    ("in Avro format", &[b"Obj\x01"], &[], EXPORT),
    ("in ORC format", &[], &["orc"], EXPORT),
    ("a DuckDB database", &[], &["duckdb"], EXPORT),
    ("in graph-tool's format", &[b"\xe2\x9b\xbe gt"], &[], CONVERT),
    ("a PDF document", &[b"%PDF-"], &[], DOWNLOAD),
    ("an image", &[b"\x89PNG", b"\xff\xd8\xff"], &[], DOWNLOAD),
    ("a 7z archive", &[b"7z\xbc\xaf\x27\x1c"], &[], UNPACK),
    ("a RAR archive", &[b"Rar!\x1a\x07"], &[], UNPACK),
    ("compressed with LZ4", &[b"\x04\x22\x4d\x18"], &[], UNPACK),
    ("compressed with LZMA", &[b"\x5d\0\0"], &[], UNPACK),
    ("compressed with `compress`", &[b"\x1f\x9d"], &[], UNPACK),
    ("a zip archive, compressed again", &[b"PK\x03\x04"], &[], UNPACK),
    ("Parquet, compressed again", &[b"PAR1\x15"], &[], "decompress it"),
];

/// Their starts are in lower case.
const TEXT: &[Foreign] = &[
    (WEB_PAGE, &[b"<!doctype html", b"<html"], &[], DOWNLOAD),
    ("a Git LFS pointer", &[b"version https://git-lfs"], &[], "fetch the data with `git lfs pull`"),
    ("RDF", &[b"@prefix ", b"@base "], &["jsonld", "n3", "nq", "nt", "owl", "rdf", "trig", "ttl"], EXPORT),
    ("in graph6 format", &[b">>graph6<<", b">>sparse6<<", b">>digraph6<<"], &["d6", "g6", "s6"], CONVERT),
    ("in LEDA format", &[b"leda.graph"], &["gw", "leda"], CONVERT),
    ("in UCINET's DL format", &[b"dl n=", b"dl n =", b"dl\n", b"dl\r"], &[], CONVERT),
    ("in GUESS's GDF format", &[b"nodedef>"], &["gdf"], CONVERT),
    ("in Netdraw's VNA format", &[b"*node data"], &["vna"], CONVERT),
    ("in Tulip's format", &[b"(tlp "], &["tlp"], CONVERT),
    ("in Ligra's format", &[b"adjacencygraph", b"weightedadjacencygraph"], &[], CONVERT),
    ("in LGL format", &[], &["lgl"], CONVERT),
    ("in Trivial Graph Format", &[], &["tgf"], CONVERT),
    ("YAML", &[b"%yaml "], &["yaml", "yml"], CONVERT),
];

/// Refuses what cannot be text.
pub(super) fn refuse_binary(name: &Path, start: &[u8]) -> Result<()> {
    refuse(BINARY, start, name)
}

/// Refuses text whose rows are not edges.
pub(super) fn refuse_text(name: &Path, start: &[u8]) -> Result<()> {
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
    let by_start = formats.iter().find(|(_, starts, ..)| starts.iter().any(|magic| start.starts_with(magic)));
    let found = by_start.or_else(|| formats.iter().find(|(_, _, endings, _)| endings.contains(&&*ending)));
    found.map_or(Ok(()), |(name, .., help)| Err(refusal(name, help)))
}

pub(super) fn web_page() -> Error {
    refusal(WEB_PAGE, DOWNLOAD)
}

pub(super) fn refusal(what: &str, help: &str) -> Error {
    Error::data(format!("this file is {what}, which graphq does not read")).with_help(help)
}

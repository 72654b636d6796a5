//! Telling the graph in an archive from what comes with it.

use std::path::Path;

use crate::error::{Error, Result};
use crate::formats::ending::plain_extension;
use crate::formats::messages::abridged;

const NOTES: &[&str] = &[
    "authors",
    "changelog",
    "citation",
    "copying",
    "licence",
    "license",
    "manifest",
    "meta",
    "metadata",
    "notes",
    "notice",
    "readme",
];
const DOCUMENT_ENDINGS: &[&str] = &[
    "bib",
    "doc",
    "docx",
    "htm",
    "html",
    "ini",
    "jpeg",
    "jpg",
    "md",
    "pdf",
    "png",
    "properties",
    "rst",
    "rtf",
    "svg",
];
/// Pajek's partitions, vectors and permutations, and Network Repository's labels.
const ATTRIBUTE_ENDINGS: &[&str] = &["clu", "per", "vec", "nam", "node_labels", "node_attrs", "link_labels"];
/// Formats whose files come with a `.txt` of the same name, which describes them.
const DESCRIBED_ENDINGS: &[&str] = &["gexf", "gml", "graphml", "mtx", "net", "paj"];

/// The index of the only member that may be a graph.
pub(super) fn choose(members: &[String]) -> Result<usize> {
    let all = 0..members.len();
    let mut candidates: Vec<usize> = all.clone().filter(|&at| !is_aside(&members[at])).collect();
    let paths = || candidates.iter().map(|&at| Path::new(&members[at]));
    let main = paths().find(|main| paths().all(|other| other == *main || accompanies(other, main)));
    if let Some(main) = main {
        candidates.retain(|&at| Path::new(&members[at]) == main);
    }
    let quoted = |at: usize| format!("`{}`", members[at]);
    let listed = |indices: Vec<usize>| abridged(&Vec::from_iter(indices.into_iter().map(quoted)));
    match candidates[..] {
        [only] => Ok(only),
        [] if members.is_empty() => Err(Error::data("this archive holds no file")),
        [] => Err(Error::data(format!("this archive holds no graph, only {}", listed(all.collect())))),
        _ => Err(Error::data(format!("this archive holds several files of data: {}", listed(candidates)))
            .with_help("unpack it, and name the one to read")),
    }
}

/// Whether a member is a note, or what an operating system leaves.
fn is_aside(member: &str) -> bool {
    let name = file_name(Path::new(member));
    let (stem, ending) = (name.split('.').next().unwrap_or_default(), plain_extension(Path::new(member)));
    // KONECT puts the graph's name where an ending would be.
    let has_ending = |endings: &[&str]| stem != "out" && endings.contains(&&*ending);
    member.split('/').any(|part| part == "__MACOSX" || part.starts_with('.') && !matches!(part, "." | ".."))
        || NOTES.contains(&stem)
        || name.contains("readme")
        || name == "thumbs.db"
        || has_ending(DOCUMENT_ENDINGS)
        || has_ending(ATTRIBUTE_ENDINGS)
}

/// Whether the layout of a known collection shows `other` to tell more about the graph in `main`.
fn accompanies(other: &Path, main: &Path) -> bool {
    let (name, main_name, main_ending) = (file_name(other), file_name(main), plain_extension(main));
    let stem = main_name.rsplit_once('.').map_or("", |(stem, _)| stem);
    let is_konect = main_name.starts_with("out.") && (name.starts_with("ent.") || name.starts_with("rel."));
    let is_suite_sparse = main_ending == "mtx"
        && main.parent().is_some_and(|folder| file_name(folder) == stem)
        && name.starts_with(&format!("{stem}_"));
    let is_description = DESCRIBED_ENDINGS.contains(&&*main_ending) && name == format!("{stem}.txt");
    is_konect || is_suite_sparse || is_description
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

//! The formats whose vertices and edges have attributes.
//!
//! Such a file may say only at its end whether it is directed, which attribute is the weight, or what its
//! vertices are called. So each parser fills a [`Draft`](draft::Draft), which settles these for them all.

mod cursor;
pub(super) mod dot;
mod draft;
mod edges;
mod gexf;
pub(super) mod gml;
mod graphml;
pub(super) mod json;
pub(super) mod multiline;
pub(super) mod networkx;
pub(super) mod pajek;
mod properties;
mod spool;
mod tokens;
mod vertices;
mod words;
pub(super) mod xml;

use std::borrow::Cow;

pub(super) use self::gexf::Gexf;
pub(super) use self::graphml::Graphml;
use crate::error::{Error, Result};

/// How deep lists, subgraphs and elements may nest.
const DEEPEST: usize = 128;

fn check_depth(depth: usize) -> Result<()> {
    if depth <= DEEPEST {
        Ok(())
    } else {
        Err(Error::data(format!("this is nested more than {DEEPEST} deep")))
    }
}

fn second_graph() -> Error {
    Error::data("a second graph starts here").with_help("put each graph in a file of its own")
}

/// Text with XML's character references resolved. GML and Pajek files also hold bare ampersands, which stay.
fn without_references(text: &[u8]) -> Cow<'_, [u8]> {
    let Some(first) = memchr::memchr(b'&', text) else { return text.into() };
    let mut plain = text[..first].to_vec();
    for piece in text[first + 1..].split(|&byte| byte == b'&') {
        let resolved = memchr::memchr(b';', piece).and_then(|end| {
            let reference = format!("&{}", str::from_utf8(&piece[..=end]).ok()?);
            Some((quick_xml::escape::unescape(&reference).ok()?.into_owned(), &piece[end + 1..]))
        });
        let (start, rest) = resolved.unwrap_or_else(|| ("&".into(), piece));
        plain.extend(start.bytes().chain(rest.iter().copied()));
    }
    plain.into()
}

//! How a program is refused: always with a place, and with what to do.

use std::collections::HashSet;

use super::Name;
use crate::error::{Error, Result, Span};
use crate::message::Message;

pub(crate) fn refuse(span: &Span, message: impl Into<String>, help: impl Into<Message>) -> Error {
    Error::program(message).at(span).with_help(help)
}

/// Refuses the second of two things of one kind, such as a "column", that share a name.
pub(crate) fn require_distinct<'a>(names: impl IntoIterator<Item = &'a Name>, what: &str) -> Result<()> {
    let mut seen = HashSet::new();
    let Some(Name { text, span }) = names.into_iter().find(|name| !seen.insert(&name.text)) else {
        return Ok(());
    };
    Err(refuse(span, format!("an earlier {what} is also called `{text}`"), "give each a name of its own"))
}

/// The known name that `name` is most likely a misspelling of, as a question.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    // Comparing takes quadratic time, and nobody types a longer name.
    const LONGEST: usize = 256;
    let known = known.into_iter().filter(|other| other.len().max(name.len()) <= LONGEST);
    let distance = |other: &str| strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase());
    let (edits, closest) = known.map(|other| (distance(other), other)).min()?;
    (edits <= name.len() / 3).then(|| format!("did you mean `{closest}`?"))
}

/// The nearest known name, or else all of them after `introduction`.
pub(crate) fn suggestion<'a>(
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
    introduction: &str,
) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    nearest(name, known.iter().copied()).unwrap_or_else(|| format!("{introduction}: {}", known.join(", ")))
}

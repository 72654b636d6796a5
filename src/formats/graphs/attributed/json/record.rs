//! A JSON object or array that describes one vertex or edge.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::{Error, Result};
use crate::formats::ReadOptions;
use crate::formats::columns::{EdgeColumns, Preview, Wanted};
use crate::formats::direction::Direction;
use crate::formats::graphs::attributed::draft::Draft;
use crate::formats::graphs::attributed::edges::{Edges, check_attributes};
use crate::formats::graphs::attributed::properties::Form;
use crate::formats::messages::shown;
use crate::formats::text::NumberStyle;

/// The keys under which Cytoscape, graphology and others keep the attributes.
const WRAPPERS: [&str; 4] = ["data", "attributes", "metadata", "properties"];
const ITEM_NAMES: [&str; 3] = ["source", "target", "weight"];

/// Keys, and their values as they are spelled.
pub(super) struct Record<'a>(pub Vec<(Cow<'a, str>, &'a str)>);

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Deserialize<'a> for Record<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Fields)
    }
}

struct Fields;

impl<'a> Visitor<'a> for Fields {
    type Value = Record<'a>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Record<'a>, A::Error> {
        let mut record = Record(Vec::with_capacity(4));
        while let Some((Key(key), value)) = map.next_entry::<_, &RawValue>()? {
            record.push(key, value.get())?;
        }
        Ok(record)
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<Record<'a>, A::Error> {
        let mut record = Record(Vec::with_capacity(4));
        while let Some(value) = items.next_element::<&RawValue>()?.map(RawValue::get) {
            let key = match ITEM_NAMES.get(record.0.len()) {
                Some(&"weight") if value.starts_with('{') => WRAPPERS[0].into(),
                Some(&name) => name.into(),
                None => return Err(serde::de::Error::custom("an array for an edge has two or three items")),
            };
            record.push(key, value)?;
        }
        Ok(record)
    }
}

impl<'a> Record<'a> {
    /// The record that starts `text` and its length, unless the text is blank.
    #[inline]
    pub fn first(text: &'a [u8]) -> serde_json::Result<Option<(Self, usize)>> {
        let mut values = serde_json::Deserializer::from_slice(text).into_iter();
        Ok(values.next().transpose()?.map(|record| (record, values.byte_offset())))
    }

    /// The first of the records that start `text`, with or without commas between them.
    pub fn sample(mut text: &'a [u8]) -> Vec<Self> {
        let next = || {
            let (record, len) = Self::first(text).ok()??;
            text = text[len..].trim_ascii_start();
            text = text.strip_prefix(b",").unwrap_or(text);
            record.unwrapped().ok()
        };
        std::iter::from_fn(next).take(Preview::ROWS).collect()
    }

    #[inline]
    fn push<E: serde::de::Error>(&mut self, key: Cow<'a, str>, value: &'a str) -> Result<(), E> {
        self.0.push((key, value));
        check_attributes(self.0.len()).map_err(|error| E::custom(error.message()))
    }

    /// With the contents of its wrappers in their place.
    #[inline]
    pub fn unwrapped(mut self) -> Result<Self> {
        for at in (0..self.0.len()).rev() {
            if self.0[at].1.starts_with('{') && WRAPPERS.contains(&&*self.0[at].0) {
                let inner: Self =
                    serde_json::from_str(self.0.remove(at).1).map_err(|error| malformed(&error))?;
                self.0.extend(inner.0);
            }
        }
        Ok(self)
    }

    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|(found, _)| found == key).map(|&(_, value)| value)
    }

    pub fn keys(&self) -> Vec<String> {
        self.0.iter().map(|(key, _)| key.to_string()).collect()
    }
}

/// The keys of an edge's source and target.
pub(super) struct Ends {
    keys: [String; 2],
    /// Whether an array is an id, as networkx writes a tuple.
    takes_tuples: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Source,
    Target,
    /// With some values, such a key gives the edge's direction.
    Direction,
    Attribute,
}

impl Ends {
    /// Chooses among the keys of the first of the edges that start `head`, as among a header's names.
    pub fn choose(head: &[u8], is_in_document: bool, draft: &mut Draft) -> Result<Self> {
        let (sample, chosen) = (Record::sample(head), draft.context.options.columns.as_deref());
        let header = sample.first().map(Record::keys).unwrap_or_default();
        let preview = |at: usize| {
            // In node-link data, the names alone decide.
            let values = sample
                .iter()
                .filter(|_| !is_in_document)
                .filter_map(|record| text(record.get(&header[at])?).ok());
            Preview(values.map(|value| shown(value.as_bytes())).collect())
        };
        Wanted::edges(chosen)?;
        // The weight is chosen at the end, as the first edge may lack it. Directions are read edge by edge.
        let columns = chosen.map(|names| names[..2].to_vec());
        let options = ReadOptions { columns, undirected: true, ..ReadOptions::default() };
        let roles = EdgeColumns::choose(&options, Some(&header), header.len(), &preview)?.roles();
        let ends = [roles[0], roles[1]];
        draft.set_header(&header, ends, preview);
        Ok(Self { keys: ends.map(|at| header[at].clone()), takes_tuples: is_in_document })
    }

    pub fn role(&self, key: &str) -> Role {
        match key {
            _ if key == self.keys[0] => Role::Source,
            _ if key == self.keys[1] => Role::Target,
            "directed" | "undirected" | "type" | "Type" => Role::Direction,
            _ => Role::Attribute,
        }
    }

    pub fn open_edge(&self, record: &Record, line: u64, edges: &mut Edges) -> Result<()> {
        let (mut source, mut target, mut direction) = (None, None, Direction::Unstated);
        for &(ref key, value) in &record.0 {
            match self.role(key) {
                Role::Source if source.is_none() => source = Some(value),
                Role::Target if target.is_none() => target = Some(value),
                Role::Direction if let Some(own) = direction_of(key, value) => direction = own,
                _ => edges.set(key.as_bytes(), text(value)?.as_bytes(), form_of(value), line)?,
            }
        }
        let end = |value: Option<_>, key: &str| match value {
            Some(value) => id(value, self.takes_tuples),
            None => Err(Error::data(format!("this edge has no `{key}`"))),
        };
        let (source, target) = (end(source, &self.keys[0])?, end(target, &self.keys[1])?);
        edges.open([source.as_bytes(), target.as_bytes()], direction, line)
    }
}

fn direction_of(key: &str, value: &str) -> Option<Direction> {
    let is = |word: &str| value.trim_matches(['"', ' ']).eq_ignore_ascii_case(word);
    let words = match key {
        "directed" => ["true", "false"],
        "undirected" => ["false", "true"],
        _ => ["directed", "undirected"],
    };
    words.into_iter().position(is).map(|at| Direction::of(at == 0))
}

pub(super) fn form_of(value: &str) -> Form {
    match value {
        "null" => Form::Null,
        _ if value.starts_with(['"', '[', '{']) => Form::Quoted,
        _ => Form::Bare,
    }
}

/// What a string holds, or any other value as it is spelled.
#[inline]
pub(super) fn text(value: &str) -> Result<Cow<'_, str>> {
    match value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inside) if inside.contains('\\') => {
            serde_json::from_str(value).map_err(|error| malformed(&error))
        }
        inside => Ok(inside.unwrap_or(value).into()),
    }
}

/// JSON has one kind of number, so `2.0` is the id `2`.
#[inline]
pub(super) fn id(value: &str, takes_tuples: bool) -> Result<Cow<'_, str>> {
    match value.as_bytes() {
        [b'"', ..] => text(value),
        number @ [b'-' | b'0'..=b'9', ..] => {
            let whole = number
                .ends_with(b"0")
                .then(|| number.contains(&b'.').then(|| NumberStyle::PLAIN.whole(number))?);
            Ok(whole.flatten().map_or(value.into(), |whole| whole.to_string().into()))
        }
        [b'[', ..] if takes_tuples => Ok(serde_json::from_str::<serde_json::Value>(value)
            .map_err(|error| malformed(&error))?
            .to_string()
            .into()),
        other => {
            let message = format!("`{}` is not a vertex: an id is a string or a number", shown(other));
            Err(Error::data(message).with_help("write a record for each edge, with its two ids"))
        }
    }
}

/// The library's message, less its place, which it counts from the start of the value.
pub(super) fn malformed(error: &serde_json::Error) -> Error {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let error = Error::data(format!("bad JSON: {cause:.200}"));
    if cause == "expected value" {
        error.with_help("JSON has no NaN, Infinity or trailing comma, and quotes text with `\"`")
    } else {
        error
    }
}

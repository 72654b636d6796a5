//! What the names of columns say of them.

use crate::error::{Error, Result};
use crate::message::message;

/// Words that are also common vertex names, such as `start` or `u`, are left out on purpose.
const SOURCE: &[&str] = &["source", "src", "from", "origin", "orig", "sender", "node1", "vertex1", "id1"];
const TARGET: &[&str] = &[
    "target",
    "dst",
    "to",
    "dest",
    "destination",
    "tgt",
    "receiver",
    "recipient",
    "node2",
    "vertex2",
    "id2",
];
const WEIGHT: &[&str] = &["weight", "weights", "edgeweight"];
const MEASURE: &[&str] = &["wt", "cost", "distance", "dist", "length", "value", "amount"];
const VERTEX: &[&str] = &["id", "vertex", "node", "name"];
/// `source_id` and `FromNodeId` are spellings of `source` and `from`.
const SUFFIXES: &[&str] = &["", "id", "node", "nodeid", "vertex", "name"];

const DATE: &[&str] = &["date", "datetime", "timestamp", "ts", "unixts", "year", "month", "day", "since"];
/// As in `created_at` and `valid_from`.
const DATE_PREFIXES: &[&str] = &["date", "timestamp", "created", "updated", "valid"];
const CATEGORY: &[&str] = &["type", "kind", "label", "layer", "relation", "predicate", "interaction"];
const IDENTIFIER: &[&str] = &["id", "key", "code", "index", "suid"];
const ROW_NUMBER: &[&str] =
    &["", "id", "index", "idx", "row", "rowid", "rownumber", "n", "no", "nr", "x", "edge", "edgeid"];

/// Letter case, spaces and punctuation do not tell names apart.
pub(super) fn plain(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub(in crate::formats) fn same_name(a: &str, b: &str) -> bool {
    a == b || !plain(a).is_empty() && plain(a) == plain(b)
}

/// `creationDate` and `creation_date` have the same two words.
fn words_of(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    letters
        .chunk_by(|a, b| a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase()))
        .filter(|word| word[0].is_alphabetic())
        .map(|word| String::from_iter(word).to_lowercase())
        .collect()
}

fn has_word(name: &str, words: &[&str]) -> bool {
    words_of(name).iter().any(|word| words.contains(&word.as_str()))
}

/// Whether the last word, which says what kind of thing is named, is one of `words`.
/// Neo4j's types, as in `since:int`, are no part of a name, and `cost_per_day` is no day.
fn ends_in(name: &str, words: &[&str]) -> bool {
    let own = words_of(name.split(':').find(|part| !part.is_empty()).unwrap_or_default());
    own.last().is_some_and(|last| words.contains(&last.as_str())) && !has_word(name, &["per"])
}

/// What pyarrow and Dask call a data frame's index that has no name.
pub(in crate::formats) fn is_unnamed_index(name: &str) -> bool {
    name.starts_with("__index_level_") || name == "__null_dask_index__"
}

/// Whether this is what pandas, Polars or R call a column that came with no name, such as an index.
pub(super) fn is_blank(name: &str) -> bool {
    name.is_empty()
        || is_unnamed_index(name)
        || ["Unnamed: ", "_duplicated_", "..."].iter().any(|it| name.starts_with(it))
}

pub(super) fn is_date(name: &str) -> bool {
    ends_in(name, DATE) || words_of(name).first().is_some_and(|first| DATE_PREFIXES.contains(&first.as_str()))
}

/// A `time` may be a duration, and so a weight, but it is no vertex.
pub(super) fn may_be_vertex(name: &str) -> bool {
    !(is_date(name) || is_weight(name) || ends_in(name, CATEGORY) || has_word(name, &["time"]))
}

pub(super) fn is_identifier(name: &str) -> bool {
    ends_in(name, IDENTIFIER)
}

pub(super) fn may_be_weight(name: &str) -> bool {
    !(is_date(name) || ends_in(name, CATEGORY) || is_identifier(name))
}

/// Whether the name is that of something that edges have: a weight, a date, a category or an id.
pub(in crate::formats) fn is_attribute(name: &str) -> bool {
    !may_be_vertex(name) || plain(name) == "id" || plain(name) == "w"
}

pub(super) fn may_number_rows(name: &str) -> bool {
    ROW_NUMBER.contains(&plain(name).as_str())
}

pub(super) fn is_weight(name: &str) -> bool {
    [WEIGHT, MEASURE].iter().any(|words| words.contains(&plain(name).as_str()))
}

/// Whether the name has one of the words for a source, and whether for a target.
pub(super) fn roles(name: &str) -> [bool; 2] {
    [SOURCE, TARGET].map(|words| has_word(name, words) || !matching(&[name.into()], words).is_empty())
}

pub(super) fn is_usual_end(name: &str) -> bool {
    [SOURCE, TARGET].iter().any(|words| !matching(&[name.into()], words).is_empty())
}

/// Whether this is one of the usual names of a source, a target or a weight.
pub(in crate::formats) fn has_edge_role(name: &str) -> bool {
    is_usual_end(name) || matches!(usual_weight(&[name.into()]), Ok(Some(_)))
}

/// The columns that spell the earliest of `words` that any column spells.
fn matching(header: &[String], words: &[&str]) -> Vec<usize> {
    let names: Vec<String> = header.iter().map(|name| plain(name)).collect();
    let spellings =
        words.iter().flat_map(|word| SUFFIXES.iter().map(move |suffix| format!("{word}{suffix}")));
    let columns = |spelling: String| (0..names.len()).filter(|&at| names[at] == spelling).collect::<Vec<_>>();
    spellings.map(columns).find(|columns| !columns.is_empty()).unwrap_or_default()
}

pub(super) fn only(header: &[String], candidates: Vec<usize>) -> Result<Option<usize>> {
    if let [a, b, ..] = candidates[..] {
        let message = format!("cannot choose between the columns `{}` and `{}`", header[a], header[b]);
        return Err(Error::data(message)
            .with_help(message!("rename one, or for a graph use {}", Columns = "SRC,DST")));
    }
    Ok(candidates.first().copied())
}

pub(super) fn vertex_columns(header: &[String]) -> Vec<usize> {
    matching(header, VERTEX)
}

/// The source and the target, if each has one of the usual names.
pub(in crate::formats) fn usual_ends(header: &[String]) -> Result<Option<[usize; 2]>> {
    let (sources, targets) = (matching(header, SOURCE), matching(header, TARGET));
    if sources.is_empty() || targets.is_empty() {
        return Ok(None);
    }
    Ok(only(header, sources)?.zip(only(header, targets)?).map(Into::into))
}

/// The column with one of the usual names of a weight.
pub(super) fn usual_weight(header: &[String]) -> Result<Option<usize>> {
    let mut weights = matching(header, WEIGHT);
    if weights.is_empty() {
        weights =
            (0..header.len()).filter(|&at| is_weight(&header[at]) || plain(&header[at]) == "w").collect();
    }
    only(header, weights)
}

/// The columns that have a weight's name inside a longer one, like `Distance (km)`.
pub(super) fn longer_weights(header: &[String]) -> Vec<usize> {
    let with = |words| {
        let fits = |&at: &usize| has_word(&header[at], words) && may_be_weight(&header[at]);
        (0..header.len()).filter(fits).collect::<Vec<_>>()
    };
    [WEIGHT, MEASURE].map(with).into_iter().find(|found| !found.is_empty()).unwrap_or_default()
}

/// Whether two names are the same, but for a word of `firsts` in one and of `seconds` in the other.
/// Gives the part that they share.
fn shared_part(names: [&str; 2], firsts: &[&str], seconds: &[&str]) -> Option<String> {
    let without = |name: &str, words: &[&str]| -> Vec<String> {
        let name = plain(name);
        let rests = words.iter().flat_map(|word| [name.strip_prefix(word), name.strip_suffix(word)]);
        rests.flatten().map(String::from).collect()
    };
    let others = without(names[1], seconds);
    without(names[0], firsts).into_iter().find(|rest| others.contains(rest))
}

/// Each (source, target) whose names differ only in their words for those, like `src_ip` and `dst_ip`.
pub(super) fn longer_ends(header: &[String]) -> Vec<[usize; 2]> {
    pairs(header, &[SOURCE, &["start"]].concat(), &[TARGET, &["end"]].concat(), |_| true)
}

/// Whether a row has two such names, and they are unlikely to be those of vertices.
pub(super) fn has_longer_ends(row: &[String]) -> bool {
    let is_word = |shared: &str| shared.len() > 1 && shared.chars().all(char::is_alphabetic);
    !pairs(row, SOURCE, TARGET, is_word).is_empty() || neo4j_ends(row).is_some()
}

fn pairs(header: &[String], firsts: &[&str], seconds: &[&str], fits: fn(&str) -> bool) -> Vec<[usize; 2]> {
    /// Pairing takes quadratic time.
    const MOST: usize = 50;
    let with = |words: &[&str]| {
        let has = |name: String| words.iter().any(|word| name.starts_with(word) || name.ends_with(word));
        (0..header.len()).filter(|&at| has(plain(&header[at]))).take(MOST).collect::<Vec<_>>()
    };
    let targets = with(seconds);
    let all = with(firsts).into_iter().flat_map(|source| targets.iter().map(move |&target| [source, target]));
    all.filter(|&[source, target]| {
        source != target
            && shared_part([&header[source], &header[target]], firsts, seconds).is_some_and(|it| fits(&it))
    })
    .collect()
}

/// Neo4j puts a property's name before these, and an id space after them.
pub(super) fn neo4j_ends(header: &[String]) -> Option<[usize; 2]> {
    let find = |mark| header.iter().position(|name| name.to_uppercase().contains(mark));
    Some([find(":START_ID")?, find(":END_ID")?])
}

/// Whether two names are of one kind of thing, like `protein1` and `protein2`, or `u` and `v`.
pub(super) fn are_twins(first: &str, second: &str) -> bool {
    let differ = |one, other| shared_part([first, second], &[one], &[other]);
    same_name(first, second)
        || [("1", "2"), ("a", "b"), ("1id", "2id")].into_iter().any(|(one, other)| {
            differ(one, other).is_some_and(|shared| shared.len() > "col".len() && shared != "column")
        })
        || [("u", "v"), ("i", "j")].contains(&(&plain(first), &plain(second)))
}

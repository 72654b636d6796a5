//! Which of a file's columns are read.

use std::fmt::Display;

use crate::error::{Error, Result};
use crate::monitor::Monitor;

/// Words that are also common vertex names, such as `start` or `u`, are left out on purpose.
const SOURCE_WORDS: &[&str] = &["source", "src", "from", "origin", "sender", "node1", "vertex1", "id1"];
const TARGET_WORDS: &[&str] = &[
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
const WEIGHT_WORDS: &[&str] = &["w", "wt", "cost", "distance", "dist", "length", "value", "amount"];
const VERTEX_WORDS: &[&str] = &["id", "vertex", "node", "name"];
/// `source_id` and `FromNodeId` are spellings of `source` and `from`.
const SUFFIXES: &[&str] = &["", "id", "node", "nodeid", "vertex", "name"];

/// The columns that a reader is after.
#[derive(Clone, Copy)]
pub(super) enum Wanted<'a> {
    /// A source, a target and perhaps a weight, under their usual names.
    Edges,
    /// The same, by the names or positions that the user gave.
    ChosenEdges(&'a [String]),
    Vertices,
    Table(&'a [String]),
    /// Every column, under a header.
    Everything,
}

impl<'a> Wanted<'a> {
    pub fn edges(chosen: Option<&'a [String]>) -> Result<Self> {
        match chosen {
            None => Ok(Self::Edges),
            Some(chosen) if matches!(chosen.len(), 2 | 3) => Ok(Self::ChosenEdges(chosen)),
            Some(_) => Err(Error::data("--columns takes two or three columns: SRC,DST[,WEIGHT]")),
        }
    }

    /// The fewest columns that will do.
    pub fn least(self) -> usize {
        match self {
            Self::Edges => 2,
            Self::ChosenEdges(names) | Self::Table(names) => names.len(),
            Self::Vertices | Self::Everything => 1,
        }
    }

    /// Whether a row's words show it to be a header.
    pub fn is_named_by(self, row: &[String]) -> bool {
        let has = |name: &String| row.iter().any(|word| same_name(word, name));
        let has_any = |words| !matching(row, words).is_empty();
        let usual = has_any(SOURCE_WORDS) && has_any(TARGET_WORDS);
        match self {
            Self::Edges => usual,
            Self::ChosenEdges(names) => {
                usual || names.iter().any(|name| position(name).is_none() && has(name))
            }
            Self::Vertices => has_any(VERTEX_WORDS),
            Self::Table(names) => usual || names.iter().all(has),
            Self::Everything => false,
        }
    }

    /// The positions to read under the header of `what`, with a note of the choice.
    pub fn choose(self, header: &[String], what: impl Display, monitor: &Monitor) -> Result<Vec<usize>> {
        let positions = self.under_header(header)?;
        if let Some(choice) = self.describe(Some(header), header.len(), &positions) {
            monitor.note(&format!("{what}: {choice}"));
        }
        Ok(positions)
    }

    /// The positions to read under a header.
    pub fn under_header(self, header: &[String]) -> Result<Vec<usize>> {
        let named: Vec<usize> = (0..header.len()).filter(|&index| !header[index].is_empty()).collect();
        let by_name = match self {
            Self::Edges => usual_edges(header)?,
            Self::ChosenEdges(names) => {
                return names.iter().map(|name| chosen(name, Some(header), header.len())).collect();
            }
            Self::Vertices => {
                only(header, matching(header, VERTEX_WORDS))?.or(named.first().copied()).map(|at| vec![at])
            }
            Self::Table(names) => names.iter().map(|name| find(header, name)).collect::<Result<_>>()?,
            Self::Everything => Some(named.clone()),
        };
        by_name.map_or_else(|| self.under_other_names(header, named), Ok)
    }

    fn under_other_names(self, header: &[String], named: Vec<usize>) -> Result<Vec<usize>> {
        let found = abridged(header);
        let Self::Table(names) = self else {
            let misplaced =
                |words, place: usize| matching(header, words).iter().any(|at| named.get(place) != Some(at));
            if matches!(named.len(), 2 | 3) && !misplaced(SOURCE_WORDS, 0) && !misplaced(TARGET_WORDS, 1) {
                return Ok(named);
            }
            return Err(Error::data(format!("cannot tell the source and target among the columns {found}"))
                .with_help("name them with --columns SRC,DST[,WEIGHT]"));
        };
        // A table whose columns have other names than an edge list's usual ones.
        let edges = usual_edges(header).ok().flatten().filter(|edges| edges.len() == named.len());
        let by_position = edges.unwrap_or(named);
        let in_place =
            |(name, &at): (&String, &usize)| !matches!(find(header, name), Ok(Some(found)) if found != at);
        if by_position.len() == names.len() && names.iter().zip(&by_position).all(in_place) {
            return Ok(by_position);
        }
        Err(Error::data(format!(
            "the header has the columns {found}, but the table has {}",
            names.join(", ")
        ))
        .with_help("give the file's columns the table's names; --columns chooses columns for a graph only"))
    }

    /// The positions to read in rows of `width` fields, of which the first `unused` are empty.
    pub fn by_position(self, unused: usize, width: usize) -> Result<Vec<usize>> {
        let count = match self {
            Self::ChosenEdges(names) => return names.iter().map(|name| chosen(name, None, width)).collect(),
            Self::Edges => width.saturating_sub(unused).clamp(2, 3),
            Self::Everything => width - unused,
            _ => self.least(),
        };
        let first = unused.min(width.saturating_sub(count));
        Ok((first..first + count).collect())
    }

    /// Tells the user what was chosen, unless the header already says just that.
    pub fn describe(self, header: Option<&[String]>, width: usize, positions: &[usize]) -> Option<String> {
        let label = |at: usize| {
            header.map_or_else(|| format!("column {}", at + 1), |header| format!("`{}`", header[at]))
        };
        let edge_roles = ["source", "target", "weight"].map(String::from);
        let roles = match self {
            Self::Edges | Self::ChosenEdges(_) => &edge_roles[..],
            Self::Vertices => &["id".to_owned()],
            Self::Table(names) => names,
            Self::Everything => return None,
        };
        let is_ignored =
            |at: &usize| !positions.contains(at) && header.is_none_or(|header| !header[*at].is_empty());
        let ignored: Vec<String> = (0..width).filter(is_ignored).map(label).collect();
        let as_named =
            |header: &[String]| roles.iter().zip(positions).all(|(role, &at)| same_name(role, &header[at]));
        let guessed_weight = matches!(self, Self::Edges) && positions.len() == 3;
        if ignored.is_empty() && header.map_or(!guessed_weight, as_named) {
            return None;
        }
        let read: Vec<_> =
            roles.iter().zip(positions).map(|(role, &at)| format!("{} as {role}", label(at))).collect();
        let rest =
            if ignored.is_empty() { String::new() } else { format!("; ignoring {}", abridged(&ignored)) };
        Some(format!("reading {}{rest}", read.join(", ")))
    }
}

impl Error {
    pub(super) fn in_column(self, name: &str) -> Self {
        self.in_context(format_args!("column `{name}`"))
    }
}

/// Names for a message, which a wide file must not swamp.
fn abridged(names: &[String]) -> String {
    const SHOWN: usize = 30;
    match names.split_at_checked(SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

/// Letter case, spaces and punctuation do not tell names apart.
fn plain(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub(super) fn same_name(a: &str, b: &str) -> bool {
    a == b || !plain(a).is_empty() && plain(a) == plain(b)
}

/// The columns that spell the earliest of `words` that any column spells.
fn matching(header: &[String], words: &[&str]) -> Vec<usize> {
    let names: Vec<String> = header.iter().map(|name| plain(name)).collect();
    let spellings =
        words.iter().flat_map(|word| SUFFIXES.iter().map(move |suffix| format!("{word}{suffix}")));
    let columns = |spelling: String| (0..names.len()).filter(|&at| names[at] == spelling).collect::<Vec<_>>();
    spellings.map(columns).find(|columns| !columns.is_empty()).unwrap_or_default()
}

fn only(header: &[String], candidates: Vec<usize>) -> Result<Option<usize>> {
    if let [a, b, ..] = candidates[..] {
        let message = format!("cannot choose between the columns `{}` and `{}`", header[a], header[b]);
        return Err(
            Error::data(message).with_help("rename one, or for a graph use --columns SRC,DST[,WEIGHT]")
        );
    }
    Ok(candidates.first().copied())
}

fn find(header: &[String], name: &str) -> Result<Option<usize>> {
    let those =
        |test: &dyn Fn(&str) -> bool| (0..header.len()).filter(|&at| test(&header[at])).collect::<Vec<_>>();
    let exact = those(&|word| word == name);
    only(header, if exact.is_empty() { those(&|word| same_name(word, name)) } else { exact })
}

fn usual_edges(header: &[String]) -> Result<Option<Vec<usize>>> {
    let ends = (only(header, matching(header, SOURCE_WORDS))?, only(header, matching(header, TARGET_WORDS))?);
    let (Some(source), Some(target)) = ends else { return Ok(None) };
    let mut weights = matching(header, &["weight", "weights", "edgeweight"]);
    if weights.is_empty() {
        weights =
            (0..header.len()).filter(|&at| WEIGHT_WORDS.contains(&plain(&header[at]).as_str())).collect();
    }
    Ok(Some([source, target].into_iter().chain(only(header, weights)?).collect()))
}

fn position(selector: &str) -> Option<usize> {
    selector.trim().parse().ok()
}

fn chosen(selector: &str, header: Option<&[String]>, width: usize) -> Result<usize> {
    match (position(selector), header) {
        (Some(number), _) if (1..=width).contains(&number) => Ok(number - 1),
        (Some(number), _) => {
            Err(Error::data(format!("there is no column {number}: they are numbered 1 to {width}")))
        }
        (None, Some(header)) => find(header, selector)?.ok_or_else(|| {
            Error::data(format!("there is no column `{selector}` among {}", abridged(header)))
        }),
        (None, None) => Err(Error::data(format!("there is no header, and so no column `{selector}`"))
            .with_help("give --columns positions, counted from 1")),
    }
}

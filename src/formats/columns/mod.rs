//! Which of a file's columns are read.

mod doubts;
mod edges;
mod names;
mod preview;
mod roles;

use std::fmt::Display;

pub(super) use edges::EdgeColumns;
#[cfg(feature = "parquet")]
pub(super) use names::is_unnamed_index;
use names::only;
pub(super) use names::{has_edge_role, is_attribute, same_name, usual_ends};
pub(super) use preview::Preview;
use roles::Candidates;
#[cfg(feature = "parquet")]
pub(super) use roles::unclear_ends;

use super::direction::DIRECTION_COLUMN;
use super::messages::abridged;
use crate::error::{Error, Result};
use crate::message::message;
use crate::monitor::Monitor;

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
            Some(_) => Err(Error::data(message!(
                "{} takes two or three columns: a source, a target and perhaps a weight",
                Columns
            ))),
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

    /// What each of the columns is to the reader.
    pub fn roles(self) -> Vec<String> {
        match self {
            Self::Edges | Self::ChosenEdges(_) => ["source", "target", "weight"].map(String::from).into(),
            Self::Vertices => vec!["id".into()],
            Self::Table(names) => names.into(),
            Self::Everything => Vec::new(),
        }
    }

    /// Whether a row's words show it to be a header.
    pub fn is_named_by(self, row: &[String]) -> bool {
        let is_for_edges = matches!(self, Self::Edges | Self::ChosenEdges(_) | Self::Table(_));
        self.is_plainly_named_by(row) || is_for_edges && names::has_longer_ends(row)
    }

    /// The same, by whole names only.
    pub fn is_plainly_named_by(self, row: &[String]) -> bool {
        let has = |name: &String| row.iter().any(|word| same_name(word, name));
        let usual = || !matches!(names::usual_ends(row), Ok(None));
        match self {
            Self::Edges => usual(),
            Self::ChosenEdges(names) => {
                usual() || names.iter().any(|name| position(name).is_none() && has(name))
            }
            Self::Vertices => !names::vertex_columns(row).is_empty(),
            Self::Table(names) => usual() || names.iter().all(has),
            Self::Everything => false,
        }
    }

    /// The positions to read under the header of `what`, with a note of the choice.
    pub fn choose(self, header: &[String], what: impl Display, monitor: &Monitor) -> Result<Vec<usize>> {
        let positions = self.under_header(header)?;
        if let Some(choice) = self.describe(Some(header), header.len(), &positions, &|_| false) {
            monitor.note(format!("{what}: {choice}"));
        }
        Ok(positions)
    }

    /// The positions to read under a header. For edges, [`EdgeColumns`] also heeds the values.
    pub fn under_header(self, header: &[String]) -> Result<Vec<usize>> {
        let named: Vec<usize> = (0..header.len()).filter(|&at| !names::is_blank(&header[at])).collect();
        match self {
            Self::Edges | Self::ChosenEdges(_) => {
                let candidates = Candidates::new(Some(header), header.len(), &|_| Preview::default());
                Ok(EdgeColumns::among(&candidates, self)?.roles())
            }
            Self::Vertices => {
                let id = only(header, names::vertex_columns(header))?;
                Ok(vec![id.or(named.first().copied()).unwrap_or_default()])
            }
            Self::Table(names) => {
                let by_name: Option<_> =
                    names.iter().map(|name| find(header, name)).collect::<Result<_>>()?;
                by_name.map_or_else(|| under_other_names(names, header, named), Ok)
            }
            Self::Everything => Ok((0..header.len()).filter(|&at| !header[at].is_empty()).collect()),
        }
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
    /// A column that is kept in another way needs no mention.
    pub fn describe(
        self,
        header: Option<&[String]>,
        width: usize,
        positions: &[usize],
        is_kept: &dyn Fn(usize) -> bool,
    ) -> Option<String> {
        let label = |at: usize| {
            header.map_or_else(|| format!("column {}", at + 1), |header| format!("`{}`", header[at]))
        };
        let roles = Some(self.roles()).filter(|roles| !roles.is_empty())?;
        let is_ignored = |at: &usize| {
            !positions.contains(at) && !is_kept(*at) && header.is_none_or(|header| !header[*at].is_empty())
        };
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

/// The position and name of each column but those that are `taken`, and an index that has no name.
pub(super) fn other_columns(
    header: Option<&[String]>,
    width: usize,
    taken: &[usize],
) -> Vec<(usize, String)> {
    let name = |at: usize| header.map_or_else(|| format!("column{}", at + 1), |header| header[at].clone());
    (0..width)
        .filter(|at| !taken.contains(at))
        .map(|at| (at, name(at)))
        .filter(|(_, name)| !names::is_blank(name))
        .collect()
}

/// The columns for a table's `names`, among those that are `named` otherwise.
/// They go by position, except that a source and a target keep their roles.
fn under_other_names(names: &[String], header: &[String], mut named: Vec<usize>) -> Result<Vec<usize>> {
    let ends_in = |names: &[String]| {
        let longer = || <[_; 1]>::try_from(names::longer_ends(names)).ok().map(|[ends]| ends);
        names::usual_ends(names).ok().flatten().or_else(|| names::neo4j_ends(names)).or_else(longer)
    };
    if let Some(ends) =
        ends_in(header).filter(|ends| ends[0] != ends[1] && ends.iter().all(|end| named.contains(end)))
    {
        if named.len() == names.len() + 1 {
            named.pop_if(|&mut last| header[last] == DIRECTION_COLUMN);
        }
        let is_edge_list = named.len() == 3 && matches!(names::usual_weight(header), Ok(Some(_)))
            || named.iter().take(2).all(|at| ends.contains(at));
        let places = ends_in(names).or(is_edge_list.then_some([0, 1]));
        if let Some(places) = places.filter(|places| places[0] != places[1] && named.len() == names.len()) {
            let mut others = std::mem::take(&mut named).into_iter().filter(|at| !ends.contains(at));
            let end_at = |place| places.iter().position(|&it| it == place).map(|end| ends[end]);
            named = (0..names.len()).filter_map(|place| end_at(place).or_else(|| others.next())).collect();
        }
    }
    let in_place =
        |(name, &at): (&String, &usize)| !matches!(find(header, name), Ok(Some(found)) if found != at);
    if named.len() == names.len() && names.iter().zip(&named).all(in_place) {
        return Ok(named);
    }
    let message =
        format!("the header has the columns {}, but the table has {}", abridged(header), names.join(", "));
    Err(Error::data(message).with_help(message!(
        "give the file's columns the table's names; {} chooses columns for a graph only",
        Columns
    )))
}

fn find(header: &[String], name: &str) -> Result<Option<usize>> {
    let those =
        |test: &dyn Fn(&str) -> bool| (0..header.len()).filter(|&at| test(&header[at])).collect::<Vec<_>>();
    let exact = those(&|word| word == name);
    only(header, if exact.is_empty() { those(&|word| same_name(word, name)) } else { exact })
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
            .with_help(message!("give positions, as in {} for the first two", Columns = "1,2"))),
    }
}

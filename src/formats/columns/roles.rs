//! Telling which columns hold the ends and the weight of an edge, where the user has not said.
//!
//! A name decides if there is one. Position decides only if no name and no value speaks against it.

use std::cell::OnceCell;

use super::{Preview, doubts, names};
use crate::error::{Error, Result};
use crate::formats::direction::{DIRECTION_COLUMN, Direction};
use crate::formats::messages::abridged;
use crate::message::message;

pub(super) struct Candidates<'a> {
    pub header: Option<&'a [String]>,
    pub width: usize,
    /// The weight, if the user has named it.
    pub weight: Option<usize>,
    pub(super) previews: Vec<OnceCell<Preview>>,
    pub(super) preview: &'a dyn Fn(usize) -> Preview,
}

/// The source and the target, and any weight.
type Roles = ([usize; 2], Option<usize>);

impl<'a> Candidates<'a> {
    pub fn new(header: Option<&'a [String]>, width: usize, preview: &'a dyn Fn(usize) -> Preview) -> Self {
        Self { header, width, weight: None, previews: (0..width).map(|_| OnceCell::new()).collect(), preview }
    }

    pub fn preview(&self, at: usize) -> &Preview {
        self.previews[at].get_or_init(|| (self.preview)(at))
    }

    pub fn name(&self, at: usize) -> &str {
        self.header.map_or("", |header| &header[at])
    }

    /// What the option `columns` would call a column.
    pub fn selector(&self, at: usize) -> String {
        if self.name(at).is_empty() { (at + 1).to_string() } else { self.name(at).into() }
    }

    /// The column that gives each edge's direction: Gephi's `Type`, or arrows between the ends.
    pub fn direction(&self) -> Option<usize> {
        // Among other words, `directed` alone may be what someone did to a film.
        let has_words = |values: &Preview| {
            values.present().any(|value| Direction::of_word(value.as_bytes()) == Direction::Both)
                || values.all(|value| Direction::of_word(value.as_bytes()) != Direction::Unstated)
        };
        let is_typed =
            |&at: &usize| names::plain(self.name(at)) == DIRECTION_COLUMN && has_words(self.preview(at));
        let is_arrow = |value: &str| Direction::of_arrow(value.as_bytes()) != Direction::Unstated;
        let between_ends = || (self.width > 2 && names::roles(self.name(1)) == [false; 2]).then_some(1);
        (0..self.width).find(is_typed).or_else(|| between_ends().filter(|&at| self.preview(at).all(is_arrow)))
    }

    pub fn ends_and_weight(&self) -> Result<Roles> {
        let Some(header) = self.header else { return self.by_position() };
        let usual = names::usual_ends(header)?.filter(|&ends| ends == [0, 1] || self.hold_vertices(ends));
        if let Some(ends) = usual.or_else(|| names::neo4j_ends(header)) {
            return Ok((ends, self.named_weight(header, ends)?));
        }
        let mut columns = self.data_columns();
        doubts::refuse_matrix(self, &columns)?;
        if columns.len() > 2
            && names::plain(&header[columns[0]]) == "index"
            && self.preview(columns[0]).counts_rows()
        {
            columns.remove(0);
        }
        let paired = self.paired_ends(header, &columns)?;
        let ends = paired.map_or_else(|| self.placed_ends(header, &columns), Ok)?;
        let third = match columns[..] {
            // If only position chose the ends, a third column of text may be the real target. It is read
            // as the weight, so that the file is refused.
            [_, _, third] if !ends.contains(&third) && self.may_be_weight(third) => {
                Some(third).filter(|&at| paired.is_none() || self.preview(at).is_all_numbers())
            }
            _ => None,
        };
        Ok((ends, self.named_weight(header, ends)?.or(third)))
    }

    /// A column of numbers that may be a weight: it is no index, id or date.
    pub fn unread_number(&self, ends: [usize; 2]) -> Option<usize> {
        let is_index = |at: usize| {
            names::is_unnamed_index(self.name(at))
                || at < ends[0].min(ends[1]) && names::is_blank(self.name(at))
        };
        let is_label = |at: usize| {
            let (name, values) = (self.name(at), self.preview(at));
            !name.is_empty() && names::may_number_rows(name) && values.counts_rows()
                || names::is_date(name) && (values.may_be_times() || values.may_be_years())
        };
        (0..self.width)
            .filter(|&at| !ends.contains(&at) && !is_index(at) && !names::is_identifier(self.name(at)))
            .find(|&at| self.preview(at).is_numeric() && !is_label(at))
    }

    /// All but an index, directions, a weight that is named, and empty columns at the left of a spreadsheet.
    fn data_columns(&self) -> Vec<usize> {
        let is_empty = |at: &usize| at + 2 < self.width && self.preview(*at).is_blank();
        let direction = self.direction();
        let others = (0..self.width).filter(|&at| Some(at) != direction && Some(at) != self.weight);
        match self.header {
            Some(header) => others.filter(|&at| !names::is_blank(&header[at])).collect(),
            None => others.skip_while(is_empty).collect(),
        }
    }

    fn by_position(&self) -> Result<Roles> {
        let columns = self.data_columns();
        doubts::refuse_matrix(self, &columns)?;
        match columns[..] {
            [source, target] => Ok(([source, target], None)),
            [source, target, third, ..] => {
                doubts::refuse_shifted_ends(self, [source, target, third])?;
                Ok(([source, target], Some(third).filter(|&at| self.may_be_weight(at))))
            }
            _ => Err(unclear_ends(self.header)),
        }
    }

    /// Two columns whose names go together, like `src_ip` and `dst_ip`, or `gene1` and `gene2`.
    fn paired_ends(&self, header: &[String], columns: &[usize]) -> Result<Option<[usize; 2]>> {
        let mut pairs = names::longer_ends(header);
        pairs.retain(|&ends| columns.len() == 2 || self.hold_vertices(ends));
        // Of three columns, the first may be the weight.
        let is_last_pair =
            matches!(*columns, [_, second, third] if names::are_twins(&header[second], &header[third]));
        let mut leading = columns[usize::from(is_last_pair)..]
            .iter()
            .filter(|&&at| !names::may_number_rows(&header[at]) && names::may_be_vertex(&header[at]));
        if let (Some(&first), Some(&second)) = (leading.next(), leading.next())
            && names::are_twins(&header[first], &header[second])
            && !pairs.contains(&[first, second])
        {
            pairs.push([first, second]);
        }
        match pairs[..] {
            [] => Ok(None),
            [ends] => Ok(Some(ends)),
            _ => Err(unclear_ends(self.header)),
        }
    }

    /// The first two of two or three columns, or else the two that can be vertices and share some.
    fn placed_ends(&self, header: &[String], columns: &[usize]) -> Result<[usize; 2]> {
        let ends = match *columns {
            [source, target] => [source, target],
            [first, second, third] => {
                let is_vertex =
                    |&at: &usize| names::may_be_vertex(&header[at]) && !self.preview(at).is_dates();
                match columns.iter().copied().filter(is_vertex).collect::<Vec<_>>()[..] {
                    [source, target, ..] if target == second => {
                        doubts::refuse_shifted_ends(self, [first, second, third])
                            .map(|()| [source, target])?
                    }
                    [source, target] if self.preview(source).overlap(self.preview(target)) > 0.0 => {
                        [source, target]
                    }
                    _ => return Err(unclear_ends(self.header)),
                }
            }
            _ => return Err(unclear_ends(self.header)),
        };
        let names_an_end = |at: &usize| !ends.contains(at) && names::is_usual_end(&header[*at]);
        match ends.map(|at| names::roles(&header[at])) {
            [[false, true], [true, false]] => Ok([ends[1], ends[0]]),
            [[false, true], _] | [_, [true, false]] => Err(unclear_ends(self.header)),
            _ if columns.iter().any(names_an_end) => Err(unclear_ends(self.header)),
            _ => Ok(ends),
        }
    }

    fn hold_vertices(&self, ends: [usize; 2]) -> bool {
        let preview = || self.preview(ends[0]);
        ends.iter().all(|&at| names::may_be_vertex(self.name(at)))
            && !preview().is_dates()
            && !preview().has_fractions()
    }

    fn may_be_weight(&self, at: usize) -> bool {
        names::may_be_weight(self.name(at))
            && !self.preview(at).is_dates()
            && !self.preview(at).may_be_times()
    }

    fn named_weight(&self, header: &[String], ends: [usize; 2]) -> Result<Option<usize>> {
        if self.weight.is_some() {
            return Ok(self.weight);
        }
        let mut others = header.to_vec();
        ends.into_iter().for_each(|end| others[end].clear());
        Ok(names::usual_weight(&others)?.or_else(|| match names::longer_weights(&others)[..] {
            [at] if self.preview(at).is_all_numbers() && !self.preview(at).0.is_empty() => Some(at),
            _ => None,
        }))
    }
}

pub(in crate::formats) fn unclear_ends(header: Option<&[String]>) -> Error {
    let among = header.map(|header| format!(" among the columns {}", abridged(header)));
    Error::data(format!("cannot tell the source and target{}", among.unwrap_or_default()))
        .with_help(message!("name them and any weight with {}", Columns = "SRC,DST"))
}

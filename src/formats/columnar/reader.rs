//! Reading the chosen columns of a dataset, in parallel and within a few batches of memory.

use std::collections::BTreeSet;
use std::path::Path;

use super::batch::FileBatch;
use super::contents::{Piece, Pieces};
use super::dataset::{Dataset, Member, Origin};
use crate::error::{Error, Result};
use crate::formats::arrow::Survey;
use crate::formats::batches::batch_ranges;
use crate::formats::columns::Wanted;
use crate::formats::gather::TableBuilder;
use crate::formats::text::Kind;
use crate::formats::{TableReader, TypedRows};
use crate::pipeline::in_order;
use crate::storage::{Column, Type};

/// A dictionary-encoded batch that would decode to more text than this is not converted ahead of its
/// turn. The consumer converts it, a slice at a time.
const MOST_COPIED: usize = 8 << 20;

impl Dataset {
    /// Only the wanted columns are read, so the others may be of any type.
    pub fn read_table(&self, name: &Path, reader: TableReader) -> Result<TypedRows> {
        let positions = self.choose(reader.wanted(), name)?;
        let Some(wanted) = reader.types else {
            return self
                .read_columns(&positions, self.types_of(&positions)?.into_iter().collect::<Result<_>>()?);
        };
        let types = positions.iter().zip(wanted).map(|(&at, ty)| self.type_towards(at, ty));
        self.read_columns(&positions, types.collect::<Result<_>>()?)?
            .map(|at, column| column.settled(&wanted[at], reader.options.date_order))
    }

    /// The same for some of the rows. `None` if the other rows have a say in how a column is read.
    #[cfg(feature = "cluster")]
    pub fn read_share(&self, name: &Path, reader: TableReader) -> Result<Option<TypedRows>> {
        let (positions, types) = (self.choose(reader.wanted(), name)?, reader.types.unwrap_or_default());
        let needs_whole = |(&at, wanted)| {
            self.stated_type(at).is_ok_and(|own| crate::formats::arrow::needs_whole(&own, wanted))
        };
        let is_whole = positions.len() != types.len() || positions.iter().zip(types).any(needs_whole);
        (!is_whole).then(|| self.read_columns(&positions, types.into())).transpose()
    }

    /// The columns at `positions`, in just these types.
    pub fn read_columns(&self, positions: &[usize], types: Vec<Type>) -> Result<TypedRows> {
        let (mut table, rows) = (TableBuilder::new(&types), self.rows());
        self.read(positions, &Kind::all_typed(&types), Ok, |columns| table.push(columns, rows))?;
        let (names, rows) = (positions.iter().map(|&at| self.names[at].clone()).collect(), table.finish()?);
        Ok(TypedRows { names, types, rows })
    }

    /// Goes through the values of the columns at `positions`, and keeps none.
    pub(super) fn survey(&self, positions: &[usize]) -> Result<Vec<Survey>> {
        let mut surveys = vec![Survey::default(); positions.len()];
        let members = self.members.iter().filter(|_| !positions.is_empty());
        in_order(
            members.flat_map(|member| pieces(member, positions)),
            |decode| decode(),
            |batch| {
                for (survey, &position) in surveys.iter_mut().zip(positions) {
                    if let Ok(Origin::Stored(at, _)) = batch.member.origin(position) {
                        survey.add(&batch.arrays[at])?;
                    }
                }
                self.monitor.check()
            },
        )?;
        Ok(surveys)
    }

    fn choose(&self, wanted: Wanted, name: &Path) -> Result<Vec<usize>> {
        let (all, stored) = (&self.names[..], &self.names[..self.stored]);
        // Partition columns do not count against a table that takes the others by position.
        let fits_stored = wanted.under_header(all).is_err() && wanted.under_header(stored).is_ok();
        wanted.choose(if fits_stored { stored } else { all }, name.display(), &self.monitor)
    }

    fn rows(&self) -> usize {
        self.members.iter().map(|member| member.taken.len()).fold(0, usize::saturating_add)
    }

    /// Gives batches of columns to `work` in parallel, and its results to `consume` in order.
    pub(super) fn read<B: Send>(
        &self,
        positions: &[usize],
        kinds: &[Kind],
        work: impl Fn(Vec<Column>) -> Result<B> + Sync,
        mut consume: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<()> {
        if positions.iter().any(|&at| at >= self.names.len()) {
            return Err(Error::data("this file has no columns"));
        }
        let members = self.members.iter().filter(|_| !positions.is_empty());
        let work_on = |batch: FileBatch| {
            self.monitor.check()?;
            let column =
                |(&at, kind)| batch.column(at, kind).map_err(|error| error.in_column(&self.names[at]));
            let outcome = positions.iter().zip(kinds).map(column).collect::<Result<_>>().and_then(&work);
            Ok((batch.within_file.len(), outcome.map_err(|error| error.in_file(&batch.member.part.name))?))
        };
        let (mut done, total) = (0, self.rows());
        let mut take = |(rows, result): (usize, B)| {
            done += rows;
            self.monitor.progress("reading", done.min(total) as u64, total as u64);
            consume(result)
        };
        in_order(
            members.flat_map(|member| pieces(member, positions)),
            |decode| {
                let rows = decode()?;
                Ok(if rows.copied_bytes() > MOST_COPIED { Err(rows) } else { Ok(work_on(rows)?) })
            },
            |outcome| match outcome {
                Ok(result) => take(result),
                Err(large) => in_order(large.slices(), work_on, &mut take),
            },
        )
    }
}

/// The batches of one file, each as the work of decoding it.
fn pieces<'a>(
    member: &'a Member,
    positions: &[usize],
) -> impl Iterator<Item = Result<impl FnOnce() -> Result<FileBatch<'a>> + Send + use<'a>>> + Send + use<'a> {
    let stored = |&position: &usize| match member.origin(position) {
        Ok(&Origin::Stored(at, _)) => Some(at),
        _ => None,
    };
    let decoded: BTreeSet<usize> = positions.iter().filter_map(stored).collect();
    let taken = &member.taken;
    let mut pieces: Result<Pieces> = match decoded.is_empty() || taken.is_empty() && member.rows > 0 {
        true => {
            Ok(Box::new(batch_ranges(taken.len()).map(|rows| Ok(Piece::decoded(rows.len(), Vec::new())))))
        }
        false => member
            .decoder()
            .and_then(|decoder| decoder.pieces(decoded.iter().copied().collect(), taken.clone())),
    };
    let (mut end, in_file) = (taken.start, move |error: Error| error.in_file(&member.part.name));
    let mut next = move || {
        let Some(Piece { rows, decode }) =
            pieces.as_mut().map_err(|error| error.clone())?.next().transpose()?
        else {
            let message = format!("this file declares {} rows, but has {end}", member.rows);
            return if end == taken.end { Ok(None) } else { Err(Error::data(message)) };
        };
        let (within_file, decoded) = (end..end + rows, decoded.clone());
        end += rows;
        Ok(Some(move || {
            let arrays = decoded.into_iter().zip(decode().map_err(in_file)?).collect();
            Ok(FileBatch { member, arrays, within_file })
        }))
    };
    std::iter::from_fn(move || next().map_err(in_file).transpose())
}

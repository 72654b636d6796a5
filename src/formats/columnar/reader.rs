//! Reading the chosen columns of a dataset, in parallel and within a few batches of memory.

use std::path::Path;

use super::contents::{Piece, Pieces};
use super::dataset::{Dataset, Member, Origin};
use super::rows::{Goal, Rows};
use crate::error::{Error, Result};
use crate::formats::batches::batch_ranges;
use crate::formats::columns::Wanted;
use crate::formats::gather::Gatherer;
use crate::formats::parts::Part;
use crate::monitor::Monitor;
use crate::pipeline::in_order;
use crate::storage::{Batch, Column, Type};

/// A batch whose text takes more than this once it is copied out of its dictionaries waits for its
/// turn, and is then copied a slice at a time.
const MOST_COPIED: usize = 8 << 20;

pub(in crate::formats) struct Reader {
    dataset: Dataset,
    positions: Vec<usize>,
    names: Vec<String>,
    monitor: Monitor,
}

impl Reader {
    /// Only the wanted columns are read, so the others may be of any type.
    pub fn open(parts: Vec<Part>, name: &Path, wanted: Wanted, monitor: &Monitor) -> Result<Self> {
        let dataset = Dataset::open(parts, monitor)?;
        let (all, stored) = (&dataset.names[..], &dataset.names[..dataset.stored]);
        // The columns in the names of folders do not count against a table that takes the others by position.
        let header = if wanted.under_header(all).is_err() && wanted.under_header(stored).is_ok() {
            stored
        } else {
            all
        };
        let positions = wanted.choose(header, name.display(), monitor)?;
        Self::of(dataset, positions, monitor)
    }

    /// Reads the columns at some positions.
    pub fn of(dataset: Dataset, positions: Vec<usize>, monitor: &Monitor) -> Result<Self> {
        let name = |&at: &usize| {
            dataset.names.get(at).cloned().ok_or_else(|| Error::data("the file has lost a column"))
        };
        let names = positions.iter().map(name).collect::<Result<_>>()?;
        Ok(Self { dataset, positions, names, monitor: monitor.clone() })
    }

    /// Only physical types can be told from the rows, so a column of any other is then refused.
    fn types(&self) -> Result<Vec<Type>> {
        self.positions.iter().map(|&at| Ok(self.dataset.type_of(at)?.erased())).collect()
    }

    /// Gives batches of the one column to `add`, as vertex ids.
    pub fn read_ids(&self, add: impl FnMut(Vec<Column>) -> Result<()> + Send) -> Result<()> {
        self.read(&[Goal::Ids], Ok, add)
    }

    /// The names and the rows, in `types` or else in their own.
    pub fn into_table(self, types: Option<&[Type]>) -> Result<(Vec<String>, Batch)> {
        let types = types.map_or_else(|| self.types(), |types| Ok(types.to_vec()))?;
        let goals = Vec::from_iter(types.iter().cloned().map(Goal::Typed));
        let (mut table, rows) = (Gatherer::new(&types), self.rows());
        self.read(&goals, Ok, |columns| table.push(columns, rows))?;
        Ok((self.names, table.finish()?))
    }

    fn rows(&self) -> usize {
        self.dataset.members.iter().map(|member| member.rows).fold(0, usize::saturating_add)
    }

    /// Gives batches of columns to `work` in parallel, and its results to `consume` in order.
    pub(super) fn read<B: Send>(
        &self,
        goals: &[Goal],
        work: impl Fn(Vec<Column>) -> Result<B> + Sync,
        mut consume: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<()> {
        if self.positions.is_empty() {
            return Ok(());
        }
        let pieces = self.dataset.members.iter().flat_map(|member| self.pieces(member));
        let work_on = |rows: Rows| {
            let outcome = self.monitor.check().and_then(|()| work(self.to_columns(&rows, goals)?));
            Ok((rows.within_file.len(), outcome.map_err(|error| error.in_file(&rows.member.part.name))?))
        };
        let (mut done, total) = (0, self.rows());
        let mut take = |(rows, result): (usize, B)| {
            done += rows;
            self.monitor.progress("reading", done.min(total) as u64, total as u64);
            consume(result)
        };
        in_order(
            pieces,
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

    /// The batches of one file, each as the work of decoding it.
    fn pieces<'a>(
        &'a self,
        member: &'a Member,
    ) -> impl Iterator<Item = Result<impl FnOnce() -> Result<Rows<'a>> + Send>> + Send {
        let stored = |&position: &usize| match member.origin(position) {
            Ok(&Origin::Stored(at, _)) => Some(at),
            _ => None,
        };
        let mut decoded: Vec<usize> = self.positions.iter().filter_map(stored).collect();
        decoded.sort_unstable();
        decoded.dedup();
        let place = |at| decoded.partition_point(|&before| before < at);
        let places: Vec<Option<usize>> = self.positions.iter().map(|at| stored(at).map(place)).collect();
        let mut pieces: Result<Pieces> = match decoded.is_empty() {
            true => {
                Ok(Box::new(batch_ranges(member.rows).map(|rows| Ok(Piece::decoded(rows.len(), Vec::new())))))
            }
            false => member.contents().and_then(|contents| contents.pieces(decoded)),
        };
        let (mut end, in_file) = (0, move |error: Error| error.in_file(&member.part.name));
        let mut next = move || {
            let Some(Piece { rows, decode }) =
                pieces.as_mut().map_err(|error| error.clone())?.next().transpose()?
            else {
                let message = format!("this file declares {} rows, but has {end}", member.rows);
                return if end == member.rows { Ok(None) } else { Err(Error::data(message)) };
            };
            let (within_file, places) = (end..end + rows, places.clone());
            end += rows;
            Ok(Some(move || {
                let arrays = decode().map_err(in_file)?;
                let arrays = places.iter().map(|place| place.map(|place| arrays[place].clone())).collect();
                Ok(Rows { member, arrays, within_file })
            }))
        };
        std::iter::from_fn(move || next().map_err(in_file).transpose())
    }

    fn to_columns(&self, rows: &Rows, goals: &[Goal]) -> Result<Vec<Column>> {
        let column = |(index, name): (usize, &String)| {
            let origin = rows.member.origin(self.positions[index]);
            origin
                .and_then(|origin| rows.column(index, origin, &goals[index]))
                .map_err(|error| error.in_column(name))
        };
        self.names.iter().enumerate().map(column).collect()
    }
}

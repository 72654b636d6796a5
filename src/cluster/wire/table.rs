//! One worker's partition of a relation as it is sent, and gathering the partitions.

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{PackedColumn, PackedRows, malformed};
use crate::cluster::ranges::Ranges;
use crate::error::Result;
use crate::exec::{Passes, Relation, Shape};
use crate::kernel::{Array, Vertices};
use crate::storage::{Batch, Buffer, Codes, Column, DictionaryColumn, Type};

/// Arrays are sent if at least one vertex in this many has a row.
const DENSE_SHARE: usize = 4;

#[derive(Serialize, Deserialize)]
pub(in crate::cluster) enum PackedTable {
    Rows(PackedRows),
    /// A vertex table over the worker's ranges, with no keys to send or look up.
    Arrays {
        present: Buffer<u64>,
        columns: Vec<PackedColumn>,
        others: PackedRows,
    },
    Passes(Vec<(i32, Self)>, Option<RangeInclusive<i32>>),
}

/// The most compact way to send a partition. Workers that differ fall back to rows.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::cluster) enum WireFormat {
    Rows,
    Arrays(Vec<ArrayFormat>),
    Passes(Vec<(i32, Self)>),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(in crate::cluster) enum ArrayFormat {
    Plain,
    DictionaryColumn,
    /// Each vertex's value is its own id, so a broadcast need send nothing.
    OwnIds,
}

impl WireFormat {
    pub fn of(part: &Relation, ranges: Option<&Ranges>, node: usize) -> Result<Self> {
        Ok(match (part.shape(), ranges) {
            (Shape::Vertices { table, .. }, Some(ranges))
                if ranges.holds(node, table)? && table.count()? * DENSE_SHARE >= ranges.count(node) =>
            {
                let form = |array: &Array| {
                    Ok(match array.slice(0..0)? {
                        Column::Dictionary(DictionaryColumn { codes: Codes::Run(run), .. })
                            if run.start == 0 =>
                        {
                            ArrayFormat::OwnIds
                        }
                        Column::Dictionary(_) => ArrayFormat::DictionaryColumn,
                        _ => ArrayFormat::Plain,
                    })
                };
                Self::Arrays(table.columns.iter().map(form).collect::<Result<_>>()?)
            }
            (Shape::Passes(passes), _) => {
                let pass = |(number, rows): &(i32, Relation)| Ok((*number, Self::of(rows, ranges, node)?));
                Self::Passes(passes.kept.iter().map(pass).collect::<Result<_>>()?)
            }
            _ => Self::Rows,
        })
    }

    /// A form that suits both parts.
    pub fn common(self, other: Self) -> Self {
        match (self, other) {
            (Self::Passes(ours), Self::Passes(theirs))
                if ours.iter().map(|pass| pass.0).eq(theirs.iter().map(|pass| pass.0)) =>
            {
                Self::Passes(ours.into_iter().zip(theirs).map(|(a, b)| (a.0, a.1.common(b.1))).collect())
            }
            (ours, theirs) if ours == theirs => ours,
            _ => Self::Rows,
        }
    }
}

impl PackedTable {
    pub fn of(part: &Relation, form: &WireFormat, ranges: Option<&Ranges>, node: usize) -> Result<Self> {
        Ok(match (form, part.shape(), ranges) {
            (WireFormat::Arrays(_), Shape::Vertices { table, others }, Some(ranges)) => {
                let column = |array: &Array| {
                    Ok(PackedColumn::of(&ranges.with_valid_codes(ranges.cut(node, array)?), Some(ranges)))
                };
                Self::Arrays {
                    present: ranges.cut_bits(node, table.present.bitmap()?.map(|present| &*present.words)),
                    columns: table.columns.iter().map(column).collect::<Result<_>>()?,
                    others: PackedRows::of(others, Some(ranges)),
                }
            }
            (WireFormat::Passes(forms), Shape::Passes(passes), _) => {
                let kept = passes.kept.iter().zip(forms);
                let kept = kept
                    .map(|((number, rows), (_, form))| Ok((*number, Self::of(rows, form, ranges, node)?)));
                Self::Passes(kept.collect::<Result<_>>()?, passes.discarded.clone())
            }
            _ => Self::Rows(PackedRows::of(&part.batch()?, ranges)),
        })
    }

    /// One of `nodes` consecutive slices, so that a later gathering restores the order.
    pub fn slice(whole: &Relation, node: usize, nodes: usize, ranges: Option<&Ranges>) -> Result<Self> {
        if let Shape::Passes(Passes { kept, discarded }) = whole.shape() {
            let kept =
                kept.iter().map(|(number, rows)| Ok((*number, Self::slice(rows, node, nodes, ranges)?)));
            return Ok(Self::Passes(kept.collect::<Result<_>>()?, discarded.clone()));
        }
        Ok(Self::Rows(PackedRows::of(&nth_slice(&whole.batch()?, node, nodes), ranges)))
    }

    /// The relation that has all the rows of `parts`, which share a form.
    pub fn gather(parts: Vec<Self>, schema: &[Type], ranges: Option<&Ranges>) -> Result<Relation> {
        let (mut rows, mut bits, mut arrays) = (Vec::new(), Vec::new(), Vec::new());
        let (mut passes, mut outline) = (Vec::new(), None);
        for part in parts {
            match part {
                Self::Rows(packed) => rows.push(packed),
                Self::Arrays { present, columns, others } => {
                    bits.push(present);
                    arrays.push(columns);
                    rows.push(others);
                }
                Self::Passes(kept, discarded) => {
                    let (numbers, tables): (Vec<i32>, Vec<Self>) = kept.into_iter().unzip();
                    outline = Some((numbers, discarded));
                    passes.push(tables);
                }
            }
        }
        let shape = if let Some((numbers, discarded)) = outline {
            let [Type::Int, rest @ ..] = schema else { return Err(malformed()) };
            let pass = |(number, parts)| Ok((number, Self::gather(parts, rest, ranges)?));
            let kept = numbers.into_iter().zip(transposed(passes)).map(pass).collect::<Result<_>>()?;
            Shape::Passes(Passes { kept, discarded })
        } else if bits.is_empty() {
            Shape::Rows(PackedRows::unpack_all(rows, schema, ranges)?)
        } else {
            let is_whole = |ranges: &&Ranges| {
                arrays.len() == ranges.nodes
                    && arrays.iter().all(|columns| columns.len() + 1 == schema.len())
                    && ranges.ids.can_code(&schema[0])
            };
            let ranges = ranges.filter(is_whole).ok_or_else(malformed)?;
            let column = |(parts, ty): (Vec<PackedColumn>, &Type)| {
                let unpack =
                    |(node, part): (usize, PackedColumn)| part.unpack(ty, ranges.count(node), Some(ranges));
                ranges
                    .splice(&parts.into_iter().enumerate().map(unpack).collect::<Result<Vec<_>>>()?)
                    .map(Array::from)
            };
            let columns = transposed(arrays).zip(&schema[1..]).map(column).collect::<Result<_>>()?;
            let table = Vertices { ids: Arc::clone(&ranges.ids), present: ranges.presence(&bits), columns };
            Shape::Vertices { table, others: PackedRows::unpack_all(rows, schema, Some(ranges))? }
        };
        Ok(Relation::new(shape, schema.to_vec()))
    }

    /// Gathers several relations, given each worker's parts of them all.
    pub fn gather_each<'a>(
        parts: Vec<Vec<Self>>,
        schemas: impl Iterator<Item = &'a [Type]>,
        ranges: Option<&Ranges>,
    ) -> Result<Vec<Relation>> {
        transposed(parts).zip(schemas).map(|(parts, schema)| Self::gather(parts, schema, ranges)).collect()
    }
}

/// One of `count` consecutive slices of about the same length.
pub(in crate::cluster) fn nth_slice(batch: &Batch, index: usize, count: usize) -> Batch {
    let start = |index: usize| (batch.rows * index).div_ceil(count);
    batch.slice(start(index)..start(index + 1))
}

/// The first items of all the lists, then their second items, and so on.
fn transposed<T>(lists: Vec<Vec<T>>) -> impl Iterator<Item = Vec<T>> {
    let mut lists: Vec<_> = lists.into_iter().map(Vec::into_iter).collect();
    std::iter::from_fn(move || {
        lists.iter_mut().map(Iterator::next).collect::<Option<Vec<T>>>().filter(|items| !items.is_empty())
    })
}

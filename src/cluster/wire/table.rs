//! One worker's partition of a relation as it is sent, and gathering the partitions.

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{PackedColumn, PackedRows, malformed};
use crate::cluster::assignment::Assignment;
use crate::error::Result;
use crate::exec::{Passes, Relation, Shape};
use crate::kernel::coded;
use crate::storage::{Batch, Bitmap, Buffer, Dictionary, Type};

#[derive(Serialize, Deserialize)]
pub(in crate::cluster) enum PackedTable {
    Rows(PackedRows),
    /// A table of the worker's vertices, with no keys to send or look up.
    Vertices {
        /// The codes that have a row, unless all have.
        present: Option<Buffer<u64>>,
        columns: Vec<PackedColumn>,
        others: PackedRows,
    },
    Passes(Vec<(i32, Self)>, Option<RangeInclusive<i32>>),
}

impl PackedTable {
    /// `own_ids` are this worker's vertices, if the receiver knows them by their codes.
    pub fn of(part: &Relation, own_ids: Option<&Arc<Dictionary>>) -> Result<Self> {
        Ok(match part.shape() {
            Shape::Vertices { table, others } if own_ids.is_some_and(|ids| Arc::ptr_eq(ids, &table.ids)) => {
                Self::Vertices {
                    present: table.present.bitmap()?.map(|present| present.words.clone()),
                    columns: table.gather()?.1.iter().map(PackedColumn::of).collect(),
                    others: PackedRows::of(others),
                }
            }
            Shape::Passes(passes) => Self::of_passes(passes, &|rows| Self::of(rows, own_ids))?,
            _ => Self::Rows(PackedRows::of(&part.batch()?)),
        })
    }

    /// One of `nodes` consecutive slices, so that a later gathering restores the order.
    pub fn slice(whole: &Relation, node: usize, nodes: usize) -> Result<Self> {
        match whole.shape() {
            Shape::Passes(passes) => Self::of_passes(passes, &|rows| Self::slice(rows, node, nodes)),
            _ => Ok(Self::Rows(PackedRows::of(&nth_slice(&whole.batch()?, node, nodes)))),
        }
    }

    fn of_passes(passes: &Passes, pack: &dyn Fn(&Relation) -> Result<Self>) -> Result<Self> {
        let kept = passes.kept.iter().map(|(number, rows)| Ok((*number, pack(rows)?)));
        Ok(Self::Passes(kept.collect::<Result<_>>()?, passes.discarded.clone()))
    }

    /// The relation that has all the rows of `parts`, which are in the workers' order.
    pub fn gather(parts: Vec<Self>, schema: &[Type], dealt: Option<&Assignment>) -> Result<Relation> {
        let unpack = |(node, part): (usize, Self)| part.unpack(schema, dealt.map(|dealt| (dealt, node)));
        united(&parts.into_iter().enumerate().map(unpack).collect::<Result<Vec<_>>>()?, schema)
    }

    /// Gathers several relations, given each worker's parts of them all.
    pub fn gather_each<'a>(
        parts: Vec<Vec<Self>>,
        schemas: impl Iterator<Item = &'a [Type]>,
        dealt: Option<&Assignment>,
    ) -> Result<Vec<Relation>> {
        let mut parts: Vec<_> = parts.into_iter().map(Vec::into_iter).collect();
        let gather = |schema| {
            let parts = parts.iter_mut().map(Iterator::next).collect::<Option<_>>();
            Self::gather(parts.ok_or_else(malformed)?, schema, dealt)
        };
        schemas.map(gather).collect()
    }

    fn unpack(self, schema: &[Type], sender: Option<(&Assignment, usize)>) -> Result<Relation> {
        match (self, schema, sender) {
            (Self::Rows(rows), ..) => Ok(rows.unpack(schema)?.into()),
            (Self::Passes(kept, discarded), [Type::Int, rest @ ..], _) => {
                let kept = kept.into_iter().map(|(number, rows)| Ok((number, rows.unpack(rest, sender)?)));
                let passes = Passes { kept: kept.collect::<Result<_>>()?, discarded };
                Ok(Relation::new(Shape::Passes(passes), schema.to_vec()))
            }
            (Self::Vertices { present, columns, others }, [key, rest @ ..], Some((dealt, node)))
                if rest.len() == columns.len() && key.can_name(&dealt.ids.ty()) =>
            {
                let own = dealt.members.get(node).ok_or_else(malformed)?;
                let vertices = match present {
                    Some(words) => {
                        let mut codes = Bitmap { words }.members();
                        for code in &mut codes {
                            *code = *own.get(*code as usize).ok_or_else(malformed)?;
                        }
                        codes.into()
                    }
                    None => own.clone(),
                };
                let keys = coded(vertices, &dealt.ids, key.clone());
                let values = columns.into_iter().zip(rest).map(|(column, ty)| column.unpack(ty, keys.len()));
                let rows = Batch::new([Ok(keys.clone())].into_iter().chain(values).collect::<Result<_>>()?);
                Ok(Batch::concat(schema, &[rows, others.unpack(schema)?])?.into())
            }
            _ => Err(malformed()),
        }
    }
}

/// All the rows of `parts`, pass by pass if they all have the same passes.
fn united(parts: &[Relation], schema: &[Type]) -> Result<Relation> {
    let passes = |part| if let Shape::Passes(passes) = Relation::shape(part) { Some(passes) } else { None };
    let numbers = |passes: &Passes| Vec::from_iter(passes.kept.iter().map(|(number, _)| *number));
    if let Some(all) = parts.iter().map(passes).collect::<Option<Vec<_>>>()
        && let Some(first) = all.first().filter(|first| all.iter().all(|it| numbers(it) == numbers(first)))
    {
        let pass = |(index, number): (usize, i32)| {
            Ok((
                number,
                united(&Vec::from_iter(all.iter().map(|it| it.kept[index].1.clone())), &schema[1..])?,
            ))
        };
        let kept = numbers(first).into_iter().enumerate().map(pass).collect::<Result<_>>()?;
        return Ok(Relation::new(
            Shape::Passes(Passes { kept, discarded: first.discarded.clone() }),
            schema.to_vec(),
        ));
    }
    Ok(Batch::concat(schema, &parts.iter().map(Relation::batch).collect::<Result<Vec<_>>>()?)?.into())
}

/// One of `count` consecutive slices of about the same length.
pub(in crate::cluster) fn nth_slice(batch: &Batch, index: usize, count: usize) -> Batch {
    let start = |index: usize| (batch.rows * index).div_ceil(count);
    batch.slice(start(index)..start(index + 1))
}

//! Giving every worker all the rows of a relation: as arrays where all have them so, or else as rows.

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

use super::Node;
use crate::cluster::ranges::Ranges;
use crate::cluster::wire::{ArrayForm, Form, PackedRows, malformed};
use crate::error::Result;
use crate::exec::{Relation, Shape};
use crate::kernel::{Array, Vertices};
use crate::storage::{Batch, Buffer, Codes, Column, Number, Type, with_number, zeroed_vec};

/// What a worker says first of a part that is to be everywhere.
#[derive(Serialize, Deserialize)]
struct Opening {
    /// The forms of its arrays and the bits of its vertices, if it would send those.
    arrays: Option<(Vec<ArrayForm>, Buffer<u64>)>,
    /// The rows that are not in arrays.
    rows: PackedRows,
}

impl Node<'_> {
    pub(super) fn broadcast(&self, part: &Relation) -> Result<Relation> {
        let (here, schema, ids) = (self.mesh.index, part.schema(), self.ranges().map(|ranges| &ranges.ids));
        let as_rows = || part.batch().map(|rows| PackedRows::of(&rows, ids));
        let unpacked = |parts: Vec<PackedRows>| {
            let parts = parts.into_iter().map(|rows| rows.unpack(schema, ids));
            Batch::concat(schema, &parts.collect::<Result<Vec<_>>>()?)
        };
        let opening = match (Form::of(part, self.ranges(), here)?, part.shape(), self.ranges()) {
            (Form::Arrays(forms), Shape::Vertices { table, others }, Some(ranges))
                if !schema.contains(&Type::Bool) =>
            {
                let present = ranges.cut_bits(here, table.present.bitmap()?.map(|present| &*present.words));
                Opening { arrays: Some((forms, present)), rows: PackedRows::of(others, ids) }
            }
            _ => Opening { arrays: None, rows: as_rows()? },
        };
        let openings = self.mesh.all_gather(opening)?.into_iter();
        let (arrays, mut rows): (Vec<_>, Vec<_>) =
            openings.map(|opening| (opening.arrays, opening.rows)).unzip();
        if let (Some((forms, _)), Shape::Vertices { table, .. }, Some(ranges)) =
            (&arrays[here], part.shape(), self.ranges())
            && arrays.iter().all(|theirs| theirs.as_ref().is_some_and(|(theirs, _)| theirs == forms))
        {
            let column = |(array, form): (&Array, &ArrayForm)| match form {
                ArrayForm::OwnIds => Ok(array.clone()),
                _ => self.whole_array(array, ranges).map(Array::from),
            };
            let columns = table.columns.iter().zip(forms).map(column).collect::<Result<_>>()?;
            let present: Vec<_> = arrays.into_iter().flatten().map(|(_, present)| present).collect();
            let table = Vertices { ids: ranges.ids.clone(), present: ranges.presence(&present), columns };
            return Ok(Relation::new(Shape::Vertices { table, others: unpacked(rows)? }, schema.to_vec()));
        }
        if arrays.iter().any(Option::is_some) {
            let late = self.mesh.all_gather(arrays[here].as_ref().map(|_| as_rows()).transpose()?)?;
            rows = late.into_iter().zip(rows).map(|(late, early)| late.unwrap_or(early)).collect();
        }
        unpacked(rows).map(Relation::from)
    }

    /// Every owner's entries of an array of numbers or vertices.
    fn whole_array(&self, array: &Array, ranges: &Ranges) -> Result<Column> {
        let Column::Coded(coded) = array.slice(0..0)? else {
            return with_number!(
                array.ty(),
                T => self.spliced(array, ranges, |column| T::items(column).cloned()).map(T::column),
                _ => Err(malformed()),
            );
        };
        let codes = |column: &Column| Some(ranges.ids.find(column));
        Ok(ranges.without_junk(coded.with_codes(Codes::Listed(self.spliced(array, ranges, codes)?.into()))))
    }

    fn spliced<T: Pod>(
        &self,
        array: &Array,
        ranges: &Ranges,
        items: impl Fn(&Column) -> Option<Buffer<T>>,
    ) -> Result<Vec<T>> {
        let mut whole = zeroed_vec(ranges.ids.len());
        for range in ranges.of(self.mesh.index) {
            whole[range.clone()].copy_from_slice(&items(&array.slice(range)?).ok_or_else(malformed)?);
        }
        self.mesh.splice(&mut whole, ranges.ranges.iter().cloned())?;
        Ok(whole)
    }
}

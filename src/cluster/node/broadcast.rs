//! Broadcast: gives every worker all rows of a relation, as vertex arrays if every worker holds it so, or
//! else as rows.

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

use super::Node;
use crate::cluster::ranges::Ranges;
use crate::cluster::wire::{ArrayFormat, PackedRows, WireFormat, malformed};
use crate::error::Result;
use crate::exec::{Relation, Shape};
use crate::kernel::{Array, Vertices};
use crate::storage::{Buffer, Codes, Column, Number, Type, with_number, zeroed_vec};

/// A worker's message in the first round of a broadcast. Any arrays follow in rounds of their own.
#[derive(Serialize, Deserialize)]
struct Header {
    /// The forms of its arrays and the bits of its vertices, if it would send those.
    arrays: Option<(Vec<ArrayFormat>, Buffer<u64>)>,
    /// The rows that are not in arrays.
    rows: PackedRows,
}

impl Node<'_> {
    pub(super) fn broadcast(&self, part: &Relation) -> Result<Relation> {
        let (here, schema, graph) = (self.mesh.index, part.schema(), self.ranges());
        let as_rows = || part.batch().map(|rows| PackedRows::of(&rows, graph));
        let unpacked = |parts| PackedRows::unpack_all(parts, schema, graph);
        let header = match (WireFormat::of(part, graph, here)?, part.shape(), graph) {
            (WireFormat::Arrays(forms), Shape::Vertices { table, others }, Some(ranges))
                if !schema.contains(&Type::Bool) =>
            {
                let present = ranges.cut_bits(here, table.present.bitmap()?.map(|present| &*present.words));
                Header { arrays: Some((forms, present)), rows: PackedRows::of(others, graph) }
            }
            _ => Header { arrays: None, rows: as_rows()? },
        };
        let headers = self.mesh.all_gather(header)?.into_iter();
        let (arrays, mut rows): (Vec<_>, Vec<_>) = headers.map(|header| (header.arrays, header.rows)).unzip();
        if let (Some((forms, _)), Shape::Vertices { table, .. }, Some(ranges)) =
            (&arrays[here], part.shape(), graph)
            && arrays.iter().all(|theirs| theirs.as_ref().is_some_and(|(theirs, _)| theirs == forms))
        {
            let column = |(array, form): (&Array, &ArrayFormat)| match form {
                ArrayFormat::OwnIds => Ok(array.clone()),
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
        let Column::Dictionary(coded) = array.slice(0..0)? else {
            return with_number!(
                array.ty(),
                T => self.spliced(array, ranges, |column| T::items(column).cloned()).map(T::column),
                _ => Err(malformed()),
            );
        };
        let codes = |column: &Column| Some(ranges.ids.find(column));
        Ok(ranges
            .with_valid_codes(coded.with_codes(Codes::Listed(self.spliced(array, ranges, codes)?.into()))))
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

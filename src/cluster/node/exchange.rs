//! Moving rows between workers.

use std::cell::RefCell;
use std::rc::Rc;

use bytemuck::Pod;

use super::Node;
use crate::cluster::owners::Owners;
use crate::cluster::ranges::Ranges;
use crate::cluster::wire::{ArrayForm, Form, PackedRows, PackedTable, malformed};
use crate::error::Result;
use crate::exec::{Executor, Relation, Shape};
use crate::kernel::{Array, Vertices};
use crate::plan::Plan;
use crate::storage::{Batch, Buffer, Codes, Column, Number, Type, with_number, zeroed_vec};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Destination {
    /// Wherever it is.
    Here,
    /// The owner of its value in this column.
    OwnerOf(usize),
    /// The first worker.
    First,
    Everywhere,
}

/// This worker's part of a relation.
pub(super) struct Part {
    pub rows: Relation,
    /// What has come of moving it, if it is used again and again.
    moved: Option<RefCell<Vec<(Destination, Relation)>>>,
}

impl Part {
    pub fn new(rows: Relation, lasts: bool) -> Rc<Self> {
        Rc::new(Self { rows, moved: lasts.then(RefCell::default) })
    }

    pub fn lasts(&self) -> bool {
        self.moved.is_some()
    }

    pub fn moved(&self, to: Destination) -> Option<Relation> {
        self.moved.as_ref()?.borrow().iter().find(|(place, _)| *place == to).map(|(_, rows)| rows.clone())
    }
}

impl Node<'_> {
    /// This worker's part of `input`, which lasts if `user` is in a loop that does not change it.
    pub(super) fn part(&self, executor: &mut Executor, input: &Plan, user: &Plan) -> Result<Rc<Part>> {
        let rows = executor.evaluate(input)?;
        Ok(self.part_of(rows, executor, input, user))
    }

    pub(super) fn part_of(&self, rows: Relation, executor: &Executor, input: &Plan, user: &Plan) -> Rc<Part> {
        if !executor.varies(user) || executor.varies(input) {
            return Part::new(rows, false);
        }
        self.lasting.borrow_mut().entry(input.clone()).or_insert_with(|| Part::new(rows, true)).clone()
    }

    /// The rows of all parts that are to be here.
    pub(super) fn fetch(&self, part: &Part, to: Destination) -> Result<Relation> {
        if let Some(known) = part.moved(to) {
            return Ok(known);
        }
        let rows = self.send(&part.rows, to)?;
        part.moved.iter().for_each(|moved| moved.borrow_mut().push((to, rows.clone())));
        Ok(rows)
    }

    pub(super) fn send(&self, part: &Relation, to: Destination) -> Result<Relation> {
        match to {
            Destination::Here => Ok(part.clone()),
            Destination::Everywhere => self.broadcast(part),
            _ => match self.swap(part, to)? {
                (kept, arrived) if arrived.rows == 0 => Ok(kept),
                (kept, arrived) => Ok(Batch::concat(part.schema(), &[kept.batch()?, arrived])?.into()),
            },
        }
    }

    fn broadcast(&self, part: &Relation) -> Result<Relation> {
        let (form, schema) = (self.forms(std::slice::from_ref(part))?.remove(0), part.schema());
        let (Form::Arrays(forms), Shape::Vertices { table, others }, Some(ranges), false) =
            (&form, part.shape(), self.ranges(), schema.contains(&Type::Bool))
        else {
            let packed = PackedTable::of(part, &form, self.ranges(), self.mesh.index)?;
            return PackedTable::join(self.mesh.all_gather(packed)?, schema, self.ranges());
        };
        let (ids, present) = (Some(&ranges.ids), table.present.bitmap()?.map(|present| &*present.words));
        let outline = (ranges.cut_bits(self.mesh.index, present), PackedRows::of(others, ids));
        let (present, others): (Vec<_>, Vec<PackedRows>) = self.mesh.all_gather(outline)?.into_iter().unzip();
        let others = others.into_iter().map(|rows| rows.unpack(schema, ids)).collect::<Result<Vec<_>>>()?;
        let column = |(array, form): (&Array, &ArrayForm)| match form {
            ArrayForm::OwnIds => Ok(array.clone()),
            _ => self.whole_array(array, ranges).map(Array::from),
        };
        let columns = table.columns.iter().zip(forms).map(column).collect::<Result<_>>()?;
        let table = Vertices { ids: ranges.ids.clone(), present: ranges.presence(&present), columns };
        Ok(Relation::new(Shape::Vertices { table, others: Batch::concat(schema, &others)? }, schema.to_vec()))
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

    /// The rows that stay, in their old shape if all do, and those that arrive.
    pub(super) fn swap(&self, part: &Relation, to: Destination) -> Result<(Relation, Batch)> {
        let (here, schema) = (self.mesh.index, part.schema());
        let mut shares = vec![Batch::empty(schema); self.mesh.nodes()];
        let mut kept = part.clone();
        if !self.is_surely_placed(part, to)? {
            let batch = part.batch()?;
            let rows = self.rows_by_node(&batch, to);
            if rows[here].len() < batch.rows {
                shares = rows.iter().map(|rows| batch.take(rows)).collect();
                kept = std::mem::replace(&mut shares[here], Batch::empty(schema)).into();
            }
        }
        let ids = self.ranges().map(|ranges| &ranges.ids);
        let arrived =
            self.mesh.all_to_all(shares.into_iter().map(|share| PackedRows::of(&share, ids)).collect())?;
        let arrived = arrived.into_iter().map(|rows| rows.unpack(schema, ids)).collect::<Result<Vec<_>>>()?;
        Ok((kept, Batch::concat(schema, &arrived)?))
    }

    /// Whether it is plain from the shape alone that no row has to leave.
    pub(super) fn is_surely_placed(&self, part: &Relation, to: Destination) -> Result<bool> {
        Ok(match (part.shape(), to, self.ranges()) {
            (Shape::Vertices { table, others }, Destination::OwnerOf(0), Some(ranges)) => {
                others.rows == 0 && ranges.holds(self.mesh.index, table)?
            }
            _ => to == Destination::First && self.mesh.index == 0,
        })
    }

    pub(super) fn rows_by_node(&self, batch: &Batch, to: Destination) -> Vec<Vec<u32>> {
        let nodes = self.mesh.nodes();
        if let Destination::OwnerOf(column) = to {
            return Owners { vertices: self.ranges(), declared: &self.declared, nodes }
                .split(&batch.columns[column]);
        }
        let mut rows = vec![Vec::new(); nodes];
        rows[0].extend(0..batch.rows as u32);
        rows
    }

    /// Packs this worker's parts for the client.
    pub(super) fn pack(&self, parts: &[Relation]) -> Result<Vec<PackedTable>> {
        let pack =
            |(part, form): (&Relation, Form)| PackedTable::of(part, &form, self.ranges(), self.mesh.index);
        parts.iter().zip(self.forms(parts)?).map(pack).collect()
    }

    /// For each part, a form that suits all workers.
    fn forms(&self, parts: &[Relation]) -> Result<Vec<Form>> {
        let form = |part| Form::of(part, self.ranges(), self.mesh.index);
        let common = |a: Vec<Form>, b: Vec<Form>| a.into_iter().zip(b).map(|(a, b)| a.common(b)).collect();
        let forms = self.mesh.all_gather(parts.iter().map(form).collect::<Result<Vec<_>>>()?)?;
        forms.into_iter().reduce(common).filter(|forms| forms.len() == parts.len()).ok_or_else(malformed)
    }
}

//! Nested values as flat columns, which is how they enter and leave a query.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::storage::{Batch, Column, Type};

/// The structure of a [`Data`](super::Data) type.
#[derive(Clone, Copy)]
pub enum Shape {
    /// One column.
    Scalar(fn() -> Type),
    /// The name and shape of each field. A tuple's names are empty.
    Record(&'static [(&'static str, Shape)]),
    /// A record of a flag, and a value that is blank unless the flag is set.
    Optional(&'static [(&'static str, Shape)]),
    /// The shape of the items.
    List(&'static Shape),
}

impl Shape {
    /// The name and type of each column that is in no list. A nested field is `outer_inner`.
    pub(crate) fn fields(self) -> (Vec<String>, Vec<Type>) {
        self.named_columns(false)
    }

    /// With `has_nulls`, an option of a scalar is one optional column.
    pub(super) fn named_columns(self, has_nulls: bool) -> (Vec<String>, Vec<Type>) {
        fn visit(shape: Shape, name: &str, has_nulls: bool, fields: &mut Vec<(String, Type)>) {
            let mut add = |ty: Type| {
                fields.push((if name.is_empty() { format!("c{}", fields.len()) } else { name.into() }, ty))
            };
            match shape {
                Shape::Scalar(ty) => add(ty()),
                Shape::Optional(&[_, (_, Shape::Scalar(ty))]) if has_nulls => add(ty().optional()),
                Shape::Record(parts) | Shape::Optional(parts) => {
                    for (position, &(part, shape)) in parts.iter().enumerate() {
                        match (name, part.trim_start_matches("r#")) {
                            ("", part) => visit(shape, part, has_nulls, fields),
                            (_, "") => visit(shape, &format!("{name}_{position}"), has_nulls, fields),
                            (_, part) => visit(shape, &format!("{name}_{part}"), has_nulls, fields),
                        }
                    }
                }
                Shape::List(_) => {}
            }
        }
        let mut fields = Vec::new();
        visit(self, "", has_nulls, &mut fields);
        fields.into_iter().unzip()
    }
}

/// Any number of values of one [`Shape`].
pub struct Columns(pub(super) Tree);

pub(super) enum Tree {
    Scalar(Column),
    /// Values of which one is more than its type can hold.
    Unfit(Error),
    Record(Vec<Columns>),
    /// Where each list lies among the items. Lists of a result may share their items.
    List(Vec<Range<usize>>, Box<Columns>),
}

impl Columns {
    /// Records, from the values of each field.
    pub fn record(fields: Vec<Self>) -> Self {
        Self(Tree::Record(fields))
    }

    /// The values of each field, if these are records.
    #[inline]
    pub fn fields(&self) -> std::slice::Iter<'_, Self> {
        if let Tree::Record(fields) = &self.0 { fields.iter() } else { [].iter() }
    }

    /// Lists of the given lengths, which take `items` in turn.
    pub(super) fn lists(lengths: impl Iterator<Item = usize>, items: Self) -> Self {
        let spans = lengths.scan(0, |end, length| Some(std::mem::replace(end, *end + length)..*end));
        Self(Tree::List(spans.collect(), Box::new(items)))
    }

    /// Values of a shape that has no list, from a column for each of its [`fields`](Shape::fields).
    pub(super) fn of_flat(shape: Shape, columns: &mut impl Iterator<Item = Column>) -> Option<Self> {
        Some(match shape {
            Shape::Scalar(_) => Self(Tree::Scalar(columns.next()?)),
            Shape::Record(fields) | Shape::Optional(fields) => Self::record(
                fields.iter().map(|&(_, field)| Self::of_flat(field, columns)).collect::<Option<_>>()?,
            ),
            Shape::List(_) => return None,
        })
    }

    /// The same values, unless one could not be written.
    pub(super) fn checked(self) -> Result<Self> {
        self.fault().cloned().map_or(Ok(self), Err)
    }

    fn fault(&self) -> Option<&Error> {
        match &self.0 {
            Tree::Scalar(_) => None,
            Tree::Unfit(error) => Some(error),
            Tree::Record(fields) => fields.iter().find_map(Self::fault),
            Tree::List(_, items) => items.fault(),
        }
    }

    /// The columns that are in no list, and the lists that are in no other, each in order.
    pub(super) fn split(self) -> (Vec<Column>, Vec<Lists>) {
        let (mut scalars, mut lists, mut pending) = (Vec::new(), Vec::new(), vec![self]);
        while let Some(Self(tree)) = pending.pop() {
            match tree {
                Tree::Scalar(column) => scalars.push(column),
                Tree::Unfit(_) => {}
                Tree::Record(fields) => pending.extend(fields.into_iter().rev()),
                Tree::List(spans, items) => lists.push((spans, *items)),
            }
        }
        (scalars, lists)
    }

    /// The items of these lists, if they hold no list themselves.
    pub(crate) fn into_items(self) -> Batch {
        Batch::new(self.split().1.into_iter().flat_map(|(_, items)| items.split().0).collect())
    }
}

/// Where each of some lists lies among their items, and the items.
pub(super) type Lists = (Vec<Range<usize>>, Columns);

//! The values of an optional column apart from its nulls, and back.

use std::sync::Arc;

use crate::storage::{Column, Segments, Series, positions};

/// Which rows of a column have a value.
pub(super) struct Presence(Option<Segments>);

impl Presence {
    /// Also gives the values that are there.
    pub fn of(series: &Series) -> (Self, Series) {
        match (&series.0, series.ty()) {
            (Column::List(rows, items), ty) if ty.is_optional() => {
                (Self(Some(rows.clone())), Series::new(&items.slice(rows.extent()), ty.required().clone()))
            }
            _ => (Self(None), series.clone()),
        }
    }

    pub fn first_null(&self) -> Option<usize> {
        let rows = self.0.as_ref().filter(|rows| rows.extent().len() < rows.len())?;
        rows.ranges().position(|row| row.is_empty())
    }

    /// The row that has the value at a position.
    pub fn row_of(&self, value: usize) -> usize {
        self.0.as_ref().map_or(value, |rows| rows.list_at(rows.offset(0) + value))
    }

    /// The optional column that has these values in the place of those that were there. They may be
    /// optional themselves.
    pub fn restore(&self, values: &Series) -> Series {
        let (Self(inner), present) = Self::of(values);
        let rows = match (&self.0, inner) {
            (None, None) => Segments::even(values.len(), 1),
            (None, Some(rows)) => rows.rebased(),
            (Some(rows), None) => rows.rebased(),
            (Some(rows), Some(inner)) => {
                let mut lengths = inner.ranges().map(|value| value.len());
                Segments::from_lengths(rows.ranges().map(|row| lengths.by_ref().take(row.len()).sum()))
            }
        };
        Series::new(&Column::List(rows, Arc::new(present.0)), values.ty().optional())
    }
}

impl Series {
    /// With a null in place of each value at which `is_missing` holds. If there is none, the type stays.
    pub(super) fn with_nulls(&self, is_missing: impl Fn(&Column, usize) -> bool) -> Self {
        let (presence, values) = Presence::of(self);
        let (all, is_there) = (0..values.len(), |at| !is_missing(&values.0, at));
        if all.clone().all(is_there) {
            return self.clone();
        }
        let kept = Column::optional(all.clone().map(is_there), values.0.take(&positions(all, is_there)));
        presence.restore(&Self::new(&kept, values.ty().optional()))
    }

    /// With nulls for NaN, which in an input stands for a missing value.
    pub(crate) fn without_nan(&self) -> Self {
        if !self.ty().required().is_float() {
            return self.clone();
        }
        self.with_nulls(|values, at| match values {
            Column::Float(items) => items[at].is_nan(),
            Column::Double(items) => items[at].is_nan(),
            _ => false,
        })
    }

    /// The same values, in a type that is optional only if one is null.
    pub(super) fn narrowed(&self) -> Self {
        let (presence, values) = Presence::of(self);
        if presence.first_null().is_some() { self.clone() } else { values }
    }
}

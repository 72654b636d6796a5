//! What only a whole column of text shows: the scale of its decimals, the order and the zone of its
//! dates, and how it spells a null. Its parts are parsed apart, and their findings meet here.

use std::ops::Range;

use super::layout::Layout;
use super::times::{Evidence, Verdict};
use crate::error::{Error, Result};
use crate::formats::DateOrder;
use crate::formats::decimals::rescale;
use crate::formats::optional::Presence;
use crate::storage::time::{DAY, UTC};
use crate::storage::{Column, Series, Type};

/// What one part of a column has shown.
#[derive(Default)]
pub(super) struct Findings {
    /// How many rows have a value.
    pub values: usize,
    pub has_nulls: bool,
    pub scale: u8,
    pub times: Option<Evidence>,
    /// The positions of the texts, such as `NA`, that may stand for a null.
    pub marks: Vec<usize>,
}

pub(in crate::formats) struct Settlement {
    pub ty: Type,
    values: usize,
    has_nulls: bool,
    /// The values of each part, and their scale.
    scales: Vec<(Range<usize>, u8)>,
    times: Verdict,
    marks: Vec<usize>,
    /// Whether the file's writer quotes all text, and so may have spelled a null `""`.
    quotes_all: bool,
    /// How a mark in a column of text was taken, once it is finished.
    pub note: Option<String>,
}

impl Settlement {
    pub fn new(ty: &Type, order: Option<DateOrder>) -> Self {
        let (scales, times, marks) = (Vec::new(), Verdict::new(order), Vec::new());
        Self {
            ty: ty.clone(),
            values: 0,
            has_nulls: false,
            scales,
            times,
            marks,
            quotes_all: false,
            note: None,
        }
    }

    /// For a column of a file with this layout.
    pub fn within(self, layout: &Layout) -> Self {
        Self { quotes_all: layout.is_header_quoted, ..self }
    }

    /// Takes in the next part, and gives its column so far. `locate` gives an error the place of one of its rows.
    pub fn add(&mut self, part: Part, locate: &dyn Fn(usize, Error) -> Error) -> Result<Column> {
        let Part(column, Findings { values, has_nulls, scale, times, marks }) = part;
        let before = self.values;
        times.map(|evidence| self.times.add(evidence, before, locate)).transpose()?;
        self.values += values;
        self.has_nulls |= has_nulls;
        if matches!(self.ty.required(), Type::Decimal(_)) {
            self.scales.push((before..self.values, scale));
        }
        self.marks.extend(marks.into_iter().map(|position| before + position));
        Ok(column)
    }

    /// Corrects the parts' columns, which are given end to end.
    pub fn finish(&mut self, column: &Column) -> Result<Series> {
        let (whole, days) = (Series::new(column, self.ty.clone()), self.times.days()?);
        let (presence, values) = Presence::of(&whole);
        let scale = self.scales.iter().map(|(_, scale)| *scale).max();
        let ty = match (values.ty(), scale) {
            (Type::Timestamp(None), _) if self.times.is_zoned() => Type::Timestamp(Some(UTC.into())),
            (_, Some(scale)) => Type::Decimal(scale),
            (ty, None) => ty,
        };
        self.scales.retain(|(_, own)| Some(*own) != scale);
        let values = match &values.0 {
            Column::String(texts) if let Some(&first) = self.marks.first() => {
                return Ok(self.with_marks(&whole, texts.text(first)));
            }
            Column::String(texts)
                if self.quotes_all
                    && self.ty.is_optional()
                    && !self.has_nulls
                    && texts.iter().any(<[u8]>::is_empty) =>
            {
                self.note = Some("`\"\"` is read as a missing value, as the file quotes all text".into());
                return Ok(whole.with_nulls(|_, position| texts.bytes(position).is_empty()));
            }
            Column::Int(counts) if !days.is_empty() => {
                let mut counts = counts.to_vec();
                days.into_iter().for_each(|(position, day)| counts[position] = day);
                Column::Int(counts.into())
            }
            Column::Long(counts) if !days.is_empty() || !self.scales.is_empty() => {
                let mut counts = counts.to_vec();
                days.into_iter().for_each(|(position, day)| counts[position] += i64::from(day) * DAY);
                for (part, own) in &self.scales {
                    rescale(&mut counts[part.clone()], *own, scale.unwrap_or(0))?;
                }
                Column::Long(counts.into())
            }
            _ if ty == values.ty() => return Ok(whole),
            same => same.clone(),
        };
        let values = Series::new(&values, ty);
        Ok(if self.ty.is_optional() { presence.restore(&values) } else { values })
    }

    /// A program spells all its nulls alike. So beside empty fields, `NA` is Namibia.
    fn with_marks(&mut self, whole: &Series, mark: &str) -> Series {
        if self.has_nulls {
            self.note = Some(format!("`{mark}` is read as text, as the missing values are empty fields"));
            return whole.clone();
        }
        self.note = Some(format!("`{mark}` is read as a missing value; in quotes it would be text"));
        whole.with_nulls(|_, position| self.marks.binary_search(&position).is_ok())
    }
}

/// Some rows of a column, before it is settled.
pub(in crate::formats) struct Part(pub(super) Column, pub(super) Findings);

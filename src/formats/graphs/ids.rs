//! The ids of formats that quote or declare their vertices, and so mean each exactly as it is spelled.

use crate::error::{Error, Result};
use crate::formats::text::{plain_integer, utf8};
use crate::storage::{Column, StringsBuilder};

/// Integers while all are plainly spelled ones, and then text.
pub(super) enum Ids {
    Integers(Vec<i64>),
    Text(StringsBuilder),
}

impl Default for Ids {
    fn default() -> Self {
        Self::Integers(Vec::new())
    }
}

impl Ids {
    pub fn len(&self) -> usize {
        match self {
            Self::Integers(integers) => integers.len(),
            Self::Text(texts) => texts.len(),
        }
    }

    #[inline]
    pub fn push(&mut self, id: &[u8]) -> Result<()> {
        match self {
            Self::Text(texts) => texts.push(checked(id)?),
            Self::Integers(integers) if let Some(integer) = plain_integer(id) => integers.push(integer),
            Self::Integers(integers) => {
                let mut texts = StringsBuilder::default();
                integers.iter().for_each(|&integer| texts.push(itoa::Buffer::new().format(integer)));
                texts.push(checked(id)?);
                *self = Self::Text(texts);
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Column {
        match self {
            Self::Integers(integers) => Column::Long(integers.into()),
            Self::Text(texts) => Column::String(texts.finish()),
        }
    }
}

#[inline]
pub(super) fn checked(id: &[u8]) -> Result<&[u8]> {
    if id.is_empty() { Err(Error::data("a vertex's id is missing or empty")) } else { utf8(id) }
}

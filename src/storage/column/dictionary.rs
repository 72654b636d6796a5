//! Dictionary encoding, in which a column holds codes in place of values. A vertex's code is its stored number.

use std::ops::Range;
use std::sync::Arc;

use super::Column;
use crate::storage::{Buffer, Dictionary, Type};

/// Ids as positions in a dictionary. Equal codes mean equal ids, but codes are not ordered.
#[derive(Clone, Debug)]
pub(crate) struct DictionaryColumn {
    pub codes: Codes,
    pub dictionary: Arc<Dictionary>,
    /// The dictionary's own type, or `int` if that holds every id.
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub(crate) enum Codes {
    /// Consecutive codes, so that a result can share the graph's id column.
    Run(Range<u32>),
    Listed(Buffer<u32>),
}

impl Codes {
    pub fn len(&self) -> usize {
        match self {
            Self::Run(run) => run.len(),
            Self::Listed(codes) => codes.len(),
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> u32 {
        match self {
            Self::Run(run) => run.start + row as u32,
            Self::Listed(codes) => codes[row],
        }
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        match self {
            Self::Run(run) => Self::Run(run.start + rows.start as u32..run.start + rows.end as u32),
            Self::Listed(codes) => Self::Listed(codes.slice(rows)),
        }
    }

    pub fn listed(&self) -> Buffer<u32> {
        match self {
            Self::Run(run) => run.clone().collect(),
            Self::Listed(codes) => codes.clone(),
        }
    }
}

impl DictionaryColumn {
    /// Other vertices of the same dictionary.
    pub fn with_codes(&self, codes: Codes) -> Column {
        Column::Dictionary(Self { codes, dictionary: self.dictionary.clone(), ty: self.ty.clone() })
    }

    pub(super) fn decode(&self) -> Column {
        let ids = match &self.codes {
            Codes::Run(run) => self.dictionary.ids().slice(run.start as usize..run.end as usize),
            Codes::Listed(codes) => self.dictionary.ids().take(codes),
        };
        match (ids, &self.ty) {
            (Column::Long(ids), Type::Int) => Column::Int(ids.iter().map(|&id| id as i32).collect()),
            (ids, _) => ids,
        }
    }
}

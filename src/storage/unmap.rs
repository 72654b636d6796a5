//! Copying what lies in a mapped file, which another program may overwrite or cut short.
//!
//! Dictionary-encoded columns keep their dictionary: that is copied once, when the graph is opened.

use std::sync::Arc;

use super::{Batch, Codes, Column, Lanes, Strings};

impl Batch {
    /// The same rows, with a copy of each array that is part of a file.
    pub fn unmapped(&self) -> Self {
        Self { rows: self.rows, columns: self.columns.iter().map(Column::unmapped).collect() }
    }
}

impl Lanes {
    /// Only keys and labels are ever taken from a table as they are.
    pub fn unmapped(&self) -> Self {
        Self { keys: self.keys.unmapped(), labels: self.labels.unmapped(), ..self.clone() }
    }
}

impl Column {
    fn unmapped(&self) -> Self {
        match self {
            Self::Int(items) => Self::Int(items.unmapped()),
            Self::Long(items) => Self::Long(items.unmapped()),
            Self::Float(items) => Self::Float(items.unmapped()),
            Self::Double(items) => Self::Double(items.unmapped()),
            Self::String(Strings { segments, bytes }) if bytes.is_mapped() => Self::String(Strings {
                segments: segments.rebased(),
                bytes: bytes.slice(segments.extent()).copied(),
            }),
            Self::List(lists, items) => Self::List(lists.clone(), Arc::new(items.unmapped())),
            Self::Dictionary(coded) => match &coded.codes {
                Codes::Listed(codes) => coded.with_codes(Codes::Listed(codes.unmapped())),
                Codes::Run(_) => self.clone(),
            },
            Self::Bool(_) | Self::String(_) | Self::Bytes(_) => self.clone(),
        }
    }
}

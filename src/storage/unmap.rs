//! Copying what lies in a mapped file, which another program may overwrite or cut short.
//!
//! Dictionary-encoded columns keep their dictionary: that is copied once, when the graph is opened.

use std::sync::Arc;

use super::{Batch, Codes, Column, Segments, Strings};

impl Batch {
    /// The same rows, with a copy of each array that is part of a file.
    pub fn unmapped(&self) -> Self {
        Self { rows: self.rows, columns: self.columns.iter().map(Column::unmapped).collect() }
    }
}

impl Column {
    pub fn unmapped(&self) -> Self {
        match self {
            Self::Int(items) => Self::Int(items.unmapped()),
            Self::Long(items) => Self::Long(items.unmapped()),
            Self::Float(items) => Self::Float(items.unmapped()),
            Self::Double(items) => Self::Double(items.unmapped()),
            Self::String(texts) => Self::String(texts.unmapped()),
            Self::Bytes(texts) => Self::Bytes(texts.unmapped()),
            Self::List(lists, items) => Self::List(lists.unmapped(), Arc::new(items.unmapped())),
            Self::Dictionary(coded) => match &coded.codes {
                Codes::Listed(codes) => coded.with_codes(Codes::Listed(codes.unmapped())),
                Codes::Run(_) => self.clone(),
            },
            Self::Bool(_) => self.clone(),
        }
    }
}

impl Strings {
    fn unmapped(&self) -> Self {
        let Self { segments, bytes } = self;
        match bytes.is_mapped() {
            true => Self { segments: segments.rebased(), bytes: bytes.slice(segments.extent()).copied() },
            false => Self { segments: segments.unmapped(), bytes: bytes.clone() },
        }
    }
}

impl Segments {
    fn unmapped(&self) -> Self {
        match self {
            Self::Narrow(offsets) => Self::Narrow(offsets.unmapped()),
            Self::Wide(offsets) => Self::Wide(offsets.unmapped()),
        }
    }
}

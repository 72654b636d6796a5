//! Adding to the end of a column without copying it.

use std::sync::Arc;

use super::{Codes, Column};
use crate::error::{Error, Result};
use crate::storage::{Dictionary, Segments, Strings};

impl Column {
    /// These values and then `more`, in amortized time for `more` alone. A dictionary encoding is kept
    /// for as long as the dictionary has every value.
    pub fn extended(&self, more: &Self) -> Result<Self> {
        if let Self::Dictionary(coded) = self {
            let codes = coded.dictionary.find(more);
            return match codes.contains(&Dictionary::MISSING) {
                true => self.decoded().extended(more),
                false => Ok(coded.with_codes(Codes::Listed(coded.codes.listed().extended(&codes)))),
            };
        }
        Ok(match (self, &more.decoded()) {
            (Self::Bool(items), Self::Bool(more)) => Self::Bool(items.extended(more)),
            (Self::Int(items), Self::Int(more)) => Self::Int(items.extended(more)),
            (Self::Long(items), Self::Long(more)) => Self::Long(items.extended(more)),
            (Self::Float(items), Self::Float(more)) => Self::Float(items.extended(more)),
            (Self::Double(items), Self::Double(more)) => Self::Double(items.extended(more)),
            (Self::String(texts), Self::String(more)) => Self::String(extended_texts(texts, more)),
            (Self::Bytes(texts), Self::Bytes(more)) => Self::Bytes(extended_texts(texts, more)),
            (Self::List(lists, items), Self::List(more, added)) => {
                let items = items.slice(0..lists.extent().end).extended(&added.slice(more.extent()))?;
                Self::List(extended_offsets(lists, more), Arc::new(items))
            }
            (_, more) => {
                return Err(Error::internal(format!("a {} column after a {} one", more.ty(), self.ty())));
            }
        })
    }
}

fn extended_texts(texts: &Strings, more: &Strings) -> Strings {
    let bytes = texts.bytes.slice(0..texts.segments.extent().end).extended(more.all_bytes());
    Strings { segments: extended_offsets(&texts.segments, &more.segments), bytes }
}

fn extended_offsets(lists: &Segments, more: &Segments) -> Segments {
    let end = |list| (lists.extent().end + more.offset(list + 1) - more.offset(0)) as u64;
    Segments::Wide(lists.wide().extended(&Vec::from_iter((0..more.len()).map(end))))
}

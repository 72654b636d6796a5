//! A table as seen through a column of vertices.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Array, Presence, Vertices};
use crate::error::Result;
use crate::parallel::ROWS_PER_TASK;
use crate::storage::{Bitmap, Column};

impl Vertices {
    /// For each vertex, the row of the one that a column of `pointers` names. `None` if that holds no vertices.
    pub fn through(&self, pointers: &Self, column: usize) -> Result<Option<Self>> {
        let vertices = self.ids.len();
        let codes = match pointers.columns[column].slice(0..vertices)? {
            Column::Dictionary(coded) if Arc::ptr_eq(&coded.dictionary, &self.ids) => coded.codes.listed(),
            _ => return Ok(None),
        };
        // An absent vertex may point anywhere.
        let within = |&code: &u32| code.min(vertices as u32 - 1);
        let codes: Vec<u32> = codes.par_iter().with_min_len(ROWS_PER_TASK).map(within).collect();
        let present = self.present.bitmap()?.map_or(Presence::All, |present| {
            let bit = |word, &code: &u32| word << 1 | u64::from(present.contains(code as usize));
            let words =
                codes.par_chunks(64).with_min_len(ROWS_PER_TASK / 64).map(|it| it.iter().rfold(0, bit));
            Bitmap { words: words.collect::<Vec<u64>>().into() }.into()
        });
        let array = |array: &Array| match array {
            Array::Constant(_) => Ok(array.clone()),
            Array::Stored(..) => array.take(&codes).map(Array::from),
        };
        let columns = self.columns.iter().map(array).collect::<Result<_>>()?;
        Ok(Some(Self { ids: self.ids.clone(), present, columns }))
    }
}

//! The columns of a file that pandas wrote, as its data frame would give them: any index that has a
//! name comes first, and one without is not data.

use std::ops::Range;

use arrow_schema::Schema;
use serde::Deserialize;

use super::dataset::Origin;
use crate::formats::columns::is_unnamed_index;

#[derive(Default, Deserialize)]
struct Description {
    index_columns: Vec<Level>,
    #[serde(default)]
    creator: serde_json::Value,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Level {
    Stored(String),
    Range { name: serde_json::Value, start: i64, stop: i64, step: i64 },
}

/// An index of evenly spaced integers, which pandas describes instead of storing it.
pub(super) struct RangeIndex {
    start: i64,
    step: i64,
}

impl RangeIndex {
    pub fn values(&self, rows: Range<usize>) -> impl Iterator<Item = i64> {
        rows.map(|row| self.start.wrapping_add(self.step.wrapping_mul(row as i64)))
    }
}

/// The name and origin of each column, in a file of so many `rows`.
pub(super) fn columns(schema: &Schema, rows: usize) -> Vec<(String, Origin)> {
    let description = schema.metadata().get("pandas").and_then(|json| serde_json::from_str(json).ok());
    let Description { index_columns, creator } = description.unwrap_or_default();
    let fields = schema.fields().iter().enumerate();
    let mut columns: Vec<_> = fields
        .filter(|(_, field)| !is_unnamed_index(field.name()))
        .map(|(at, field)| (field.name().clone(), Origin::Stored(at, field.data_type().clone())))
        .collect();
    let mut index = Vec::new();
    for level in index_columns {
        match level {
            Level::Stored(name) => {
                let column =
                    columns.iter().position(|(other, _)| *other == name).map(|at| columns.remove(at));
                let is_unnamed =
                    creator["library"] == "fastparquet" && (name == "index" || name.starts_with("level_"));
                index.extend(column.filter(|_| !is_unnamed));
            }
            Level::Range { name, start, stop, step } => {
                // A tool that drops rows may pass the description on unchanged.
                let last = i128::from(start) + (rows as i128 - 1) * i128::from(step);
                let is_current = match step {
                    1.. => (1..=i128::from(step)).contains(&(i128::from(stop) - last)),
                    _ => (i128::from(step)..0).contains(&(i128::from(stop) - last)),
                };
                let name = name.as_str().filter(|name| is_current && schema.index_of(name).is_err());
                index.extend(name.map(|name| (name.to_owned(), Origin::Range(RangeIndex { start, step }))));
            }
        }
    }
    index.extend(columns);
    index
}

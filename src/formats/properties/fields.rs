//! Which of an input's other columns a graph keeps.

use super::Field;
use crate::error::Result;
use crate::formats::columns::same_name;
use crate::formats::text::Kind;
use crate::formats::{Graph, ReadOptions};
use crate::storage::graph::{EdgeTable, Properties, Property};
use crate::storage::{Column, Series, Type};

#[derive(Clone, Default)]
pub(in crate::formats) struct Fields {
    /// Each with its position in the input.
    kept: Vec<(usize, Field)>,
    /// The names of those that the options leave out.
    pub skipped: Vec<String>,
    skipped_positions: Vec<usize>,
}

impl ReadOptions {
    pub(in crate::formats) fn keeps(&self, property: &str) -> bool {
        self.properties.as_ref().is_none_or(|names| names.iter().any(|name| same_name(name, property)))
    }
}

impl Graph {
    /// Without the properties that the options leave out.
    pub(in crate::formats) fn keeping(mut self, options: &ReadOptions) -> Self {
        let Properties { edges, vertices, skipped, .. } = &mut self.matrix.properties;
        let left_out = |all: &mut dyn Iterator<Item = &Property>| {
            all.filter(|it| !options.keeps(&it.name)).map(|it| it.name.to_string()).collect()
        };
        *skipped =
            [left_out(&mut edges.iter().flat_map(|table| table.others())), left_out(&mut vertices.iter())];
        *vertices = vertices.iter().filter(|it| options.keeps(&it.name)).cloned().collect();
        *edges = edges.take().and_then(|table| {
            let weight = table.weight.map(|at| &table.columns[at]);
            let others = Vec::from_iter(table.others().filter(|it| options.keeps(&it.name)));
            let is_needed = !others.is_empty() || weight.is_some_and(|weight| !weight.ty.is_number());
            let columns = weight.into_iter().chain(others).cloned().collect();
            is_needed.then(|| {
                EdgeTable { columns, weight: weight.and(Some(0)), ..EdgeTable::clone(&table) }.into()
            })
        });
        self
    }
}

impl Fields {
    /// Those of the `columns` that the options keep. `field` is called only for them, and may leave one out.
    pub fn choose(
        options: &ReadOptions,
        columns: impl IntoIterator<Item = (usize, String)>,
        mut field: impl FnMut(usize, &str) -> Result<Option<Field>>,
    ) -> Result<Self> {
        let mut fields = Self::default();
        for (at, name) in columns {
            if options.keeps(&name) {
                fields.kept.extend(field(at, &name)?.map(|field| (at, field)));
            } else {
                fields.skipped.push(name);
                fields.skipped_positions.push(at);
            }
        }
        Ok(fields)
    }

    /// Puts one more before the others.
    pub fn start_with(&mut self, position: usize, field: Field) {
        self.kept.insert(0, (position, field));
    }

    /// Whether a column is kept, or is left out by the user's wish.
    pub fn accounts_for(&self, position: usize) -> bool {
        self.kept.iter().any(|&(at, _)| at == position) || self.skipped_positions.contains(&position)
    }

    pub fn is_empty(&self) -> bool {
        self.kept.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Field> + Clone {
        self.kept.iter().map(|(_, field)| field)
    }

    pub fn positions(&self) -> Vec<usize> {
        self.kept.iter().map(|&(at, _)| at).collect()
    }

    /// What the reader gives.
    pub fn types(&self) -> Vec<Type> {
        self.iter().map(|field| field.ty.clone()).collect()
    }

    /// What it asks of a file for that.
    pub fn kinds(&self) -> Vec<Kind> {
        self.iter()
            .map(|field| if field.is_spelled() { Kind::Verbatim } else { Kind::Typed(field.ty.clone()) })
            .collect()
    }

    /// A batch of what it gives, with its types.
    pub fn series(&self, columns: &[Column]) -> Vec<Series> {
        self.iter()
            .zip(columns)
            .map(|(field, column)| Series::stored(column.decoded(), field.ty.clone()))
            .collect()
    }
}

impl FromIterator<(usize, Field)> for Fields {
    fn from_iter<I: IntoIterator<Item = (usize, Field)>>(kept: I) -> Self {
        Self { kept: kept.into_iter().collect(), ..Self::default() }
    }
}

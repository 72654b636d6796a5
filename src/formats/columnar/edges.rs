//! A graph from a dataset with an edge in each row.

use std::path::Path;

use arrow_array::ArrayRef;
use arrow_schema::DataType;

use super::UNREAD_COLUMN;
use super::dataset::{Dataset, Member, Origin};
use crate::error::Result;
use crate::formats::columns::{EdgeColumns, Preview, Wanted, unclear_ends};
use crate::formats::loader::{Loader, edges_of};
use crate::formats::text::Kind;
use crate::formats::{ReadContext, arrow};
use crate::storage::Series;

impl Dataset {
    pub fn read_edges(&self, name: &Path, context: ReadContext) -> Result<Loader> {
        let (options, names, first) = (context.options, &self.names[..], &self.members[0]);
        // A partition column has no position among the others, so only names can tell the ends.
        if names.len() > self.stored && options.columns.is_none() && !Wanted::Edges.is_named_by(names) {
            return Err(unclear_ends(Some(names)));
        }
        let chosen = {
            let decoder = first.decoder().map_err(|error| error.in_file(&first.part.name))?;
            let head = decoder.head(Preview::ROWS);
            EdgeColumns::choose(options, Some(names), names.len(), &|at| preview(first, at, &head))?
        };
        chosen.describe(options, Some(names), names.len()).inspect(|it| self.monitor.note_on(name, it));
        let mut loader = chosen.loader(context, self.undirected)?;
        // A file that graphq wrote names the column of numbers that it left out.
        let left_out = self.members.iter().find_map(|member| member.schema.metadata().get(UNREAD_COLUMN));
        if let Some(column) = left_out.filter(|_| options.columns.is_none() && chosen.roles().len() == 2) {
            loader.provenance.unread_column.get_or_insert(column.as_str().into());
        }
        let (positions, kinds) = (chosen.positions(), chosen.kinds(&[Kind::Id, Kind::Id]));
        let edges = |columns| edges_of(&chosen.edges(columns)?);
        self.read(&positions, &kinds, edges, |edges| loader.builder.add_edges(edges))?;
        Ok(loader)
    }
}

/// A column that cannot be read shows nothing, and fails only if it is chosen.
fn preview(member: &Member, position: usize, head: &dyn Fn(usize) -> Option<ArrayRef>) -> Preview {
    const MOST_BYTES: usize = 1 << 20;
    let rows = 0..member.rows.min(Preview::ROWS);
    Preview(match member.origin(position) {
        Ok(Origin::Stored(at, found)) if found.is_temporal() || arrow::type_of(found).is_some() => {
            let array = head(*at).filter(|array| arrow::copied_bytes(array) <= MOST_BYTES);
            // A duration can be a weight, as a count of its unit.
            let counts = |array: ArrayRef| {
                arrow::to_column(&array).and_then(|it| Series::of(&it).to_arrow()).unwrap_or(array)
            };
            let array = if matches!(found, DataType::Duration(_)) { array.map(counts) } else { array };
            array.map(|array| Series::first_values_from_arrow(&[array], Preview::ROWS)).unwrap_or_default()
        }
        Ok(Origin::Range(index)) => index.values(rows).map(|value| value.to_string()).collect(),
        Ok(Origin::Partition(value)) => rows.map(|_| value.clone().unwrap_or_default()).collect(),
        _ => Vec::new(),
    })
}

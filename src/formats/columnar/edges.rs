//! A graph from a dataset with an edge in each row.

use std::path::Path;
use std::sync::Arc;

use arrow_array::ArrayRef;

use super::dataset::{Dataset, Member, Origin};
use super::reader::Reader;
use super::rows::Goal;
use crate::error::{Error, Result};
use crate::formats::columns::{EdgeColumns, Preview, Wanted};
use crate::formats::loader::{Loader, edges_of};
use crate::formats::parts::Part;
use crate::formats::{ReadOptions, arrow};
use crate::message::message;
use crate::storage::{Series, Type, Workspace};

pub(in crate::formats) fn read_edges(
    parts: Vec<Part>,
    name: &Path,
    options: &ReadOptions,
    workspace: Arc<Workspace>,
) -> Result<Loader> {
    let monitor = workspace.monitor.clone();
    let dataset = Dataset::open(parts, &monitor)?;
    let chosen = choose(&dataset, options)?;
    if let Some(choice) = chosen.describe(options, Some(&dataset.names), dataset.names.len()) {
        monitor.note(&format!("{}: {choice}", name.display()));
    }
    let mut loader = chosen.loader(workspace, options, dataset.undirected)?;
    if options.columns.is_none() && chosen.roles().len() == 2 {
        loader.unread_column = loader.unread_column.take().or_else(|| dataset.unread_column());
    }
    let roles = [Goal::Ids, Goal::Ids, Goal::Weights].into_iter().take(chosen.roles().len());
    Reader::of(dataset, chosen.positions(), &monitor)?.read(
        &Vec::from_iter(roles.chain([Goal::Typed(Type::String)])),
        |columns| edges_of(&chosen.edges(columns)?),
        |edges| loader.builder.add_edges(edges),
    )?;
    Ok(loader)
}

fn choose(dataset: &Dataset, options: &ReadOptions) -> Result<EdgeColumns> {
    let Dataset { names, members, stored, .. } = dataset;
    // A column in the names of folders has no place among the others, so only names can tell the ends.
    if names.len() > *stored && options.columns.is_none() && !Wanted::Edges.is_named_by(names) {
        let message = format!("cannot tell the source and target among the columns {}", names.join(", "));
        return Err(
            Error::data(message).with_help(message!("name them and any weight with {}", Columns = "SRC,DST"))
        );
    }
    let contents = members[0].contents().map_err(|error| error.in_file(&members[0].part.name))?;
    let head = contents.head(Preview::ROWS);
    EdgeColumns::choose(options, Some(names), names.len(), &|at| preview(&members[0], at, &head))
}

/// A column that cannot be read shows nothing, and fails only if it is chosen.
fn preview(member: &Member, position: usize, head: &dyn Fn(usize) -> Option<ArrayRef>) -> Preview {
    const MOST_BYTES: usize = 1 << 20;
    let rows = 0..member.rows.min(Preview::ROWS);
    Preview(match member.origin(position) {
        Ok(Origin::Stored(at, found)) if found.is_temporal() || arrow::type_of(found).is_some() => {
            let array = head(*at).filter(|array| arrow::copied_bytes(array) <= MOST_BYTES);
            array.map(|array| Series::first_values_from_arrow(&[array], Preview::ROWS)).unwrap_or_default()
        }
        Ok(&Origin::Range { start, step }) => {
            rows.map(|row| start.wrapping_add(step.wrapping_mul(row as i64)).to_string()).collect()
        }
        Ok(Origin::Partition(value)) => rows.map(|_| value.clone().unwrap_or_default()).collect(),
        _ => Vec::new(),
    })
}

//! A graph from a dataset with an edge in each row, and from one with a vertex in each.

use std::path::Path;

use arrow_array::ArrayRef;
use arrow_schema::DataType;

use super::dataset::{Dataset, Member, Origin};
use super::{UNREAD_COLUMN, UNWEIGHTED, WEIGHT_NAME};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::columns::{EdgeColumns, Preview, Wanted, other_columns, unclear_ends};
use crate::formats::loader::Loader;
use crate::formats::properties::{EDGE_ROLES, Field, Fields, left_out};
use crate::formats::text::Kind;
use crate::formats::{ReadContext, ReadOptions, arrow};
use crate::storage::{Series, Type};

impl Dataset {
    pub fn read_edges(&self, name: &Path, context: ReadContext) -> Result<Loader> {
        let (options, names, first) = (context.options, &self.names[..], &self.members[0]);
        // A partition column has no position among the others, so only names can tell the ends.
        if names.len() > self.stored && options.columns.is_none() && !Wanted::Edges.is_named_by(names) {
            return Err(unclear_ends(Some(names)));
        }
        // A file that graphq wrote says what its first columns are, whatever the others are called.
        let metadata = |key: &str| self.members.iter().find_map(|member| member.schema.metadata().get(key));
        let is_as_written = options.columns.is_none() && options.weight.is_none();
        let mut chosen = if is_as_written
            && metadata(UNWEIGHTED).is_some()
            && names.starts_with(&EDGE_ROLES.map(String::from)[..2])
        {
            EdgeColumns::at(&[0, 1])
        } else {
            let decoder = first.decoder().map_err(|error| error.in_file(&first.part.name))?;
            let head = decoder.head(Preview::ROWS);
            EdgeColumns::choose(options, Some(names), names.len(), &|at| preview(first, at, &head))?
        };
        let weight_type = match chosen.roles().get(2) {
            Some(&at) if matches!(self.stated_type(at), Ok(Type::Decimal(_))) => {
                self.types_of(&[at])?.remove(0).ok()
            }
            _ => None,
        };
        let fields = self.fields(chosen.others(Some(names), names.len()), options)?;
        chosen.keep(fields, options, Some(names), weight_type.as_ref().map(Type::required));
        chosen.describe(options, Some(names), names.len()).inspect(|it| self.monitor.note_on(name, it));
        let mut loader = chosen.loader(context, self.undirected)?;
        loader.column_names = names.into();
        if let Some(column) = metadata(UNREAD_COLUMN).filter(|_| is_as_written && chosen.roles().len() == 2) {
            loader.provenance.unread_column.get_or_insert(column.as_str().into());
        }
        if let Some(own) = metadata(WEIGHT_NAME).filter(|_| is_as_written) {
            loader.edge_fields.weight_name = Some(own.as_str().into());
        }
        let positions = [chosen.positions(), chosen.fields().positions()].concat();
        self.read(
            &positions,
            &chosen.kinds(&[Kind::Id, Kind::Id]),
            |rows| chosen.batch(rows),
            |edges| loader.add(edges),
        )?;
        Ok(loader)
    }

    pub fn read_vertices(&self, name: &Path, options: &ReadOptions, loader: &mut Loader) -> Result<()> {
        let (header, width) = (Some(&self.names[..]), self.names.len());
        let id = Wanted::Vertices.under_header(&self.names)?;
        let fields = self.fields(other_columns(header, width, &id), options)?;
        let choice = Wanted::Vertices.describe(header, width, &id, &|at| fields.accounts_for(at));
        choice.inspect(|it| self.monitor.note_on(name, it));
        let (positions, kinds) =
            ([id, fields.positions()].concat(), [vec![Kind::Id], fields.kinds()].concat());
        loader.start_vertices(fields)?;
        self.read(&positions, &kinds, Ok, |columns| loader.add_listed(&columns))
    }

    /// Those of the `others` that can be read to their end.
    fn fields(&self, others: Vec<(usize, String)>, options: &ReadOptions) -> Result<Fields> {
        let checked = |at: usize| {
            let ty = self.types_of(&[at])?.remove(0)?;
            let cannot_fail =
                matches!(ty.required(), Type::Bool | Type::Int | Type::String) && self.members.len() == 1;
            if !cannot_fail {
                self.read(&[at], &[Kind::Typed(ty.clone())], |_| Ok(()), Ok)?;
            }
            Ok::<_, Error>(ty)
        };
        Fields::choose(options, others, |at, name| match checked(at) {
            Err(error) if error.kind() == ErrorKind::Data => Ok(left_out(name, &error, &self.monitor)),
            ty => Ok(Some(Field::typed(name, &ty?))),
        })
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

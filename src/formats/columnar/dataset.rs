//! The columns of one or more files, matched by name.

use std::ops::Range;
use std::sync::Arc;

use arrow_schema::{DataType, SchemaRef};
use hashbrown::HashMap;

use super::contents::{self, Contents, Decoder};
use super::{UNDIRECTED, pandas};
use crate::error::{Error, Result};
use crate::formats::parts::Part;
use crate::monitor::Monitor;

pub(in crate::formats) struct Dataset {
    pub(super) members: Vec<Member>,
    pub(super) names: Vec<String>,
    /// How many of the columns are stored in the files. The rest are Hive partition columns.
    pub(super) stored: usize,
    pub(super) undirected: bool,
    pub(super) monitor: Monitor,
}

pub(super) struct Member {
    pub part: Part,
    pub rows: usize,
    /// Those that this process reads.
    pub taken: Range<usize>,
    /// By position in the dataset. A file may lack columns that others have.
    origins: Vec<Option<Origin>>,
    pub schema: SchemaRef,
    /// By position in the file, where it says.
    pub has_nulls: Vec<Option<bool>>,
    /// A lone file stays open. Others are opened again, as thousands would exhaust the file descriptors.
    decoder: Option<Arc<dyn Decoder>>,
}

/// Where a file has the values of a column.
pub(super) enum Origin {
    Stored(usize, DataType),
    Range(pandas::RangeIndex),
    /// One value for all the rows, unless it is null.
    Partition(Option<String>),
}

/// The position of each name. One that a file has twice is two columns.
#[derive(Default)]
struct Header {
    names: Vec<String>,
    positions: HashMap<String, Vec<usize>>,
}

impl Dataset {
    pub fn open(parts: Vec<Part>, monitor: &Monitor) -> Result<Self> {
        let is_lone = parts.len() == 1;
        let open = |part: Part| -> Result<Member> {
            monitor.check()?;
            let Contents { schema, rows, has_nulls, decoder } =
                contents::open(&part).map_err(|error| error.in_file(&part.name))?;
            Ok(Member {
                taken: part.portion.of_rows(rows, &decoder.cuts()),
                part,
                rows,
                origins: Vec::new(),
                schema,
                has_nulls,
                decoder: is_lone.then_some(decoder),
            })
        };
        // Each of several readers also opens the first file that has rows, so that all choose the same columns.
        let (mut members, mut has_rows) = (Vec::<Member>::new(), false);
        for part in parts {
            if !(has_rows && part.portion.is_empty()) {
                has_rows |= members.push_mut(open(part)?).rows > 0;
            }
        }
        // Writers give a part without rows any types, or no columns at all.
        if has_rows {
            members.retain(|member| member.rows > 0);
        }
        let mut header = Header::default();
        for member in &mut members {
            let columns = pandas::columns(&member.schema, member.rows);
            columns.into_iter().for_each(|(name, origin)| header.add(name, origin, &mut member.origins));
        }
        let stored = header.names.len();
        for Member { part, schema, origins, .. } in &mut members {
            for (name, value) in part.partition.iter().filter(|(name, _)| schema.index_of(name).is_err()) {
                header.add(name.clone(), Origin::Partition(value.clone()), origins);
            }
        }
        let is_undirected = |member: &Member| member.schema.metadata().contains_key(UNDIRECTED);
        let undirected = members.iter().any(is_undirected);
        if let Some(directed) = members.iter().find(|member| undirected && !is_undirected(member)) {
            return Err(Error::data("other files have undirected edges, and this one does not")
                .in_file(&directed.part.name));
        }
        Ok(Self { members, names: header.names, stored, undirected, monitor: monitor.clone() })
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }
}

impl Header {
    fn add(&mut self, name: String, origin: Origin, origins: &mut Vec<Option<Origin>>) {
        origins.resize_with(self.names.len(), || None);
        let positions = self.positions.entry_ref(&*name).or_default();
        if let Some(&free) = positions.iter().find(|&&at| origins[at].is_none()) {
            origins[free] = Some(origin);
            return;
        }
        positions.push(self.names.len());
        self.names.push(name);
        origins.push(Some(origin));
    }
}

impl Member {
    pub fn origin(&self, position: usize) -> Result<&Origin> {
        let origin = self.origins.get(position).and_then(Option::as_ref);
        origin.ok_or_else(|| Error::data("other files have it, and this one does not"))
    }

    pub fn decoder(&self) -> Result<Arc<dyn Decoder>> {
        let reopen = || match contents::open(&self.part)? {
            Contents { schema, rows, decoder, .. } if schema == self.schema && rows == self.rows => {
                Ok(decoder)
            }
            _ => Err(Error::data("the file changed while it was being read")),
        };
        self.decoder.clone().map_or_else(reopen, Ok)
    }
}

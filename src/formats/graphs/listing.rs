//! A graph's edges in the order of their ids, whatever the stored order. A repeated edge is listed
//! as often as the input had it.

use std::cell::LazyCell;
use std::ops::Range;

use crate::error::Result;
use crate::formats::Graph;
use crate::formats::batches::{BATCH_ROWS, batch_ranges, small_slices};
use crate::formats::properties::{EDGE_ROLES, distinct_names};
use crate::message::message;
use crate::monitor::Monitor;
use crate::parallel;
use crate::storage::graph::{Property, RepeatRun};
use crate::storage::{Batch, Column, Csr, Dictionary, Type, Weights};

/// A batch of rows whose ids may take more than this is cut into smaller ones.
const MOST_ID_BYTES: usize = 8 << 20;

pub(in crate::formats) struct Listing<'a> {
    pub graph: &'a Graph,
    pub ids: &'a Dictionary,
    /// Whether rows have a weight column.
    pub weighted: bool,
    /// List an undirected edge only from its lesser end.
    once: bool,
    pub monitor: &'a Monitor,
    csr: &'a Csr,
    weights: Weights,
    weight_type: Type,
    repeats: &'a [RepeatRun],
    /// Each with its values, which are in step with `csr`.
    properties: Vec<(&'a Property, &'a Column)>,
    /// If equal rows are listed once, every column but the ends.
    merged_by: Option<Vec<Column>>,
}

/// Edges as the ranks of their ends' ids.
pub(in crate::formats) struct Ranked {
    pub sources: Vec<u32>,
    pub targets: Vec<u32>,
    pub weights: Option<Column>,
    pub properties: Vec<Column>,
}

/// What one batch of rows is made from.
pub(in crate::formats) enum EdgePart {
    /// The ranks of its sources. The thread that makes the batch sorts their edges.
    Sources(Range<usize>),
    Sorted(Ranked),
}

impl<'a> Listing<'a> {
    /// The ends and weights alone, as the matrix has them.
    pub fn new(graph: &'a Graph, once: bool, monitor: &'a Monitor) -> Result<Self> {
        let (matrix, weighted) = (graph.matrix(), graph.provenance.weighted);
        let (csr, weights) = (matrix.outgoing.csr.get()?, matrix.outgoing.weights.get()?.clone());
        let (repeats, weight_type, properties) = (matrix.repeats.runs()?, widened(&weights), Vec::new());
        Ok(Self {
            graph,
            ids: &matrix.ids,
            weighted,
            once,
            monitor,
            csr,
            weights,
            weight_type,
            repeats,
            properties,
            merged_by: None,
        })
    }

    /// With the properties too.
    pub fn of_rows(graph: &'a Graph, once: bool, monitor: &'a Monitor) -> Result<Self> {
        let plain = Self::new(graph, once, monitor)?;
        let Some(table) = &graph.matrix().properties.edges else { return Ok(plain) };
        let weight = table.weight.map(|at| &table.columns[at]);
        let weights =
            weight.map_or(Ok(Weights::Unit), |weight| Weights::of(&weight.series()?.presence().1))?;
        let exact = weight.map(|weight| weight.ty.required().clone()).filter(|ty| !ty.is_number());
        let properties = table.others().map(|it| Ok((it, it.values.get()?))).collect::<Result<_>>()?;
        let weight_type = exact.unwrap_or_else(|| widened(&weights));
        let (csr, all) =
            (table.rows.get()?, || table.columns.iter().map(|it| it.values.get().cloned()).collect());
        let may_repeat = table.is_merged && csr.neighbors.len() > plain.csr.neighbors.len();
        let merged_by = may_repeat.then(all).transpose()?;
        Ok(Self { csr, weights, weight_type, repeats: &[], properties, merged_by, ..plain })
    }

    /// Those of the ends and of any weight, and then those of the properties.
    pub fn names(&self) -> Vec<String> {
        let roles = EDGE_ROLES[..2 + usize::from(self.weighted)].iter().map(|&role| role.into());
        roles.chain(distinct_names(&EDGE_ROLES, self.properties.iter().map(|(it, _)| &*it.name))).collect()
    }

    pub fn types(&self) -> Vec<Type> {
        let roles =
            [self.ids.ty(), self.ids.ty()].into_iter().chain(self.weighted.then(|| self.weight_type.clone()));
        roles.chain(self.properties.iter().map(|(property, _)| property.ty.clone())).collect()
    }

    /// For each column whose type is not physical, all its values. The others are empty.
    pub fn values(&self) -> Vec<Column> {
        let exact = (!self.weight_type.is_number())
            .then(|| self.weights.column(0..self.csr.neighbors.len(), &Type::Long));
        let roles = [None, None].into_iter().chain(self.weighted.then_some(exact));
        let roles = roles.map(|values| values.unwrap_or_else(|| Column::empty(&Type::Long)));
        roles.chain(self.properties.iter().map(|&(_, values)| values.clone())).collect()
    }

    /// How many edges are listed.
    pub fn len(&self) -> u64 {
        if let Some(columns) = &self.merged_by {
            let is_listed = |entry: &&u32| {
                !self.once
                    || self.csr.rows.list_at(**entry as usize)
                        <= self.csr.neighbors[**entry as usize] as usize
            };
            let count =
                |rows| self.csr.first_entries_of(rows, columns).iter().filter(is_listed).count() as u64;
            return parallel::map(self.csr.tasks(), count).into_iter().sum();
        }
        let rows = self.csr.neighbors.len() as u64 + RepeatRun::total(self.repeats);
        let loops = |vertex: usize| {
            let before = |bound: usize| self.csr.row(vertex).partition_point(|&to| (to as usize) < bound);
            let start = self.csr.rows.offset(vertex);
            self.rows_among(start + before(vertex)..start + before(vertex + 1)) as u64
        };
        match self.once {
            true if self.graph.matrix().facts.self_loops => {
                rows.midpoint((0..self.ids.len()).map(loops).sum())
            }
            true => rows / 2,
            false => rows,
        }
    }

    /// How many rows these entries of the matrix make, with their repeats.
    fn rows_among(&self, entries: Range<usize>) -> usize {
        entries.len() + RepeatRun::among(self.repeats, entries).map(|(_, repeats)| repeats).sum::<usize>()
    }

    /// Ranges of source ranks, each with about a batch of edges.
    pub(super) fn source_parts(&self) -> impl Iterator<Item = Result<Range<usize>>> + Send {
        let (ascending, mut next, mut done) = (self.ids.ascending(), 0, 0);
        let total = (ascending.len() + self.csr.neighbors.len()) as u64 + RepeatRun::total(self.repeats);
        std::iter::from_fn(move || {
            let (start, goal) = (next, done + BATCH_ROWS);
            while next < ascending.len() && done < goal {
                done += 1 + self.rows_among(self.csr.rows.range(ascending[next] as usize));
                next += 1;
            }
            (start < next).then(|| {
                self.monitor.progress("writing", done as u64, total);
                // If repeats were lost, a later sum of the listed weights would be wrong without a warning.
                if self.weighted {
                    self.graph.require_counted_repeats()?;
                }
                self.monitor.check().map(|()| start..next)
            })
        })
    }

    /// The same for rows with ids. Each row has its own copy of a long id, so such parts get fewer rows.
    pub fn parts(&self) -> impl Iterator<Item = Result<EdgePart>> + Send {
        let names = if let Column::String(names) = self.ids.ids() { Some(names) } else { None };
        let longest = names.and_then(|names| names.iter().map(<[u8]>::len).max()).unwrap_or(0);
        let code = |rank: usize| self.ids.ascending()[rank] as usize;
        let rows = move |rank: usize| self.rows_among(self.csr.rows.range(code(rank)));
        self.source_parts().flat_map(move |part| match (part, names) {
            (Ok(part), Some(names)) if part.clone().map(rows).sum::<usize>() * longest > MOST_ID_BYTES => {
                let Ranked { sources, targets, weights, properties } = self.ranked(part);
                let len = |rank: u32| names.bytes(code(rank as usize)).len();
                let bytes = |rows: Range<usize>| rows.map(|row| len(sources[row]) + len(targets[row])).sum();
                let slice = |rows: Range<usize>| {
                    let [sources, targets] = [&sources, &targets].map(|ends| ends[rows.clone()].to_vec());
                    let properties = properties.iter().map(|all| all.slice(rows.clone())).collect();
                    Ranked {
                        sources,
                        targets,
                        weights: weights.as_ref().map(|all| all.slice(rows)),
                        properties,
                    }
                };
                small_slices(sources.len(), bytes).map(slice).map(EdgePart::Sorted).map(Ok).collect()
            }
            (part, _) => vec![part.map(EdgePart::Sources)],
        })
    }

    pub(super) fn ranked(&self, part: Range<usize>) -> Ranked {
        let (ranks, ty) = (self.ids.ranks(), self.weight_type.erased());
        let (mut edges, mut rows, mut seen) = (Vec::<(u32, u32, u32)>::new(), Vec::new(), 0);
        for source in part.start as u32..part.end as u32 {
            let (row, first) =
                (self.csr.rows.range(self.ids.ascending()[source as usize] as usize), edges.len());
            let targets = self.csr.neighbors[row.clone()].iter().map(|&target| ranks[target as usize]);
            let kept = targets.zip(seen..).filter(|&(target, _)| !self.once || source <= target);
            edges.extend(kept.map(|(target, place)| (source, target, place)));
            for (entry, repeats) in RepeatRun::among(self.repeats, row.clone()) {
                let (target, place) = (ranks[self.csr.neighbors[entry] as usize], (entry - row.start) as u32);
                if !self.once || source <= target {
                    edges.extend(std::iter::repeat_n((source, target, seen + place), repeats));
                }
            }
            if let Some(columns) = &self.merged_by {
                let vertex = self.ids.ascending()[source as usize] as usize;
                let (firsts, all) =
                    (self.csr.first_entries_of(vertex..vertex + 1, columns), edges.split_off(first));
                let is_first =
                    |place: u32| firsts.binary_search(&(row.start as u32 + (place - seen))).is_ok();
                edges.extend(all.into_iter().filter(|edge| is_first(edge.2)));
            }
            edges[first..].sort_unstable();
            seen += row.len() as u32;
            rows.push(row);
        }
        let places = || edges.iter().map(|edge| edge.2).collect::<Vec<_>>();
        let entries = LazyCell::new(|| {
            let entries = Vec::from_iter(rows.iter().flat_map(|row| row.start as u32..row.end as u32));
            Vec::from_iter(edges.iter().map(|edge| entries[edge.2 as usize]))
        });
        Ranked {
            properties: self.properties.iter().map(|(_, values)| values.take(&entries)).collect(),
            sources: edges.iter().map(|edge| edge.0).collect(),
            targets: edges.iter().map(|edge| edge.1).collect(),
            weights: self
                .weighted
                .then(|| self.weights.gather(&rows).column(0..seen as usize, &ty).take(&places())),
        }
    }

    pub fn with_ids(&self, part: EdgePart) -> Batch {
        let Ranked { sources, targets, weights, properties } = match part {
            EdgePart::Sources(ranks) => self.ranked(ranks),
            EdgePart::Sorted(edges) => edges,
        };
        Batch::new(
            [self.ids_at(sources), self.ids_at(targets)]
                .into_iter()
                .chain(weights)
                .chain(properties)
                .collect(),
        )
    }

    /// Whether the ids are integers in this range.
    pub(super) fn ids_lie_in(&self, range: Range<i64>) -> bool {
        let is_in =
            |&code: &u32| self.ids.ids().value(code as usize).as_i64().is_some_and(|id| range.contains(&id));
        self.ids.ascending().first().into_iter().chain(self.ids.ascending().last()).all(is_in)
    }

    pub(super) fn ids_at(&self, ranks: impl IntoIterator<Item = u32>) -> Column {
        let codes: Vec<u32> = ranks.into_iter().map(|rank| self.ids.ascending()[rank as usize]).collect();
        self.ids.ids().take(&codes)
    }

    /// The id and then the properties of each of these vertices, as [`Graph::vertex_names`] calls them.
    pub(super) fn vertices_at(&self, ranks: Range<u32>) -> Result<Batch> {
        let codes = &self.ids.ascending()[ranks.start as usize..ranks.end as usize];
        let properties = self.graph.matrix().properties.vertices.iter().map(|it| it.values.get());
        let columns = [Ok(self.ids.ids())].into_iter().chain(properties).map(|all| Ok(all?.take(codes)));
        columns.collect::<Result<_>>().map(Batch::new)
    }

    /// Ranges of ranks that cover the vertices.
    pub(super) fn vertex_parts(&self) -> impl Iterator<Item = Result<Range<u32>>> + Send {
        let ranks = |part: Range<usize>| self.monitor.check().map(|()| part.start as u32..part.end as u32);
        batch_ranges(self.ids.len()).map(ranks)
    }

    /// Tells the user of the columns that the graph's input had, and this listing lacks.
    pub(super) fn note_left_out(&self) {
        let (properties, listed) = (&self.graph.matrix().properties, self.names());
        if let Some(column) =
            self.graph.provenance.unread_column.as_deref().filter(|&it| !listed.iter().any(|name| name == it))
        {
            self.monitor.note(message!(
                "the column `{column}` is left out; to keep it as the weight, name it with {}",
                Weight
            ));
        } else if self.properties.is_empty() && properties.of_edges().next().is_some() {
            self.monitor.note("this format leaves out the properties of the edges");
        }
        if !properties.vertices.is_empty() {
            self.monitor.note(message!("this format leaves out the properties of the vertices; an output ending in .v has them, for {}", Vertices));
        }
    }

    /// Tells the user of the vertices that a list of edges leaves out.
    pub(super) fn note_isolated(&self) -> Result<()> {
        let mut has_edge: Vec<bool> = self.csr.rows.ranges().map(|row| !row.is_empty()).collect();
        if !self.graph.matrix().facts.symmetric {
            self.csr.neighbors.iter().for_each(|&target| has_edge[target as usize] = true);
        }
        let isolated = has_edge.iter().filter(|&&has_edge| !has_edge).count();
        if isolated > 0 {
            self.monitor.note(message!("a list of edges leaves out the vertices without any, here {isolated}; an output ending in .v lists all, for {}", Vertices));
        }
        self.monitor.check()
    }
}

/// A `float` is widened, as its shortest spelling would read back as another `double`.
fn widened(weights: &Weights) -> Type {
    if weights.kind().is_integer() { Type::Long } else { Type::Double }
}

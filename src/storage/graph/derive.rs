//! Graphs made from columns of codes, or from other graphs.

use std::ops::Range;
use std::sync::Arc;

use super::build::{BLOCK_EDGES, Balance, Built, Duplicates, EdgeBlock, PendingBlock, SortedRows, Sorter};
use super::dictionary::count_into;
use super::profile::Profile;
use super::{Csr, Dictionary, Facts, Graph, Properties, RepeatedEdges, Side, WeightKind, Weights};
use crate::error::Result;
use crate::parallel::{self, pieces};
use crate::storage::{Column, Deferred, Segments, Series, Type, Workspace, zeroed_vec};

impl Graph {
    /// The bag of edges from `sources[i]` to `targets[i]`. A NaN weight is an error.
    pub fn from_codes(
        ids: Arc<Dictionary>,
        sources: &[u32],
        targets: &[u32],
        weights: Option<&Column>,
    ) -> Result<Self> {
        let weights = &weights.map_or(Ok(Weights::Unit), Weights::of)?;
        let block = |range: Range<usize>| -> PendingBlock {
            Box::new(move || {
                Ok(EdgeBlock {
                    sources: sources[range.clone()].to_vec().into(),
                    targets: targets[range.clone()].to_vec().into(),
                    weights: weights.slice(range),
                })
            })
        };
        let workspace = Workspace::unbounded();
        let sorter = Sorter {
            counts: &occurrences(ids.len(), sources),
            profile: profile_of(weights, sources.len())?,
            both_ways: false,
            duplicates: Duplicates::Keep,
            workspace: &workspace,
        };
        let rows = sorter.sort(pieces(0..sources.len(), BLOCK_EDGES).map(block).collect(), None)?;
        Self::directed(ids, rows, Arc::new(workspace))
    }

    /// The bag of edges from `sources[i]` to `targets[i]`, each with row `i` of `columns`. There are fewer than 2^31.
    ///
    /// They are only grouped by source, which takes a fraction of the time of a sort.
    pub fn with_columns(
        ids: Arc<Dictionary>,
        sources: &[u32],
        targets: &[u32],
        columns: Vec<(Column, (f64, f64))>,
    ) -> Self {
        let (degrees, in_degrees) =
            rayon::join(|| occurrences(ids.len(), sources), || occurrences(ids.len(), targets));
        let rows = Segments::from_lengths(degrees.iter().map(|&degree| degree as usize));
        let mut ends = Vec::from_iter(rows.ranges().map(|row| row.start as u32));
        let (mut neighbors, mut numbers) = (zeroed_vec(sources.len()), zeroed_vec(sources.len()));
        for ((&source, &target), number) in sources.iter().zip(targets).zip(0i32..) {
            let end = &mut ends[source as usize];
            (neighbors[*end as usize], numbers[*end as usize]) = (target, number);
            *end += 1;
        }
        let facts = Facts {
            entries: sources.len() as u64,
            symmetric: false,
            self_loops: true,
            parallel_edges: true,
            weight_range: (0.0, sources.len() as f64),
            whole_weights: true,
            max_degree: degrees.iter().chain(&in_degrees).copied().max().unwrap_or(0).into(),
        };
        let (csr, weights) = (Csr { rows, neighbors: neighbors.into() }, Weights::I32(numbers.into()));
        let outgoing = Arc::new(Side::ready(csr.clone(), weights.clone()));
        let incoming = Arc::new(transposed_side(csr, weights, None, Arc::new(Workspace::unbounded())));
        Self { columns, ..Self::of_sides(ids, facts, outgoing, incoming) }
    }

    /// The graph of the entries of `rows`, over the same vertices and with other weights.
    pub fn reweighed(
        &self,
        (rows, weights): (&Csr, &Column),
        undirected: bool,
        duplicates: Duplicates,
        workspace: &Arc<Workspace>,
    ) -> Result<Built> {
        let weights = &Weights::of(weights)?;
        let counts = &Vec::from_iter(rows.rows.ranges().map(|row| row.len() as u32));
        let profile = profile_of(weights, rows.neighbors.len())?;
        let narrow = |block: EdgeBlock| EdgeBlock {
            weights: block.weights.convert(block.sources.len(), profile.kind()),
            ..block
        };
        let sorter = Sorter { counts, profile, both_ways: false, duplicates, workspace };
        let sorted = sorter.sort(blocks_of(rows, weights, &narrow), None)?;
        let (ids, tally) = (self.ids.clone(), sorted.tally);
        let graph = if undirected {
            Self::symmetric(ids, sorted)
        } else {
            Self::directed(ids, sorted, workspace.clone())?
        };
        Ok(Built { graph, tally, is_mirrored: false, rows: None })
    }

    /// The distinct pairs, each of weight 1: a view, unless there are parallel edges.
    pub fn without_weights(&self) -> Result<Self> {
        if self.facts.parallel_edges {
            return self.distinct(&Weights::Unit, false);
        }
        if self.facts.weight_range == (1.0, 1.0) {
            return Ok(self.clone());
        }
        let outgoing = Arc::new(self.outgoing.unweighted());
        let incoming =
            if self.facts.symmetric { outgoing.clone() } else { Arc::new(self.incoming.unweighted()) };
        let facts = Facts { weight_range: (1.0, 1.0), whole_weights: true, ..self.facts.clone() };
        Ok(Self::of_sides(self.ids.clone(), facts, outgoing, incoming))
    }

    /// The same shape, with the least id on the first vertex, and so on.
    pub fn relabeled(&self) -> Result<Self> {
        let sorted = self.ids.ids().take(self.ids.ascending());
        let ids = Arc::new(Dictionary::arrange(sorted, None, &Workspace::unbounded())?);
        Ok(Self { ids, repeats: RepeatedEdges::None, properties: Properties::default(), ..self.clone() })
    }

    /// The distinct edges, each both ways.
    pub fn symmetrized(&self) -> Result<Self> {
        if self.facts.symmetric && !self.facts.parallel_edges {
            return Ok(self.clone());
        }
        self.distinct(self.outgoing.weights.get()?, !self.facts.symmetric)
    }

    /// The weight of each outgoing entry.
    pub fn weights(&self) -> Result<Series> {
        let entries = 0..self.facts.entries as usize;
        Ok(Series::of(&self.outgoing.weights.get()?.column(entries, &self.facts.weight_type())))
    }

    /// The outgoing entries, a block at a time, and the profile of their weights.
    #[cfg(feature = "cluster")]
    pub fn edge_blocks(&self) -> Result<(Vec<PendingBlock<'_>>, Profile)> {
        let (csr, weights) = (self.outgoing.csr.get()?, self.outgoing.weights.get()?);
        Ok((blocks_of(csr, weights, &std::convert::identity), profile_of(weights, csr.neighbors.len())?))
    }

    /// Whether every weight is exactly a value of `ty`.
    pub fn holds_weights_as(&self, ty: &Type) -> Result<bool> {
        let (least, greatest) = self.facts.weight_range;
        let whole_within = |bound: f64| self.facts.whole_weights && least >= -bound && greatest < bound;
        let profile = || profile_of(self.outgoing.weights.get()?, self.facts.entries as usize);
        Ok(match ty {
            Type::Int => whole_within(2f64.powi(31)),
            Type::Long => self.facts.whole_weights,
            Type::Float if whole_within(2f64.powi(24)) => true,
            Type::Float => self.outgoing.weights.get()?.kind() == WeightKind::F32 || profile()?.floats,
            Type::Double => !self.facts.whole_weights || whole_within(2f64.powi(53)) || profile()?.doubles,
            _ => false,
        })
    }

    fn distinct(&self, weights: &Weights, both_ways: bool) -> Result<Self> {
        let csr = self.outgoing.csr.get()?;
        let mut counts: Vec<u32> = csr.rows.ranges().map(|row| row.len() as u32).collect();
        if both_ways {
            count_into(&mut counts, &csr.neighbors);
        }
        let workspace = Workspace::unbounded();
        let profile = profile_of(weights, csr.neighbors.len())?;
        let sorter = Sorter {
            counts: &counts,
            profile,
            both_ways,
            duplicates: Duplicates::Merge,
            workspace: &workspace,
        };
        let rows = sorter.sort(blocks_of(csr, weights, &|block| block), None)?;
        if both_ways || self.facts.symmetric {
            return Ok(Self::symmetric(self.ids.clone(), rows));
        }
        Self::directed(self.ids.clone(), rows, Arc::new(workspace))
    }

    /// Rows that are known to be their own transpose.
    pub(super) fn symmetric(ids: Arc<Dictionary>, rows: SortedRows) -> Self {
        let facts = Facts { symmetric: true, ..rows.facts() };
        let side = Arc::new(Side::ready(rows.csr, rows.weights));
        Self { repeats: rows.repeats, ..Self::of_sides(ids, facts, side.clone(), side) }
    }

    /// Any rows. Their transpose waits until it is used.
    pub(super) fn directed(
        ids: Arc<Dictionary>,
        rows: SortedRows,
        workspace: Arc<Workspace>,
    ) -> Result<Self> {
        let counts = occurrences(ids.len(), &rows.csr.neighbors);
        let balanced = rows.csr.rows.ranges().zip(&counts).all(|(row, &count)| row.len() == count as usize);
        if balanced && is_symmetric(&rows)? {
            return Ok(Self::symmetric(ids, rows));
        }
        let mut facts = rows.facts();
        facts.max_degree = facts.max_degree.max(counts.iter().copied().max().unwrap_or(0).into());
        let SortedRows { csr, weights, profile, repeats, .. } = rows;
        let outgoing = Arc::new(Side::ready(csr.clone(), weights.clone()));
        let incoming = Arc::new(transposed_side(csr, weights, Some((counts, profile)), workspace));
        Ok(Self { repeats, ..Self::of_sides(ids, facts, outgoing, incoming) })
    }
}

/// The other side of a matrix, which is sorted when it is first used. `known` spares it a pass to find
/// the length of each column and the profile of the weights.
pub(super) fn transposed_side(
    csr: Csr,
    weights: Weights,
    known: Option<(Vec<u32>, Profile)>,
    workspace: Arc<Workspace>,
) -> Side {
    let is_unit = weights.kind() == WeightKind::Unit;
    let rows = Deferred::new(move || {
        let &(ref counts, profile) = match &known {
            Some(known) => known,
            None => {
                &(occurrences(csr.rows.len(), &csr.neighbors), profile_of(&weights, csr.neighbors.len())?)
            }
        };
        Sorter { counts, profile, both_ways: false, duplicates: Duplicates::Keep, workspace: &workspace }
            .sort(blocks_of(&csr, &weights, &EdgeBlock::reversed), None)
    });
    let weights = if is_unit { Deferred::ready(Weights::Unit) } else { rows.part(|rows| &rows.weights) };
    Side { needs_sorting: true, ..Side::new(rows.part(|rows| &rows.csr), weights, None) }
}

fn is_symmetric(rows: &SortedRows) -> Result<bool> {
    let balance = Balance::default();
    let blocks = blocks_of(&rows.csr, &rows.weights, &|block| block);
    parallel::try_map(blocks, |block| block().map(|block| balance.add(&block)))?;
    Ok(balance.is_zero())
}

/// How often each vertex occurs among `codes`.
fn occurrences(vertices: usize, codes: &[u32]) -> Vec<u32> {
    let mut counts = zeroed_vec(vertices);
    count_into(&mut counts, codes);
    counts
}

pub(super) fn profile_of(weights: &Weights, len: usize) -> Result<Profile> {
    let profiles = parallel::try_map(pieces(0..len, BLOCK_EDGES), |range| weights.slice(range).profile())?;
    Ok(profiles.into_iter().fold(Profile::EMPTY, Profile::merge))
}

/// The matrix's edges, a block at a time, each as `turn` leaves it.
fn blocks_of<'a>(
    csr: &'a Csr,
    weights: &'a Weights,
    turn: &'a (dyn Fn(EdgeBlock) -> EdgeBlock + Sync),
) -> Vec<PendingBlock<'a>> {
    let block = |range: Range<usize>| -> PendingBlock {
        Box::new(move || {
            Ok(turn(EdgeBlock {
                sources: csr.rows_of(range.clone()).into(),
                targets: csr.neighbors.slice(range.clone()),
                weights: weights.slice(range),
            }))
        })
    };
    pieces(0..csr.neighbors.len(), BLOCK_EDGES).map(block).collect()
}

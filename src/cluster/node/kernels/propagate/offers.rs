//! What the edges out of a frontier offer their targets.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::keys::Keys;
use crate::error::Result;
use crate::kernel::{Vertices, eval};
use crate::plan::{EdgeInput, EdgeTerm, Expr};
use crate::storage::{Batch, Coded, Codes, Column, Graph, Type};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(super) struct Offer {
    pub key: u64,
    pub target: u32,
    pub source: u32,
}

/// A term, with the tables at both ends of its edges.
pub(super) struct Step {
    pub term: EdgeTerm,
    pub ends: [Option<Vertices>; 2],
    /// The type of each variable that the term reads.
    types: Vec<Option<Type>>,
}

/// Some of the entries of a vertex's row, and its key.
pub(super) struct Piece {
    pub source: u32,
    pub key: u64,
    pub entries: Range<usize>,
}

impl Step {
    pub fn new(term: EdgeTerm, ends: [Option<Vertices>; 2]) -> Self {
        let mut types = vec![None; term.inputs.len()];
        for expr in term.filter.iter().chain(&term.value) {
            expr.walk(&mut |part| {
                if let Expr::Variable(variable, ty) = part {
                    types[*variable] = Some(ty.clone());
                }
            });
        }
        Self { term, ends, types }
    }

    /// Whether every edge counts, and gives what the source's value alone decides.
    pub fn is_uniform(&self) -> bool {
        let mut read = self.term.inputs.iter().zip(&self.types).filter(|(_, ty)| ty.is_some());
        self.term.filter.is_none()
            && self.ends.iter().all(Option::is_none)
            && read.all(|(input, _)| *input == EdgeInput::State)
    }

    /// What any edge of a uniform step makes of each key.
    pub fn after(&self, keys: &Keys, states: &[u64]) -> Result<Vec<u64>> {
        let variables: Vec<Column> =
            keys.decode(states).iter().cycle().take(self.types.len()).cloned().collect();
        let values = self.term.value.as_ref().map(|value| eval::evaluate(value, &variables, states.len()));
        keys.encode(values.transpose()?.as_ref(), states.len())
    }

    /// The offers of these edges that `may_win`, given the target and the key.
    pub fn offers(
        &self,
        graph: &Graph,
        pieces: &[Piece],
        keys: &Keys,
        may_win: impl Fn(u32, u64) -> bool,
    ) -> Result<Vec<Offer>> {
        let neighbors: &[u32] = &graph.outgoing.csr.get()?.neighbors;
        let states: Vec<u64> = pieces.iter().map(|piece| piece.key).collect();
        if self.is_uniform() {
            let mut offers = Vec::new();
            for (&Piece { source, ref entries, .. }, key) in pieces.iter().zip(self.after(keys, &states)?) {
                let targets = neighbors[entries.clone()].iter().filter(|&&target| may_win(target, key));
                offers.extend(targets.map(|&target| Offer { key, target, source }));
            }
            return Ok(offers);
        }
        let (mut places, mut targets) = (Vec::with_capacity(eval::BATCH), Vec::with_capacity(eval::BATCH));
        for (piece, place) in pieces.iter().zip(0..) {
            targets.extend_from_slice(&neighbors[piece.entries.clone()]);
            places.resize(targets.len(), place);
        }
        let mut edges =
            EdgeBatch { graph, pieces, states: keys.decode(&states), places, targets, kept: None };
        if self.ends.iter().any(Option::is_some) {
            let [sources, targets] =
                [0, 1].map(|end| self.ends[end].as_ref().map_or(Ok(None), |table| table.present.bitmap()));
            let (sources, targets) = (sources?, targets?);
            let counts = |&edge: &u32| {
                sources.is_none_or(|present| present.contains(edges.source(edge as usize) as usize))
                    && targets.is_none_or(|present| present.contains(edges.targets[edge as usize] as usize))
            };
            edges.keep((0..edges.targets.len() as u32).filter(counts).collect());
        }
        if let Some(filter) = &self.term.filter {
            let variables = self.variables(&edges)?;
            edges.keep(eval::matching(filter, &variables.columns, variables.rows)?);
        }
        let Batch { rows, columns } = self.variables(&edges)?;
        let values =
            self.term.value.as_ref().map(|value| eval::evaluate(value, &columns, rows)).transpose()?;
        let offered = keys.encode(values.as_ref(), rows)?;
        // Without a branch, so that the cache misses overlap.
        let (mut winners, mut count) = (vec![0u32; rows + 1], 0);
        for ((&target, &key), edge) in edges.targets.iter().zip(&offered).zip(0..) {
            winners[count] = edge;
            count += usize::from(may_win(target, key));
        }
        let offer = |edge: usize| Offer {
            key: offered[edge],
            target: edges.targets[edge],
            source: edges.source(edge),
        };
        Ok(winners[..count].iter().map(|&edge| offer(edge as usize)).collect())
    }

    fn variables(&self, edges: &EdgeBatch) -> Result<Batch> {
        let unread = Column::empty(&Type::Bool);
        let sources = || (0..edges.targets.len()).map(|edge| edges.source(edge)).collect::<Vec<u32>>();
        let of_table = |end: usize, column: usize, vertices: &[u32]| {
            self.ends[end].as_ref().map_or(Ok(unread.clone()), |table| table.columns[column].take(vertices))
        };
        let variable = |(input, ty): (&EdgeInput, &Option<Type>)| {
            let Some(ty) = ty else { return Ok(unread.clone()) };
            let ids = |codes: Vec<u32>| {
                Column::Coded(Coded {
                    codes: Codes::Listed(codes.into()),
                    dictionary: edges.graph.ids.clone(),
                    ty: ty.clone(),
                })
            };
            let column = match *input {
                EdgeInput::State => {
                    edges.states.as_ref().map_or(unread.clone(), |states| states.take(&edges.places))
                }
                EdgeInput::Weight => edges.weights(ty)?,
                EdgeInput::SourceId => ids(sources()),
                EdgeInput::TargetId => ids(edges.targets.clone()),
                EdgeInput::Source(column) => of_table(0, column, &sources())?,
                EdgeInput::Target(column) => of_table(1, column, &edges.targets)?,
            };
            Ok(column.with_type(ty))
        };
        let columns = self.term.inputs.iter().zip(&self.types).map(variable).collect::<Result<_>>()?;
        Ok(Batch { rows: edges.targets.len(), columns })
    }
}

/// The edges of some pieces that still count.
struct EdgeBatch<'a> {
    graph: &'a Graph,
    pieces: &'a [Piece],
    /// Of each piece.
    states: Option<Column>,
    /// The piece of each edge.
    places: Vec<u32>,
    targets: Vec<u32>,
    /// Their positions among all the pieces' edges, once some have been dropped.
    kept: Option<Vec<u32>>,
}

impl EdgeBatch<'_> {
    #[inline(always)]
    fn source(&self, edge: usize) -> u32 {
        self.pieces[self.places[edge] as usize].source
    }

    fn keep(&mut self, edges: Vec<u32>) {
        let picked = |items: &[u32]| edges.iter().map(|&edge| items[edge as usize]).collect::<Vec<u32>>();
        (self.places, self.targets) = (picked(&self.places), picked(&self.targets));
        self.kept = Some(self.kept.as_deref().map(picked).unwrap_or_else(|| edges.clone()));
    }

    fn weights(&self, ty: &Type) -> Result<Column> {
        let entries: Vec<Range<usize>> = self.pieces.iter().map(|piece| piece.entries.clone()).collect();
        let count = entries.iter().map(Range::len).sum();
        let weights = self.graph.outgoing.weights.get()?.gather(&entries).column(0..count, ty);
        Ok(self.kept.as_ref().map_or_else(|| weights.clone(), |kept| weights.take(kept)))
    }
}

//! A wave for each vertex, after those of all its sources.

use super::in_edges::Reader;
use crate::cpu::edge_batch::{Direction, EdgeList, EdgeView};
use crate::cpu::monoid::numbers;
use crate::error::Result;
use crate::kernel::topological::LevelCondition;
use crate::kernel::{Edges, Vertices, eval};
use crate::limits::Limits;
use crate::parallel;
use crate::plan::{EdgeTerm, Expr, Function};
use crate::storage::{Bitmap, Buffer, Column, Csr, Segments, Weights, positions};

/// With more possible levels than this for each vertex, sorting by them would cost more than counting.
const LEVELS_PER_VERTEX: i128 = 2;

/// The order that a condition such as `depth[source] + 1 == depth[target]`, or `source < target`, gives for free.
pub(super) struct Levels {
    pub waves: Vec<u32>,
    /// The first wave that may read each vertex, which is after its own.
    first_readers: Vec<u32>,
    later_waves_read: bool,
}

/// One side of such a condition, for each vertex that can be at its end of an edge.
struct Side {
    vertices: Buffer<u32>,
    values: Vec<i64>,
}

impl Levels {
    /// `None` if the condition does not order the vertices.
    pub fn of(edges: &Edges, condition: &LevelCondition) -> Result<Option<Self>> {
        let &LevelCondition { function, compares_ids, .. } = condition;
        let sides = [(condition.source, edges.source), (condition.target, edges.target)];
        let sides = parallel::try_map(sides, |(side, table)| Side::of(side, table, compares_ids, edges))?;
        let [Some(sources), Some(targets)] = &sides[..] else { return Ok(None) };
        let levels = |sign| Self::new(sources, targets, function, sign, edges.graph.vertices());
        let sign = if condition.source_is_left { 1 } else { -1 };
        Ok(levels(sign).or_else(|| (*function == Function::Equal).then(|| levels(-sign))?))
    }

    /// For the condition `function(sign * source, sign * target)`, unless it would let a vertex read its own wave.
    fn new(sources: &Side, targets: &Side, function: &Function, sign: i64, vertices: usize) -> Option<Self> {
        let values = || sources.values.iter().chain(&targets.values).copied();
        let (least, greatest) = (values().min()?, values().max()?);
        let most = (LEVELS_PER_VERTEX * vertices as i128).min(i32::MAX.into());
        (i128::from(greatest) - i128::from(least) <= most).then_some(())?;
        let spread = |side: &Side, absent: u32, delay: u32| {
            let mut waves = vec![absent; vertices];
            for (&vertex, &value) in side.vertices.iter().zip(&side.values) {
                waves[vertex as usize] =
                    if sign > 0 { value - least } else { greatest - value } as u32 + delay;
            }
            waves
        };
        // Wave 0 has the vertices that are no target.
        let first_readers = spread(sources, u32::MAX, 1 + u32::from(*function == Function::Less));
        let waves = spread(targets, 0, 1);
        let is_ordered = waves.iter().zip(&first_readers).all(|(own, reader)| own < reader);
        is_ordered.then_some(Self { waves, first_readers, later_waves_read: *function != Function::Equal })
    }

    /// Tells whether the condition holds of the edge from a source to `target`.
    #[inline(always)]
    pub fn allowed_at(&self, target: u32) -> impl Fn(u32) -> bool {
        let (wave, first_readers) = (self.waves[target as usize], &self.first_readers[..]);
        let (first, more) = if self.later_waves_read { (0, wave) } else { (wave, 0) };
        move |source| first_readers[source as usize].wrapping_sub(first) <= more
    }
}

impl Side {
    /// `None` if its values are not integers. With `by_rank` they are ids, for which their ranks stand.
    fn of(side: &Expr, table: Option<&Vertices>, by_rank: bool, edges: &Edges) -> Result<Option<Self>> {
        let present = table.map_or(Ok(None), |table| table.present.bitmap())?;
        let vertices: Buffer<u32> =
            present.map_or_else(|| (0..edges.graph.vertices() as u32).collect(), Bitmap::members).into();
        let values = if by_rank {
            let ranks = &edges.graph.ids.ranks()[..];
            vertices.iter().map(|&vertex| ranks[vertex as usize].into()).collect()
        } else if side.ty().is_integer() {
            // Each vertex is read as an edge to itself.
            let term = &EdgeTerm { filter: None, value: Some(side.clone()), ..edges.term.clone() };
            let (rows, neighbors) = (vertices.clone(), vertices.clone());
            let loops = EdgeList { len: vertices.len(), rows, neighbors, weights: Weights::Unit };
            let variables =
                EdgeView::new(&Edges { term, ..*edges }, Direction::Pull)?.variables(&loops, None)?;
            match eval::evaluate(side, &variables, loops.len)?.decoded() {
                Column::Int(values) => values.iter().map(|&value| value.into()).collect(),
                values => numbers(&values)?.to_vec(),
            }
        } else {
            return Ok(None);
        };
        Ok(Some(Self { vertices, values }))
    }
}

/// Kahn's algorithm, from the last wave back, so that it needs only the rows that the kernel pulls along.
/// `None` if they have a cycle.
pub(super) fn by_counting(reader: &Reader, limits: &Limits) -> Result<Option<Vec<u32>>> {
    let (graph, mut csr, lease) = (reader.edges.graph, reader.csr().clone(), limits.empty_lease());
    let mut readers = vec![0; graph.vertices()];
    if reader.drops_edges() {
        lease.grow(2 * size_of_val(&csr.neighbors[..]))?;
        let (targets, mut degrees, mut sources) = (reader.targets(), vec![0; readers.len()], Vec::new());
        for edges in parallel::try_map(reader.chunks(&targets), |it| {
            limits.check().and_then(|()| reader.read(it, &[]))
        })? {
            let rows = edges.targets.iter().zip(edges.offsets.windows(2));
            rows.for_each(|(&target, ends)| degrees[target as usize] = ends[1] - ends[0]);
            sources.extend_from_slice(&edges.sources);
        }
        csr = Csr { rows: Segments::from_lengths(degrees), neighbors: sources.into() };
    }
    if !reader.drops_edges() && graph.outgoing.is_at_hand() {
        readers = graph.outgoing.csr.get()?.rows.ranges().map(|row| row.len() as u32).collect();
    } else {
        csr.neighbors.iter().for_each(|&source| readers[source as usize] += 1);
    }
    let mut queue = positions(&readers, |&readers| readers == 0);
    let (mut ends, mut queued) = (vec![0], queue.len());
    queue.resize(readers.len() + 1, 0);
    while let Some(&first) = ends.last().filter(|&&first| first < queued) {
        let wave = first..queued;
        ends.push(wave.end);
        for at in wave {
            for &source in csr.row(queue[at] as usize) {
                readers[source as usize] -= 1;
                queue[queued] = source;
                queued += usize::from(readers[source as usize] == 0);
            }
        }
    }
    if queued < readers.len() {
        return Ok(None);
    }
    let mut waves = readers;
    for (wave, ends) in (0..).zip(ends.windows(2).rev()) {
        queue[ends[0]..ends[1]].iter().for_each(|&vertex| waves[vertex as usize] = wave);
    }
    Ok(Some(waves))
}

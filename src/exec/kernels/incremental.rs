//! A count of neighbours that a loop keeps up, by following only the edges of the sources that came or went.

use std::sync::Arc;

use super::matrix;
use crate::attempt::{Attempt, OrDecline, decline, require, speculate};
use crate::exec::vertex::{VertexTable, are_few};
use crate::exec::{Context, Relation, Shape};
use crate::kernel::{Array, Presence, VertexMap, Vertices};
use crate::limits::{Lease, Limits};
use crate::plan::{Expr, Function, Kernel, Op, Plan, Role};
use crate::storage::{Batch, Bitmap, Buffer, Column, Csr, Dictionary, Graph, Type, Value};

/// `spmv` reads this many edges on each thread in the time that it takes to follow one here.
const EDGES_PER_FOLLOWED_EDGE: usize = 2;
/// Catching up may add one part in this many to the cost of the passes that were left to `spmv`.
const PASSES_PER_CATCH_UP: usize = 4;

struct Counts {
    graph: Graph,
    skips_loops: bool,
    /// The bitmap of the sources that are counted.
    sources: Vec<u64>,
    /// Shared with the last result, which the end of its pass usually lets go.
    counts: Arc<[i32]>,
    /// The edges that `spmv` has read since the counts were last right.
    wasted: usize,
    _lease: Lease,
}

pub(in crate::exec) fn count(context: &mut dyn Context, plan: &Plan) -> Attempt<Relation> {
    let Op::Kernel(kernel @ Kernel::Spmv(product), _) = &plan.op else { return decline("it is no product") };
    let (kernels, limits) = (context.environment().kernels()?, context.limits());
    require(!kernels.has_open_device(), "its tables are on the GPU")?;
    let graph = matrix::operands(context, plan, kernel)?.remove(0);
    require(graph.facts.max_degree <= i32::MAX as u64, "a count may overflow")?;
    let ids = &graph.ids;
    let sources = end(context, plan, Role::Sources, ids)?;
    let targets = end(context, plan, Role::Targets, ids)?;

    let state = context.state(plan);
    let is_current = |kept: &Counts| Arc::ptr_eq(&kept.graph.outgoing, &graph.outgoing);
    if !state.as_ref().and_then(|state| state.downcast_ref()).is_some_and(is_current) {
        let skips_loops = graph.facts.self_loops && product.term.only_drops_self_loops();
        *state = Some(Box::new(Counts::of_all(&graph, skips_loops, limits)?));
    }
    let kept: &mut Counts =
        state.as_mut().and_then(|state| state.downcast_mut()).or_decline("it has no state")?;
    kept.catch_up(&sources.present, limits)?;
    let counts = Vertices::of_all(ids, Column::Int(Buffer::owned_by(kept.counts.clone())));

    let seeds = plan.operands_as(Role::Seeds).next().map(|seeds| context.evaluate_over(seeds, ids));
    let seeds = seeds.transpose()?.map(|seeds| VertexTable::of(&seeds, ids)).transpose()?;
    // Where every target starts from zero, one that no edge reaches needs no other treatment.
    let is_default = |seeds: &Vertices| {
        matches!(&seeds.columns[..], [Array::Constant(value)] if value.as_i64() == Some(0))
            && words(&seeds.present)
                .is_ok_and(|own| words(&targets.present).is_ok_and(|theirs| own == theirs))
    };
    let has_default = seeds.as_ref().is_some_and(|seeds| is_default(&seeds.known));
    let count = Expr::Variable(1, Type::Int);
    let total = |term: &Expr| product.fold.as_ref()?.repeated(term, count.clone().cast(&term.ty(), None));
    let map = VertexMap {
        tables: vec![counts, targets.clone()],
        absent: Vec::new(),
        id_type: plan.schema[0].clone(),
        filter: (!has_default)
            .then(|| Expr::condition(Function::Less, [Expr::Constant(Value::Int(0)), count.clone()])),
        output: product.term.value.iter().filter_map(total).collect(),
    };
    let mut known = speculate(kernels.vertex_map(&map))?.value;
    if let Some(seeds) = seeds.as_ref().filter(|_| !has_default) {
        known = speculate(kernels.vertex_merge(&seeds.known, &known, product.fold.as_slice()))?.value;
    }
    let others = seeds.map_or_else(|| Batch::empty(&plan.schema), |seeds| seeds.others);
    Ok(VertexTable { known, others }.into_relation(&plan.schema))
}

/// The vertices that take part at one end of the edges.
fn end(context: &mut dyn Context, plan: &Plan, role: Role, ids: &Arc<Dictionary>) -> Attempt<Vertices> {
    let Some(table) = plan.operands_as(role).next() else { return Ok(Vertices::all(ids.clone())) };
    if table.as_select().is_some() {
        context.evaluate_all(&table.inputs)?;
    }
    let rows = match context.evaluate(table) {
        rows if table.as_select().is_some() => speculate(rows)?,
        rows => rows?,
    };
    let is_arrays = matches!(rows.shape(), Shape::Vertices { .. });
    require(is_arrays || !are_few(rows.len_estimate(), ids), "few vertices take part")?;
    Ok(VertexTable::of(&rows, ids)?.known)
}

/// `None` for all vertices.
fn words(present: &Presence) -> Attempt<Option<&[u64]>> {
    Ok(present.bitmap()?.map(|bitmap| &bitmap.words[..]))
}

impl Counts {
    /// With every vertex as a source.
    fn of_all(graph: &Graph, skips_loops: bool, limits: &Limits) -> Attempt<Self> {
        let (vertices, csr) = (graph.vertices(), graph.incoming.csr.get()?);
        let count = |vertex: usize| csr.row(vertex).len() as i32 - skipped_loops(skips_loops, csr, vertex);
        Ok(Self {
            _lease: limits.lease(9 * vertices)?,
            graph: graph.clone(),
            skips_loops,
            sources: (0..vertices.div_ceil(64)).map(|word| all(word, vertices)).collect(),
            counts: (0..vertices).map(count).collect(),
            wasted: 0,
        })
    }

    fn catch_up(&mut self, sources: &Presence, limits: &Limits) -> Attempt<()> {
        let (csr, sources) = (self.graph.outgoing.csr.get()?, words(sources)?);
        let whole = csr.neighbors.len() + self.counts.len();
        let budget = (whole + self.wasted / PASSES_PER_CATCH_UP)
            / (EDGES_PER_FOLLOWED_EDGE * rayon::current_num_threads());
        let (mut changed, mut cost) = (Vec::new(), 0);
        self.wasted += whole;
        for (at, &before) in self.sources.iter().enumerate() {
            let now = sources.map_or_else(|| all(at, self.counts.len()), |words| words[at]);
            for vertex in Bitmap::ones(before ^ now).map(|bit| at * 64 + bit as usize) {
                cost += 1 + csr.rows.range(vertex).len();
                require(cost <= budget, "too many of its sources have changed")?;
                changed.push(vertex as u32);
            }
        }
        let counts = Arc::make_mut(&mut self.counts);
        for vertices in changed.chunks(1 << 10) {
            limits.check()?;
            for vertex in vertices.iter().map(|&vertex| vertex as usize) {
                let (word, bit) = (&mut self.sources[vertex / 64], 1 << (vertex % 64));
                *word ^= bit;
                let step = if *word & bit == 0 { -1 } else { 1 };
                csr.row(vertex).iter().for_each(|&target| counts[target as usize] += step);
                counts[vertex] -= step * skipped_loops(self.skips_loops, csr, vertex);
            }
        }
        self.wasted = 0;
        Ok(())
    }
}

/// The edges in a vertex's row that do not count. Both sides of a graph give the same number.
fn skipped_loops(skips_loops: bool, csr: &Csr, vertex: usize) -> i32 {
    let row = if skips_loops { csr.row(vertex) } else { &[] };
    row.iter().filter(|&&other| other as usize == vertex).count() as i32
}

/// One word of the bitmap of all vertices.
fn all(word: usize, vertices: usize) -> u64 {
    u64::MAX >> 64usize.saturating_sub(vertices - 64 * word)
}

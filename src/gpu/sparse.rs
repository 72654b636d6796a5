//! A product whose sources or targets are few, which reads only the rows that they touch.
//!
//! The host can count such a table's edges only by waiting for the device. So each time that a matrix's products
//! turn out to be dense, twice as many are let pass unmeasured.

use std::sync::{Arc, Mutex};

use super::Context;
use super::device::DeviceArray;
use super::tables::print_has_row;
use super::traversal::{Action, Schedule, Start, Traversal};
use super::wgsl::{Scalar, Shader, Term, Words, template};
use crate::attempt::Attempt;
use crate::kernel::{Edges, Presence, Vertices};
use crate::parallel::lock;
use crate::storage::{Csr, Dictionary};

/// A smaller product is done before a measurement would be.
const FEWEST_EDGES: usize = 1 << 15;
/// Targets are few if they have one in this many of the edges.
const TARGET_SHARE: usize = 8;
/// Sources have to be fewer, as the whole row of each vertex that they touch is read.
const SOURCE_SHARE: usize = 256;
const LONGEST_PAUSE: u32 = 64;

/// How a matrix's products have been.
#[derive(Default)]
struct History {
    /// The products that were let pass after the last measurement.
    pause: u32,
    left: u32,
}

/// Each row's total, encoded as a word. `None` if the product is dense.
pub(super) fn fold_rows(context: &Context, edges: &Edges, words: Words) -> Attempt<Option<Arc<DeviceArray>>> {
    let (graph, csr) = (edges.graph, edges.graph.incoming.csr.get()?);
    let is_partial = |table: &&Vertices| matches!(table.present, Presence::Marked(_));
    let sources = edges.source.filter(is_partial).filter(|_| graph.outgoing.is_at_hand());
    let targets = edges.target.filter(is_partial);
    if csr.neighbors.len() < FEWEST_EDGES || sources.or(targets).is_none() {
        return Ok(None);
    }
    let history = context.cached(&csr.neighbors, || Ok(Mutex::<History>::default()))?;
    if !lock(&history).is_due() {
        return Ok(None);
    }
    let mut shader = words.shader();
    let chosen = if let Some(targets) = targets
        && count_edges(context, targets, csr)? * TARGET_SHARE < csr.neighbors.len()
    {
        "is_target(row)"
    } else if let Some(sources) = sources
        && count_edges(context, sources, graph.outgoing.csr.get()?)? * SOURCE_SHARE < csr.neighbors.len()
    {
        shader.reads("touched", &touched(context, sources, graph.outgoing.csr.get()?)?);
        "has_bit(touched(row / 32u), row) && is_target(row)"
    } else {
        lock(&history).note_dense();
        return Ok(None);
    };
    *lock(&history) = History::default();

    let term = Term::of(edges);
    term.print(&mut shader, words, false)?;
    print_has_row(&mut shader, "is_target", "dst", edges.target);
    shader.code(&format!("fn starts_pending(row: u32) -> bool {{ return {chosen}; }}"));
    shader.code(
        "fn edge_word(row: u32, edge: u32) -> Word { return contribution(neighbors(edge), row, edge); }",
    );
    context.bind_rows(&mut shader, "", csr)?;
    context.bind_weights(&mut shader, &graph.incoming)?;
    context.bind_ends(&mut shader, &term)?;
    context.fold_chosen_rows(shader, words, &graph.ids, csr.neighbors.len()).map(Some)
}

impl Context {
    /// Completes a shader with `fold_chosen.wgsl`, and gives the totals. It has the `offsets` of so many edges.
    pub(super) fn fold_chosen_rows(
        &self,
        mut shader: Shader,
        words: Words,
        ids: &Dictionary,
        edges: usize,
    ) -> Attempt<Arc<DeviceArray>> {
        let totals = self.memory.scratch(words.word(), ids.len())?;
        shader.code(template!("fold_chosen"));
        shader.writes("totals", &totals);
        let start = Start::new(ids, edges, Schedule::Plain(Action::Fold(words.word())));
        Traversal::start(self, shader, Start { set_up: &["reset"], ..start })?.run_once(self)?;
        Ok(totals)
    }
}

impl History {
    fn is_due(&mut self) -> bool {
        self.left.checked_sub(1).map(|left| self.left = left).is_none()
    }

    fn note_dense(&mut self) {
        self.pause = (2 * self.pause).clamp(1, LONGEST_PAUSE);
        self.left = self.pause;
    }
}

fn count_edges(context: &Context, rows: &Vertices, csr: &Csr) -> Attempt<usize> {
    let (mut shader, total) = (Shader::default(), context.memory.zeros(Scalar::U32, 1)?);
    shader.code(template!("count_edges"));
    print_has_row(&mut shader, "is_wanted", "rows", Some(rows));
    shader.updates("total", &total);
    context.bind_table(&mut shader, "rows", rows)?;
    context.bind_offsets(&mut shader, "", csr)?;
    context.run(shader, &rows.ids, &[("count_edges", rows.ids.len())])?;
    Ok(context.memory.peek(&[&total])?[0] as usize)
}

/// A bit for each target of an edge from `sources`.
fn touched(context: &Context, sources: &Vertices, outgoing: &Csr) -> Attempt<Arc<DeviceArray>> {
    let mut shader = Shader::default();
    shader.code(template!("touch"));
    print_has_row(&mut shader, "starts_pending", "src", Some(sources));
    context.bind_table(&mut shader, "src", sources)?;
    context.bind_rows(&mut shader, "", outgoing)?;
    let start = Start::new(&sources.ids, outgoing.neighbors.len(), Schedule::Plain(Action::Follow));
    let traversal = Traversal::start(context, shader, start)?;
    traversal.run_once(context)?;
    Ok(traversal.pending)
}

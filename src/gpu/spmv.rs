//! A sparse matrix times a vector.

use std::sync::Arc;

use super::device::DeviceArray;
use super::rows::TASK_EDGES;
use super::tables::{column_operand, print_table_word, table_of};
use super::vertex_map::common_words;
use super::wgsl::{GROUP, Scalar, Shader, Term, Words, template};
use super::{Context, Gpu, Work, Workload, sparse};
use crate::attempt::Attempt;
use crate::kernel::{Done, Edges, Presence, SpmvSteps, Vertices};
use crate::plan::{EdgeInput, Expr, Fold};

impl SpmvSteps for Gpu {
    fn spmv(
        &self,
        edges: &Edges,
        fold: Option<&Fold>,
        initial: Option<&Vertices>,
    ) -> Attempt<Done<Vertices>> {
        self.attempt(Work::Edges(Workload::Product, edges.graph), |context| {
            multiply(context, edges, fold, initial)
        })
    }
}

/// The encoding of the product's values, and the code that both layouts share.
pub(super) fn print(
    term: &Term,
    fold: Option<&Fold>,
    initial: Option<&Vertices>,
) -> Attempt<(Words, Shader)> {
    let words = match (fold, &term.term.value, term.value_kind()?) {
        (Some(fold), Some(value), Some(kind)) => {
            let initial = initial.map(|initial| column_operand("", initial, 0, "")?.kind()).transpose()?;
            common_words(fold, initial.into_iter().chain([kind]), &value.ty())?
        }
        _ => Words::Presence,
    };
    let mut shader = words.shader();
    term.print(&mut shader, words, false)?;
    shader.define("HOISTS", hoists(term));
    shader.code(template!("hoist"));
    shader.code(template!("fold_lanes"));
    Ok((words, shader))
}

fn reads_source(term: &Term) -> bool {
    term.source.is_some() || term.term.reads(EdgeInput::SourceId)
}

fn hoists(term: &Term) -> bool {
    let is_of_source = |input| matches!(input, EdgeInput::Source(_) | EdgeInput::SourceId);
    let takes_all = term.target.is_none_or(|target| matches!(target.present, Presence::All));
    reads_source(term) && takes_all && term.term.inputs_read().all(is_of_source)
}

/// Each row's total, encoded as a word.
fn fold_rows(
    context: &Context,
    edges: &Edges,
    words: Words,
    mut shader: Shader,
) -> Attempt<Arc<DeviceArray>> {
    let (term, ids, memory) = (Term::of(edges), &edges.graph.ids, &context.memory);
    let csr = edges.graph.incoming.csr.get()?;
    let tasks = context.bind_tasks(&mut shader, csr)?;
    let (hubs, hoisted) = (tasks.hub_starts.len - 1, if hoists(&term) { ids.len() } else { 0 });
    let totals = memory.scratch(words.word(), ids.len())?;
    shader.size("hubs", hubs);
    shader.reads("hubs", &tasks.hub_starts);
    shader.writes("totals", &totals);
    shader.writes("hoisted", &memory.scratch(words.word(), hoisted)?);
    context.bind_offsets(&mut shader, "", csr)?;
    context.bind_weights(&mut shader, &edges.graph.incoming)?;
    context.bind_ends(&mut shader, &term)?;

    // Without hubs, the edges of a block would share few cache lines.
    let suits_blocks = hubs > 0 && hoists(&term) && words.word() == Scalar::U32;
    let blocks = if suits_blocks { context.blocks(csr, ids)? } else { Arc::new(None) };
    let (partials, steps) = if let Some(blocks) = &*blocks {
        shader.code(template!("spmv_blocks"));
        shader.size("hub_edges", TASK_EDGES);
        blocks.bind(&mut shader);
        let slots = ("fold_slots", ids.len().div_ceil(GROUP));
        (blocks.slots(), vec![("fold_blocks", blocks.len), slots, ("fold_slots_of_hubs", hubs)])
    } else {
        shader.code(template!("spmv"));
        shader.size("tasks", tasks.len);
        shader.size("slices", tasks.slices);
        if reads_source(&term) {
            context.bind_neighbors(&mut shader, "", csr)?;
        } else {
            // Degrees and sums of weights need no neighbour, so none is uploaded.
            shader.code("fn neighbors(edge: u32) -> u32 { return 0u; }");
        }
        (tasks.slices, vec![("fold_rows", tasks.len), ("fold_hubs", hubs)])
    };
    shader.writes("partials", &memory.scratch(words.word(), partials)?);
    let program = context.compile(shader, ids)?;
    let mut folds = Vec::from_iter(steps.into_iter().map(|(entry, groups)| program.striding(entry, groups)));
    folds[0] = folds[0].costing(edges.graph.facts.entries + ids.len() as u64);
    memory.run(&Vec::from_iter(std::iter::once(program.each("hoist", hoisted)).chain(folds)))?;
    program.check()?;
    Ok(totals)
}

fn multiply(
    context: &Context,
    edges: &Edges,
    fold: Option<&Fold>,
    initial: Option<&Vertices>,
) -> Attempt<Done<Vertices>> {
    let (words, shader) = print(&Term::of(edges), fold, initial)?;
    let (totals, method) = match sparse::fold_rows(context, edges, words)? {
        Some(totals) => (totals, "sparse pull"),
        None => (fold_rows(context, edges, words, shader)?, "pull"),
    };

    let mut shader = words.shader();
    shader.reads("totals", &totals);
    let mut word = "totals(vertex)";
    if let Some(initial) = initial {
        word = "combine(totals(vertex), initial_word(vertex))";
        print_table_word(&mut shader, "initial", initial, 0, words)?;
        context.bind_table(&mut shader, "initial", initial)?;
    }
    let has_every_row = initial.is_some_and(|initial| matches!(initial.present, Presence::All));
    let stored = context.store_words(shader, words, word, &edges.graph.ids, has_every_row)?;
    Ok(Done {
        value: table_of(&edges.graph.ids, stored, words, edges.term.value.as_ref().map(Expr::ty)),
        method,
    })
}

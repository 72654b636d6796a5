//! A solve in dependency order: a wave for each vertex, and then a round for each wave.

use std::sync::Arc;

use super::device::DeviceArray;
use super::seeds::DeviceSeeds;
use super::tables::{is_on_device, print_has_row, print_table_word, table_of};
use super::traversal::{Action, Schedule, Start, Traversal};
use super::wgsl::{Kind, Scalar, Shader, Term, Words, template};
use super::{Context, Gpu, Work, Workload};
use crate::attempt::{Attempt, OrDecline};
use crate::kernel::propagate::Seeds;
use crate::kernel::topological::{LevelCondition, Solve, Sweep, TopologicalSteps};
use crate::kernel::{Presence, Vertices};
use crate::plan::{Expr, Fold, Function};
use crate::storage::{Buffer, Type, Value};

/// The bits by which `waves_by_levels.wgsl` rules a direction out.
const ASCENDING: u32 = 1;
const DESCENDING: u32 = 2;

/// It takes two series in doubles, which most devices are slow at.
const STEPS_PER_LOG_SUM: usize = 8;

struct DeviceSweep<'a> {
    gpu: &'a Gpu,
    context: &'a Context,
    job: Solve<'a>,
    words: Words,
    /// The rule, in the code of the solve.
    shader: Shader,
    waves: Arc<DeviceArray>,
    /// Whether the greatest wave comes first.
    descends: bool,
}

impl TopologicalSteps for Gpu {
    fn start_sweep<'a>(&'a self, job: Solve<'a>) -> Attempt<Box<dyn Sweep + 'a>> {
        let seeds = if let Seeds::Table(table) = job.seeds { Some(table) } else { None };
        let on_device = [job.edges.source, job.edges.target, seeds].into_iter().flatten().any(is_on_device);
        // A sweep after a search has that search's rounds.
        let work = if on_device { Work::Edges(Workload::Levels, job.edges.graph) } else { Work::Unknown };
        self.attempt(work, |context| {
            let (words, shader) = print(&Term::of(&job.edges), job.conditions, job.fold)?;
            let waves = context.memory.scratch(Scalar::U32, job.edges.graph.vertices())?;
            Ok(Box::new(DeviceSweep { gpu: self, context, job, words, shader, waves, descends: false }) as _)
        })
    }
}

/// The encoding of the values, and the code of the solve, apart from its arrays and seeds.
pub(super) fn print(term: &Term, conditions: &[Expr], fold: &Fold) -> Attempt<(Words, Shader)> {
    let value = term.term.value.as_ref().or_decline("its term has no value")?;
    let words = Words::of(fold, Kind::of(&value.ty())?)?;
    let mut shader = words.shader();
    term.print(&mut shader, words, true)?;
    print_test(&mut shader, term, conditions)?;
    shader.code(template!("waves"));
    Ok((words, shader))
}

/// Adds `takes_part(src, dst, edge)`.
fn print_test(shader: &mut Shader, term: &Term, conditions: &[Expr]) -> Attempt<()> {
    let test = Expr::all(conditions.iter().cloned()).unwrap_or(Expr::Constant(Value::Bool(true)));
    term.print_part(shader, "passes", &test, Kind::Bool)?;
    shader.code(
        "fn takes_part(src: u32, dst: u32, edge: u32) -> bool {
    if !is_source(src) || !is_target(dst) { return false; }
    return passes(src, dst, edge);
}",
    );
    Ok(())
}

impl DeviceSweep<'_> {
    /// Gives the shader `is_source(vertex)`, `is_target(vertex)`, and what it reads of the tables at both ends.
    fn bind_ends(&self, shader: &mut Shader) -> Attempt<()> {
        print_has_row(shader, "is_source", "src", self.job.edges.source);
        print_has_row(shader, "is_target", "dst", self.job.edges.target);
        self.context.bind_ends(shader, &Term::of(&self.job.edges))
    }

    fn start(&self, schedule: Schedule) -> Start<'_> {
        let graph = self.job.edges.graph;
        Start::new(&graph.ids, graph.facts.entries as usize, schedule)
    }

    /// Runs a traversal over the incoming edges to its end.
    fn traverse(&self, mut shader: Shader, start: Start) -> Attempt<Traversal> {
        let (context, graph) = (self.context, self.job.edges.graph);
        self.bind_ends(&mut shader)?;
        context.bind_rows(&mut shader, "", graph.incoming.csr.get()?)?;
        context.bind_weights(&mut shader, &graph.incoming)?;
        let mut traversal = Traversal::start(context, shader, start)?;
        traversal.settle(context).map(|()| traversal)
    }

    fn take_levels(&mut self, condition: &LevelCondition) -> Attempt<bool> {
        let (memory, ids, term) =
            (&self.context.memory, &self.job.edges.graph.ids, Term::of(&self.job.edges));
        let mut shader = Shader::default();
        for (name, side) in [("source_level", condition.source), ("target_level", condition.target)] {
            term.print_part(&mut shader, name, &side.clone().cast(&Type::Int, None), Kind::Int)?;
        }
        let directions = memory.zeros(Scalar::U32, 1)?;
        shader.code(template!("waves_by_levels"));
        shader.define("ASCENDING", format_args!("{ASCENDING}u"));
        shader.define("DESCENDING", format_args!("{DESCENDING}u"));
        shader.writes("waves", &self.waves);
        shader.updates("directions", &directions);
        self.bind_ends(&mut shader)?;
        let program = self.context.compile(shader, ids)?;
        memory.run(&[program.each("take_levels", ids.len())])?;
        let report = memory.peek(&Vec::from_iter(std::iter::once(&directions).chain(&program.failure)))?;
        self.descends = report[0] & ASCENDING != 0;
        Ok(report[0] != ASCENDING | DESCENDING && report.get(1).is_none_or(|&failed| failed == 0))
    }

    fn count(&mut self) -> Attempt<bool> {
        let (memory, vertices) = (&self.context.memory, self.job.edges.graph.vertices());
        let (readers, progress) = (memory.scratch(Scalar::U32, vertices)?, memory.zeros(Scalar::U32, 2)?);
        memory.clear(&[&readers])?;
        let mut shader = Shader::default();
        print_test(&mut shader, &Term::of(&self.job.edges), self.job.conditions)?;
        shader.code(template!("waves_by_counting"));
        shader.writes("waves", &self.waves);
        shader.updates("readers", &readers);
        shader.updates("progress", &progress);
        let traversal =
            self.traverse(shader, self.start(Schedule::Staged { surveys: true, action: Action::Follow }))?;
        memory.run(&[traversal.worker.each("look_for_cycle", vertices)])?;
        self.descends = true;
        Ok(memory.peek(&[&progress])?[1] == 0)
    }

    fn solve(&self) -> Attempt<Vertices> {
        let (context, words, ids) = (self.context, self.words, &self.job.edges.graph.ids);
        let (mut shader, state) = (self.shader.clone(), context.memory.scratch(words.word(), ids.len())?);
        let (listed, has_every_row) = match self.job.seeds {
            Seeds::Table(table) => {
                print_table_word(&mut shader, "initial", table, 0, words)?;
                context.bind_table(&mut shader, "initial", table)?;
                let none = Seeds::Listed { vertices: Buffer::from(Vec::new()), values: None };
                (DeviceSeeds::upload(context, &none)?, matches!(table.present, Presence::All))
            }
            listed => {
                shader.code("fn initial_word(vertex: u32) -> Word { return NOTHING; }");
                (DeviceSeeds::upload(context, listed)?, false)
            }
        };
        listed.bind(&mut shader, words)?;
        shader.size("reversal", if self.descends { u32::MAX as usize } else { 0 });
        shader.reads("waves", &self.waves);
        shader.writes("words", &state);
        shader.updates("window", &context.memory.scratch(Scalar::U32, 2)?);
        let schedule = Schedule::Staged { surveys: false, action: Action::Fold(words.word()) };
        let effort = if words == Words::LogSum { STEPS_PER_LOG_SUM } else { 1 };
        self.traverse(
            shader,
            Start { set_up: &["reset"], seeds: listed.len, effort, ..self.start(schedule) },
        )?;
        let stored = context.store_checked(&state, words, ids, has_every_row)?;
        Ok(table_of(ids, stored, words, self.job.edges.term.value.as_ref().map(Expr::ty)))
    }
}

impl Sweep for DeviceSweep<'_> {
    /// Ids, or levels that need only be less, may give a wave to each vertex where counting gives few.
    fn order_by_levels(&mut self, condition: &LevelCondition) -> Attempt<bool> {
        let suits = *condition.function == Function::Equal && !condition.compares_ids;
        Ok(suits && condition.source.ty().is_integer() && self.gpu.recover(self.take_levels(condition))?)
    }

    fn order_by_counting(&mut self) -> Attempt<bool> {
        self.gpu.recover(self.count())
    }

    fn finish(self: Box<Self>) -> Attempt<Vertices> {
        self.gpu.recover(self.solve())
    }
}

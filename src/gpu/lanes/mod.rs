//! Arithmetic on tables with a vector for each key, with a thread for each cell of the result.

mod operands;
mod segments;

use std::sync::Arc;

use self::operands::{PLACE, operand};
use self::segments::{LONGEST, Segments};
use super::device::{DeviceArray, Program};
use super::tables::{are_on_device, device_cells};
use super::wgsl::{GROUP, Kind, MOST_GROUPS, Printer, Scalar, Shader, Words, template};
use super::{Context, Gpu, Work};
use crate::attempt::{Attempt, require};
use crate::kernel::lanes::{Extent, LaneJob, LaneSteps, Matrices};
use crate::plan::Fold;
use crate::storage::Type;

/// One thread takes all these for each match of a segment, and cannot be interrupted.
const MOST_TERMS_PER_MATCH: usize = 1 << 12;

impl LaneSteps for Gpu {
    fn map_lanes(&self, job: &LaneJob) -> Attempt<Matrices> {
        self.attempt(work(job), |context| map(context, job))
    }

    fn fold_lanes(&self, job: &LaneJob, folds: &[Fold]) -> Attempt<Matrices> {
        self.attempt(work(job), |context| {
            require(!folds.is_empty(), "it folds nothing")?;
            let mut folded = fold(context, job, 0, &folds[0], !job.fills_all())?;
            for (value, later) in folds.iter().enumerate().skip(1) {
                folded.values.extend(fold(context, job, value, later, false)?.values);
            }
            Ok(folded)
        })
    }
}

fn work<'a>(job: &LaneJob) -> Work<'a> {
    let mut operands = job.bodies.iter().flat_map(|(formula, _)| formula.operands.iter().flatten());
    Work::Vertices { on_device: operands.any(|operand| are_on_device(&operand.cells)) }
}

/// A thread steps past the end of an array before it stops.
fn require_addressable(items: usize) -> Attempt<()> {
    require(
        items <= u32::MAX as usize - MOST_GROUPS * GROUP,
        "a matrix has too many cells for 32-bit positions",
    )
}

fn map(context: &Context, job: &LaneJob) -> Attempt<Matrices> {
    let formula = job.bodies[0].0;
    require(formula.terms_per_match == 1, "a match has several rows")?;
    let (mut shader, variables) = (Shader::default(), |variable, _: &Type| operand(formula, variable));
    let place = "cell / uniforms.width, 0u, cell % uniforms.width";
    let mut printer = Printer::new(&mut shader, &variables, None);
    printer.guard(&[], formula.mask.as_ref(), "false")?;
    printer.line("return true;");
    printer.finish(&format!("counts({PLACE}) -> bool"));
    shader.code(&format!("fn is_present(cell: u32) -> bool {{ return counts({place}); }}"));
    let mut values = Vec::new();
    for (at, value) in formula.values.iter().enumerate() {
        let (kind, mut printer) = (Kind::of(&value.ty())?, Printer::new(&mut shader, &variables, None));
        let code = printer.print_as(value, kind)?;
        printer.line(&format!("return {code};"));
        printer.finish(&format!("compute_{at}({PLACE}) -> {kind}"));
        values.push((format!("compute_{at}({place})"), value.ty()));
    }
    operands::bind(context, &mut shader, job.bodies[0], job.width)?;
    store(context, shader, job.groups * job.width, values, formula.mask.is_some())
}

/// One value's totals, and if `marks_presence`, which of them have a term.
fn fold(
    context: &Context,
    job: &LaneJob,
    value: usize,
    fold: &Fold,
    marks_presence: bool,
) -> Attempt<Matrices> {
    let (extent, ty) = (job.extent_of(value), job.bodies[0].0.term(value).ty());
    let (words, cells) = (Words::of(fold, Kind::of(&ty)?)?, job.groups * extent.kept());
    require_addressable(cells)?;
    let totals = context.memory.scratch(words.word(), cells)?;
    for body in 0..job.bodies.len() {
        add_body(context, job, (body, value), words, &totals)?;
    }
    let mut shader = words.shader();
    // Every word has passed its checks.
    shader.may_fail = false;
    shader.reads("totals", &totals);
    shader.code("fn is_present(cell: u32) -> bool { return totals(cell) != NOTHING; }");
    // The CPU's sums start from zero, so none is minus zero.
    let total = format!("from_key_{0}(key_{0}(decode(totals(cell))))", words.item());
    store(context, shader, cells, vec![(total, ty)], marks_presence)
}

/// Folds one body's terms of one value into `totals`, which the first body resets.
fn add_body(
    context: &Context,
    job: &LaneJob,
    (body, value): (usize, usize),
    words: Words,
    totals: &Arc<DeviceArray>,
) -> Attempt<()> {
    let (memory, (formula, matches)) = (&context.memory, job.bodies[body]);
    let extent @ Extent { width, .. } = job.extent_of(value);
    let (kept, terms) = (extent.kept(), matches.of(0..job.groups).len() * formula.terms_per_match);
    require(
        formula.terms_per_match * width / kept <= MOST_TERMS_PER_MATCH,
        "a match has too many terms for one thread",
    )?;
    let (mut shader, variables) = (words.shader(), |variable, _: &Type| operand(formula, variable));
    let mut printer = Printer::new(&mut shader, &variables, None);
    printer.guard(&[], formula.mask.as_ref(), "NOTHING")?;
    printer.return_word(Some(&formula.term(value)), words)?;
    printer.finish(&format!("term_word({PLACE}) -> Word"));
    operands::bind(context, &mut shader, (formula, matches), width)?;

    let segments = Segments::of(context, &matches.offsets)?;
    require_addressable(segments.stages[0].len().max(segments.partials) * kept)?;
    shader.code(template!("fold_matches"));
    shader.size("groups", job.groups);
    shader.size("kept", kept);
    shader.reads("segments", &segments.array);
    shader.writes("totals", totals);
    shader.writes("partials", &memory.scratch(words.word(), segments.partials * kept)?);
    let mut programs = Vec::new();
    for stage in &segments.stages {
        let (mut shader, results) = (shader.clone(), stage.len() * kept);
        shader.size("first_segment", stage.start);
        shader.size("results", results);
        programs.push((Program::new(memory, shader)?, results));
    }
    let (first, results) = &programs[0];
    let mut steps = Vec::from_iter((body == 0).then(|| first.each("reset", totals.len)));
    steps.push(first.each("fold_matches", *results).costing((terms * width) as u64));
    for (program, results) in &programs[1..] {
        steps.push(program.each("fold_segments", *results).costing((results * LONGEST) as u64));
    }
    memory.run(&steps)?;
    programs.iter().try_for_each(|(program, _)| program.check())
}

/// A matrix for each of `values`, which are code that reads `cell`. The shader has `is_present(cell)`.
fn store(
    context: &Context,
    mut shader: Shader,
    cells: usize,
    values: Vec<(String, Type)>,
    marks_presence: bool,
) -> Attempt<Matrices> {
    require_addressable(cells)?;
    let (memory, mut statements, mut matrices) = (&context.memory, String::new(), Vec::new());
    for (at, (code, ty)) in values.into_iter().enumerate() {
        let scalar = Kind::of(&ty)?.stored();
        statements += &format!(
            "    if is_there {{ set_output_{at}(cell, {code}); }} else {{ set_output_{at}(cell, {scalar}()); }}\n"
        );
        let array = memory.scratch(scalar, cells)?;
        shader.writes(&format!("output_{at}"), &array);
        matrices.push(device_cells(array, ty)?);
    }
    let flags = memory.scratch(Scalar::U32, if marks_presence { cells } else { 0 })?;
    let absent = memory.zeros(Scalar::U32, 1)?;
    shader.code(&format!("fn store_cell(cell: u32, is_there: bool) {{\n{statements}}}"));
    shader.code(template!("cells"));
    shader.define("MARKS_PRESENCE", marks_presence);
    shader.size("cells", cells);
    shader.writes("flags", &flags);
    shader.updates("absent", &absent);
    let program = Program::new(memory, shader)?;
    memory.run(&[program.each("store_cells", cells)])?;
    program.check()?;
    let absent = if marks_presence { memory.peek(&[&absent])?[0] as usize } else { 0 };
    let present = (absent > 0).then(|| device_cells(flags, Type::Bool)).transpose()?;
    Ok(Matrices { values: matrices, present, len: cells - absent })
}

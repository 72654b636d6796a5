//! A reduction: a hash table finds the groups, and then each row folds into its group's cells.
//!
//! Nothing depends on the schedule. Sums are exact, and a minimum or maximum has a total order.

use std::sync::Arc;

use super::admit::admit_fold;
use super::check;
use super::compare::{Direction, grouped, print_comparison};
use super::table::{Layout, Table};
use crate::attempt::Attempt;
use crate::gpu::Context;
use crate::gpu::device::DeviceArray;
use crate::gpu::wgsl::{Kind, Scalar, Shader, template};
use crate::plan::{Extreme, Fold, Reduction};

/// The cells of a sum of integers, and of one of floats.
const WHOLE_CELLS: usize = 4;
const FRACTION_CELLS: usize = 5;
/// About the random reads and updates that a row takes in each pass.
const READS: u64 = 4;

const INEXACT_SUM: &str = "a sum overflows, or its rounding would depend on the order of its terms";

struct Groups {
    len: usize,
    /// For each row, the first of its group.
    leaders: Arc<DeviceArray>,
    /// For each leader, the number of its group.
    places: Arc<DeviceArray>,
}

/// The code of a reduction's folds, as statements of the functions that the templates call.
#[derive(Default)]
struct Folds {
    /// What those statements call.
    helpers: Shader,
    measure: String,
    compare: String,
    fold: String,
    /// The kind and the code of each column after the keys.
    results: Vec<(Kind, String)>,
    cells: usize,
    has_sums: bool,
    /// If there is a sum of floats, the `extents` of `rows_digits.wgsl`.
    extents: Option<Arc<DeviceArray>>,
}

pub(super) fn reduce(context: &Context, table: &Table, reduction: &Reduction) -> Attempt<Table> {
    if table.len == 0 {
        return Ok(table.clone());
    }
    let (layout, mut folds) = (&table.layout, Folds::default());
    for (fold, column) in reduction.placed_folds() {
        admit_fold(fold)?;
        match fold.extreme() {
            Some(extreme) => folds.add_best(layout, column, fold, extreme),
            None => folds.add_sum(layout, column)?,
        }
    }
    if !folds.measure.is_empty() {
        let extents = context.memory.upload(Scalar::U32, &vec![u32::MAX; 2 * layout.fields.len()])?;
        folds.extents = Some(extents.into());
    }
    let groups = find_groups(context, table, reduction.keys, &folds)?;
    fold_groups(context, table, reduction.keys, folds, &groups)
}

fn find_groups(context: &Context, table: &Table, keys: usize, folds: &Folds) -> Attempt<Groups> {
    let Table { layout, ids, len, .. } = table;
    let mut slots = (2 * len).next_power_of_two();
    let first_slot = match &layout.fields[..keys] {
        [only] if only.kind == Kind::Vertex && ids.len() <= slots => {
            slots = ids.len().next_power_of_two();
            layout.read("rows", 0, "row")
        }
        fields => fields.iter().enumerate().fold("0u".to_owned(), |hash, (column, field)| {
            let key = Direction::Grouped.key(&layout.read("rows", column, "row"), field.kind);
            match field.kind.stored().bits() {
                Scalar::U32 => format!("mix_word({hash}, {key})"),
                _ => format!("mix_word(mix_word({hash}, u32({key})), u32({key} >> 32u))"),
            }
        }),
    };
    let (mut shader, leaders, places) = (Shader::default(), context.words(*len)?, context.words(len + 1)?);
    print_comparison(&mut shader, "compare_keys", layout, grouped(keys));
    shader.code(&format!("fn first_slot(row: u32) -> u32 {{ return {first_slot}; }}"));
    shader.code(&format!("fn measure_terms(row: u32) {{ {} }}", folds.measure));
    shader.code(template!("rows_group"));
    folds.bind_rows(&mut shader, table);
    shader.size("last_slot", slots - 1);
    shader.updates("slots", &context.cleared_words(slots)?);
    shader.writes("leaders", &leaders);
    shader.writes("counts", &places);
    let program = context.compile(shader, ids)?;
    let steps =
        ["claim_slots", "count_leaders"].map(|entry| program.each(entry, *len).costing(READS * *len as u64));
    context.memory.run(&steps)?;
    Ok(Groups { len: context.place(&places, *len, &program)?, leaders, places })
}

fn fold_groups(
    context: &Context,
    table: &Table,
    keys: usize,
    folds: Folds,
    groups: &Groups,
) -> Attempt<Table> {
    let key = |column: usize| (table.layout.fields[column].kind, table.layout.read("rows", column, "leader"));
    let results = Vec::from_iter((0..keys).map(key).chain(folds.results.iter().cloned()));
    let types = table.layout.columns().map(|(_, ty)| ty);
    let layout: Layout = results.iter().map(|(kind, _)| *kind).zip(types).collect();
    let store = |(column, (kind, value)): (usize, &(Kind, String))| {
        // As in the CPU's tables of groups, -0 becomes 0.
        let value = if kind.is_float() { &format!("from_key_{kind}(key_{kind}({value}))") } else { value };
        layout.write(column, "group", value)
    };
    let stores: String = results.iter().enumerate().map(store).collect();

    let mut shader = folds.helpers.clone();
    shader.may_fail = folds.has_sums;
    shader
        .code(&format!("fn compare_for(fold: u32, a: u32, b: u32) -> i32 {{ {} return 0; }}", folds.compare));
    shader.code(&format!("fn fold_row(row: u32, leader: u32, cell: u32) {{ {} }}", folds.fold));
    shader.code(&format!("fn store_group(group: u32, leader: u32, cell: u32) {{ {stores} }}"));
    shader.code(template!("rows_fold"));
    if folds.has_sums {
        shader.code(template!("rows_sum"));
    }
    if folds.extents.is_some() {
        shader.code(template!("rows_float_sum"));
    }
    shader.define("CELLS", format!("{}u", folds.cells));
    folds.bind_rows(&mut shader, table);
    let result = Table::new(context, layout, groups.len, &table.ids)?;
    shader.reads("leaders", &groups.leaders);
    shader.reads("places", &groups.places);
    shader.updates("cells", &context.cleared_words(groups.len * folds.cells)?);
    shader.writes("result", &result.words);
    let (program, len) = (context.compile(shader, &table.ids)?, table.len);
    let steps =
        ["fold_rows", "store_groups"].map(|entry| program.each(entry, len).costing(READS * len as u64));
    context.memory.run(&steps[usize::from(folds.cells == 0)..])?;
    check(&program, INEXACT_SUM)?;
    Ok(result)
}

impl Folds {
    /// Gives the code of the first of some new cells.
    fn add_cells(&mut self, count: usize) -> String {
        self.cells += count;
        format!("cell + {}u", self.cells - count)
    }

    fn add_best(&mut self, layout: &Layout, first: usize, fold: &Fold, extreme: Extreme) {
        let (cell, columns) = (self.add_cells(1), first..first + fold.width());
        let key = |column| (column, Direction::of(column == first && extreme == Extreme::Max));
        print_comparison(&mut self.helpers, &format!("compare_{first}"), layout, columns.clone().map(key));
        self.compare += &format!("if fold == {first}u {{ return compare_{first}(a, b); }}");
        self.fold += &format!("contend({cell}, {first}u, row, leader);");
        let winner = format!("winner(cells({cell}), leader)");
        self.results.extend(columns.map(|at| (layout.fields[at].kind, layout.read("rows", at, &winner))));
    }

    fn add_sum(&mut self, layout: &Layout, column: usize) -> Attempt<()> {
        let kind = Kind::of(&layout.fields[column].ty)?;
        let term = layout.operand("rows", column, "row").print_as(kind, &mut self.helpers)?;
        let cell = self.add_cells(if kind.is_float() { FRACTION_CELLS } else { WHOLE_CELLS });
        let total = if kind.is_float() {
            let (widen, narrow) = if kind == Kind::Float { ("widen_f32", "narrow_to_f32") } else { ("", "") };
            self.measure += &format!("measure({column}u, {widen}({term}));");
            self.fold += &format!("add_fraction({cell}, {column}u, {widen}({term}));");
            format!("{narrow}(fraction_total({cell}, {column}u))")
        } else {
            self.fold += &format!("add_whole({cell}, i64({term}));");
            format!("{kind}(whole_total({cell}, {}u))", kind.stored().bytes() / size_of::<u32>())
        };
        self.results.push((kind, total));
        self.has_sums = true;
        Ok(())
    }

    /// What both passes read.
    fn bind_rows(&self, shader: &mut Shader, table: &Table) {
        shader.size("rows", table.len);
        shader.reads("rows", &table.words);
        if let Some(extents) = &self.extents {
            shader.code(template!("rows_digits"));
            shader.updates("extents", extents);
        }
    }
}

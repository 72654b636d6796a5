//! A join, as one shader for each *stretch* of stages up to an expansion.
//!
//! A thread takes one partial match through the stretch's filters and look-ups, and stores its variables with the
//! span that extends it. In the next stretch a thread takes one entry of all those spans laid end to end.

use std::cell::RefCell;
use std::sync::Arc;

use super::compare::{print_search, search_cost};
use super::lookup::{Lookup, declare_vertex_of};
use super::table::{Layout, Table};
use crate::attempt::{Attempt, OrDecline, require};
use crate::error::Error;
use crate::gpu::Context;
use crate::gpu::device::DeviceArray;
use crate::gpu::tables::column_operand;
use crate::gpu::wgsl::{Kind, Operand, Printer, Scalar, Shader, presence_test};
use crate::kernel::Vertices;
use crate::kernel::relational::{Probe, Stage, StagedJoin, TOO_MANY_ROWS};
use crate::limits::Limits;
use crate::plan::{Expr, Select};
use crate::storage::{Column, Dictionary, Type};

/// Beside its own row, a match takes room for a copy, a count and its part of a hash table of groups.
const WORDS_BESIDE_A_ROW: usize = 8;

/// Where a thread of a stretch finds its partial match.
struct Input<'a> {
    rows: Table,
    /// The variable of each column.
    variables: Vec<usize>,
    /// After an expansion, what extends each row.
    spans: Option<Spans<'a>>,
    matches: usize,
}

struct Spans<'a> {
    lookup: Lookup<'a>,
    binds: &'a [(usize, usize)],
    /// For each row, its first entry in the index, and its first match.
    starts: Arc<DeviceArray>,
    places: Arc<DeviceArray>,
}

/// What each variable stands for, once it has a value.
type Operands = RefCell<Vec<Option<Operand>>>;

/// Prints `count_matches(at)`, which stores a row and tells how many matches it leads to.
struct Stretch<'a, 'p> {
    context: &'a Context,
    select: &'a Select,
    operands: &'p Operands,
    printer: Printer<'p>,
    /// To be bound, under names that have their positions.
    tables: Vec<&'a Vertices>,
    lookups: Vec<Lookup<'a>>,
    may_drop_rows: bool,
}

pub(super) fn run(context: &Context, join: &StagedJoin, limits: &Limits) -> Attempt<Table> {
    let (select, rows) = (join.select, context.table(&join.scanned)?.clone());
    let (ids, operands) = (rows.ids.clone(), Operands::new(vec![None; select.variables.len()]));
    let mut input = Input { matches: rows.len, rows, variables: join.variables.to_vec(), spans: None };
    let mut rest = &join.stages[..];
    loop {
        let length = rest.iter().take_while(|(stage, _)| !matches!(stage, Stage::Expand(..))).count();
        let (stages, expansion) = (&rest[..length], rest.get(length));
        let mut shader = Shader::default();
        stages.iter().for_each(|(stage, _)| define_constants(stage, &operands, &mut shader, &ids));
        let variables = |variable: usize, _: &Type| {
            let operand = operands.borrow()[variable].clone();
            operand.ok_or_else(|| Error::internal("a join reads a variable before it has a value").into())
        };
        let printer = Printer::new(&mut shader, &variables, Some(&ids));
        let (tables, lookups) = Default::default();
        let mut stretch =
            Stretch { context, select, operands: &operands, printer, tables, lookups, may_drop_rows: false };
        stretch.read(&input)?;
        stages.iter().try_for_each(|(stage, live)| stretch.apply(stage, live))?;
        let (layout, carried) = match expansion {
            Some((Stage::Expand(probe, _), live)) => stretch.expand(probe, live)?,
            _ => (stretch.store(&select.output, "1u")?, Vec::new()),
        };
        let Stretch { printer, tables, lookups, may_drop_rows, .. } = stretch;
        printer.finish("count_matches(at: u32) -> u32");
        shader.code("fn visit(at: u32) { set_counts(at, count_matches(at)); }");
        for (at, table) in tables.iter().enumerate() {
            context.bind_table(&mut shader, &format!("table{at}"), table)?;
        }
        for (at, lookup) in lookups.iter().enumerate() {
            lookup.declare(context, &mut shader, &format!("lookup{at}"))?;
        }
        declare_vertex_of(&mut shader, &ids)?;
        input.bind(context, &mut shader)?;

        let len = input.matches;
        let bytes = len * (2 * layout.width + WORDS_BESIDE_A_ROW) * size_of::<u32>();
        let _lease = limits.lease(bytes).ok().or_decline(TOO_MANY_ROWS)?;
        let (rows, counts) = (Table::new(context, layout, len, &ids)?, context.words(len + 1)?);
        let starts = expansion.map(|_| context.words(len)).transpose()?;
        starts.iter().for_each(|starts| shader.writes("starts", starts));
        shader.writes("result", &rows.words);
        shader.writes("counts", &counts);
        let reads = 1 + tables.len() + (1 + lookups.len()) * search_cost(len) / 2;
        let program = context.visit(shader, &ids, len, reads)?;

        let (Some((Stage::Expand(probe, binds), _)), Some(starts)) = (expansion, starts) else {
            return if may_drop_rows {
                context.keep(rows, &counts, &program)
            } else {
                program.check().map(|()| rows)
            };
        };
        let matches = context.place(&counts, len, &program)?;
        let spans = Spans { lookup: Lookup::of(context, probe)?, binds, starts, places: counts };
        input = Input { rows, variables: carried, spans: Some(spans), matches };
        rest = &rest[length + 1..];
    }
}

/// A constant that is a vertex keeps its code, in a uniform.
fn define_constants(stage: &Stage<Probe>, operands: &Operands, shader: &mut Shader, ids: &Dictionary) {
    let Stage::Constants(values) = stage else { return };
    for (variable, column) in values {
        let is_id = matches!(column, Column::Dictionary(_) | Column::String(_));
        operands.borrow_mut()[*variable] = Some(match ids.code_of(&column.value(0)).filter(|_| is_id) {
            Some(code) => {
                shader.size(&format!("vertex{variable}"), code as usize);
                Operand::Code(format!("uniforms.vertex{variable}"), Kind::Vertex)
            }
            None => Operand::Constant(column.value(0)),
        });
    }
}

impl Input<'_> {
    fn bind(&self, context: &Context, shader: &mut Shader) -> Attempt<()> {
        shader.reads("rows", &self.rows.words);
        let Some(Spans { lookup, starts, places, .. }) = &self.spans else { return Ok(()) };
        print_search(shader, "rows_before", Scalar::U32, ["places(at)", "wanted"]);
        shader.size("rows", self.rows.len);
        shader.reads("first_entries", starts);
        shader.reads("places", places);
        lookup.bind_entries(context, shader, "expanded")
    }
}

impl<'a> Stretch<'a, '_> {
    fn define(&mut self, variable: usize, operand: Operand) {
        self.operands.borrow_mut()[variable] = Some(match operand {
            Operand::Code(code, kind) => {
                self.printer.line(&format!("let v{variable} = {code};"));
                Operand::Code(format!("v{variable}"), kind)
            }
            constant => constant,
        });
    }

    fn kind_of(&self, expr: &Expr) -> Attempt<Kind> {
        let operands = self.operands.borrow();
        Operand::kind_of(expr, &|variable, _| {
            operands[variable].clone().or_decline("a variable has no value")
        })
    }

    fn drop_unless(&mut self, condition: String) -> Attempt<()> {
        self.may_drop_rows = true;
        self.printer.guard(&[condition], None, "0u")
    }

    fn read(&mut self, input: &Input) -> Attempt<()> {
        if let Some(Spans { lookup, binds, .. }) = &input.spans {
            self.printer.line("let row = rows_before_bound(vec2(0u, uniforms.rows), at, true) - 1u;");
            self.printer.line("let entry = first_entries(row) + at - places(row);");
            for &(column, variable) in *binds {
                self.define(variable, lookup.column("expanded", column, &self.select.variables[variable])?);
            }
        } else {
            self.printer.line("let row = at;");
        }
        for (column, &variable) in input.variables.iter().enumerate() {
            self.define(variable, input.rows.layout.operand("rows", column, "row"));
        }
        Ok(())
    }

    fn apply(&mut self, stage: &'a Stage<Probe>, live: &[usize]) -> Attempt<()> {
        match stage {
            Stage::Constants(_) | Stage::Expand(..) => {}
            Stage::Filter(condition) => {
                let holds = self.printer.print_as(condition, Kind::Bool)?;
                self.drop_unless(holds)?;
            }
            Stage::Bind(variable, Expr::Constant(value)) => {
                self.define(*variable, Operand::Constant(value.clone()))
            }
            Stage::Bind(variable, value) => {
                let kind = self.kind_of(value)?;
                let code = self.printer.print_as(value, kind)?;
                self.define(*variable, Operand::Code(code, kind));
            }
            Stage::Gather(table, probe, variables) => {
                let (name, key) = (format!("table{}", self.tables.len()), self.key(*probe, Kind::Vertex)?);
                let vertex = format!("{name}_vertex");
                self.printer.line(&format!("let {vertex} = {key};"));
                if self.kind_of(&self.select.variable(*probe))? != Kind::Vertex {
                    self.drop_unless(format!("({vertex} < uniforms.vertices)"))?;
                }
                presence_test(&name, table, &vertex).map_or(Ok(()), |present| self.drop_unless(present))?;
                for (column, variable) in variables.iter().enumerate().filter(|(_, it)| live.contains(it)) {
                    self.define(*variable, column_operand(&name, table, column, &vertex)?);
                }
                self.tables.push(table);
            }
            Stage::Absent(probe) => {
                let span = self.span(probe)?;
                self.drop_unless(format!("({span}.x == {span}.y)"))?;
            }
        }
        Ok(())
    }

    /// Code for a variable as a key of the given kind. A number that is no vertex's id is `MISSING`.
    fn key(&mut self, variable: usize, kind: Kind) -> Attempt<String> {
        let value = self.select.variable(variable);
        match self.kind_of(&value)? {
            own if own != kind && kind == Kind::Vertex => {
                require(own.is_integer(), "the rule mixes ids with other values")?;
                Ok(format!("vertex_of(i64({}))", self.printer.print_as(&value, own)?))
            }
            _ => self.printer.print_as(&value, kind),
        }
    }

    /// A name for the entries that a probe finds.
    fn span(&mut self, probe: &'a Probe) -> Attempt<String> {
        let (lookup, at) = (Lookup::of(self.context, probe)?, self.lookups.len());
        let keys = lookup.variables.iter().enumerate().map(|(key, &it)| self.key(it, lookup.key_kind(key)));
        let keys = keys.collect::<Attempt<Vec<_>>>()?.join(", ");
        self.printer.line(&format!("let span{at} = lookup{at}({keys});"));
        self.lookups.push(lookup);
        Ok(format!("span{at}"))
    }

    /// Ends a stretch at an expansion. Gives the layout of its rows, and their variables.
    fn expand(&mut self, probe: &'a Probe, live: &[usize]) -> Attempt<(Layout, Vec<usize>)> {
        let span = self.span(probe)?;
        self.printer.line(&format!("set_starts(at, {span}.x);"));
        let varies = |&variable: &usize| matches!(self.operands.borrow()[variable], Some(Operand::Code(..)));
        let carried = Vec::from_iter(live.iter().copied().filter(varies));
        let values = Vec::from_iter(carried.iter().map(|&variable| self.select.variable(variable)));
        Ok((self.store(&values, &format!("{span}.y - {span}.x"))?, carried))
    }

    /// Ends a stretch with a row of these values, and this count.
    fn store(&mut self, values: &[Expr], count: &str) -> Attempt<Layout> {
        let columns = values.iter().map(|value| Ok((self.kind_of(value)?, value.ty())));
        let layout: Layout = columns.collect::<Attempt<_>>()?;
        for (column, value) in values.iter().enumerate() {
            let code = self.printer.print_as(value, layout.fields[column].kind)?;
            self.printer.line(&layout.write(column, "at", &code));
        }
        self.printer.line(&format!("return {count};"));
        Ok(layout)
    }
}

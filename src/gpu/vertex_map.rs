//! Maps, folds and merges of vertex tables.

use super::tables::{column_operand, device_column, is_on_device, print_table_word, table_of};
use super::wgsl::{Kind, MOST_GROUPS, Operand, Printer, Scalar, Shader, Words, presence_test, template};
use super::{Context, Gpu, Work};
use crate::attempt::Attempt;
use crate::error::Error;
use crate::kernel::{Array, Presence, VertexMap, VertexSteps, Vertices};
use crate::plan::{Expr, Fold};
use crate::storage::{Type, Value};

impl VertexSteps for Gpu {
    fn vertex_map(&self, map: &VertexMap) -> Attempt<Vertices> {
        self.attempt(work(&map.tables), |context| Joined(map).map(context))
    }

    fn vertex_fold(&self, map: &VertexMap, folds: &[Fold]) -> Attempt<Option<Vec<Value>>> {
        self.attempt(work(&map.tables), |context| {
            if folds.is_empty() {
                return Ok(Joined(map).fold(context, None)?.map(|_| Vec::new()));
            }
            let fold = |(output, fold): (&Expr, &Fold)| {
                let kind = Kind::of(&output.ty())?;
                let total = Joined(map).fold(context, Some((output, Words::of(fold, kind)?)))?;
                total.map(|words| kind.number(&words)).transpose()
            };
            map.output.iter().zip(folds).map(fold).collect()
        })
    }

    fn vertex_merge(&self, left: &Vertices, right: &Vertices, folds: &[Fold]) -> Attempt<Vertices> {
        self.attempt(work([left, right]), |context| {
            let mut merged = merge_column(context, left, right, 0, folds.first())?;
            for (column, fold) in folds.iter().enumerate().skip(1) {
                merged.columns.extend(merge_column(context, left, right, column, Some(fold))?.columns);
            }
            Ok(merged)
        })
    }
}

fn work<'a>(tables: impl IntoIterator<Item = &'a Vertices>) -> Work<'a> {
    Work::Vertices { on_device: tables.into_iter().any(is_on_device) }
}

/// The words in which `fold` combines values of these kinds and of type `ty`.
pub(super) fn common_words(fold: &Fold, kinds: impl IntoIterator<Item = Kind>, ty: &Type) -> Attempt<Words> {
    Words::of(fold, if *fold == Fold::Sum { Kind::of(ty)? } else { Kind::common(kinds, ty)? })
}

fn merge_column(
    context: &Context,
    left: &Vertices,
    right: &Vertices,
    column: usize,
    fold: Option<&Fold>,
) -> Attempt<Vertices> {
    let ty = left.columns.get(column).map(Array::ty);
    let kind = |table| column_operand("", table, column, "")?.kind();
    let words = match fold.zip(ty.as_ref()) {
        Some((fold, ty)) => common_words(fold, [kind(left)?, kind(right)?], ty)?,
        None => Words::Presence,
    };
    let mut shader = words.shader();
    for (name, table) in [("left", left), ("right", right)] {
        print_table_word(&mut shader, name, table, column, words)?;
        context.bind_table(&mut shader, name, table)?;
    }
    let has_every_row = [left, right].iter().any(|table| matches!(table.present, Presence::All));
    let word = "combine(left_word(vertex), right_word(vertex))";
    Ok(table_of(&left.ids, context.store_words(shader, words, word, &left.ids, has_every_row)?, words, ty))
}

/// The tables of a map, which a shader knows as `table0`, `table1`... and `absent0`...
#[derive(Clone, Copy)]
struct Joined<'a>(&'a VertexMap);

impl<'a> Joined<'a> {
    fn map(self, context: &Context) -> Attempt<Vertices> {
        let (map, ids) = (self.0, &self.0.tables[0].ids);
        let variables = |variable, _: &Type| self.operand(variable);
        let mut shader = Shader::default();
        let mut printer = Printer::new(&mut shader, &variables, Some(ids));
        let (mut columns, mut outputs) = (Vec::new(), Vec::new());
        for output in &map.output {
            if let Some(shared) = self.shared_column(output) {
                columns.push(shared);
                continue;
            }
            let kind = Operand::kind_of(output, &variables)?;
            let (name, value) = (format!("output{}", outputs.len()), printer.print_as(output, kind)?);
            printer.line(&format!("set_{name}(vertex, {}({value}));", kind.stored()));
            let array = context.memory.scratch(kind.stored(), ids.len())?;
            columns.push(device_column(array.clone(), kind, output.ty(), ids));
            outputs.push((name, array));
        }
        printer.finish("store_outputs(vertex: u32)");

        let shared_presence = self.shared_presence();
        if let Some(present) = shared_presence.clone().filter(|_| outputs.is_empty()) {
            return Ok(Vertices { ids: ids.clone(), present, columns });
        }
        shader.code(template!("map"));
        outputs.iter().for_each(|(name, array)| shader.writes(name, array));
        self.admit_and_bind(context, &mut shader)?;
        let marked = context.bind_presence(&mut shader, ids, shared_presence.is_none())?;
        context.run(shader, ids, &[("map_vertices", ids.len())])?;
        let present = marked.or(shared_presence).unwrap_or(Presence::All);
        Ok(Vertices { ids: ids.clone(), present, columns })
    }

    /// The bits of the total, or `None` if there is no row.
    fn fold(self, context: &Context, output: Option<(&Expr, Words)>) -> Attempt<Option<Vec<u32>>> {
        let (ids, memory) = (&self.0.tables[0].ids, &context.memory);
        let words = output.map_or(Words::Presence, |(_, words)| words);
        let variables = |variable, _: &Type| self.operand(variable);
        let mut shader = words.shader();
        let mut printer = Printer::new(&mut shader, &variables, Some(ids));
        printer.guard(&["admits(vertex)".into()], None, "NOTHING")?;
        printer.return_word(output.map(|(output, _)| output), words)?;
        printer.finish("vertex_word(vertex: u32) -> Word");
        shader.code(template!("fold_lanes"));
        shader.code(template!("fold"));
        self.admit_and_bind(context, &mut shader)?;

        let (found, result) = (memory.scratch(Scalar::U32, 1)?, memory.scratch(words.item(), 1)?);
        shader.writes("partials", &memory.scratch(words.word(), ids.len().min(MOST_GROUPS))?);
        shader.writes("found", &found);
        shader.writes("result", &result);
        let program = context.compile(shader, ids)?;
        memory.run(&[program.each("fold_vertices", ids.len()), program.on_groups("fold_groups", 1)])?;
        let total = memory.peek(&[&found, &result])?;
        program.check()?;
        Ok((total[0] != 0).then(|| total[1..].to_vec()))
    }

    /// Adds `admits(vertex)`, and binds the tables for it and for all the code before it.
    fn admit_and_bind(self, context: &Context, shader: &mut Shader) -> Attempt<()> {
        let named = |prefix: &'static str, tables: &'a [Vertices]| {
            tables.iter().enumerate().map(move |(index, table)| (format!("{prefix}{index}"), table))
        };
        let test = |(name, table): (String, &Vertices)| presence_test(&name, table, "vertex");
        let lacks = |table| test(table).map_or("false".to_owned(), |present| format!("(!{present})"));
        let (tables, absent) = (named("table", &self.0.tables), named("absent", &self.0.absent));
        let conditions: Vec<_> = tables.clone().filter_map(test).chain(absent.clone().map(lacks)).collect();

        let variables = |variable, _: &Type| self.operand(variable);
        let mut printer = Printer::new(shader, &variables, Some(&self.0.tables[0].ids));
        printer.guard(&conditions, self.0.filter.as_ref(), "false")?;
        printer.line("return true;");
        printer.finish("admits(vertex: u32) -> bool");
        tables.chain(absent).try_for_each(|(name, table)| context.bind_table(shader, &name, table))
    }

    /// The table and column of a variable, unless it is the vertex itself.
    fn place(self, variable: usize) -> Option<(usize, usize)> {
        let tables = self.0.tables.iter().enumerate();
        let mut places =
            tables.flat_map(|(index, table)| (0..table.columns.len()).map(move |column| (index, column)));
        places.nth(variable.checked_sub(1)?)
    }

    fn operand(self, variable: usize) -> Attempt<Operand> {
        match self.place(variable) {
            Some((table, column)) => {
                column_operand(&format!("table{table}"), &self.0.tables[table], column, "vertex")
            }
            None if variable == 0 => Ok(Operand::Code("vertex".into(), Kind::Vertex)),
            None => Err(Error::internal("a vertex map reads a column that it lacks").into()),
        }
    }

    fn shared_column(self, output: &Expr) -> Option<Array> {
        if let Expr::Constant(value) = output {
            return Some(Array::Constant(value.clone()));
        }
        let Some((table, column)) = self.place(output.as_variable()?) else {
            return Some(Array::of_ids(&self.0.tables[0].ids, output.ty()));
        };
        Some(self.0.tables[table].columns[column].clone())
    }

    /// The result's presence, if it is an input's.
    fn shared_presence(self) -> Option<Presence> {
        let mut marked = self.0.tables.iter().filter(|table| matches!(table.present, Presence::Marked(_)));
        let first = marked.next().map_or(Presence::All, |table| table.present.clone());
        (marked.next().is_none() && self.0.absent.is_empty() && self.0.filter.is_none()).then_some(first)
    }
}

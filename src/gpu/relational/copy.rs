//! Moves rows without changing them: into one table, into fewer rows, or into vertex arrays.

use std::sync::Arc;

use super::table::{Layout, Table};
use crate::attempt::{Attempt, require};
use crate::gpu::Context;
use crate::gpu::device::{DeviceArray, Program};
use crate::gpu::tables::{bitmap_words, device_column, device_presence};
use crate::gpu::wgsl::{Kind, Scalar, Shader, template};
use crate::kernel::{Presence, Vertices};

impl Context {
    /// A column that is vertices in only some of the parts becomes their ids.
    pub(super) fn concat(&self, parts: &[&Table]) -> Attempt<Table> {
        let (first, filled) = (parts[0], Vec::from_iter(parts.iter().copied().filter(|part| part.len > 0)));
        if filled.len() <= 1 {
            return Ok(filled.first().copied().unwrap_or(first).clone());
        }
        let common = |(column, (_, ty))| {
            let kinds = filled.iter().map(|part: &&Table| part.layout.columns().nth(column));
            Ok((Kind::common(kinds.flatten().map(|(kind, _)| kind), &ty)?, ty))
        };
        let layout: Layout = first.layout.columns().enumerate().map(common).collect::<Attempt<_>>()?;
        let result = Table::new(self, layout, filled.iter().map(|part| part.len).sum(), &first.ids)?;
        let mut first_row = 0;
        for part in filled {
            let (mut shader, mut body) = (Shader::default(), String::new());
            for (column, field) in result.layout.fields.iter().enumerate() {
                let value = part.layout.operand("rows", column, "at").print_as(field.kind, &mut shader)?;
                body += &result.layout.write(column, "(uniforms.first_row + at)", &value);
            }
            shader.code(&format!("fn visit(at: u32) {{ {body} }}"));
            shader.size("first_row", first_row);
            shader.reads("rows", &part.words);
            shader.writes("result", &result.words);
            self.visit(shader, &part.ids, part.len, 1)?;
            first_row += part.len;
        }
        Ok(result)
    }

    /// The rows to which `program` gave a count of 1, and not 0.
    pub(super) fn keep(&self, table: Table, counts: &Arc<DeviceArray>, program: &Program) -> Attempt<Table> {
        let kept = self.place(counts, table.len, program)?;
        let width = table.layout.width;
        if kept == table.len || kept * width == 0 {
            return Ok(Table { len: kept, ..table });
        }
        let (mut shader, result) = (Shader::default(), Table::new(self, table.layout, kept, &table.ids)?);
        shader.code(template!("rows_keep"));
        shader.size("width", width);
        shader.reads("places", counts);
        shader.reads("rows", &table.words);
        shader.writes("result", &result.words);
        self.visit(shader, &table.ids, table.len * width, 1)?;
        Ok(result)
    }

    pub(super) fn arrays(&self, table: &Table) -> Attempt<Vertices> {
        let Table { layout, ids, .. } = table;
        require(layout.fields[0].kind == Kind::Vertex, "its keys are not held as vertices")?;
        let (mut shader, mut columns) = (Shader::default(), Vec::new());
        let mut body = format!("let vertex = {};", layout.read("rows", 0, "at"));
        for (column, (kind, ty)) in layout.columns().enumerate().skip(1) {
            let (array, value) =
                (self.memory.scratch(kind.stored(), ids.len())?, layout.read("rows", column, "at"));
            body += &format!("set_column{column}(vertex, {}({value}));", kind.stored());
            shader.writes(&format!("column{column}"), &array);
            columns.push(device_column(array, kind, ty, ids));
        }
        let mut present = Presence::All;
        if table.len < ids.len() {
            let bitmap = self.memory.zeros(Scalar::U32, bitmap_words(ids))?;
            body += "presence_or(vertex / 32u, bit_of(vertex));";
            shader.updates("presence", &bitmap);
            present = device_presence(bitmap);
        }
        shader.code(&format!("fn visit(at: u32) {{ {body} }}"));
        shader.reads("rows", &table.words);
        self.visit(shader, ids, table.len, layout.fields.len())?;
        Ok(Vertices { ids: ids.clone(), present, columns })
    }
}

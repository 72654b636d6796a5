//! Steps through a column of vertices.

use super::tables::{column_operand, device_column, is_on_device, print_has_row};
use super::wgsl::{Kind, Operand, Shader, template};
use super::{Context, Gpu, Work};
use crate::attempt::{Attempt, decline};
use crate::kernel::pointers::{NO_POINTERS, PointerSteps};
use crate::kernel::{Presence, Vertices};

impl PointerSteps for Gpu {
    fn vertex_lookup(&self, table: &Vertices, pointers: &Vertices, column: usize) -> Attempt<Vertices> {
        let work = Work::Vertices { on_device: is_on_device(table) || is_on_device(pointers) };
        self.attempt(work, |context| look_up(context, table, pointers, column))
    }
}

/// Adds `has_pointer(vertex)` and `pointer_of(vertex)`, for the table that is bound as `pointers`.
fn print_pointers(shader: &mut Shader, pointers: &Vertices, column: usize) -> Attempt<()> {
    let Operand::Code(pointer, Kind::Vertex) = column_operand("pointers", pointers, column, "vertex")? else {
        return decline(NO_POINTERS);
    };
    shader.code(&format!("fn pointer_of(vertex: u32) -> u32 {{ return {pointer}; }}"));
    print_has_row(shader, "has_pointer", "pointers", Some(pointers));
    Ok(())
}

fn look_up(context: &Context, table: &Vertices, pointers: &Vertices, column: usize) -> Attempt<Vertices> {
    let (ids, mut shader, mut copies) = (&table.ids, Shader::default(), String::new());
    print_pointers(&mut shader, pointers, column)?;
    let mut columns = table.columns.clone();
    for (at, array) in columns.iter_mut().enumerate() {
        if let Operand::Code(entry, kind) = column_operand("table", table, at, "pointer_of(vertex)")? {
            let output = context.memory.scratch(kind.stored(), ids.len())?;
            copies += &format!("    set_output{at}(vertex, {}({entry}));\n", kind.stored());
            shader.writes(&format!("output{at}"), &output);
            *array = device_column(output, kind, array.ty(), ids);
        }
    }
    print_has_row(&mut shader, "has_row", "table", Some(table));
    shader.code(&format!("fn store_outputs(vertex: u32) {{\n{copies}}}"));
    // An absent vertex may point anywhere.
    shader.code(
        "fn admits(vertex: u32) -> bool {
    if !has_pointer(vertex) { return false; }
    return has_row(pointer_of(vertex));
}",
    );
    shader.code(template!("map"));
    context.bind_table(&mut shader, "pointers", pointers)?;
    context.bind_table(&mut shader, "table", table)?;
    let has_every_row = [table, pointers].iter().all(|it| matches!(it.present, Presence::All));
    let present = context.bind_presence(&mut shader, ids, !has_every_row)?.unwrap_or(Presence::All);
    context.run(shader, ids, &[("map_vertices", ids.len())])?;
    Ok(Vertices { ids: ids.clone(), present, columns })
}

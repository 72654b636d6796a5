//! A formula's variables in a shader, for lane `lane` of term `inner` of the match at place `at`.

use crate::attempt::Attempt;
use crate::error::Error;
use crate::gpu::Context;
use crate::gpu::wgsl::{Kind, Operand, Scalar, Shader};
use crate::kernel::lanes::{self, Formula, Grouped, Rows};

/// The parameters of a function that reads them.
pub(super) const PLACE: &str = "at: u32, inner: u32, lane: u32";

pub(super) fn operand(formula: &Formula, variable: usize) -> Attempt<Operand> {
    let lanes::Operand { cells, is_wide, rows } = formula.operands[variable]
        .as_ref()
        .ok_or_else(|| Error::internal("a variable on lanes has no value"))?;
    let row = match rows {
        Rows::First if !is_wide => return Ok(Operand::Constant(cells.host()?.value(0))),
        Rows::First => "0u".to_owned(),
        Rows::Joined(list) => format!("rows_{list}(at)"),
        Rows::Cell(list) => format!("(rows_{list}(at) * uniforms.inner + inner)"),
        Rows::Inner(_) => format!("inner_rows_{variable}(inner)"),
    };
    let (cell, kind) =
        (if *is_wide { format!("{row} * uniforms.width + lane") } else { row }, Kind::of(&cells.ty)?);
    Ok(Operand::Code(format!("{kind}(operand_{variable}({cell}))"), kind))
}

/// Gives the shader the arrays that its code reads so far.
pub(super) fn bind(
    context: &Context,
    shader: &mut Shader,
    (formula, matches): (&Formula, &Grouped),
    width: usize,
) -> Attempt<()> {
    shader.size("width", width);
    shader.size("inner", formula.terms_per_match);
    for (variable, operand) in formula.operands.iter().enumerate() {
        let name = format!("operand_{variable}");
        let Some(operand) = operand.as_ref().filter(|_| shader.calls(&name)) else { continue };
        super::require_addressable(operand.cells.len)?;
        shader.reads(&name, &context.cells(&operand.cells)?);
        if let Rows::Inner(rows) = &operand.rows {
            shader
                .reads(&format!("inner_rows_{variable}"), &context.memory.upload(Scalar::U32, rows)?.into());
        }
    }
    for (list, rows) in matches.rows.iter().enumerate() {
        let name = format!("rows_{list}");
        if shader.calls(&name) {
            shader.reads(&name, &context.copy_of(rows, Scalar::U32)?);
        }
    }
    Ok(())
}

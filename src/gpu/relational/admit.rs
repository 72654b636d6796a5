//! What the plan alone tells of whether shaders can run an operation.

use crate::attempt::{Attempt, decline, require};
use crate::gpu::wgsl::{Kind, Operand, Printer, Shader};
use crate::plan::{Expr, Fold, Function, Measure, Op, Step, Window};
use crate::storage::Type;

pub(super) const NO_RUNNING_FOLDS: &str = "shaders have no running folds";

pub(super) fn admit(op: &Op, schema: &[Type]) -> Attempt<()> {
    schema.iter().try_for_each(|ty| kind_for(ty).map(drop))?;
    match op {
        Op::Select(select) => {
            let unnests = select.steps.iter().any(|step| matches!(step, Step::Unnest(..)));
            require(!unnests, "shaders have no lists")?;
            select.steps.iter().filter_map(Step::expr).chain(&select.output).try_for_each(print)
        }
        Op::Reduce(reduction) => reduction.folds.iter().try_for_each(admit_fold),
        Op::Window(Window { measure: Measure::Running { .. }, .. }) => decline(NO_RUNNING_FOLDS),
        Op::Union | Op::Window(_) | Op::Top { .. } => Ok(()),
        _ => decline("it is not made of joins, reductions and rankings"),
    }
}

pub(super) fn admit_fold(fold: &Fold) -> Attempt<()> {
    match fold {
        Fold::Sum | Fold::Best { witnesses: 0, .. } => Ok(()),
        Fold::Best { .. } => {
            decline("it takes columns from any of the best rows, and the CPU may choose another")
        }
        _ => decline("shaders fold only by sum, minimum or maximum"),
    }
}

/// Text may turn out to be vertices.
fn kind_for(ty: &Type) -> Attempt<Kind> {
    if *ty == Type::String { Ok(Kind::Vertex) } else { Kind::of(ty) }
}

fn print(expr: &Expr) -> Attempt<()> {
    // A last digit can decide a tie.
    let is_approximate = |part: &Expr| matches!(part.as_call(), Some((Function::Exp | Function::Math(_), _)));
    require(!expr.contains(&is_approximate), "shaders round a function of `$Math` in their own way")?;
    let variables = |_, ty: &Type| Ok(Operand::Code(String::new(), kind_for(ty)?));
    let kind = Operand::kind_of(expr, &variables)?;
    Printer::new(&mut Shader::default(), &variables, None).print_as(expr, kind).map(drop)
}

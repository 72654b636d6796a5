//! What can be read off the body of an `until convergence` rule before it is typed.

use crate::myrial::syntax::ast::{self, Algebra, Form, Operator, Output};
use crate::syntax::Operands;

/// The operands of its `+`.
pub(super) fn branches(relation: &ast::Relation) -> Vec<&ast::Relation> {
    match &relation.operator {
        Operator::Algebra(Algebra::Concatenate, parts) => parts.iter().flat_map(branches).collect(),
        _ => vec![relation],
    }
}

/// The names that a query's text gives its leading columns.
pub(super) fn stated_names(relation: &ast::Relation) -> Vec<Option<String>> {
    let Operator::Query(query) = &relation.operator else { return Vec::new() };
    let name = |output: &Output| match output {
        Output::Value(_, names) if names.len() == 1 => Some(Some(names[0].text.to_string())),
        Output::Value(value, _) => match &value.form {
            Form::Column(_, name) if !name.text.starts_with('$') => Some(Some(name.text.to_string())),
            Form::Call(..) => None,
            _ => Some(None),
        },
        Output::All(..) => None,
    };
    query.outputs.iter().map_while(name).collect()
}

pub(super) fn mentions(relation: &ast::Relation, variable: &str) -> bool {
    let in_output = |output: &Output| matches!(output, Output::Value(value, _) if unboxes(value, variable));
    match &relation.operator {
        Operator::Variable(name) => &*name.text == variable,
        Operator::Scan(_) | Operator::Sample(..) | Operator::Load { .. } | Operator::Empty(_) => false,
        Operator::Literal(outputs) => outputs.iter().any(in_output),
        Operator::Algebra(_, operands) => operands.iter().any(|operand| mentions(operand, variable)),
        Operator::Query(query) => {
            query.sources.iter().any(|(source, _)| mentions(source, variable))
                || query.condition.iter().any(|condition| unboxes(condition, variable))
                || query.outputs.iter().any(in_output)
        }
    }
}

fn unboxes(expr: &ast::Expr, variable: &str) -> bool {
    matches!(&expr.form, Form::Unbox(name, _) if &*name.text == variable)
        || expr.form.operands().iter().any(|operand| unboxes(operand, variable))
}

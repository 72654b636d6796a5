//! What the text of a rule's body says, before any of it has types.

use crate::myrial::syntax::ast::{self, Form, Operator, Output};

/// The operands of its `+`.
pub(super) fn branches(relation: &ast::Relation) -> Vec<&ast::Relation> {
    match &relation.operator {
        Operator::Concatenate(parts) => parts.iter().flat_map(branches).collect(),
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
    let any = |parts: &[ast::Relation]| parts.iter().any(|part| mentions(part, variable));
    let in_output = |output: &Output| matches!(output, Output::Value(value, _) if unboxes(value, variable));
    match &relation.operator {
        Operator::Variable(name) => &*name.text == variable,
        Operator::Scan(_) | Operator::Sample { .. } | Operator::Load { .. } | Operator::Empty(_) => false,
        Operator::Literal(outputs) => outputs.iter().any(in_output),
        Operator::Concatenate(parts) => any(parts),
        Operator::Set(_, parts) => any(&parts[..]),
        Operator::Join(sides) => sides.iter().any(|(side, _)| mentions(side, variable)),
        Operator::Distinct(only) | Operator::CountAll(only) | Operator::Limit(only, _) => {
            mentions(only, variable)
        }
        Operator::Query(query) => {
            query.sources.iter().any(|(source, _)| mentions(source, variable))
                || query.condition.iter().any(|condition| unboxes(condition, variable))
                || query.outputs.iter().any(in_output)
        }
    }
}

fn unboxes(expr: &ast::Expr, variable: &str) -> bool {
    match &expr.form {
        Form::Unbox(name, _) => &*name.text == variable,
        Form::Builtin(_, parts) | Form::Call(_, parts) => parts.iter().any(|part| unboxes(part, variable)),
        Form::Constant(_) | Form::Column(..) => false,
    }
}

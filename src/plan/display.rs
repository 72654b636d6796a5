//! Expressions as text, for `explain`.

use super::{Call, Expr, Function};
use crate::storage::Value;

impl Function {
    /// The symbol of a function that stands between its two arguments.
    pub fn operator(&self) -> Option<&'static str> {
        Some(match self {
            Self::Add | Self::Concatenate => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "mod",
            Self::BitAnd => "&",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::ShiftLeft => "<<",
            Self::ShiftRight => ">>",
            Self::ShiftRightUnsigned => ">>>",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::And => "and",
            Self::Or => "or",
            _ => return None,
        })
    }
}

impl Expr {
    /// With these names for its variables.
    pub fn spelled(&self, variables: &[String]) -> String {
        let call = match self {
            Self::Variable(variable, _) => return variables[*variable].clone(),
            Self::Constant(Value::String(text)) => return format!("{text:?}"),
            Self::Constant(value) => return value.to_string(),
            Self::Parameter(name, _) => return format!("${name}"),
            Self::Call(call) => call,
        };
        let operator = call.function.operator();
        let argument = |(position, expr): (usize, &Self)| match expr {
            Self::Constant(value) => Self::Constant(call.shown(position, value.clone())).spelled(variables),
            Self::Call(inner) if inner.function.operator().and(operator).is_some() => {
                format!("({})", expr.spelled(variables))
            }
            _ => expr.spelled(variables),
        };
        let arguments: Vec<String> = call.arguments.iter().enumerate().map(argument).collect();
        match operator {
            Some(operator) => arguments.join(&format!(" {operator} ")),
            None => format!("{}({})", call.name(), arguments.join(", ")),
        }
    }
}

impl Call {
    /// The name of its function.
    pub fn name(&self) -> String {
        match &self.function {
            Function::Cast | Function::CastExactly | Function::Parse => self.ty.to_string(),
            Function::ParseAs(ty, _) => ty.to_string(),
            Function::RoundToScale(_) => self.shown_type().to_string(),
            Function::FormatAs(_) => "format".to_owned(),
            Function::FormatWith(_, pattern) => format!("format[{pattern:?}]"),
            Function::Calendar(function) => function.name(),
            Function::Fail(_) => "fail".to_owned(),
            Function::Math(function) => function.name().to_owned(),
            Function::User(function) => format!("${}", function.name),
            other => format!("{other:?}").replace('(', "_").replace(')', "").to_lowercase(),
        }
    }
}

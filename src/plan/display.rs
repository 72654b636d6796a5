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
        let argument =
            |expr: &Self| match expr.as_call().and_then(|(function, _)| function.operator()).and(operator) {
                Some(_) => format!("({})", expr.spelled(variables)),
                None => expr.spelled(variables),
            };
        let arguments: Vec<String> = call.arguments.iter().map(argument).collect();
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
            Function::Fail(_) => "fail".to_owned(),
            Function::Math(function) => function.name().to_owned(),
            Function::User(function) => format!("${}", function.name),
            other => format!("{other:?}").replace('(', "_").replace(')', "").to_lowercase(),
        }
    }
}

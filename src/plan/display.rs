//! Expressions as text, for `explain`.

use std::fmt;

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

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(variable, _) => write!(f, "v{variable}"),
            Self::Constant(Value::String(text)) => write!(f, "{text:?}"),
            Self::Constant(value) => value.fmt(f),
            Self::Parameter(name, _) => write!(f, "${name}"),
            Self::Call(call) => call.fmt(f),
        }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(operator) = self.function.operator() {
            let operands: Vec<String> = self.arguments.iter().map(operand).collect();
            return f.write_str(&operands.join(&format!(" {operator} ")));
        }
        let name = match &self.function {
            Function::Cast | Function::CastExactly | Function::Parse => self.ty.to_string(),
            Function::Fail(_) => "fail".to_owned(),
            Function::Math(function) => function.name().to_owned(),
            Function::User(function) => format!("${}", function.name),
            other => format!("{other:?}").replace('(', "_").replace(')', "").to_lowercase(),
        };
        let arguments: Vec<String> = self.arguments.iter().map(Expr::to_string).collect();
        write!(f, "{name}({})", arguments.join(", "))
    }
}

fn operand(expr: &Expr) -> String {
    match expr.as_call() {
        Some((function, _)) if function.operator().is_some() => format!("({expr})"),
        _ => expr.to_string(),
    }
}

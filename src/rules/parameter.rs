//! Parameters: typed when a program is compiled, and given values each time it runs.

use std::collections::HashMap;
use std::sync::Arc;

use crate::error::Result;
use crate::storage::{Graph, Value};

/// What the caller gave for a parameter.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Argument {
    /// A word from a command line. It is typed as a literal would be, and is otherwise a string.
    Text(String),
    Value(Value),
}

pub(crate) type Arguments = HashMap<Arc<str>, Argument>;

/// The parameters of a compiled program.
#[derive(Clone, Debug, Default)]
pub(crate) struct Parameters {}

impl Parameters {
    /// The names that the program reads or gives a default.
    pub fn names(&self) -> Vec<Arc<str>> {
        Vec::new()
    }

    /// The value of each [`Expr::Parameter`](crate::plan::Expr::Parameter) in the plans.
    pub fn bind(&self, _arguments: &Arguments, _graph: Option<&Graph>) -> Result<HashMap<Arc<str>, Value>> {
        Ok(HashMap::new())
    }
}

//! Expression trees of bounded height, and the operators that the languages spell alike.

use super::cursor::check_depth;
use super::{Cursor, Lexeme};
use crate::error::{Result, Span};
use crate::plan::Function;

/// An expression, in one language's forms.
#[derive(Clone)]
pub(crate) struct Tree<F> {
    pub form: F,
    pub span: Span,
    /// The levels of the tree from here down.
    pub height: usize,
}

pub(crate) trait Operands: Sized {
    fn operands(&self) -> &[Tree<Self>];
}

impl<F: Operands> Tree<F> {
    pub fn new(form: F, span: Span) -> Result<Self> {
        let height = 1 + form.operands().iter().map(|operand| operand.height).max().unwrap_or(0);
        check_depth(height, &span).map(|()| Self { form, span, height })
    }
}

impl<T: Lexeme> Cursor<T> {
    /// The expression from the token at `start` to the last one taken.
    pub fn node<F: Operands>(&self, start: usize, form: F) -> Result<Tree<F>> {
        Tree::new(form, self.span_from(start))
    }
}

/// The function for a comparison's symbol, and whether it takes the operands in reverse.
pub(crate) fn comparison(symbol: &str) -> Option<(Function, bool)> {
    let function = match symbol {
        "=" | "==" => Function::Equal,
        "!=" | "<>" | "≠" => Function::NotEqual,
        "<" | ">" => Function::Less,
        "<=" | "≤" | ">=" | "≥" => Function::LessOrEqual,
        _ => return None,
    };
    Some((function, symbol.starts_with(['>', '≥'])))
}

//! What the parsers of both languages stand on: lexing, a cursor over tokens, expression trees and errors.

mod cursor;
mod lexing;
mod refusal;
mod tree;

pub(crate) use cursor::{Cursor, Name};
pub(crate) use lexing::{Fault, Lexeme, block_comment, line_comment, rest_of_string};
pub(crate) use refusal::{nearest, refuse, require_distinct, suggestion};
pub(crate) use tree::{Operands, Tree, comparison};

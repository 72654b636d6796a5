//! What the parsers of both languages stand on: lexing, a cursor over tokens, and refusals.

mod cursor;
mod lexing;
mod refusal;

pub(crate) use cursor::{Cursor, Name, check_depth};
pub(crate) use lexing::{Fault, Lexeme, block_comment, line_comment, rest_of_string};
pub(crate) use refusal::{nearest, refuse, suggestion};

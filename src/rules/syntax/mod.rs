//! From text to a syntax tree.

pub(super) mod ast;
mod declaration;
mod expression;
mod statement;
mod token;

pub(crate) use statement::is_unfinished;
pub(super) use statement::parse;
pub(super) use token::number;

type Parser = crate::syntax::Cursor<token::Token>;

//! From text to a syntax tree.

pub(super) mod ast;
mod expression;
mod relation;
mod statement;
mod token;

pub(crate) use statement::is_unfinished;
pub(super) use statement::parse;
pub(crate) use token::is_myrial;
pub(super) use token::names_in;

type Parser = crate::syntax::Cursor<token::Token>;

//! From text to a syntax tree.

pub(super) mod ast;
mod cursor;
mod declaration;
mod expression;
mod statement;
mod token;

pub(super) use statement::parse;
pub(super) use token::number;

//! From text to a syntax tree.

pub(super) mod ast;
mod body;
mod declaration;
mod expression;
mod outline;
mod statement;
mod token;

pub use outline::Outline;
pub(crate) use outline::{outline, words};
pub(crate) use statement::is_unfinished;
pub(super) use statement::parse;
pub(super) use token::number;

type Parser = crate::syntax::Cursor<token::Token>;

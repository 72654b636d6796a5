//! From text to a syntax tree.

pub(super) mod ast;
mod body;
mod column_type;
mod declaration;
mod expression;
mod outline;
mod statement;
mod subquery;
mod token;
mod walk;

pub(super) use body::require_small;
pub use outline::Outline;
pub(crate) use outline::{idle_assignments, mentions, outline, words};
pub(crate) use statement::is_unfinished;
pub(super) use statement::parse;
pub(super) use token::number;
pub(super) use walk::atoms_in;

type Parser = crate::syntax::Cursor<token::Token>;

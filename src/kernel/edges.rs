//! The edges that a kernel runs over, and what each contributes.

use super::Vertices;
use crate::plan::EdgeTerm;
use crate::storage::Graph;

/// A matrix joined with a vertex table at either end. An edge counts only if its ends are present
/// in those tables. Weights and ids are read in the types of the term's variables.
#[derive(Clone, Copy)]
pub(crate) struct Edges<'a> {
    pub graph: &'a Graph,
    pub source: Option<&'a Vertices>,
    pub target: Option<&'a Vertices>,
    pub term: &'a EdgeTerm,
}

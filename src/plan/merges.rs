//! What is remembered of an input whose repeated rows were merged without the user's say.

use std::collections::BTreeMap;
use std::sync::Arc;

/// Such an input.
#[derive(Clone, Debug)]
pub(crate) enum Merged {
    Graph,
    Table(Arc<str>),
}

/// The columns of a relation whose values come from such an input, each with one of those.
pub(crate) type Merges = BTreeMap<usize, Merged>;

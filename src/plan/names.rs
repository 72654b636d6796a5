//! What a program calls its variables and columns, for `explain`.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A name for some positions. All values are equal, so that two spellings of one plan are still one node.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names(Arc<[Option<Arc<str>>]>);

impl Names {
    pub fn get(&self, position: usize) -> Option<&Arc<str>> {
        self.0.get(position)?.as_ref()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The name, or else the number.
    pub fn spell(&self, position: usize) -> String {
        self.get(position).map_or_else(|| format!("v{position}"), ToString::to_string)
    }
}

impl<N: Into<Option<Arc<str>>>> FromIterator<N> for Names {
    fn from_iter<I: IntoIterator<Item = N>>(names: I) -> Self {
        Self(names.into_iter().map(Into::into).collect())
    }
}

impl PartialEq for Names {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Names {}

impl Hash for Names {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

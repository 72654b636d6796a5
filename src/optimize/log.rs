//! Which rewrites fired.

use std::cell::RefCell;

use crate::plan::Plan;

/// The name of each rewrite, in the order that they fired, and the table that it changed.
#[derive(Default)]
pub(crate) struct Log(RefCell<Vec<String>>);

impl Log {
    pub fn record(&self, rewrite: &str, node: Option<&Plan>) {
        let origin = node.and_then(|node| node.origin.as_ref());
        let entry =
            origin.map_or_else(|| rewrite.to_owned(), |origin| format!("{rewrite} in {}", origin.table));
        self.0.borrow_mut().push(entry);
    }

    pub fn into_entries(self) -> Vec<String> {
        self.0.into_inner()
    }
}

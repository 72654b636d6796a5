//! Values that are worked out on first use.

use std::sync::{Arc, OnceLock};

use crate::error::Result;

/// A part of a graph that is verified or derived when first needed. Clones share the outcome.
pub(crate) struct Deferred<T>(Arc<Inner<T>>);

struct Inner<T> {
    value: OnceLock<T>,
    make: Box<dyn Fn() -> Result<T> + Send + Sync>,
}

impl<T> Deferred<T> {
    pub fn new(make: impl Fn() -> Result<T> + Send + Sync + 'static) -> Self {
        Self(Arc::new(Inner { value: OnceLock::new(), make: Box::new(make) }))
    }

    pub fn ready(value: T) -> Self
    where
        T: Clone + Send + Sync + 'static,
    {
        Self::new(move || Ok(value.clone()))
    }

    /// A part of this value, which is still worked out only once.
    pub(super) fn part<U: Clone + 'static>(&self, pick: fn(&T) -> &U) -> Deferred<U>
    where
        T: Send + Sync + 'static,
    {
        let whole = self.clone();
        Deferred::new(move || whole.get().map(pick).cloned())
    }

    pub fn is_known(&self) -> bool {
        self.0.value.get().is_some()
    }

    /// Call this before a parallel loop, not inside it: racing callers each do the work.
    /// Waiting instead could deadlock, as `make` may itself run on the thread pool.
    pub fn get(&self) -> Result<&T> {
        if let Some(value) = self.0.value.get() {
            return Ok(value);
        }
        let value = (self.0.make)()?;
        Ok(self.0.value.get_or_init(|| value))
    }
}

impl<T> Clone for Deferred<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

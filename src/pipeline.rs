//! A stream that is read in order, worked on in parallel, and consumed in order.

use std::collections::VecDeque;
use std::sync::Mutex;

use rayon::Scope;

use crate::error::{Error, Result};
use crate::parallel::{lock, unlocked};

/// How far reading may run ahead of consuming.
const ITEMS_PER_THREAD: usize = 4;

/// Applies `work` to the items in parallel, and hands the results to `consume` in order.
///
/// A thread reads an item, works on it and, unless an earlier one is unfinished, consumes it, so the
/// data stays in its cache. No thread waits for another. The error returned is the earliest in the stream.
pub(crate) fn in_order<A: Send, B: Send>(
    items: impl Iterator<Item = Result<A>> + Send,
    work: impl Fn(A) -> Result<B> + Sync,
    mut consume: impl FnMut(B) -> Result<()> + Send,
) -> Result<()> {
    let mut failed = false;
    let mut items = items.take_while(move |item| !std::mem::replace(&mut failed, item.is_err())).fuse();
    let start = [items.next(), items.next()];
    if let [only, None] = start {
        return only.map_or(Ok(()), |item| consume(work(item?)?));
    }
    let mut items = start.into_iter().flatten().chain(items);
    let mut pipeline = Pipeline {
        items: Mutex::new(&mut items),
        work: &work,
        consume: Mutex::new(&mut consume),
        window: ITEMS_PER_THREAD * rayon::current_num_threads(),
        queue: Mutex::new(Queue { results: VecDeque::new(), consumed: 0, is_paused: false, error: None }),
    };
    rayon::scope(|scope| pipeline.advance(scope));
    unlocked(&mut pipeline.queue).error.take().map_or(Ok(()), Err)
}

/// One task at a time reads, and one consumes, so nothing waits for `items` or `consume`.
struct Pipeline<'a, A, B> {
    items: Mutex<&'a mut (dyn Iterator<Item = Result<A>> + Send)>,
    work: &'a (dyn Fn(A) -> Result<B> + Sync),
    consume: Mutex<&'a mut (dyn FnMut(B) -> Result<()> + Send)>,
    window: usize,
    queue: Mutex<Queue<B>>,
}

struct Queue<B> {
    /// A place for each item from its reading until it has been consumed. It is empty while a task has it.
    results: VecDeque<Option<Result<B>>>,
    consumed: usize,
    /// The window is full, so the task that next makes room must start the reading again.
    is_paused: bool,
    error: Option<Error>,
}

impl<A, B: Send> Pipeline<'_, A, B> {
    /// Takes the next item as far as it can go, and leaves the one after it to another task.
    fn advance<'s>(&'s self, scope: &Scope<'s>) {
        if lock(&self.queue).error.is_some() {
            return;
        }
        let Some(item) = lock(&self.items).next() else { return };
        let mut queue = lock(&self.queue);
        let position = queue.consumed + queue.results.len();
        queue.results.push_back(None);
        queue.is_paused = queue.results.len() >= self.window;
        if !queue.is_paused {
            scope.spawn(|scope| self.advance(scope));
        }
        drop(queue);
        self.deliver(position, item.and_then(self.work), scope);
    }

    /// Consumes a result whose turn has come, and those that wait behind it.
    fn deliver<'s>(&'s self, position: usize, result: Result<B>, scope: &Scope<'s>) {
        let mut queue = lock(&self.queue);
        let place = position - queue.consumed;
        queue.results[place] = Some(result);
        while place == 0
            && let Some(result) = queue.results.front_mut().and_then(Option::take)
        {
            drop(queue);
            let outcome = result.and_then(|result| lock(&self.consume)(result));
            queue = lock(&self.queue);
            if let Err(error) = outcome {
                queue.error = Some(error);
                return;
            }
            queue.results.pop_front();
            queue.consumed += 1;
            if std::mem::take(&mut queue.is_paused) {
                scope.spawn(|scope| self.advance(scope));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;

    #[test]
    fn order_and_window_hold_on_any_pool_and_the_first_error_wins() {
        for threads in [1, 2, 7] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let (read, mut seen) = (AtomicUsize::new(0), Vec::new());
            let work = |item: usize| {
                (0..item % 5).for_each(|_| std::thread::yield_now());
                if item < 300 { Ok(item) } else { Err(Error::data(item.to_string())) }
            };
            let consume = |item| {
                assert!(read.load(Relaxed) <= item + ITEMS_PER_THREAD * threads);
                seen.push(item);
                Ok(())
            };
            let endless = std::iter::repeat_with(|| Ok(read.fetch_add(1, Relaxed)));
            assert_eq!(pool.install(|| in_order(endless, work, consume)).unwrap_err().message(), "300");
            assert!(seen.into_iter().eq(0..300));
        }
    }
}

//! A worker pool whose threads spin between rounds.
//!
//! A road network takes thousands of rounds of a few microseconds each, which is less than a thread takes to
//! wake. So workers borrowed from rayon poll for the next round, and go back to rayon when none comes. The
//! leader does the part of any worker that is late, so a busy machine slows a round but cannot block it.

use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};

use rayon::Scope;

/// After this many polls, a waiting thread yields its core at each one.
const SPINS: u32 = 1 << 10;
/// A worker leaves after this many polls of an empty mailbox, which is about a millisecond.
const PATIENCE: u32 = 1 << 12;

type Task<'a> = &'a (dyn Fn(usize) + Sync);

/// Where the leader leaves a task for one worker. It fills a pair of cache lines.
#[derive(Default)]
#[repr(align(128))]
struct Mailbox {
    /// Invariant: null, [`TAKEN`], or the address of a [`Task`] that stays alive until this is
    /// null again. Only the leader stores a task. Null is stored by whoever took it, or by the
    /// leader if nobody has.
    task: AtomicPtr<()>,
    is_watched: AtomicBool,
    dismissed: AtomicBool,
}

const TAKEN: *mut () = ptr::without_provenance_mut(1);

/// As many threads as rayon has. Thread 0 is the leader, and each other has a mailbox.
pub(super) struct SpinPool<'a, 'scope> {
    scope: &'a Scope<'scope>,
    mailboxes: &'scope [Mailbox],
}

/// Runs `lead` on this thread, as the leader of a pool.
pub(super) fn with_spin_pool<R>(lead: impl FnOnce(&mut SpinPool) -> R) -> R {
    let mailboxes: Vec<Mailbox> = (1..rayon::current_num_threads()).map(|_| Mailbox::default()).collect();
    rayon::in_place_scope(|scope| {
        let result = lead(&mut SpinPool { scope, mailboxes: &mailboxes });
        mailboxes.iter().for_each(|mailbox| mailbox.dismissed.store(true, Relaxed));
        result
    })
}

impl SpinPool<'_, '_> {
    /// Calls `task` once for each of the first `threads` threads, and waits for them all.
    pub fn run(&mut self, threads: usize, task: Task) {
        let mailboxes = &self.mailboxes[..threads.saturating_sub(1).min(self.mailboxes.len())];
        let withdraw = Withdraw(mailboxes);
        for (mailbox, thread) in mailboxes.iter().zip(1..) {
            mailbox.task.store(ptr::from_ref(&task).cast_mut().cast(), Release);
            if !mailbox.is_watched.load(Relaxed) {
                mailbox.is_watched.store(true, Relaxed);
                self.scope.spawn(move |_| mailbox.watch(thread));
            }
        }
        task(0);
        for (mailbox, thread) in mailboxes.iter().zip(1..) {
            mailbox.take(thread);
        }
        (mailboxes.len() + 1..threads).for_each(task);
        drop(withdraw);
    }
}

impl Mailbox {
    fn watch(&self, thread: usize) {
        let mut polls = 0;
        while polls < PATIENCE && !self.dismissed.load(Relaxed) {
            polls = if self.take(thread) { 0 } else { pause(polls) };
        }
        self.is_watched.store(false, Relaxed);
    }

    /// Runs the posted task, if there is one that nobody has taken.
    fn take(&self, thread: usize) -> bool {
        let task = self.task.load(Relaxed);
        if task.is_null() || task == TAKEN {
            return false;
        }
        let Ok(task) = self.task.compare_exchange(task, TAKEN, Acquire, Relaxed) else { return false };
        let _done = Done(self);
        // SAFETY: by the invariant the task is alive until `_done` is dropped.
        let task = unsafe { *task.cast::<Task>() };
        task(thread);
        true
    }
}

/// Frees a mailbox, even if its task panics.
struct Done<'a>(&'a Mailbox);

impl Drop for Done<'_> {
    fn drop(&mut self) {
        self.0.task.store(ptr::null_mut(), Release);
    }
}

/// On drop, even in a panic, blocks the leader until no mailbox refers to its task.
struct Withdraw<'a>(&'a [Mailbox]);

impl Drop for Withdraw<'_> {
    fn drop(&mut self) {
        for mailbox in self.0 {
            let mut polls = 0;
            loop {
                match mailbox.task.load(Acquire) {
                    task if task.is_null() => break,
                    task if task == TAKEN => polls = pause(polls),
                    task => _ = mailbox.task.compare_exchange(task, ptr::null_mut(), Relaxed, Relaxed),
                }
            }
        }
    }
}

/// Waits a moment, and returns the next count of polls.
pub(super) fn pause(polls: u32) -> u32 {
    if polls < SPINS {
        std::hint::spin_loop();
    } else {
        std::thread::yield_now();
    }
    polls.saturating_add(1)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use super::*;

    #[test]
    fn every_thread_runs_once_a_round_whatever_the_pool() {
        for threads in [1, 3] {
            let runs: [AtomicUsize; 5] = Default::default();
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                with_spin_pool(|pool| {
                    for round in 1..=200 {
                        pool.run(runs.len(), &|thread| _ = runs[thread].fetch_add(1, Relaxed));
                        assert!(runs.iter().all(|runs| runs.load(Relaxed) == round));
                    }
                });
            });
        }
    }
}

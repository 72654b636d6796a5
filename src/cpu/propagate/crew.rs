//! Threads that stay awake between rounds.
//!
//! A road network takes thousands of rounds of a few microseconds each, which is less than a
//! thread takes to wake. So helpers from rayon's pool watch for the next round, and go back to the
//! pool when none comes. The leader does the part of any helper that is late, so a busy pool slows
//! a round but cannot block it.

use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};

use rayon::Scope;

/// After this many looks a waiting thread offers its core to others at each look.
const SPINS: u32 = 1 << 10;
/// A helper leaves after this many looks at an empty post, which is about a millisecond.
const PATIENCE: u32 = 1 << 12;

type Task<'a> = &'a (dyn Fn(usize) + Sync);

/// Where the leader leaves work for one helper. It fills a pair of cache lines.
#[derive(Default)]
#[repr(align(128))]
struct Post {
    /// Invariant: null, [`TAKEN`], or the address of a [`Task`] that stays alive until this is
    /// null again. Only the leader stores a task. Null is stored by whoever took it, or by the
    /// leader if nobody has.
    task: AtomicPtr<()>,
    attended: AtomicBool,
    dismissed: AtomicBool,
}

const TAKEN: *mut () = ptr::without_provenance_mut(1);

/// One lane for each thread of the pool. Lane 0 is the leader's.
pub(super) struct Crew<'a, 'scope> {
    scope: &'a Scope<'scope>,
    posts: &'scope [Post],
}

/// Runs `lead` on this thread, with helpers on call.
pub(super) fn with_crew<R>(lead: impl FnOnce(&mut Crew) -> R) -> R {
    let posts: Vec<Post> = (1..rayon::current_num_threads()).map(|_| Post::default()).collect();
    rayon::in_place_scope(|scope| {
        let result = lead(&mut Crew { scope, posts: &posts });
        posts.iter().for_each(|post| post.dismissed.store(true, Relaxed));
        result
    })
}

impl Crew<'_, '_> {
    /// Calls `task` once for each of the first `lanes` lanes, and waits for them all.
    pub fn run(&mut self, lanes: usize, task: Task) {
        let posts = &self.posts[..lanes.saturating_sub(1).min(self.posts.len())];
        let recall = Recall(posts);
        for (post, lane) in posts.iter().zip(1..) {
            post.task.store(ptr::from_ref(&task).cast_mut().cast(), Release);
            if !post.attended.load(Relaxed) {
                post.attended.store(true, Relaxed);
                self.scope.spawn(move |_| post.attend(lane));
            }
        }
        task(0);
        for (post, lane) in posts.iter().zip(1..) {
            post.take(lane);
        }
        (posts.len() + 1..lanes).for_each(task);
        drop(recall);
    }
}

impl Post {
    fn attend(&self, lane: usize) {
        let mut looks = 0;
        while looks < PATIENCE && !self.dismissed.load(Relaxed) {
            looks = if self.take(lane) { 0 } else { pause(looks) };
        }
        self.attended.store(false, Relaxed);
    }

    /// Runs the posted task, if there is one that nobody has taken.
    fn take(&self, lane: usize) -> bool {
        let task = self.task.load(Relaxed);
        if task.is_null() || task == TAKEN {
            return false;
        }
        let Ok(task) = self.task.compare_exchange(task, TAKEN, Acquire, Relaxed) else { return false };
        let _done = Done(self);
        // SAFETY: by the invariant the task is alive until `_done` is dropped.
        let task = unsafe { *task.cast::<Task>() };
        task(lane);
        true
    }
}

/// Frees a post, even if its task panics.
struct Done<'a>(&'a Post);

impl Drop for Done<'_> {
    fn drop(&mut self) {
        self.0.task.store(ptr::null_mut(), Release);
    }
}

/// Keeps the leader, and so its task, in place until no post refers to it, even in a panic.
struct Recall<'a>(&'a [Post]);

impl Drop for Recall<'_> {
    fn drop(&mut self) {
        for post in self.0 {
            let mut looks = 0;
            loop {
                match post.task.load(Acquire) {
                    task if task.is_null() => break,
                    task if task == TAKEN => looks = pause(looks),
                    task => _ = post.task.compare_exchange(task, ptr::null_mut(), Relaxed, Relaxed),
                }
            }
        }
    }
}

/// Waits a moment, and counts the look.
pub(super) fn pause(looks: u32) -> u32 {
    if looks < SPINS {
        std::hint::spin_loop();
    } else {
        std::thread::yield_now();
    }
    looks.saturating_add(1)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use super::*;

    #[test]
    fn every_lane_runs_once_a_round_whatever_the_pool() {
        for threads in [1, 3] {
            let runs: [AtomicUsize; 5] = Default::default();
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                with_crew(|crew| {
                    for round in 1..=200 {
                        crew.run(runs.len(), &|lane| _ = runs[lane].fetch_add(1, Relaxed));
                        assert!(runs.iter().all(|runs| runs.load(Relaxed) == round));
                    }
                });
            });
        }
    }
}

//! Workers with a folder that they are allowed, and the notes that their clients get.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use graphq::{Engine, Monitor, Observer, Options};
use tempfile::TempDir;

use super::{KEY, Workers};

pub(super) struct Site {
    pub workers: Workers,
    /// Only its `data` is allowed.
    root: TempDir,
    notes: Notes,
}

#[derive(Clone, Default)]
struct Notes(Arc<Mutex<Vec<String>>>);

impl Observer for Notes {
    fn note(&self, message: &str) {
        self.0.lock().unwrap().push(message.into());
    }
}

impl Site {
    pub fn start(count: usize) -> Self {
        let root = TempDir::new().unwrap();
        let data = root.path().join("data");
        std::fs::create_dir(&data).unwrap();
        let workers = Workers::start_with(count, KEY, &["--allow", data.to_str().unwrap()]);
        Self { workers, root, notes: Notes::default() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("data").join(name)
    }

    pub fn options(&self) -> Options {
        Options::default().with_monitor(Monitor::new(self.notes.clone()))
    }

    pub fn engine(&self) -> Engine {
        self.workers.engine(self.options())
    }

    /// Those since the last call.
    pub fn take_notes(&self) -> Vec<String> {
        std::mem::take(&mut self.notes.0.lock().unwrap())
    }
}

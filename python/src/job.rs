//! Work on a thread of its own, which asks the Python thread that started it for all that needs
//! the interpreter.
//!
//! So the engine's threads run no Python code, and no Rust frame lies under a user's function. That
//! is what makes Ctrl-C, nested calls and the interpreter's exit safe.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use graphq::{Error, ErrorKind, Interface, Monitor, Observer, Result, UNKNOWN_TOTAL};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::data::{Data, Memory};
use crate::error::raise;
use crate::series::Series;

/// How long a signal waits for its handler.
const SIGNAL_DELAY: Duration = Duration::from_millis(20);

/// Python hears of progress no more often.
const PROGRESS_PERIOD: Duration = Duration::from_millis(100);

/// As much as a main thread has, since plans are deep.
const STACK_BYTES: usize = 8 << 20;

/// What a job wants of Python. Each is answered with columns.
pub enum Request {
    Note(String),
    Column { frame: String, position: usize, memory: Memory },
    FirstValues { frame: String, position: usize, rows: usize },
    Call { function: String, arguments: Vec<Series>, rows: usize },
    Fold { function: String, groups: Series },
}

type Reply = Result<Vec<Data>>;
type Outcome = Result<Box<dyn FnOnce(Python<'_>) -> PyResult<Py<PyAny>> + Send + Sync>>;

enum Message {
    Request(Request, Sender<Reply>),
    Done(Outcome),
}

/// The way to the thread that started the latest job.
#[derive(Clone, Default)]
pub struct Caller {
    sender: Arc<Mutex<Option<Sender<Message>>>>,
    progress: Progress,
}

/// The latest report that Python has not seen. It is fetched and not sent, since work reports often.
type Progress = Arc<Mutex<Option<(String, u64, Option<u64>)>>>;

impl Caller {
    /// A monitor whose notes and progress come here.
    pub fn monitor(&self) -> Monitor {
        Monitor::new(self.clone())
    }

    /// Starts `work`, which must heed `monitor`.
    pub fn start<T>(
        &self,
        monitor: &Monitor,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> PyResult<Job>
    where
        T: for<'py> IntoPyObject<'py> + Send + Sync + 'static,
    {
        let (sender, messages) = channel();
        *lock(&self.sender) = Some(sender.clone());
        *lock(&self.progress) = None;
        // A Ctrl-C that came too late to stop the last job must not stop this one.
        monitor.resume();
        std::thread::Builder::new().name("graphq".into()).stack_size(STACK_BYTES).spawn(move || {
            let panicked = |_| Err(Error::new(ErrorKind::Internal, "internal error: a thread panicked"));
            let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked);
            let outcome: Outcome = result.map(|value| Box::new(|py: Python<'_>| value.into_py_any(py)) as _);
            drop(sender.send(Message::Done(outcome)));
        })?;
        let (monitor, progress) = (monitor.clone(), self.progress.clone());
        Ok(Job {
            monitor,
            progress,
            progress_seen: Instant::now(),
            messages: Mutex::new(messages),
            asker: None,
            outcome: None,
        })
    }

    /// Waits for the answer.
    pub fn ask(&self, request: Request) -> Reply {
        self.post(request).recv().unwrap_or_else(|_| Err(Error::new(ErrorKind::Cancelled, "cancelled")))
    }

    fn post(&self, request: Request) -> Receiver<Reply> {
        let (asker, reply) = channel();
        if let Some(caller) = &*lock(&self.sender) {
            // If nobody listens, the asker is dropped, and so `reply` tells.
            drop(caller.send(Message::Request(request, asker)));
        }
        reply
    }
}

impl Observer for Caller {
    fn note(&self, message: &str) {
        self.post(Request::Note(message.to_owned()));
    }

    fn progress(&self, task: &str, done: u64, total: u64) {
        *lock(&self.progress) = Some((task.to_owned(), done, Some(total).filter(|&it| it != UNKNOWN_TOTAL)));
    }

    fn interface(&self) -> Interface {
        Interface::Python
    }
}

/// Running work. Answer its requests until there is none, then take its result.
#[pyclass(module = "graphq._native")]
pub struct Job {
    monitor: Monitor,
    progress: Progress,
    progress_seen: Instant,
    messages: Mutex<Receiver<Message>>,
    /// Of the latest request, and what may be done with the memory of its answer.
    asker: Option<(Sender<Reply>, Memory)>,
    outcome: Option<Outcome>,
}

#[pymethods]
impl Job {
    /// Waits without the interpreter's lock. Raises what a signal handler raises.
    fn next_request(&mut self, py: Python<'_>) -> PyResult<Option<Py<PyAny>>> {
        while self.outcome.is_none() {
            if self.progress_seen.elapsed() >= PROGRESS_PERIOD
                && let Some((task, done, total)) = lock(&self.progress).take()
            {
                self.progress_seen = Instant::now();
                return ("progress", task, done, total).into_py_any(py).map(Some);
            }
            let Some((request, asker)) = self.wait(py)? else { continue };
            let memory = if let Request::Column { memory, .. } = request { memory } else { Memory::Copy };
            self.asker = Some((asker, memory));
            return match request {
                Request::Note(text) => ("note", text).into_py_any(py),
                Request::Column { frame, position, .. } => ("column", frame, position).into_py_any(py),
                Request::FirstValues { frame, position, rows } => {
                    ("first", frame, position, rows).into_py_any(py)
                }
                Request::Call { function, arguments, rows } => {
                    ("call", function, arguments, rows).into_py_any(py)
                }
                Request::Fold { function, groups } => ("fold", function, groups).into_py_any(py),
            }
            .map(Some);
        }
        Ok(None)
    }

    fn reply(&mut self, columns: Vec<Bound<'_, PyAny>>) -> PyResult<()> {
        if let Some((asker, memory)) = &self.asker {
            let columns = columns.iter().map(|column| Data::of(column, *memory)).collect::<PyResult<_>>()?;
            drop(asker.send(Ok(columns)));
        }
        Ok(())
    }

    fn fail(&mut self, exception: Bound<'_, PyAny>) {
        if let Some((asker, _)) = self.asker.take() {
            let error = Error::new(ErrorKind::Evaluation, "Python raised the exception above");
            drop(asker.send(Err(error.with_cause(PyErr::from_value(exception)))));
        }
    }

    /// Returns once the work has stopped, unless a second signal comes first.
    fn cancel(&mut self, py: Python<'_>) -> PyResult<()> {
        self.asker = None;
        while self.outcome.is_none() {
            self.monitor.cancel();
            self.wait(py)?;
        }
        // It may hold an exception whose traceback holds this job.
        self.outcome = None;
        Ok(())
    }

    fn result(&mut self, py: Python<'_>) -> PyResult<Option<Py<PyAny>>> {
        self.outcome.take().map(|outcome| outcome.map_err(raise)?(py)).transpose()
    }
}

impl Job {
    /// `None` if the work has ended, or has asked for nothing in a while.
    fn wait(&mut self, py: Python<'_>) -> PyResult<Option<(Request, Sender<Reply>)>> {
        match py.detach(|| lock(&self.messages).recv_timeout(SIGNAL_DELAY)) {
            Ok(Message::Request(request, asker)) => return Ok(Some((request, asker))),
            Ok(Message::Done(outcome)) => self.outcome = Some(outcome),
            Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => py.check_signals()?,
        }
        Ok(None)
    }
}

/// A panic cannot leave what is locked here half changed: an engine changes only once a run is over.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

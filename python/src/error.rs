//! The library's errors as Python's exceptions.

use graphq::{Error, ErrorKind, Interface};
use pyo3::prelude::*;

/// What Python code raised comes back as it was, with a note of what called that code.
pub fn raise(error: Error) -> PyErr {
    let raised = std::error::Error::source(&error).and_then(|cause| cause.downcast_ref::<PyErr>());
    if let Some(raised) = raised {
        return Python::attach(|py| {
            let noted = raised.value(py).call_method1("add_note", (format!("graphq: {error}"),));
            noted.err().unwrap_or_else(|| raised.clone_ref(py))
        });
    }
    let class = match error.kind() {
        ErrorKind::Program => "ProgramError",
        ErrorKind::Data => "DataError",
        ErrorKind::Io | ErrorKind::ClosedPipe => "FileError",
        ErrorKind::Evaluation => "EvaluationError",
        ErrorKind::Memory => "MemoryLimitError",
        ErrorKind::Device => "DeviceError",
        ErrorKind::Cluster => "ClusterError",
        _ => "InternalError",
    };
    exception(class, error.worded_for(Interface::Python).to_string())
}

/// For a call that is wrong whatever the program and the data are.
pub fn misuse(message: impl Into<String>) -> PyErr {
    exception("UsageError", message.into())
}

pub fn bad_data(cause: impl ToString) -> Error {
    Error::new(ErrorKind::Data, cause.to_string())
}

fn exception(class: &str, message: String) -> PyErr {
    Python::attach(|py| {
        let instance = py.import("graphq._errors").and_then(|errors| errors.call_method1(class, (message,)));
        instance.map_or_else(|failure| failure, PyErr::from_value)
    })
}

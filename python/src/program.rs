//! A program with its inputs and parameters, as one call gives them.

use std::path::PathBuf;

use graphq::{Compiled, Engine, Error, ErrorKind, Input, Program, Result, Value};
use pyo3::prelude::*;

use crate::callbacks::{Header, PythonFrame};
use crate::data::{Memory, value_of};
use crate::error::raise;
use crate::graph::Graph;
use crate::job::Caller;
use crate::options::Reading;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Call<'py> {
    program: Source,
    /// What errors call the text.
    origin: Option<String>,
    inputs: Vec<(String, Rows<'py>, Reading)>,
    parameters: Vec<(String, Bound<'py, PyAny>)>,
    outputs: Vec<(String, PathBuf)>,
    only_result: bool,
    is_cell: bool,
    cell_id: Option<String>,
}

#[derive(FromPyObject)]
enum Source {
    Text(String),
    File(PathBuf),
}

#[derive(FromPyObject)]
pub enum Rows<'py> {
    Frame(Header),
    Graph(Bound<'py, Graph>),
    File(PathBuf),
}

impl Call<'_> {
    /// Converts the arguments, and gives what is left to do without the interpreter: to compile
    /// the program, and do `then` while its parameters are set.
    pub fn prepare<T, F: FnOnce(&mut Engine, &Compiled) -> Result<T> + Send>(
        self,
        caller: &Caller,
        then: F,
    ) -> PyResult<impl FnOnce(&mut Engine) -> Result<T> + Send + use<T, F>> {
        let Self { program, origin, outputs, only_result, is_cell, cell_id, .. } = self;
        let inputs =
            self.inputs.into_iter().map(|(table, rows, reading)| input(caller, table, rows, reading));
        let inputs: Vec<(String, Input)> = inputs.collect::<PyResult<_>>()?;
        let parameters: Vec<(String, Value)> =
            self.parameters.iter().map(parameter).collect::<PyResult<_>>()?;
        Ok(move |engine: &mut Engine| {
            let program = match (program, origin) {
                (Source::Text(text), Some(origin)) => Program::detect(&text).named(&origin),
                (Source::Text(text), None) => Program::text_or_name(&text)?,
                (Source::File(path), _) => Program::file(path)?,
            };
            let program = inputs.into_iter().fold(program, |it, (table, input)| it.with_input(&table, input));
            let program = outputs.iter().fold(program, |it, (table, folder)| it.with_output(table, folder));
            let program = if only_result { program.keeping_result() } else { program };
            let program = if is_cell { program.in_cell(cell_id.as_deref()) } else { program };
            parameters.iter().for_each(|(name, value)| engine.set(name, value.clone()));
            let outcome = engine.compile(program).and_then(|compiled| {
                compiled.require_parameters(parameters.iter().map(|(name, _)| name.as_str()))?;
                then(engine, &compiled)
            });
            parameters.iter().for_each(|(name, _)| engine.unset(name));
            outcome
        })
    }
}

fn input(caller: &Caller, table: String, rows: Rows<'_>, reading: Reading) -> PyResult<(String, Input)> {
    let options = reading.options()?;
    let (repeats, date_order) = (options.repeats, options.date_order);
    let input = match rows {
        Rows::Frame(header) => Input::frame(PythonFrame {
            caller: caller.clone(),
            name: table.clone(),
            header,
            memory: Memory::Copy,
        }),
        Rows::Graph(graph) => graph.get().0.clone().into(),
        Rows::File(path) => Input::file(path, options),
    };
    let input = date_order.into_iter().fold(input, Input::with_date_order);
    Ok((table, repeats.into_iter().fold(input, Input::with_repeats)))
}

pub fn parameter((name, object): &(String, Bound<'_, PyAny>)) -> PyResult<(String, Value)> {
    let refuse = |reason| raise(Error::new(ErrorKind::Program, format!("the parameter `{name}`: {reason}")));
    Ok((name.clone(), value_of(object).map_err(refuse)?))
}

/// The parameters and the functions that a text names, and whether it is a lone atom.
#[pyfunction]
pub fn outline(text: &str) -> (Vec<String>, Vec<String>, bool) {
    let outline = Program::detect(text).outline();
    (outline.parameters, outline.functions, outline.is_atom)
}

/// The name and the rules of each bundled program.
#[pyfunction]
pub fn algorithms() -> Vec<(&'static str, &'static str)> {
    graphq::algorithms::ALL.iter().map(|algorithm| (algorithm.name, algorithm.text)).collect()
}

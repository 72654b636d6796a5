//! The library's traits, for functions and frames that stay in Python and are known here by name.

use graphq::{Error, ErrorKind, Frame, ReadFiles, Result, Series, Signature, Type, UserFunction};
use pyo3::Py;

use crate::data::{Data, Memory};
use crate::error::bad_data;
use crate::job::{Caller, Request};
use crate::series;
use crate::table::Table;

pub struct PythonFunction {
    pub caller: Caller,
    pub name: String,
    pub signature: Signature,
    /// Whether Python can fold a group by itself, which spares a request for each value.
    pub folds: bool,
}

impl PythonFunction {
    fn ask(&self, request: Request) -> Result<Vec<Series>> {
        let shaped = |ty: &Type| if self.signature.generator { ty.clone().list() } else { ty.clone() };
        let misfit = |error: Error| {
            let message = format!("the result of ${}: {}", self.name, error.message());
            Error::new(ErrorKind::Evaluation, message)
        };
        let typed = |(data, ty): (Data, &Type)| data.into_series(false)?.cast(&shaped(ty));
        let results = self.caller.ask(request)?.into_iter().zip(&self.signature.results);
        results.map(typed).collect::<Result<_>>().map_err(misfit)
    }
}

impl UserFunction for PythonFunction {
    fn signature(&self) -> Signature {
        self.signature.clone()
    }

    fn call(&self, arguments: &[Series], rows: usize) -> Result<Vec<Series>> {
        let arguments = arguments.iter().cloned().map(series::Series).collect();
        self.ask(Request::Call { function: self.name.clone(), arguments, rows })
    }

    fn fold(&self, groups: &Series) -> Result<Option<Series>> {
        if !self.folds {
            return Ok(None);
        }
        let groups = series::Series(groups.clone());
        Ok(self.ask(Request::Fold { function: self.name.clone(), groups })?.pop())
    }
}

/// The names of a frame's columns, if it has any, their number, and the table that they are of, if any.
pub type Header = (Option<Vec<String>>, usize, Option<Py<Table>>);

pub struct PythonFrame {
    pub caller: Caller,
    pub name: String,
    pub header: Header,
    pub memory: Memory,
}

impl PythonFrame {
    fn data(&self, position: usize) -> Result<Data> {
        let request = Request::Column { frame: self.name.clone(), position, memory: self.memory };
        self.caller.ask(request)?.pop().ok_or_else(|| bad_data("it is missing"))
    }
}

impl Frame for PythonFrame {
    fn names(&self) -> Option<&[String]> {
        self.header.0.as_deref()
    }

    fn files(&self) -> ReadFiles {
        self.header.2.as_ref().map(|table| table.get().0.files().clone()).unwrap_or_default()
    }

    fn width(&self) -> usize {
        self.header.1
    }

    fn column(&self, position: usize) -> Result<Series> {
        self.data(position)?.into_series(true)
    }

    fn column_for(&self, position: usize, ty: &Type) -> Result<Series> {
        self.data(position)?.into_series_for(ty)
    }

    fn ids(&self, position: usize) -> Result<Series> {
        self.data(position)?.into_ids()
    }

    /// Python spells the values of a column that is not Arrow's. It gives an empty text for a missing one.
    fn texts(&self, position: usize, rows: usize) -> Option<Series> {
        let request = Request::FirstValues { frame: self.name.clone(), position, rows };
        let Data::Values(Ok(texts)) = self.caller.ask(request).ok()?.pop()? else { return None };
        let present = Vec::from_iter(texts.as_strings().ok()?.map(|text| !text.is_empty()));
        Series::from_present(&present, texts.as_strings().ok()?.filter(|text| !text.is_empty()).collect())
            .ok()
    }

    fn first_values(&self, position: usize, rows: usize) -> Vec<String> {
        let reply = self.caller.ask(Request::FirstValues { frame: self.name.clone(), position, rows });
        reply.ok().and_then(|mut reply| reply.pop()).map(|data| data.first_values(rows)).unwrap_or_default()
    }
}

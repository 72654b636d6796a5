//! A column on its way to Python.

use graphq::{Primitive, Type, Value};
use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList};

use crate::error::{bad_data, raise};
use crate::times;

#[pyclass(frozen, module = "graphq._native")]
pub struct Series(pub graphq::Series);

#[pymethods]
impl Series {
    fn __len__(&self) -> usize {
        self.0.len()
    }

    #[getter]
    fn r#type(&self) -> String {
        self.0.ty().to_string()
    }

    fn slice(&self, start: usize, stop: usize) -> Self {
        Self(self.0.slice(start..stop))
    }

    fn tolist<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        match self.0.ty() {
            Type::Bool => PyList::new(py, self.numbers::<bool>()?),
            Type::Int => PyList::new(py, self.numbers::<i32>()?),
            Type::Long => PyList::new(py, self.numbers::<i64>()?),
            Type::Float => PyList::new(py, self.numbers::<f32>()?),
            Type::Double => PyList::new(py, self.numbers::<f64>()?),
            Type::String => PyList::new(py, self.0.as_strings().map_err(raise)?),
            Type::Bytes => {
                let bytes =
                    |value| if let Value::Bytes(it) = value { Some(PyBytes::new(py, &it)) } else { None };
                PyList::new(py, self.0.values().map(bytes))
            }
            Type::List(_) => {
                let lists = self.0.as_lists().map_err(raise)?.map(|list| Self(list).tolist(py));
                PyList::new(py, lists.collect::<PyResult<Vec<_>>>()?)
            }
            Type::Date => {
                let dates = numbers::<i32>(&self.0.counts())?
                    .iter()
                    .map(|&days| times::date(py, days))
                    .collect::<PyResult<Vec<_>>>();
                PyList::new(py, dates?)
            }
            Type::Timestamp(zone) => {
                PyList::new(py, times::timestamps(py, numbers(&self.0.counts())?, zone.as_deref())?)
            }
            Type::Duration => {
                let deltas = numbers::<i64>(&self.0.counts())?
                    .iter()
                    .map(|&micros| times::duration(py, micros))
                    .collect::<PyResult<Vec<_>>>();
                PyList::new(py, deltas?)
            }
            Type::Decimal(_) => {
                let class = py.import("decimal")?.getattr("Decimal")?;
                let decimals = self.0.values().map(|value| class.call1((value.to_string(),)));
                PyList::new(py, decimals.collect::<PyResult<Vec<_>>>()?)
            }
            _ if let Some((present, values)) = self.0.to_present() => {
                let mut values = Self(values).tolist(py)?.into_iter();
                PyList::new(py, present.into_iter().map(|is_there| is_there.then(|| values.next())))
            }
            other => Err(raise(bad_data(format!("Python has no type for {other}")))),
        }
    }

    /// The length of each list, and all their items end to end.
    fn flattened(&self) -> PyResult<(Vec<usize>, Self)> {
        self.0.to_lists().map(|(lengths, items)| (lengths, Self(items))).map_err(raise)
    }

    /// Whether each row has a value, and the values of those that do. `None` unless the type is optional.
    fn present(&self) -> Option<(Self, Self)> {
        self.0.to_present().map(|(present, values)| (Self(present.into()), Self(values)))
    }

    /// The days or the microseconds that times are stored as.
    fn counts(&self) -> Self {
        Self(self.0.counts())
    }

    /// The `tzinfo` of timestamps that have one.
    fn zone<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Type::Timestamp(Some(name)) = self.0.ty().required().clone() else { return Ok(None) };
        times::zone_of(py, &name).map(Some)
    }

    /// Lets NumPy read numbers in place. Its array keeps this object, and so the memory, alive.
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (code, address) = match self.0.ty() {
            Type::Bool => ("|b1", self.address::<bool>()?),
            Type::Int => ("=i4", self.address::<i32>()?),
            Type::Long => ("=i8", self.address::<i64>()?),
            Type::Float => ("=f4", self.address::<f32>()?),
            Type::Double => ("=f8", self.address::<f64>()?),
            _ => return Err(PyAttributeError::new_err("only numbers are a plain array")),
        };
        let (interface, is_read_only) = (PyDict::new(py), true);
        interface.set_item("version", 3)?;
        interface.set_item("typestr", code)?;
        interface.set_item("shape", (self.0.len(),))?;
        interface.set_item("data", (address, is_read_only))?;
        Ok(interface)
    }
}

impl Series {
    fn numbers<T: Primitive>(&self) -> PyResult<&[T]> {
        numbers(&self.0)
    }

    fn address<T: Primitive>(&self) -> PyResult<usize> {
        Ok(self.numbers::<T>()?.as_ptr().expose_provenance())
    }
}

fn numbers<T: Primitive>(series: &graphq::Series) -> PyResult<&[T]> {
    series.as_slice().map_err(raise)
}

//! Python's own values as a column, in the one type that holds them all exactly.

use graphq::{Series, Type, Value};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyList, PyString, PyTuple};

/// Lists nest no deeper, so one that holds itself is refused.
const DEEPEST: usize = 8;

/// The part of a value that a message quotes.
const QUOTED_CHARACTERS: usize = 60;

type Object<'py> = Bound<'py, PyAny>;

pub struct Misfit {
    pub row: usize,
    pub reason: String,
}

/// Integers come in the narrower type that holds them, as literals do.
pub fn value_of(object: &Object<'_>) -> Result<Value, String> {
    let series = series_of(std::slice::from_ref(object)).map_err(|misfit| misfit.reason)?;
    let narrow = match series.ty() {
        Type::Long => series.cast(&Type::Int).ok(),
        ty if ty == Type::Long.list() => series.cast(&Type::Int.list()).ok(),
        _ => None,
    };
    match narrow.unwrap_or(series).values().next() {
        Some(value) if !value.as_f64().is_some_and(f64::is_nan) => Ok(value),
        _ => Err(missing(object)),
    }
}

pub(super) fn series_of(values: &[Object<'_>]) -> Result<Series, Misfit> {
    nested(values, DEEPEST)
}

fn nested(values: &[Object<'_>], depth: usize) -> Result<Series, Misfit> {
    let Some(first) = values.first() else { return Ok(Vec::<i64>::new().into()) };
    if first.is_instance_of::<PyString>() {
        each(values, "strings", |value| value.cast::<PyString>().ok()?.to_str().ok())
    } else if first.is_instance_of::<PyBytes>() {
        let bytes = |value: &Object<'_>| Some(Value::Bytes(value.cast::<PyBytes>().ok()?.as_bytes().into()));
        let all: Vec<Value> = each(values, "bytes", bytes)?;
        Series::from_values(&Type::Bytes, &all).map_err(refused)
    } else if depth > 0 && items_of(first).is_some() {
        lists(values, depth)
    } else {
        let bools = || values.iter().map(|value| value.extract::<bool>().ok()).collect::<Option<_>>();
        let longs = || values.iter().map(|value| value.extract::<i64>().ok()).collect::<Option<_>>();
        bools().or_else(longs).map_or_else(|| each(values, "numbers", exact_double), Ok)
    }
}

fn lists(values: &[Object<'_>], depth: usize) -> Result<Series, Misfit> {
    let lists: Vec<Vec<Object<'_>>> = each(values, "lists", items_of)?;
    let lengths: Vec<usize> = lists.iter().map(Vec::len).collect();
    let items = nested(&Vec::from_iter(lists.into_iter().flatten()), depth - 1).map_err(|misfit| {
        let mut rows = lengths.iter().enumerate().flat_map(|(row, &length)| std::iter::repeat_n(row, length));
        Misfit { row: rows.nth(misfit.row).unwrap_or_default(), ..misfit }
    })?;
    Series::from_lists(&lengths, items).map_err(refused)
}

/// Of a list, a tuple or an array. Sets and dictionaries have no order to keep.
fn items_of<'py>(value: &Object<'py>) -> Option<Vec<Object<'py>>> {
    let is_array = || value.hasattr(intern!(value.py(), "tolist")).unwrap_or(false);
    let is_list = value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() || is_array();
    let is_text = value.is_instance_of::<PyString>() || value.is_instance_of::<PyBytes>();
    (is_list && !is_text).then(|| value.try_iter().ok()?.collect::<PyResult<_>>().ok())?
}

fn exact_double(value: &Object<'_>) -> Option<f64> {
    if let Ok(float) = value.cast::<PyFloat>() {
        return Some(float.value());
    }
    if let Ok(long) = value.extract::<i64>() {
        return Some(long as f64).filter(|&double| double as i128 == i128::from(long));
    }
    // NumPy's narrow floats. Much else has `__float__` too, and would lose something by it.
    let kind = value.getattr(intern!(value.py(), "dtype")).and_then(|dtype| dtype.getattr("kind")).ok()?;
    (kind.eq("f").ok()? && items_of(value).is_none()).then(|| value.extract().ok())?
}

fn each<'a, 'py, T, C: FromIterator<T>>(
    values: &'a [Object<'py>],
    kind: &str,
    convert: impl Fn(&'a Object<'py>) -> Option<T>,
) -> Result<C, Misfit> {
    let misfit = |row: usize| {
        // A column of strings that starts with NaN is taken for numbers, but the fault is the NaN's.
        let is_nan = |value: &Object<'_>| value.cast::<PyFloat>().is_ok_and(|float| float.value().is_nan());
        match values[..=row].iter().position(|value| value.is_none() || is_nan(value)) {
            Some(row) => Misfit { row, reason: missing(&values[row]) },
            None if row == 0 => {
                Misfit { row, reason: format!("graphq has no type for {}", quote(&values[0])) }
            }
            None => Misfit { row, reason: format!("a column of {kind} cannot hold {}", quote(&values[row])) },
        }
    };
    values.iter().enumerate().map(|(row, value)| convert(value).ok_or_else(|| misfit(row))).collect()
}

fn missing(value: &Object<'_>) -> String {
    format!("the value is {}, and graphq has no nulls", quote(value))
}

fn quote(value: &Object<'_>) -> String {
    let spelling = format!("{value:?}");
    let shown: String = spelling.chars().take(QUOTED_CHARACTERS).collect();
    if shown.len() < spelling.len() { shown + "…" } else { shown }
}

fn refused(error: graphq::Error) -> Misfit {
    Misfit { row: 0, reason: error.message().to_owned() }
}

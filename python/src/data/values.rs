//! Python's own values as a column, in the one type that holds them all exactly.

use graphq::{Series, Type, Value};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyList, PyString, PyTuple};

use super::exact;
use crate::times;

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
    if is_missing(object) {
        return Err(format!("it is {}, but must have a value", quote(object)));
    }
    let series = series_of(std::slice::from_ref(object)).map_err(|misfit| misfit.reason)?;
    let narrow = match series.ty() {
        Type::Long => series.cast(&Type::Int).ok(),
        ty if ty == Type::Long.list() => series.cast(&Type::Int.list()).ok(),
        _ => None,
    };
    narrow.unwrap_or(series).values().next().ok_or_else(|| "it has no value".into())
}

/// The type is optional if a value is missing. Among floats, NaN stays one of them.
pub(super) fn series_of(values: &[Object<'_>]) -> Result<Series, Misfit> {
    let has_gaps =
        values.first().is_some_and(|first| !first.is_instance_of::<PyFloat>() && is_missing(first));
    let outcome = if has_gaps { None } else { Some(nested(values, DEEPEST)) };
    if let Some(Ok(series)) = outcome {
        return Ok(series);
    }
    let present = Vec::from_iter(values.iter().map(|value| !is_missing(value)));
    if let Some(refusal) = outcome.filter(|_| !present.contains(&false)) {
        return refusal;
    }
    let rows = Vec::from_iter((0..values.len()).filter(|&row| present[row]));
    let series = nested(&Vec::from_iter(rows.iter().map(|&row| values[row].clone())), DEEPEST);
    let series = series.map_err(|misfit| Misfit { row: rows[misfit.row], ..misfit })?;
    Series::from_present(&present, series).map_err(refused)
}

/// `None`, or any of the ways in which NumPy, pandas and `decimal` say that there is no value.
pub(super) fn is_missing(value: &Object<'_>) -> bool {
    if let Ok(float) = value.cast::<PyFloat>() {
        return float.value().is_nan();
    }
    if value.is_none() || value.is_instance_of::<PyString>() || value.is_instance_of::<PyInt>() {
        return value.is_none();
    }
    let Ok(class) = value.get_type().name() else { return false };
    match class.to_str().unwrap_or_default() {
        "NAType" | "NaTType" | "MaskedConstant" => true,
        "datetime64" | "timedelta64" | "float32" | "float16" | "Decimal" => value.ne(value).unwrap_or(true),
        _ => false,
    }
}

fn nested(values: &[Object<'_>], depth: usize) -> Result<Series, Misfit> {
    let Some(first) = values.first() else { return Ok(Vec::<i64>::new().into()) };
    if first.is_instance_of::<PyString>() {
        each(values, "strings", |value| value.cast::<PyString>().ok()?.to_str().ok())
    } else if first.is_instance_of::<PyBytes>() {
        let bytes = |value: &Object<'_>| Some(Value::Bytes(value.cast::<PyBytes>().ok()?.as_bytes().into()));
        let all: Vec<Value> = each(values, "bytes", bytes)?;
        Series::from_values(&Type::Bytes, &all).map_err(refused)
    } else if times::is_time(first) {
        moments(values)
    } else if let Some(array) = exact::is_exact(first).then(|| exact::array_of(values)).flatten() {
        let ty = if array.data_type().is_decimal() { Type::Decimal(0) } else { Type::String };
        Series::from_arrow_for(&[array], &ty).map_err(refused)
    } else if depth > 0 && items_of(first).is_some() {
        lists(values, depth)
    } else {
        let bools = || values.iter().map(|value| value.extract::<bool>().ok()).collect::<Option<_>>();
        let longs = || values.iter().map(|value| value.extract::<i64>().ok()).collect::<Option<_>>();
        bools().or_else(longs).map_or_else(|| each(values, "numbers", exact_double), Ok)
    }
}

/// Times of one type. Those of several zones are given in UTC.
fn moments(objects: &[Object<'_>]) -> Result<Series, Misfit> {
    let mut values: Vec<Value> =
        each(objects, "times", times::value_of).map_err(|misfit| match &objects[misfit.row] {
            odd if times::is_time(odd) && !is_missing(odd) => {
                Misfit { reason: format!("{} is not a whole number of microseconds", quote(odd)), ..misfit }
            }
            _ => misfit,
        })?;
    let first = values[0].ty();
    if values.iter().any(|value| value.ty() != first) {
        for value in &mut values {
            if let Value::Timestamp(_, Some(zone)) = value {
                *zone = times::UTC.into();
            }
        }
    }
    let ty = values[0].ty();
    match values.iter().position(|value| value.ty() != ty) {
        Some(row) => Err(Misfit {
            row,
            reason: format!("a column of type {first} cannot hold {}", quote(&objects[row])),
        }),
        None => Series::from_values(&ty, &values).map_err(refused),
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
        let reason = match &values[row] {
            value if is_missing(value) => format!("a list cannot hold {}", quote(value)),
            value if row == 0 => format!("graphq has no type for {}", quote(value)),
            value => format!("a column of {kind} cannot hold {}", quote(value)),
        };
        Misfit { row, reason }
    };
    values.iter().enumerate().map(|(row, value)| convert(value).ok_or_else(|| misfit(row))).collect()
}

fn quote(value: &Object<'_>) -> String {
    let spelling = format!("{value:?}");
    let shown: String = spelling.chars().take(QUOTED_CHARACTERS).collect();
    if shown.len() < spelling.len() { shown + "…" } else { shown }
}

fn refused(error: graphq::Error) -> Misfit {
    Misfit { row: 0, reason: error.message().to_owned() }
}

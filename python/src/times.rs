//! Between the objects of Python's `datetime` module and counts of days or microseconds.

use std::sync::Arc;

use graphq::Value;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDate, PyDateTime, PyDelta, PyInt, PyTzInfo};

const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;
/// What `toordinal` gives for the first day of 1970.
const EPOCH_ORDINAL: i32 = 719_163;
pub const UTC: &str = "UTC";

type Object<'py> = Bound<'py, PyAny>;

/// Whether it is a date, a time or a duration, of Python's, pandas' or NumPy's.
pub fn is_time(object: &Object<'_>) -> bool {
    object.is_instance_of::<PyDate>() || object.is_instance_of::<PyDelta>() || is_numpy_time(object)
}

fn is_numpy_time(object: &Object<'_>) -> bool {
    object.get_type().name().is_ok_and(|name| name == "datetime64" || name == "timedelta64")
}

/// `None` for anything else, and for a part of a microsecond.
pub fn value_of(object: &Object<'_>) -> Option<Value> {
    let py = object.py();
    if object.is_instance_of::<PyDateTime>() {
        let zone = object.getattr(intern!(py, "tzinfo")).ok().filter(|zone| !zone.is_none());
        let utc = PyTzInfo::utc(py).ok()?;
        let epoch = PyDateTime::new(py, 1970, 1, 1, 0, 0, 0, 0, zone.as_ref().map(|_| &*utc)).ok()?;
        Some(Value::Timestamp(micros_of(&object.sub(epoch).ok()?)?, zone.as_ref().map(zone_name)))
    } else if object.is_instance_of::<PyDate>() {
        let ordinal: i32 = object.call_method0(intern!(py, "toordinal")).ok()?.extract().ok()?;
        Some(Value::Date(ordinal - EPOCH_ORDINAL))
    } else if object.is_instance_of::<PyDelta>() {
        micros_of(object).map(Value::Duration)
    } else if is_numpy_time(object) {
        // In units finer than Python's, `item` gives an integer.
        let plain = object.call_method0("item").ok().filter(|item| !item.is_instance_of::<PyInt>());
        let coarser = || {
            let kind = object.getattr("dtype").ok()?.getattr("kind").ok()?;
            let coarse = object.call_method1("astype", (format!("{kind}8[us]"),)).ok()?;
            coarse.eq(object).ok()?.then(|| coarse.call_method0("item").ok())?
        };
        value_of(&plain.or_else(coarser)?)
    } else {
        None
    }
}

fn micros_of(delta: &Object<'_>) -> Option<i64> {
    let py = delta.py();
    let part = |name| delta.getattr(name).ok()?.extract::<i64>().ok();
    if !delta.is_exact_instance_of::<PyDelta>() && part(intern!(py, "nanoseconds")).is_some_and(|it| it != 0)
    {
        return None;
    }
    let within_day = part(intern!(py, "seconds"))? * SECOND + part(intern!(py, "microseconds"))?;
    part(intern!(py, "days"))?.checked_mul(DAY)?.checked_add(within_day)
}

/// As Arrow names a `tzinfo`. One that has neither a name nor a fixed offset gives its moments in UTC.
pub fn zone_name(zone: &Object<'_>) -> Arc<str> {
    let named = |attribute| zone.getattr_opt(attribute).ok()??.extract::<String>().ok();
    let fixed = || {
        let offset = zone.call_method1(intern!(zone.py(), "utcoffset"), (zone.py().None(),)).ok()?;
        let seconds =
            micros_of(&offset).map(|micros| micros / SECOND).filter(|&it| it != 0 && it % 60 == 0)?;
        let (sign, minutes) = (if seconds < 0 { '-' } else { '+' }, seconds.abs() / 60);
        Some(format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60))
    };
    let name = named(intern!(zone.py(), "key")).or_else(|| named(intern!(zone.py(), "zone")));
    name.or_else(fixed).as_deref().unwrap_or(UTC).into()
}

/// The reverse.
pub fn zone_of<'py>(py: Python<'py>, name: &str) -> PyResult<Object<'py>> {
    match name {
        UTC => Ok(PyTzInfo::utc(py)?.to_owned().into_any()),
        _ if name.starts_with(['+', '-']) => {
            py.get_type::<PyDateTime>().call_method1("strptime", (name, "%z"))?.getattr("tzinfo")
        }
        _ => Ok(PyTzInfo::timezone(py, name)?.into_any()),
    }
}

pub fn date(py: Python<'_>, days: i32) -> PyResult<Object<'_>> {
    py.get_type::<PyDate>().call_method1(intern!(py, "fromordinal"), (days.saturating_add(EPOCH_ORDINAL),))
}

pub fn duration(py: Python<'_>, micros: i64) -> PyResult<Bound<'_, PyDelta>> {
    PyDelta::new(py, (micros / DAY) as i32, (micros % DAY / SECOND) as i32, (micros % SECOND) as i32, true)
}

pub fn timestamps<'py>(py: Python<'py>, counts: &[i64], zone: Option<&str>) -> PyResult<Vec<Object<'py>>> {
    let (utc, zone) = (PyTzInfo::utc(py)?, zone.map(|name| zone_of(py, name)).transpose()?);
    let epoch = PyDateTime::new(py, 1970, 1, 1, 0, 0, 0, 0, zone.as_ref().map(|_| &*utc))?;
    let timestamp = |&micros: &i64| {
        let moment = epoch.add(duration(py, micros)?)?;
        match &zone {
            Some(zone) => moment.call_method1(intern!(py, "astimezone"), (zone,)),
            None => Ok(moment),
        }
    };
    counts.iter().map(timestamp).collect()
}

//! Long integers, decimals and UUIDs, as the Arrow arrays that a file would give for them.

use std::sync::Arc;

use arrow_array::{ArrayRef, Decimal128Array, StringArray};
use pyo3::prelude::*;
use pyo3::types::PyInt;

use super::values::is_missing;

const MOST_DIGITS: u8 = 38;

type Object<'py> = Bound<'py, PyAny>;

/// Whether it is a `Decimal` or a `UUID`, which have no other way in.
pub(super) fn is_exact(value: &Object<'_>) -> bool {
    [("decimal", "Decimal"), ("uuid", "UUID")].into_iter().any(|class| are_all(class, [value]))
}

/// `None` unless all the values that are not missing are of one of those kinds. Decimals may have integers among them.
pub(super) fn array_of(values: &[Object<'_>]) -> Option<ArrayRef> {
    let values = Vec::from_iter(values.iter().map(|value| (!is_missing(value)).then_some(value)));
    let present = || values.iter().flatten().copied();
    let is_integer = |value: &Object<'_>| value.is_exact_instance_of::<PyInt>();
    let spelled = |format: &dyn Fn(&Object<'_>) -> &'static str| {
        let spell = |value: &Object<'_>| value.call_method1("__format__", (format(value),))?.extract();
        values
            .iter()
            .map(|value| value.map(spell).transpose())
            .collect::<PyResult<Vec<Option<String>>>>()
            .ok()
    };
    if are_all(("decimal", "Decimal"), present().filter(|value| !is_integer(value))) {
        decimals(&spelled(&|value| if is_integer(value) { "d" } else { "f" })?)
    } else if are_all(("uuid", "UUID"), present()) {
        Some(Arc::new(StringArray::from(spelled(&|_| "")?)))
    } else {
        None
    }
}

fn are_all<'a, 'py: 'a>(
    (module, class): (&str, &str),
    values: impl IntoIterator<Item = &'a Object<'py>>,
) -> bool {
    let mut values = values.into_iter().peekable();
    let Some(first) = values.peek() else { return true };
    let class = first.py().import(module).and_then(|module| module.getattr(class));
    class.is_ok_and(|class| values.all(|value| value.is_instance(&class).unwrap_or(false)))
}

/// Numbers like `-12.5`, at the scale of the longest fraction.
fn decimals(numbers: &[Option<String>]) -> Option<ArrayRef> {
    let parts =
        || numbers.iter().map(|number| number.as_ref().map(|it| it.split_once('.').unwrap_or((it, ""))));
    let scale = parts()
        .flatten()
        .map(|(_, fraction)| fraction.len())
        .max()
        .filter(|&scale| scale <= MOST_DIGITS.into())?;
    let unscaled = parts()
        .map(|part| part.map(|(whole, fraction)| format!("{whole}{fraction:0<scale$}").parse()).transpose());
    let array = Decimal128Array::from(unscaled.collect::<Result<Vec<Option<i128>>, _>>().ok()?);
    Some(Arc::new(array.with_precision_and_scale(MOST_DIGITS, scale as i8).ok()?))
}

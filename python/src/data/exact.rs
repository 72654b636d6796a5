//! Long integers, decimals and UUIDs, as the Arrow arrays that a file would give for them.

use std::sync::Arc;

use arrow_array::{ArrayRef, Decimal128Array, StringArray};
use pyo3::prelude::*;
use pyo3::types::PyInt;

const MOST_DIGITS: u8 = 38;

/// `None` unless all the values are of one of those kinds.
pub(super) fn array_of(values: &[Bound<'_, PyAny>]) -> Option<ArrayRef> {
    let py = values.first()?.py();
    let all_are = |module: &str, class: &str| {
        let class = py.import(module).and_then(|module| module.getattr(class));
        class.is_ok_and(|class| values.iter().all(|value| value.is_instance(&class).unwrap_or(false)))
    };
    let spelled = |format: &str| {
        let spell = |value: &Bound<'_, PyAny>| value.call_method1("__format__", (format,))?.extract();
        values.iter().map(spell).collect::<PyResult<Vec<String>>>().ok()
    };
    if values.iter().all(Bound::is_instance_of::<PyInt>) {
        decimals(&spelled("d")?)
    } else if all_are("decimal", "Decimal") {
        decimals(&spelled("f")?)
    } else if all_are("uuid", "UUID") {
        Some(Arc::new(StringArray::from(spelled("")?)))
    } else {
        None
    }
}

/// Numbers like `-12.5`, at the scale of the longest fraction.
fn decimals(numbers: &[String]) -> Option<ArrayRef> {
    let parts = || numbers.iter().map(|number| number.split_once('.').unwrap_or((number, "")));
    let scale =
        parts().map(|(_, fraction)| fraction.len()).max().filter(|&scale| scale <= MOST_DIGITS.into())?;
    let unscaled = parts().map(|(whole, fraction)| format!("{whole}{fraction:0<scale$}").parse().ok());
    let array = Decimal128Array::from(unscaled.collect::<Option<Vec<i128>>>()?);
    Some(Arc::new(array.with_precision_and_scale(MOST_DIGITS, scale as i8).ok()?))
}

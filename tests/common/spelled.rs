//! Tables as text, for comparing.

use graphq::{Table, Value};

/// The rows in order, with spaces between values and `; ` between rows.
pub fn spelled(table: &Table) -> String {
    let mut rows: Vec<Vec<Value>> = table.rows().unwrap().collect();
    rows.sort();
    let spell = |row: &Vec<Value>| row.iter().map(Value::to_string).collect::<Vec<_>>().join(" ");
    rows.iter().map(spell).collect::<Vec<_>>().join("; ")
}

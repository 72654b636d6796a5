//! Results as people and scripts read them, for the command and the Python package alike.

use std::fmt;

use comfy_table::{CellAlignment, presets};
use indicatif::HumanCount;
use serde_json::{Value as Json, json};

use super::{Stats, Table};
use crate::error::Result;
use crate::formats::GraphInfo;
use crate::storage::{Type, Value};
use crate::terminal::printable;

const CELL_CHARACTERS: usize = 60;

impl Table {
    /// The first `limit` rows, aligned under their header, and then a line that counts them all.
    pub fn preview(&self, limit: usize) -> Result<String> {
        let mut grid = comfy_table::Table::new();
        grid.load_style(presets::NOTHING).set_header(self.columns().iter().map(cell));
        grid.add_rows(self.preview_cells(limit)?);
        for (column, ty) in grid.column_iter_mut().zip(self.types()) {
            column.set_padding((0, 2));
            if ty.required().is_number() || matches!(ty.required(), Type::Decimal(_)) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        let hidden = match self.len().saturating_sub(limit) {
            0 => String::new(),
            rows => format!(", {} not shown", HumanCount(rows as u64)),
        };
        Ok(format!("{}\n{self}{hidden}", grid.trim_fmt()))
    }

    /// The text of each value in that preview.
    pub fn preview_cells(&self, limit: usize) -> Result<Vec<Vec<String>>> {
        Ok(self.head(limit).rows::<Vec<Value>>()?.map(|row| row.iter().map(value_cell).collect()).collect())
    }
}

/// The name, and the number of rows.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name(), counted(self.len() as u64, "row", "rows"))
    }
}

/// Text that spells a null is in quotes, to tell it from one.
fn value_cell(value: &Value) -> String {
    match value {
        Value::String(text) if &**text == "null" => format!("{text:?}"),
        _ => cell(value),
    }
}

/// A value in a preview: cut short, on one line, and escaped before its width is measured.
fn cell(value: impl ToString) -> String {
    let text = value.to_string();
    let start: String = text.chars().take(CELL_CHARACTERS).collect();
    let shown = printable(&start).replace('\n', "\\n").replace('\t', "\\t");
    if text.chars().count() > CELL_CHARACTERS { shown + "…" } else { shown }
}

fn counted(number: u64, one: &str, many: &str) -> String {
    format!("{} {}", HumanCount(number), if number == 1 { one } else { many })
}

impl Stats {
    /// What the command's `--stats` writes.
    pub fn to_json(&self) -> String {
        format!("{:#}\n", json!(self))
    }
}

impl GraphInfo {
    /// What `graphq info --json` prints, but for the degrees.
    pub fn to_json(&self) -> String {
        format!("{:#}", Json::from_iter(self.fields()))
    }

    fn fields(&self) -> [(&'static str, Json); 16] {
        let properties = |all: &[(String, Type)]| {
            all.iter().map(|(name, ty)| json!({ "name": name, "type": ty.to_string() })).collect()
        };
        [
            ("vertices", json!(self.vertices)),
            ("edges", json!(self.edges)),
            ("directed", json!(self.directed)),
            ("weighted", json!(self.weighted)),
            ("self_loops", json!(self.self_loops)),
            ("parallel_edges", json!(self.parallel_edges)),
            ("symmetric", json!(self.symmetric)),
            ("max_degree", json!(self.max_degree)),
            ("min_weight", json!(self.weight_range.0)),
            ("max_weight", json!(self.weight_range.1)),
            ("id_type", json!(self.id_type.to_string())),
            ("repeats", json!(self.repeats)),
            ("bipartite", json!(self.bipartite)),
            ("weight_name", json!(self.weight_name)),
            ("vertex_properties", properties(&self.vertex_properties)),
            ("edge_properties", properties(&self.edge_properties)),
        ]
    }
}

/// A field of [`GraphInfo`] as text. Properties read as a rule declares them.
fn plain(value: &Json) -> Option<String> {
    Some(match value {
        Json::Null => return None,
        Json::String(text) => text.clone(),
        Json::Array(items) => Vec::from_iter(items.iter().filter_map(plain)).join(", "),
        Json::Object(_) => format!("{} {}", plain(&value["type"])?, plain(&value["name"])?),
        number => number.to_string(),
    })
}

/// The size and kind in a line, or with `{:#}` a line for each field.
impl fmt::Display for GraphInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() {
            let line =
                |(name, value)| Some(format!("{name:<20}{}", plain(&value).filter(|it| !it.is_empty())?));
            return f.write_str(&Vec::from_iter(self.fields().into_iter().filter_map(line)).join("\n"));
        }
        let direction = if self.directed { "directed" } else { "undirected" };
        let weights = if self.weighted { "weighted" } else { "unweighted" };
        let vertices = counted(self.vertices, "vertex", "vertices");
        write!(f, "{vertices}, {}, {direction}, {weights}", counted(self.edges, "edge", "edges"))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_preview_aligns_escapes_and_counts_what_it_leaves_out() {
        let mut engine = crate::Engine::new();
        engine.run("Word(String text, int n) sortby n.").unwrap();
        engine.load("Word", [vec!["a\x1b", "b", "c"].into(), vec![7, 100, 200].into()]).unwrap();
        let expected = "text       n\na\\u001b    7\nb        100\nWord: 3 rows, 1 not shown";
        assert_eq!(engine.table("Word").unwrap().preview(2).unwrap(), expected);
    }
}

//! Tables on standard output: a preview for a terminal, and every row for a pipe.

use std::io::{IsTerminal, stdout};
use std::path::Path;

use crate::{GraphInfo, Result, Table, Value, printable};
use comfy_table::{CellAlignment, presets};
use indicatif::HumanCount;

use super::{print, progress};

const PREVIEW_ROWS: usize = 20;
const PREVIEW_CELL_CHARACTERS: usize = 60;

/// Shows `limit` rows of each, if the user gave one. A blank line comes between tables.
pub fn tables(tables: &[Table], limit: Option<usize>) -> Result<()> {
    for (index, table) in tables.iter().enumerate() {
        if index > 0 {
            print("")?;
        }
        if stdout().is_terminal() {
            print(preview(table, limit.unwrap_or(PREVIEW_ROWS))?)?;
        } else {
            table.head(limit.unwrap_or(usize::MAX)).write_tsv(stdout())?;
        }
    }
    Ok(())
}

/// The first `limit` rows, aligned under their header, and then a line that counts them all.
pub fn preview(table: &Table, limit: usize) -> Result<String> {
    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::NOTHING).set_header(table.columns().iter().map(cell));
    for row in table.head(limit).rows::<Vec<Value>>()? {
        grid.add_row(row.iter().map(cell));
    }
    for (column, ty) in grid.column_iter_mut().zip(table.types()) {
        column.set_padding((0, 2));
        if ty.is_number() {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    let hidden = match table.len().saturating_sub(limit) {
        0 => String::new(),
        rows => format!(", {} not shown", HumanCount(rows as u64)),
    };
    Ok(format!("{}\n{}{hidden}", grid.trim_fmt(), size(table)))
}

pub fn size(table: &Table) -> String {
    format!("{}: {}", table.name(), counted(table.len() as u64, "row", "rows"))
}

/// A value in a preview: cut short, on one line, and escaped before its width is measured.
pub fn cell(value: impl ToString) -> String {
    let text = value.to_string();
    let start: String = text.chars().take(PREVIEW_CELL_CHARACTERS).collect();
    let shown = printable(&start).replace('\n', "\\n").replace('\t', "\\t");
    if text.chars().count() > PREVIEW_CELL_CHARACTERS { shown + "…" } else { shown }
}

/// The size and kind of a graph, in a line.
pub fn graph(graph: &GraphInfo) -> String {
    let direction = if graph.directed { "directed" } else { "undirected" };
    let weights = if graph.weighted { "weighted" } else { "unweighted" };
    let (vertices, edges) =
        (counted(graph.vertices, "vertex", "vertices"), counted(graph.edges, "edge", "edges"));
    format!("{vertices}, {edges}, {direction}, {weights}")
}

pub fn written(path: &Path, info: &GraphInfo) {
    progress::say(format_args!("wrote {}: {}", path.display(), graph(info)));
}

fn counted(number: u64, one: &str, many: &str) -> String {
    format!("{} {}", HumanCount(number), if number == 1 { one } else { many })
}

/// To three digits, in the unit that suits it.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{} µs", three_digits(seconds * 1e6)),
        ..1.0 => format!("{} ms", three_digits(seconds * 1e3)),
        _ => format!("{} s", three_digits(seconds)),
    }
}

pub fn three_digits(number: f64) -> String {
    let decimals = [10.0, 100.0].into_iter().filter(|&bound| number < bound).count();
    format!("{number:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_preview_aligns_escapes_and_counts_what_it_leaves_out() {
        let mut engine = crate::Engine::new();
        engine.run("Word(String text, int n) sortby n.").unwrap();
        engine.load("Word", [vec!["a\x1b", "b", "c"].into(), vec![7, 100, 200].into()]).unwrap();
        let expected = "text       n\na\\u001b    7\nb        100\nWord: 3 rows, 1 not shown";
        assert_eq!(preview(&engine.table("Word").unwrap(), 2).unwrap(), expected);
    }
}

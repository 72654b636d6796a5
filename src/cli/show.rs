//! Tables on standard output: a preview for a terminal, and every row for a pipe.

use std::io::{IsTerminal, stdout};
use std::path::Path;

use crate::{GraphInfo, Result, Table};

use super::{print, progress};

const PREVIEW_ROWS: usize = 20;

/// Shows `limit` rows of each, if the user gave one. A blank line comes between tables.
pub fn tables(tables: &[Table], limit: Option<usize>) -> Result<()> {
    for (index, table) in tables.iter().enumerate() {
        if index > 0 {
            print("")?;
        }
        if stdout().is_terminal() {
            print(table.preview(limit.unwrap_or(PREVIEW_ROWS))?)?;
        } else {
            table.head(limit.unwrap_or(usize::MAX)).write_tsv(stdout())?;
        }
    }
    Ok(())
}

pub fn written(path: &Path, info: &GraphInfo) {
    progress::say(format_args!("wrote {}: {info}", path.display()));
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

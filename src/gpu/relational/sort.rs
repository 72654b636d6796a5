//! Sorts rows, to look them up or to number them.

use super::check;
use super::compare::{Direction, grouped, print_comparison, print_search, search_cost};
use super::table::{Layout, Table};
use crate::attempt::{Attempt, decline};
use crate::gpu::Context;
use crate::gpu::wgsl::{Kind, Scalar, Shader, template};
use crate::plan::{Measure, Window};
use crate::storage::Type;

/// The rows that a thread merges, to repay its search.
const PIECE: usize = 8;
/// An index has the start of each vertex's rows, unless there are this many vertices to a row.
const SPARSEST: usize = 16;

impl Context {
    /// Rows that tie keep their order.
    fn sort(&self, table: &Table, keys: &[(usize, Direction)]) -> Attempt<Table> {
        let mut merge = Shader::default();
        print_comparison(&mut merge, "compare", &table.layout, keys.iter().copied());
        merge.code(template!("rows_merge"));
        merge.define("WIDTH", format!("{}u", table.layout.width));
        merge.size("rows", table.len);
        let (mut sorted, mut run) = (table.clone(), 1);
        while run < table.len && !keys.is_empty() {
            let (mut shader, piece) = (merge.clone(), PIECE.min(2 * run));
            let merged = Table::new(self, table.layout.clone(), table.len, &table.ids)?;
            shader.size("run", run);
            shader.size("piece", piece);
            shader.reads("rows", &sorted.words);
            shader.writes("result", &merged.words);
            let reads = 2 * keys.len() * (piece + search_cost(run));
            self.visit(shader, &table.ids, table.len.div_ceil(piece), reads)?;
            (sorted, run) = (merged, 2 * run);
        }
        Ok(sorted)
    }

    pub(super) fn index(&self, table: &Table, keys: usize) -> Attempt<Table> {
        let (sorted, vertices) = (self.sort(table, &Vec::from_iter(grouped(keys)))?, table.ids.len());
        if keys == 0 || table.layout.fields[0].kind != Kind::Vertex || table.len * SPARSEST < vertices {
            return Ok(Table { starts: None, ..sorted });
        }
        let (mut shader, starts) = (Shader::default(), self.words(vertices + 1)?);
        print_search(&mut shader, "search", Scalar::U32, [&table.layout.read("rows", 0, "at"), "wanted"]);
        shader
            .code("fn visit(at: u32) { set_starts(at, search_bound(vec2(0u, uniforms.rows), at, false)); }");
        shader.size("rows", table.len);
        shader.reads("rows", &sorted.words);
        shader.writes("starts", &starts);
        self.visit(shader, &table.ids, vertices + 1, search_cost(table.len))?;
        Ok(Table { starts: Some(starts), ..sorted })
    }

    pub(super) fn number(&self, table: &Table, window: &Window) -> Attempt<Table> {
        let Measure::Position { limit } = window.measure else {
            return decline(super::admit::NO_RUNNING_FOLDS);
        };
        let order = window.order.iter().map(|&(column, descends)| (column, Direction::of(descends)));
        let keys = Vec::from_iter(grouped(window.segment).chain(order));
        let (sorted, layout, columns) = (self.sort(table, &keys)?, &table.layout, table.layout.fields.len());
        let numbered: Layout = layout.columns().chain([(Kind::Long, Type::Long)]).collect();
        let copy = |column| numbered.write(column, "at", &layout.read("rows", column, "at"));
        let stores: String =
            (0..columns).map(copy).chain([numbered.write(columns, "at", "i64(position)")]).collect();

        let mut shader = Shader::default();
        shader.may_fail = true;
        print_comparison(&mut shader, "compare_segments", layout, grouped(window.segment));
        print_comparison(&mut shader, "compare_keys", layout, keys);
        print_comparison(&mut shader, "compare_rows", layout, grouped(columns));
        print_search(&mut shader, "segment", Scalar::U32, ["compare_segments(at, wanted)", "0"]);
        shader.code(&format!(
            "fn visit(at: u32) {{
    let position = at - segment_bound(vec2(0u, at), at, false);
    // The CPU may put rows that tie in another order.
    if position > 0u && position <= uniforms.limit {{
        ensure(compare_keys(at - 1u, at) != 0 || compare_rows(at - 1u, at) == 0);
    }}
    {stores}
    set_counts(at, u32(position < uniforms.limit));
}}"
        ));
        let (result, counts) =
            (Table::new(self, numbered, table.len, &table.ids)?, self.words(table.len + 1)?);
        shader.size("limit", limit.unwrap_or(usize::MAX).min(table.len));
        shader.reads("rows", &sorted.words);
        shader.writes("result", &result.words);
        shader.writes("counts", &counts);
        let program = self.visit(shader, &table.ids, table.len, search_cost(table.len))?;
        check(&program, "rows that differ tie in its order")?;
        if limit.is_some() { self.keep(result, &counts, &program) } else { Ok(result) }
    }
}

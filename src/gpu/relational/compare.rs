//! Prints how rows are compared and searched.

use super::table::Layout;
use crate::gpu::wgsl::{Kind, Shader, template};

/// The order of one column. NaN comes last, whichever way it runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    /// Any order that puts equal values together.
    Grouped,
    Ascending,
    Descending,
}

impl Direction {
    pub fn of(descends: bool) -> Self {
        if descends { Self::Descending } else { Self::Ascending }
    }

    /// Code for an unsigned integer that ascends in this order.
    pub fn key(self, value: &str, kind: Kind) -> String {
        let key = match (kind, self) {
            (Kind::Bool, _) | (Kind::Vertex, Self::Grouped) => format!("u32({value})"),
            (Kind::Vertex, _) => format!("ranks({value})"),
            (Kind::Float | Kind::Double, Self::Descending) => format!("low_key_{kind}({value})"),
            _ => format!("key_{kind}({value})"),
        };
        if self == Self::Descending { format!("(~{key})") } else { key }
    }
}

/// Some leading columns, as keys that only bring equal rows together.
pub(super) fn grouped(columns: usize) -> impl Iterator<Item = (usize, Direction)> + Clone {
    (0..columns).map(|column| (column, Direction::Grouped))
}

/// Adds `{name}(a, b)`, which is -1, 0 or 1 for two rows of the table that is bound as `rows`.
pub(super) fn print_comparison(
    shader: &mut Shader,
    name: &str,
    layout: &Layout,
    keys: impl IntoIterator<Item = (usize, Direction)>,
) {
    let compare = |(column, direction): (usize, Direction)| {
        let key = |row| direction.key(&layout.read("rows", column, row), layout.fields[column].kind);
        let (a, b) = (key("a"), key("b"));
        format!("    {{ let x = {a}; let y = {b}; if x != y {{ return select(1, -1, x < y); }} }}\n")
    };
    let body: String = keys.into_iter().map(compare).collect();
    shader.code(&format!("fn {name}(a: u32, b: u32) -> i32 {{\n{body}    return 0;\n}}"));
}

/// Adds the search of `rows_search.wgsl`. Both keys are code, which may read `at`, and `wanted` of type `ty`.
pub(super) fn print_search(shader: &mut Shader, name: &str, ty: impl ToString, [own, wanted]: [&str; 2]) {
    let search = template!("rows_search").replace("SEARCH", name).replace("TYPE", &ty.to_string());
    shader.code(&search.replace("OWN_KEY", own).replace("WANTED_KEY", wanted));
}

/// About the reads of a binary search of so many items.
pub(super) fn search_cost(items: usize) -> usize {
    items.max(1).ilog2() as usize + 1
}

//! Prints one search of a worst-case optimal join into `join.wgsl`.

use std::sync::Arc;

use super::Counts;
use crate::attempt::{Attempt, OrDecline, require};
use crate::gpu::Context;
use crate::gpu::wgsl::{Scalar, template};
use crate::kernel::intersect::{Search, Test, Variable};
use crate::storage::{Dictionary, Side};

const DISCONNECTED: &str = "the pattern is not one connected piece of three or more vertices";

/// A search that finds each clique of the first matrix once. A match is counted for each key variable.
pub(super) fn clique_search(size: usize, by_vertex: bool) -> Search {
    // The second variable is the highest, and each later one is below all before it.
    let variable = |depth: usize| {
        let order = if depth == 1 {
            Test::StoredAbove { or_equal: false }
        } else {
            Test::StoredBelow { or_equal: false }
        };
        Variable { tests: (0..depth).flat_map(|other| [(other, Test::InRow(0)), (other, order)]).collect() }
    };
    let key = if by_vertex { (0..size).collect() } else { Vec::new() };
    Search { variables: (0..size).map(variable).collect(), key, weight: 1 }
}

pub(super) fn run(
    context: &Context,
    ids: &Dictionary,
    sides: &[Arc<Side>],
    search: &Search,
    counts: &Counts,
) -> Attempt<()> {
    let mut shader = counts.shader();
    shader.code(&print(search, sides.len())?);
    shader.code(template!("join"));
    for (number, side) in sides.iter().enumerate() {
        context.bind_rows(&mut shader, &format!("side{number}_"), side.csr.get()?)?;
    }
    let (_, first_side) = search.variables[1].rows(1).next().or_decline(DISCONNECTED)?;
    let edges = sides[first_side].csr.get()?.neighbors.len();
    let threads = context.memory.resumable_threads(edges);
    let saved_words = 2 + 4 * search.variables.len();
    shader.define("FIRST_SIDE", format_args!("{first_side}u"));
    shader.size("edges", edges);
    shader.writes("saved", &context.memory.zeros(Scalar::U32, saved_words * threads)?);
    context.run_resumable(shader, "search", threads, ids)
}

fn print(search: &Search, sides: usize) -> Attempt<String> {
    let depths = search.variables.len();
    let is_tied = |depth: usize| search.variables[depth].rows(depth).next().is_some();
    require(depths >= 3 && (1..depths).all(is_tied), DISCONNECTED)?;
    let weight = search.weight;
    let credits: String =
        search.key.iter().map(|depth| format!(" credit(bound[{depth}], {weight}u);")).collect();
    let count = if credits.is_empty() { format!(" count_in_total({weight}u);") } else { credits };
    let by_side =
        |array: &'static str| (0..sides).map(move |side| (side, format!("return side{side}_{array}(at);")));
    Ok([
        format!("const VARIABLES = {depths}u;\nfn count_match() {{{count} }}\n"),
        switch(
            "passes(depth: u32) -> bool",
            "depth",
            (0..depths).map(|depth| (depth, passes(search, depth))),
        ),
        switch(
            "candidates(depth: u32) -> Run",
            "depth",
            (2..depths).map(|depth| (depth, candidates(search, depth))),
        ),
        switch("offset_in(side: u32, at: u32) -> u32", "side", by_side("offsets")),
        switch("neighbor_in(side: u32, at: u32) -> u32", "side", by_side("neighbors")),
    ]
    .concat())
}

/// A function that picks its statements by number. The first case is also the default.
fn switch(signature: &str, selector: &str, cases: impl Iterator<Item = (usize, String)>) -> String {
    let case = |(place, (number, statements))| {
        format!("        case {number}u{}: {{ {statements} }}\n", if place == 0 { ", default" } else { "" })
    };
    format!(
        "fn {signature} {{\n    switch {selector} {{\n{}    }}\n}}\n",
        cases.enumerate().map(case).collect::<String>()
    )
}

fn passes(search: &Search, depth: usize) -> String {
    let mut tests = search.variables[depth].tests.clone();
    // Searching a row costs the most, so it comes last.
    tests.sort_by_key(|(_, test)| matches!(test, Test::InRow(_)));
    let own = format!("bound[{depth}]");
    let check = |(other, test)| {
        let holds = match test {
            Test::InRow(side) => format!("in_row({side}u, bound[{other}], {own})"),
            Test::Differs => format!("{own} != bound[{other}]"),
            Test::IdBelow => format!("ranks({own}) < ranks(bound[{other}])"),
            Test::IdAbove => format!("ranks({own}) > ranks(bound[{other}])"),
            Test::StoredBelow { or_equal } => format!("{own} < bound[{other}] + {}u", u8::from(or_equal)),
            Test::StoredAbove { or_equal } => format!("{own} + {}u > bound[{other}]", u8::from(or_equal)),
        };
        format!("if !({holds}) {{ return false; }} ")
    };
    tests.into_iter().map(check).chain(["return true;".to_owned()]).collect()
}

/// The shortest of the rows, each cut to the stored numbers that the tests allow.
fn candidates(search: &Search, depth: usize) -> String {
    let cut = |run: String, &(other, test): &(usize, Test)| match test {
        Test::StoredBelow { or_equal } if other < depth => {
            format!("below({run}, bound[{other}] + {}u)", u8::from(or_equal))
        }
        Test::StoredAbove { or_equal } if other < depth => {
            format!("at_least({run}, bound[{other}] + {}u)", u8::from(!or_equal))
        }
        _ => run,
    };
    let run = |(other, side)| {
        search.variables[depth].tests.iter().fold(format!("row_of({side}u, bound[{other}])"), cut)
    };
    let shortest = search.variables[depth].rows(depth).map(run).reduce(|a, b| format!("shorter({a}, {b})"));
    format!("return {};", shortest.unwrap_or_default())
}

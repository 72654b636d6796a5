//! Random loops, whose meaning is to run them pass by pass.

use rand::RngExt;

use super::query::Query;
use super::term::{Type, binary, compare, constant};
use super::{EDGES, Generator, Relation, combine};
use crate::rules::naive::Row;

const MOST_PASSES: usize = 25;

impl Generator<'_> {
    /// Assigns a variable, and a helper before it, a fixed number of times.
    pub(super) fn counted_loop(&mut self) -> Option<()> {
        let types = self.types();
        let first = self.relation(&types, 1);
        let x = self.assign(&first, &types)?;
        let (passes, helper_types) = (self.random.random_range(1..4), self.types());
        let helper = self.relation(&helper_types, 1);
        let y = self.declare(&helper_types);
        let next = self.relation(&types, 1);
        for _ in 0..passes {
            self.rows[y] = helper.of(&self.rows)?;
            self.rows[x] = next.of(&self.rows)?;
        }
        let (helper, next) = (helper.text, next.text);
        self.text +=
            &format!("i = [0]; do x{y} = {helper}; x{x} = {next}; i = [*i + 1]; while [*i < {passes}];\n");
        self.assign(&Self::variable(x), &types).map(drop)
    }

    /// Merges what a table derives into it, until it stands still or its count does.
    pub(super) fn merging_loop(&mut self) -> Option<()> {
        let types = self.vertex_types();
        let first = self.relation(&types, 0);
        let x = self.assign(&first, &types)?;
        let is_monotone = self.random.random();
        let step = self.step(x, is_monotone);
        let extreme = self.pick(&[None, Some("min"), Some("min"), Some("max")]);
        let (merged, by_count) = (merged(Self::variable(x), step, extreme), self.random.random_bool(0.3));
        self.repeat(x, &merged, |old, new| match by_count {
            true => new.len() > old.len(),
            false => new.iter().any(|row| !old.contains(row)),
        })?;
        let goes_on = if by_count { "[*now > *was]" } else { "[from added emit count(*) > 0]" };
        self.text += &format!(
            "do was = countall(x{x}); y{x} = {}; added = {}; x{x} = y{x}; now = countall(x{x}); while {goes_on};\n",
            merged.text,
            format_args!("[from diff(y{x}, x{x}) as d emit 1]"),
        );
        Some(())
    }

    pub(super) fn convergence(&mut self) -> Option<()> {
        let types = self.vertex_types();
        let (first, extreme) = (self.relation(&types, 0), self.pick(&[None, Some("min"), Some("min")]));
        let x = self.declare(&types);
        self.rows[x] = first.of(&self.rows)?;
        // In whatever order rows arrive, a set is the same, and so is a minimum of a monotone step.
        let step = self.step(x, extreme.is_some());
        let head = if extreme.is_some() { "$0, min($1)" } else { "$0, $1" };
        self.text += &format!("do x{x} = [{head}] <- {} + {}; until convergence;\n", first.text, step.text);
        self.repeat(x, &merged(Self::variable(x), step, extreme), |old, new| old != new)
    }

    fn repeat(&mut self, x: usize, next: &Relation, goes_on: impl Fn(&[Row], &[Row]) -> bool) -> Option<()> {
        for _ in 0..MOST_PASSES {
            let new = next.of(&self.rows).filter(|rows| rows.len() <= super::MOST_ROWS)?;
            let old = std::mem::replace(&mut self.rows[x], new);
            if !goes_on(&old, &self.rows[x]) {
                return Some(());
            }
        }
        None
    }

    /// A vertex, and a value for it.
    fn vertex_types(&mut self) -> Vec<Type> {
        let edge = self.schemas[EDGES].clone();
        vec![edge[0], self.pick(&[edge[edge.len() - 1], edge[0], Type::Int, Type::Float])]
    }

    /// Passes the values of `x` along edges.
    fn step(&mut self, x: usize, is_monotone: bool) -> Relation {
        let types = self.schemas[x].clone();
        let are_edges = |&at: &usize| at != x && self.schemas[at].starts_with(&[types[0]; 2]);
        let candidates = Vec::from_iter((0..x).filter(are_edges).chain([EDGES]));
        let (edges, mut query) = (self.pick(&candidates), Query::default());
        query.add_source(edges, &self.schemas[edges], false);
        let ([from, to], vertex) = (self.pick(&[[0, 1], [0, 1], [1, 0]]), query.columns.0.len());
        let (filter, weight) =
            (query.columns.condition(1, self.random), query.columns.term(types[1], 1, self.random));
        query.add_source(x, &types, false);
        let (columns, random) = (&query.columns, &mut *self.random);
        let old = || columns.column(vertex + 1);
        let offer = match (random.random_range(0..5), types[1]) {
            _ if !is_monotone => columns.term(types[1], 2, random),
            (0, _) => binary("greatest(A, B)", "$max", old(), weight),
            (1, _) => binary("least(A, B)", "$min", old(), weight),
            (2, _) | (_, Type::String) => old(),
            _ => binary("(A + B)", "+", old(), weight),
        };
        let bound = match is_monotone {
            true => compare(old(), "<", constant(types[1], random)),
            false => columns.condition(1, random),
        };
        query.conditions.push(compare(columns.column(from), "=", columns.column(vertex)));
        query.conditions.extend([filter, bound].into_iter().filter(|_| random.random_bool(0.3)));
        query.outputs = vec![(None, columns.column(to)), (None, offer)];
        query.into_relation(types)
    }
}

/// The distinct rows of both, or for each vertex the one with the `extreme` value.
fn merged(table: Relation, step: Relation, extreme: Option<&'static str>) -> Relation {
    let Some(extreme) = extreme else { return combine("union", table, step) };
    let both = combine("unionall", table, step);
    Relation::new(format!("[from {} as o emit $0, {extreme}($1)]", both.text), move |variables| {
        let mut rows = both.of(variables)?;
        rows.sort_by(|a, b| if extreme == "min" { a.cmp(b) } else { b.cmp(a) });
        rows.dedup_by(|a, b| a[0] == b[0]);
        Some(rows)
    })
}

//! Random valid programs: a few tables, each defined from the graph and those before it.

mod body;
mod nulls;
mod steps;
mod times;

use std::fmt::{self, Display};

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::rules::graphs::{Ids, Random, Sample, Weights};
use body::Body;

/// The numbers are in the order that they widen in.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Ty {
    Int,
    Long,
    Float,
    Double,
    Text,
    Vertex,
    Date,
    Timestamp,
    Decimal,
}

impl Ty {
    fn is_number(self) -> bool {
        self <= Self::Double
    }

    fn joins(self, other: Self) -> bool {
        self == other || self <= Self::Long && other <= Self::Long
    }
}

impl Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            ["int", "long", "float", "double", "String", "vertex", "date", "timestamp", "decimal(2)"]
                [*self as usize],
        )
    }
}

#[derive(Clone)]
struct Table {
    name: String,
    columns: Vec<Ty>,
    /// Of each column. Those beyond its end are not.
    optional: Vec<bool>,
    /// The declared type of the last column, if that is the state of an aggregate.
    state: Option<&'static str>,
    /// The pass that atoms name, if it has an `iter` column.
    pass: Option<&'static str>,
}

impl Table {
    fn new(name: impl Into<String>, columns: Vec<Ty>) -> Self {
        Self { name: name.into(), columns, optional: Vec::new(), state: None, pass: None }
    }

    fn atom(&self, arguments: &[String]) -> String {
        let pass = self.pass.map(|pass| format!("{pass}, ")).unwrap_or_default();
        format!("{}({pass}{})", self.name, arguments.join(", "))
    }

    fn at(&self, pass: &'static str) -> Self {
        Self { pass: Some(pass), ..self.clone() }
    }

    fn declaration(&self) -> String {
        let column = |(at, ty): (usize, &Ty)| match self.state {
            Some(state) if at + 1 == self.columns.len() => format!("{state} c{at}"),
            _ if self.is_optional(at) => format!("{ty}? c{at}"),
            _ => format!("{ty} c{at}"),
        };
        let columns: Vec<String> = self.columns.iter().enumerate().map(column).collect();
        Self { pass: self.pass.and(Some("int pass:iter")), ..self.clone() }.atom(&columns)
    }
}

struct Generator<'a> {
    random: &'a mut Random,
    numbers: &'static [Ty],
    /// Whether it also uses nulls, times and decimals.
    all_types: bool,
    /// Those that are complete, starting with `Node` and `Edge`.
    tables: Vec<Table>,
    lines: Vec<String>,
}

/// A program that suits the graph. A `narrow` one may use 32-bit numbers.
pub fn program(random: &mut Random, sample: &Sample, narrow: bool, all_types: bool) -> String {
    let numbers: &[Ty] =
        if narrow { &[Ty::Int, Ty::Long, Ty::Float, Ty::Double] } else { &[Ty::Long, Ty::Double] };
    let holds_weights = |ty: &&Ty| **ty > Ty::Long || sample.weights != Weights::Fractional;
    let weight = **numbers.iter().filter(holds_weights).collect::<Vec<_>>().choose(random).unwrap();
    // Ids may also be read as plain numbers or text.
    let id = match sample.ids {
        _ if random.random_bool(0.85) => Ty::Vertex,
        Ids::Small => numbers[0],
        Ids::Beyond32Bits => Ty::Long,
        Ids::Text => Ty::Text,
    };
    let edge = [id, id, weight][..if random.random_bool(0.7) { 3 } else { 2 }].to_vec();
    let tables = vec![Table::new("Node", vec![Ty::Vertex]), Table::new("Edge", edge)];
    let lines = tables.iter().map(|table| table.declaration() + ".").collect();
    let mut generator = Generator { random, numbers, all_types, tables, lines };
    if all_types {
        generator.with_times();
        generator.with_gaps();
    }
    for _ in 0..generator.random.random_range(1..=4) {
        match generator.random.random_range(0..19) {
            0 => generator.both_ways(),
            1 | 2 => generator.plain(),
            3..6 => generator.aggregate(true),
            6 => generator.recursive_sets(),
            7..10 => generator.recursive_extremes(),
            10 | 11 => generator.passes(),
            12 => generator.filled(),
            13 => generator.several_aggregates(),
            14 => generator.collected(),
            15 => generator.replaced(),
            16 => generator.in_steps(),
            17 => generator.used(),
            _ => generator.repeated(),
        }
    }
    generator.lines.join("\n")
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(self.random).unwrap()
    }

    fn number(&mut self) -> Ty {
        self.pick(self.numbers)
    }

    fn keys(&mut self, counts: &[usize]) -> Vec<Ty> {
        let (id, number) = (self.tables[1].columns[0], self.number());
        let mut types = vec![id, id, id, id, id, id, id, number, Ty::Text];
        types.extend(Ty::COUNTED.into_iter().filter(|_| self.all_types));
        (0..self.pick(counts)).map(|_| self.pick(&types)).collect()
    }

    fn table(&mut self, columns: Vec<Ty>) -> Table {
        self.with_optional(self.table_without_nulls(columns))
    }

    fn table_without_nulls(&self, columns: Vec<Ty>) -> Table {
        Table::new(format!("T{}", self.lines.len()), columns)
    }

    fn declare(&mut self, table: &Table, options: &str) {
        self.lines.push(format!("{}{options}.", table.declaration()));
    }

    /// A rule whose body is `start`, then random parts, and then whatever `head` adds for its arguments.
    fn rule<S>(
        &mut self,
        table: &Table,
        start: impl FnOnce(&mut Body) -> S,
        head: impl FnOnce(&mut Body, S) -> Vec<String>,
    ) {
        let mut body = Body::new(self.random, self.numbers);
        let started = start(&mut body);
        let (edge, newest) = (&self.tables[1], &self.tables[self.tables.len() - 1]);
        let other = |body: &mut Body| {
            let any = self.tables.choose(body.random).unwrap();
            body.pick(&[edge, newest, newest, any])
        };
        for _ in 0..body.pick(&[1, 1, 1, 1, 2, 2, 3, 4]) {
            let table = other(&mut body);
            body.join(table, None);
        }
        for _ in 0..body.pick(&[0, 0, 0, 1, 1, 2]) {
            match (body.random.random_range(0..12), other(&mut body)) {
                (0, _) => body.compute(),
                (1 | 2, table) => body.exclude(table),
                (3 | 4, table) => {
                    let tables = [table, other(&mut body)];
                    body.either(tables);
                }
                (5..8, table) => body.aggregate(table),
                (8, table) => body.rank(table),
                _ => body.filter(),
            }
        }
        let head = table.atom(&head(&mut body, started));
        self.lines.push(format!("{head} :- {}.", body.finish()));
    }

    /// Rules whose column `keys` is under `aggregate`, unless that is empty.
    fn rules(&mut self, table: &Table, keys: usize, aggregate: &str, first: Option<&Table>) {
        for _ in 0..self.pick(&[1, 1, 2]) {
            let start = |body: &mut Body| first.into_iter().for_each(|first| body.join(first, None));
            self.rule(table, start, |body, ()| {
                let value = |body: &mut Body| match (aggregate, table.columns[keys]) {
                    ("$inc", _) => "1".into(),
                    ("$count", _) => body.variable(Ty::Vertex, false),
                    ("$argmin", id) => {
                        format!("{}, {}", body.variable(id, false), body.variable(Ty::Double, true))
                    }
                    (_, ty) => body.variable(ty, ty != Ty::Vertex),
                };
                head(body, table, keys, aggregate, value)
            });
        }
    }

    fn both_ways(&mut self) {
        let table = self.table(self.tables[1].columns.clone());
        let weight = if table.columns.len() == 3 { ", w" } else { "" };
        let filter = self.pick(&["", "", ", a != b", ", a < b"]);
        self.declare(&table, "");
        let (forth, back) = (format!("Edge(a, b{weight}){filter}"), format!("Edge(b, a{weight}){filter}"));
        self.lines.push(format!("{}(a, b{weight}) :- {forth}; :- {back}.", table.name));
        self.tables.push(table);
    }

    fn plain(&mut self) {
        let columns = self.keys(&[1, 2, 2, 3]);
        let (table, options) = (self.table(columns), self.pick(&["", "", " multiset"]));
        self.declare(&table, options);
        self.rules(&table, table.columns.len() - 1, "", None);
        self.tables.push(table);
    }

    /// A sum for each value of a declared range.
    fn filled(&mut self) {
        let (key, ty) = (self.numbers[0], self.number());
        let table = self.table_without_nulls(vec![key, ty]);
        self.lines.push(format!("{}({key} c0:1..3, {ty} c1:128).", table.name));
        self.rule(&table, |_| (), |body, ()| vec!["_".into(), format!("$sum({})", body.variable(ty, true))]);
        self.tables.push(table);
    }

    fn aggregate(&mut self, may_keep_state: bool) {
        let (mut columns, number) = (self.keys(&[0, 1, 1, 1, 2]), self.number());
        let (keys, ordered) = (columns.len(), self.pick(&[number, number, Ty::Vertex, Ty::Text]));
        let (aggregate, ty, state) = match self.random.random_range(0..if may_keep_state { 11 } else { 8 }) {
            0 if self.all_types => ("$sum", Ty::Decimal, None),
            5 if self.all_types => (self.pick(&["$min", "$max"]), self.pick(&Ty::COUNTED), None),
            0..3 => ("$sum", number, None),
            3 | 4 => ("$inc", self.numbers[0], None),
            5..8 => (self.pick(&["$min", "$max"]), ordered, None),
            8 => ("$count", Ty::Long, Some("Count")),
            9 => ("$avg", Ty::Double, Some("Avg")),
            _ => ("$argmin", Ty::Vertex, Some("ArgMin")),
        };
        columns.push(ty);
        if aggregate.starts_with("$m") {
            columns.extend(self.keys(&[0, 0, 1]));
        }
        let table = Table { state, ..self.table(columns) };
        self.declare(&table, "");
        self.rules(&table, keys, aggregate, None);
        self.tables.push(table);
    }

    /// One table, or two that may read each other, with their first rows.
    fn members(&mut self, columns: &[Ty], keys: usize, aggregate: &str) -> Vec<Table> {
        let member = |_| {
            let mut table = self.table(columns.to_vec());
            table.optional[keys] &= aggregate.is_empty();
            self.declare(&table, "");
            if self.random.random() {
                self.rules(&table, keys, aggregate, None);
            } else {
                let mut body = Body::new(self.random, self.numbers);
                let head =
                    head(&mut body, &table, keys, aggregate, |body| body.variable(columns[keys], false));
                self.lines.push(format!("{} :- {}.", table.atom(&head), body.finish()));
            }
            table
        };
        (0..if columns.len() > 2 { 1 } else { 2 }).map(member).collect()
    }

    fn recursive_sets(&mut self) {
        let columns = self.keys(&[1, 2, 2, 2]);
        let members = self.members(&columns, 0, "");
        for (at, table) in members.iter().enumerate() {
            let read = self.pick(&[&members[at], &members[members.len() - 1 - at]]);
            let atoms = self.pick(&[1, 1, 1, 2]);
            let start = |body: &mut Body| (0..atoms).for_each(|_| body.join_recursion(read, None));
            self.rule(table, start, |body, ()| head(body, table, 0, "", |body| body.key(columns[0], &[])));
        }
        self.tables.extend(members);
    }

    /// A better value never gives a worse one, so the answer does not depend on the order of work.
    fn recursive_extremes(&mut self) {
        let (mut columns, number) = (self.keys(&[1, 1, 1, 2]), self.number());
        let (keys, ty) = (columns.len(), self.pick(&[number, number, number, number, Ty::Vertex, Ty::Text]));
        let (aggregate, worsen, opposite, within) =
            self.pick(&[("$min", "+", "$max", "< 9"), ("$max", "-", "$min", "> -4")]);
        columns.push(ty);
        columns.extend(self.keys(&[0, 0, 0, 1]));
        let members = self.members(&columns, keys, aggregate);
        for (at, table) in members.iter().enumerate() {
            let read = self.pick(&[&members[at], &members[at], &members[members.len() - 1 - at]]);
            // What comes with a value is not passed on, since a tie may replace it.
            let start = |body: &mut Body| {
                let (old, arguments) = (body.private(), Table::new(&read.name, columns[..=keys].to_vec()));
                let rest = ", _".repeat(columns.len() - keys - 1);
                body.join_recursion(&arguments, Some((keys, &format!("{old}{rest}"))));
                old
            };
            self.rule(table, start, |body, old| {
                let (new, step) = (body.private(), body.expression(ty, 1));
                let term = match body.random.random_range(0..8) {
                    0 => old.clone(),
                    1..6 if !ty.is_number() => old.clone(),
                    _ if !ty.is_number() => format!("{}({old}, {step})", body.pick(&["$min", "$max"])),
                    1 | 2 => format!("{old} {worsen} 1"),
                    3 => format!("{old} {worsen} $Math.abs({step})"),
                    4 => format!("{opposite}({old}, {step})"),
                    5 => format!("{opposite}({old} + {step}, 0)"),
                    _ => format!("{old} {worsen} {step}"),
                };
                body.push(format!("{new} = {term}"));
                if ty.is_number() && body.random.random_bool(0.2) {
                    let bounded = body.pick(&[&old, &new]);
                    body.push(format!("{bounded} {within}"));
                }
                head(body, table, keys, aggregate, |_| new)
            });
        }
        self.tables.extend(members);
    }

    /// A loop whose rules fold into the rows of the passes before.
    fn repeated(&mut self) {
        let first = self.lines.len();
        for _ in 0..self.pick(&[1, 2, 2]) {
            match self.random.random_range(0..5) {
                0 => self.plain(),
                1 => self.recursive_sets(),
                2 => self.recursive_extremes(),
                _ => self.aggregate(false),
            }
        }
        let rules: Vec<String> = self.lines.extract_if(first.., |line| line.contains(":-")).collect();
        self.lines.push(format!("for t in range({}) {{", self.random.random_range(0..4)));
        self.lines.extend(rules);
        self.lines.push("}".into());
    }

    /// A loop in which each pass is made from the one before.
    fn passes(&mut self) {
        let (mut columns, aggregate) =
            (self.keys(&[0, 1, 1, 1, 2]), self.pick(&["$sum", "$sum", "$min", "$max"]));
        let keys = columns.len();
        columns.push(self.number());
        let table = self.table(columns.clone()).at("$t");
        self.declare(&table, "");
        self.rules(&table.at("0"), keys, aggregate, None);
        let passes = self.random.random_range(0..4);
        let is_unbounded = self.random.random_bool(0.2);
        self.lines.push(if is_unbounded { "for t {".into() } else { format!("for t in range({passes}) {{") });
        self.rules(&table.at("$t+1"), keys, aggregate, Some(&table));
        let mut until = Body::new(self.random, self.numbers);
        until.join(&table.at("$t+1"), None);
        until.filter();
        let until = until.finish();
        self.lines.push(match self.random.random_bool(0.3) {
            _ if is_unbounded => format!("}} until (({until}) or ($t >= {passes}))."),
            true => format!("}} until {until}."),
            false => "}".into(),
        });

        let last = self.table(columns);
        let arguments: Vec<String> = (0..=keys).map(|at| format!("x{at}")).collect();
        self.declare(&last, "");
        self.lines.push(format!("{} :- {}.", last.atom(&arguments), table.atom(&arguments)));
        self.tables.push(last);
    }
}

/// The arguments of a head. That of column `keys` is `value`, under `aggregate` unless that is empty.
fn head(
    body: &mut Body,
    table: &Table,
    keys: usize,
    aggregate: &str,
    value: impl FnOnce(&mut Body) -> String,
) -> Vec<String> {
    let mut arguments = Vec::new();
    for (at, &ty) in table.columns.iter().enumerate().filter(|&(at, _)| at != keys) {
        arguments.push(body.null(table, at).unwrap_or_else(|| body.key(ty, &arguments)));
    }
    let value = value(body);
    arguments.insert(keys, if aggregate.is_empty() { value } else { format!("{aggregate}({value})") });
    arguments
}

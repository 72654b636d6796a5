//! Optional columns, and the tables that first have nulls in them.

use rand::RngExt;

use super::{Generator, Table, Ty};

impl Generator<'_> {
    /// Makes some of a table's columns optional, if the program has nulls.
    pub(super) fn with_optional(&mut self, table: Table) -> Table {
        let optional = table.columns.iter().map(|_| self.all_types && self.random.random_bool(0.7)).collect();
        Table { optional, ..table }
    }

    /// The edges, in which each column is null in some rows.
    pub(super) fn with_gaps(&mut self) {
        let columns = self.tables[1].columns.clone();
        let names = Vec::from_iter(["a", "b", "w"].map(String::from).into_iter().take(columns.len()));
        let table = Table { optional: vec![true; columns.len()], ..self.table(columns) };
        self.declare(&table, "");
        let edge = self.tables[1].atom(&names);
        for share in 0..4 {
            let argument = |name: &String| {
                if share > 0 && self.random.random_bool(0.4) { "null".into() } else { name.clone() }
            };
            let head = table.atom(&Vec::from_iter(names.iter().map(argument)));
            self.lines.push(format!("{head} :- {edge}, {share} == $hash(a, b) mod 4."));
        }
        self.tables.push(table);
    }

    /// A time and an amount for each vertex, of which some are null.
    pub(super) fn with_times(&mut self) {
        let table = self.table(vec![Ty::Vertex, Ty::Date, Ty::Timestamp, Ty::Decimal]);
        self.declare(&table, "");
        let values = "n = (int) ($hash(v) mod 9), d = (date) \"2024-02-25\" + $days(n), \
                      at = (timestamp) d + $hours(7 * n), x = $toDecimal(\"0.35\", 2) * n";
        let or_null =
            |(at, name): (usize, &str)| if table.is_optional(at) { "null" } else { name }.to_owned();
        let gaps = Vec::from_iter(["v", "d", "at", "x"].into_iter().enumerate().map(or_null));
        self.lines.push(format!("{}(v, d, at, x) :- Node(v), {values}, n < 7.", table.name));
        self.lines.push(format!("{} :- Node(v), {values}, n > 5.", table.atom(&gaps)));
        self.tables.push(table);
    }
}

impl Table {
    pub(super) fn is_optional(&self, column: usize) -> bool {
        self.optional.get(column) == Some(&true) && (self.state.is_none() || column + 1 < self.columns.len())
    }
}

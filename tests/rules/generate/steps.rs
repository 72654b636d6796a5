//! Tables that take several aggregates, a list, statements in order, or another program.

use rand::RngExt;

use super::body::Body;
use super::{Generator, Table, Ty, head};

impl Generator<'_> {
    pub(super) fn several_aggregates(&mut self) {
        let mut columns = self.keys(&[0, 1, 1, 2]);
        let mut calls = vec![""; columns.len()];
        for _ in 0..self.pick(&[2, 2, 3]) {
            let call = self.pick(&["$sum", "$min", "$max"]);
            let carried = if call == "$sum" { Vec::new() } else { self.keys(&[0, 0, 1]) };
            calls.extend([call].into_iter().chain(carried.iter().map(|_| "")));
            columns.extend([self.number()].into_iter().chain(carried));
        }
        let state = self.random.random_bool(0.3).then_some("Avg");
        calls.extend(state.map(|_| "$avg"));
        columns.extend(state.map(|_| Ty::Double));
        let table = Table { state, ..self.table(columns) };
        self.declare(&table, "");
        let argument = |body: &mut Body, call: &str, ty| match call {
            "" => body.key(ty, &[]),
            _ => format!("{call}({})", body.variable(ty, true)),
        };
        for _ in 0..self.pick(&[1, 2]) {
            self.rule(
                &table,
                |_| (),
                |body, ()| {
                    calls.iter().zip(&table.columns).map(|(call, &ty)| argument(body, call, ty)).collect()
                },
            );
        }
        self.tables.push(table);
    }

    /// A list for each key, and then a row for each of its items.
    pub(super) fn collected(&mut self) {
        let (key, item) = (self.keys(&[1])[0], self.keys(&[1])[0]);
        let lists = self.table_without_nulls(vec![key, item]);
        self.lines.push(format!("{}({key} c0, {item}[] c1).", lists.name));
        self.rules(&lists, 1, "$list", None);
        let table = self.table(vec![key, self.numbers[0], item]);
        self.declare(&table, "");
        let (name, lists) = (&table.name, &lists.name);
        self.lines
            .push(format!("{name}(k, i, x) :- {lists}(k, l), i = $range(0, $len(l)), x = $itemAt(l, i)."));
        self.tables.push(table);
    }

    /// Values that are replaced in each pass of a loop, by ones that may depend on its row.
    pub(super) fn replaced(&mut self) {
        let columns = [self.keys(&[1, 1, 2]), vec![self.number()]].concat();
        let (keys, table) = (columns.len() - 1, self.table(columns));
        self.declare(&table, "");
        self.rules(&table, keys, "", None);
        let new = self.table(table.columns.clone());
        self.declare(&new, "");
        let mut header = Body::new(self.random, self.numbers);
        let source = header.pick(&[&self.tables[0], &self.tables[1], &table]);
        let (rows, variables) = header.rows(source);
        let counts = self.random.random_bool(0.4);
        self.lines.push(if counts { "for t in range(2) {".into() } else { format!("for t in {rows} {{") });
        let start = |body: &mut Body| {
            body.assume(if counts { &[] } else { &variables });
            body.join(&table, None);
        };
        self.rule(&new, start, |body, ()| {
            head(body, &new, keys, "$max", |body| body.variable(new.columns[keys], true))
        });
        let key = String::from_iter((0..keys).map(|at| format!("k{at}, ")));
        self.lines.push(format!("{}({key}$replace(x)) :- {}({key}y), x = y + $t.", table.name, new.name));
        self.lines.push("}".into());
        self.last_of(table);
    }

    /// Two tables that read each other, which only `then` keeps from being a recursion.
    pub(super) fn in_steps(&mut self) {
        let columns = [self.keys(&[1, 1, 2]), vec![self.number()]].concat();
        let [first, second] = [(); 2].map(|()| {
            let table = self.table(columns.clone());
            self.declare(&table, "");
            table
        });
        self.rules(&first, columns.len() - 1, "$sum", None);
        self.lines.push("for t in range(2) {".into());
        self.rules(&second, columns.len() - 1, "$sum", Some(&first));
        self.lines.push("then".into());
        self.rules(&first, columns.len() - 1, "$sum", Some(&second));
        self.lines.push("}".into());
        self.tables.extend([second, first]);
    }

    pub(super) fn used(&mut self) {
        let id = self.pick(&[self.tables[1].columns[0], Ty::Vertex, self.numbers[0], Ty::Text]);
        let edges = self.table_without_nulls(vec![id, id]);
        self.declare(&edges, "");
        self.rules(&edges, 1, "", None);
        let results = [
            ("components", vec![id, id]),
            ("degrees", vec![id, Ty::Int, Ty::Int]),
            ("triangles", vec![Ty::Long]),
        ];
        let (program, columns) = &results[self.random.random_range(0..results.len())];
        let result = self.table_without_nulls(columns.clone());
        self.lines.push(format!("use {program}(Edge = {}) as {}.", edges.name, result.name));
        self.last_of(result);
    }

    /// Copies a table, with its numbers in types that the program uses, so that it is the last rule's.
    fn last_of(&mut self, table: Table) {
        let widened = |&ty: &Ty| if ty == Ty::Int { self.numbers[0] } else { ty };
        let columns = table.columns.iter().map(widened).collect();
        let copy = self.table(columns);
        let arguments = Vec::from_iter((0..table.columns.len()).map(|at| format!("x{at}")));
        self.declare(&copy, "");
        self.lines.push(format!("{} :- {}.", copy.atom(&arguments), table.atom(&arguments)));
        self.tables.push(copy);
    }
}

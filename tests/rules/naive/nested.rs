//! Calls with a body, loops over rows, `$replace` and `use`.

use super::parse::{Call, Expr, Literal, Rule, Statement, parse};
use super::{Bindings, Datum, Diverges, Naive, Row, aggregate};

impl Naive {
    /// The value of an aggregate, of which the variables that are bound so far are the keys.
    pub(super) fn aggregated<'a>(&self, call: &'a Call, bindings: &Bindings<'a>) -> Option<Datum> {
        let mut matches = Vec::new();
        self.solve(&call.body, &mut bindings.clone(), &mut |all| {
            let keys = call.order.iter().map(|(key, _)| key);
            matches.push(Row::from_iter(keys.chain(&call.values).map(|value| self.value(value, all))));
        });
        call.sort(&mut matches, 0);
        let mut values = Vec::from_iter(matches.iter().filter_map(|row| row.last().cloned()));
        let add = |sum, value| self.measured(Datum::apply("+", &[sum, value]));
        match call.name.as_str() {
            "$count" => {
                values.dedup();
                Some(Datum::Whole(if call.values.is_empty() { matches.len() } else { values.len() } as i64))
            }
            "$sum" => Some(values.into_iter().fold(Datum::Whole(0), add)),
            "$avg" => Some(
                self.measured(Datum::Real(values.into_iter().reduce(add)?.real() / matches.len() as f64)),
            ),
            "$min" => values.into_iter().min(),
            "$max" => values.pop(),
            _ => Some(Datum::List(values)),
        }
    }

    /// The matches of a `$rank` in order, each with its rank. All its variables break ties.
    pub(super) fn ranked<'a>(&self, call: &'a Call) -> Vec<(Bindings<'a>, i64)> {
        let (mut rows, mut names) = (Vec::new(), Vec::new());
        self.solve(&call.body, &mut Vec::new(), &mut |all| {
            let keys = call.groups.iter().chain(call.order.iter().map(|(key, _)| key));
            rows.push(Row::from_iter(
                keys.map(|key| self.value(key, all)).chain(all.iter().map(|it| it.1.clone())),
            ));
            names = all.iter().map(|it| it.0).collect();
        });
        let groups = call.groups.len();
        call.sort(&mut rows, groups);
        let bindings =
            |row: &Row| names.iter().copied().zip(row[groups + call.order.len()..].to_vec()).collect();
        rows.chunk_by(|a, b| a[..groups] == b[..groups])
            .flat_map(|group| group.iter().map(bindings).zip(1..))
            .collect()
    }

    pub(super) fn for_rows(
        &mut self,
        counter: &str,
        rows: &Call,
        body: &[Statement],
    ) -> Result<(), Diverges> {
        self.set(counter, Datum::Whole(0));
        for (row, rank) in self.ranked(rows) {
            self.parameters.extend(row.iter().map(|(name, value)| (name.to_string(), value.clone())));
            self.statements(body)?;
            row.iter().for_each(|(name, _)| _ = self.parameters.remove(*name));
            self.set(counter, Datum::Whole(rank));
        }
        Ok(())
    }

    pub(super) fn replace(&mut self, rule: &Rule) -> Result<(), Diverges> {
        let (head, body) = (&rule.head, &self.passing_nulls(rule));
        let keys = head.arguments.iter().position(|argument| aggregate(argument).is_some()).unwrap();
        let mut new = Vec::new();
        self.solve(body, &mut Vec::new(), &mut |all| {
            let value = |argument| self.value(aggregate(argument).map_or(argument, |call| &call.1[0]), all);
            new.push(Row::from_iter(head.arguments.iter().map(value)));
        });
        new.sort();
        new.dedup();
        if new.chunk_by(|a, b| a[..keys] == b[..keys]).any(|rivals| rivals.len() > 1) {
            return Err(Diverges);
        }
        let mut rows = self.rows(&self.relation(head)).to_vec();
        rows.retain(|old| new.iter().all(|row| row[..keys] != old[..keys]));
        self.relations.insert(self.relation(head), self.merged(&head.table, &[], [rows, new].concat()));
        Ok(())
    }

    /// Runs a bundled program on a graph of its own.
    pub(super) fn use_on(&mut self, program: &str, edges: &str, alias: &str) -> Result<(), Diverges> {
        let edges = self.rows(&(edges.into(), None));
        let mut ends = Row::from_iter(edges.iter().flat_map(|edge| edge[..2].to_vec()));
        ends.sort();
        ends.dedup();
        let (mut inner, statements) =
            (Self::new(&ends, edges), parse(graphq::algorithms::find(program).unwrap().text));
        inner.statements(&statements)?;
        let Some(Statement::Rule(Rule { head, .. })) = statements.last() else {
            panic!("{program} has no result")
        };
        self.declarations.insert(alias.into(), inner.declarations[&head.table].clone());
        self.relations.insert((alias.into(), None), inner.rows(&inner.relation(head)).to_vec());
        Ok(())
    }
}

impl Call {
    /// Sorts rows whose sort keys start at the column `first`. The other columns ascend.
    fn sort(&self, rows: &mut [Row], first: usize) {
        let descends =
            |at: usize| at.checked_sub(first).and_then(|key| self.order.get(key)).is_some_and(|key| key.1);
        rows.sort_by(|a, b| {
            let mut columns =
                (0..a.len()).map(|at| if descends(at) { b[at].cmp(&a[at]) } else { a[at].cmp(&b[at]) });
            columns.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
        });
    }
}

impl Literal {
    /// A call with a body is read only as `x = $call(..)`.
    pub(super) fn call(&self) -> Option<(&Expr, &Call)> {
        if let Self::Relation(result, _, Expr::Call(call)) = self { Some((result, call)) } else { None }
    }
}

//! An evaluator that shares nothing with graphq: nested loops over boxed rows, with every
//! recursive rule run again on all rows until nothing changes.
//!
//! It reads a body from left to right, so a test program binds each variable before it uses it.

mod datum;
mod nested;
mod nulls;
mod parse;

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

pub use datum::Datum;
use parse::{Atom, Declaration, Expr, Literal, Rule, Statement};

pub type Row = Vec<Datum>;

/// A table's name, and a pass number if it has them.
type Relation = (String, Option<Datum>);

/// Variables, then parameters and counters under `$name`.
type Bindings<'a> = Vec<(&'a str, Datum)>;

/// The test graphs are small enough that only an endless recursion gets this far.
const MOST_ROUNDS: usize = 120;

/// A recursion does not end, or a key is given two new values.
#[derive(Debug)]
pub struct Diverges;

#[derive(Default)]
pub struct Naive {
    declarations: BTreeMap<String, Declaration>,
    relations: BTreeMap<Relation, Vec<Row>>,
    /// With the variables of any loop over rows.
    parameters: BTreeMap<String, Datum>,
    graph: BTreeMap<&'static str, Vec<Row>>,
    /// The most [`Datum::digits`] of any number computed, which tells the types that would be exact.
    pub digits: Cell<u32>,
    /// The rows that may still be looked at, if that is limited. At zero the results are incomplete.
    pub fuel: Cell<Option<usize>>,
}

impl Naive {
    /// Each edge is a source, a target and a weight.
    pub fn new(vertices: &[Datum], edges: &[Row]) -> Self {
        let nodes = vertices.iter().map(|id| vec![id.clone()]).collect();
        let mut naive = Self { graph: [("Node", nodes), ("Edge", edges.to_vec())].into(), ..Self::default() };
        naive.set("unlimited", Datum::Whole(i64::from(i32::MAX) - 1));
        naive.set("N", Datum::Whole(vertices.len() as i64));
        naive
    }

    pub fn set(&mut self, name: &str, value: Datum) {
        self.parameters.insert(format!("${name}"), value);
    }

    /// The sorted rows of each table that has no `iter` column.
    pub fn run(&mut self, program: &str) -> Result<BTreeMap<String, Vec<Row>>, Diverges> {
        self.statements(&parse::parse(program))?;
        let plain = std::mem::take(&mut self.relations).into_iter().filter(|((_, pass), _)| pass.is_none());
        Ok(plain.map(|((name, _), rows)| (name, rows)).collect())
    }

    fn statements(&mut self, statements: &[Statement]) -> Result<(), Diverges> {
        let mut block = Vec::new();
        for statement in statements {
            match statement {
                Statement::Rule(rule)
                    if rule.head.arguments.iter().filter_map(aggregate).all(|it| it.0 != "$replace") =>
                {
                    block.push(rule)
                }
                Statement::Rule(_) | Statement::Then | Statement::Use { .. } | Statement::Rows { .. } => {
                    self.block(std::mem::take(&mut block))?;
                    match statement {
                        Statement::Rule(rule) => self.replace(rule)?,
                        Statement::Use { program, edges, alias } => self.use_on(program, edges, alias)?,
                        Statement::Rows { counter, rows, body } => self.for_rows(counter, rows, body)?,
                        _ => {}
                    }
                }
                Statement::Declare(name, declaration) => self.declare(name, declaration),
                Statement::Default(name, value) => {
                    let value = self.value(value, &Vec::new());
                    self.parameters.entry(format!("${name}")).or_insert(value);
                }
                Statement::Loop { counter, bounds, body, until } => {
                    self.block(std::mem::take(&mut block))?;
                    let mut bounds =
                        bounds.iter().rev().map(|bound| self.value(bound, &Vec::new()).real() as i64);
                    let (end, start) = (bounds.next().unwrap(), bounds.next().unwrap_or(0));
                    self.set(counter, Datum::Whole(start));
                    for pass in start..end {
                        self.statements(body)?;
                        let mut is_done = false;
                        until
                            .iter()
                            .for_each(|until| self.solve(until, &mut Vec::new(), &mut |_| is_done = true));
                        self.set(counter, Datum::Whole(pass + 1));
                        if is_done {
                            break;
                        }
                    }
                }
            }
        }
        self.block(block)
    }

    fn declare(&mut self, name: &str, declaration: &Declaration) {
        self.declarations.insert(name.into(), declaration.clone());
        if declaration.pass.is_none() {
            let mut rows = self.graph.get(name).cloned().unwrap_or_default();
            rows.iter_mut().for_each(|row| row.truncate(declaration.types.len()));
            self.relations.insert((name.into(), None), self.merged(name, &[], rows));
        }
    }

    fn relation(&self, atom: &Atom) -> Relation {
        let pass = self.declarations[&atom.table].pass;
        (atom.table.clone(), pass.map(|column| self.value(&atom.arguments[column], &Vec::new())))
    }

    fn rows(&self, relation: &Relation) -> &[Row] {
        let rows: &[Row] = self.relations.get(relation).map_or(&[], |rows| rows);
        self.fuel.update(|fuel| fuel.map(|fuel| fuel.saturating_sub(rows.len())));
        if self.fuel.get() == Some(0) { &[] } else { rows }
    }

    fn measured(&self, value: Datum) -> Datum {
        self.digits.update(|digits| digits.max(value.digits()));
        value
    }

    /// The relations that `rules` read, directly or not, to write `relation`.
    fn needs(&self, relation: &Relation, rules: &[&Rule]) -> BTreeSet<Relation> {
        let (mut needed, mut pending) = (BTreeSet::new(), vec![relation.clone()]);
        while let Some(next) = pending.pop() {
            let bodies = rules.iter().filter(|rule| self.relation(&rule.head) == next);
            for atom in bodies.flat_map(|rule| &rule.body).flat_map(Literal::atoms) {
                if needed.insert(self.relation(atom)) {
                    pending.push(self.relation(atom));
                }
            }
        }
        needed
    }

    fn block(&mut self, rules: Vec<&Rule>) -> Result<(), Diverges> {
        // A relation and all that it needs is a set that only grows along a dependency, and that
        // the members of one recursion share.
        let mut strata = BTreeMap::<_, (bool, Vec<&Rule>)>::new();
        for &rule in &rules {
            let head = self.relation(&rule.head);
            let mut needed = self.needs(&head, &rules);
            let is_recursive = !needed.insert(head);
            strata.entry((needed.len(), needed)).or_insert((is_recursive, Vec::new())).1.push(rule);
        }
        for (is_recursive, rules) in strata.into_values() {
            let is_settled = |_| !(self.round(&rules) && is_recursive);
            (0..MOST_ROUNDS).map(is_settled).find(|&is_settled| is_settled).ok_or(Diverges)?;
        }
        Ok(())
    }

    /// Runs all rules at once on the rows as they stand, and tells whether any changed.
    fn round(&mut self, rules: &[&Rule]) -> bool {
        let mut grown = BTreeMap::<Relation, (Vec<Row>, Vec<&Atom>)>::new();
        for rule in rules {
            let (head, body) = (&rule.head, &self.passing_nulls(rule));
            let relation = self.relation(head);
            let (rows, heads) =
                grown.entry(relation.clone()).or_insert((self.rows(&relation).to_vec(), Vec::new()));
            heads.push(head);
            let column = |argument: &Expr, bindings: &Bindings| match aggregate(argument) {
                // A score comes before its id, so that rows sort by it.
                Some((_, values)) => values.iter().rev().map(|value| self.value(value, bindings)).collect(),
                None => vec![self.value(argument, bindings)],
            };
            // An atom never looks `_` up, so only the head sees its value.
            let [low, high] = self.declarations[&head.table].range.unwrap_or_default();
            let fills = matches!(&head.arguments[0], Expr::Name(name) if name == "_");
            for value in low..=if fills { high } else { low } {
                self.solve(body, &mut vec![("_", Datum::Whole(value))], &mut |bindings| {
                    rows.push(
                        head.arguments.iter().flat_map(|argument| column(argument, bindings)).collect(),
                    );
                });
            }
        }
        let mut changed = false;
        for (relation, (rows, heads)) in grown {
            let rows = self.merged(&relation.0, &heads, rows);
            changed |= rows != self.rows(&relation);
            self.relations.insert(relation, rows);
        }
        changed
    }

    /// Rows in the table's types and in order, with one for each key.
    fn merged(&self, table: &str, heads: &[&Atom], rows: Vec<Row>) -> Vec<Row> {
        let Declaration { types, multiset, .. } = &self.declarations[table];
        let typed = |row: Row| {
            let ty = |at: usize| types.get(at).map_or("", String::as_str);
            row.iter().enumerate().map(|(at, value)| value.converted(ty(at))).collect()
        };
        let mut rows: Vec<Row> = rows.into_iter().map(typed).collect();
        rows.sort();
        let calls = |head: &&Atom| {
            let call = |(at, argument)| Some((at, aggregate(argument)?.0.to_owned()));
            Vec::from_iter(head.arguments.iter().enumerate().filter_map(call))
        };
        let Some(calls) = heads.iter().map(calls).find(|calls| !calls.is_empty()) else {
            rows.dedup_by(|a, b| !multiset && a == b);
            return rows;
        };
        let finish = |group: &[Row]| {
            let mut row = group[0][..calls[0].0].to_vec();
            for (index, (start, name)) in calls.iter().enumerate() {
                let end = calls.get(index + 1).map_or(group[0].len(), |next| next.0);
                row.extend(self.folded(name, group.iter().map(|row| row[*start..end].to_vec()).collect()));
            }
            row
        };
        rows.chunk_by(|a, b| a[..calls[0].0] == b[..calls[0].0]).map(finish).collect()
    }

    /// One aggregate of a group. Each of `rows` is a value, and what comes with it.
    fn folded(&self, name: &str, mut rows: Vec<Row>) -> Row {
        rows.sort();
        if rows.iter().all(|row| row[0] == Datum::Null) {
            return rows.remove(0);
        }
        rows.retain(|row| row[0] != Datum::Null);
        let values = rows.iter().map(|row| row[0].clone());
        let sum = || values.clone().reduce(|a, b| self.measured(Datum::apply("+", &[a, b]))).unwrap();
        match name {
            "$sum" | "$inc" => vec![sum()],
            "$avg" => vec![Datum::Real(sum().real() / rows.len() as f64)],
            "$count" => vec![Datum::Whole(rows.chunk_by(Row::eq).count() as i64)],
            "$list" => vec![Datum::List(values.collect())],
            "$argmin" => rows[0][1..].to_vec(),
            "$max" => rows.chunk_by(|a, b| a[0] == b[0]).next_back().unwrap()[0].clone(),
            _ => rows[0].clone(),
        }
    }

    fn solve<'a>(
        &self,
        body: &'a [Literal],
        bindings: &mut Bindings<'a>,
        found: &mut dyn FnMut(&Bindings<'a>),
    ) {
        let Some((literal, rest)) = body.split_first() else { return found(bindings) };
        let before = bindings.len();
        match literal {
            _ if let Some((result, call)) = literal.call() => {
                let results = match call.name.as_str() {
                    "$rank" => {
                        self.ranked(call).into_iter().map(|(all, rank)| (all, Datum::Whole(rank))).collect()
                    }
                    _ => Vec::from_iter(self.aggregated(call, bindings).map(|value| (Vec::new(), value))),
                };
                for (own, value) in results {
                    bindings.extend(own);
                    if self.matches(std::slice::from_ref(result), &[value], bindings) {
                        self.solve(rest, bindings, found);
                    }
                    bindings.truncate(before);
                }
            }
            Literal::Present(atom) => {
                for row in self.rows(&self.relation(atom)) {
                    if self.matches(&atom.arguments, row, bindings) {
                        self.solve(rest, bindings, found);
                    }
                    bindings.truncate(before);
                }
            }
            Literal::Absent(atom) => {
                if !self
                    .rows(&self.relation(atom))
                    .iter()
                    .any(|row| self.matches(&atom.arguments, row, bindings))
                {
                    self.solve(rest, bindings, found);
                }
            }
            Literal::Or(alternatives) => {
                let mut distinct = BTreeSet::new();
                for alternative in alternatives {
                    self.solve(alternative, bindings, &mut |all| {
                        let shared = all[before..].iter().filter(|(name, _)| literal.binds(name));
                        distinct.insert(BTreeMap::from_iter(shared.cloned()));
                    });
                }
                for shared in distinct {
                    bindings.extend(shared);
                    self.solve(rest, bindings, found);
                    bindings.truncate(before);
                }
            }
            Literal::Relation(Expr::Name(name), _, Expr::Apply(function, ends)) if function == "$range" => {
                let [start, end] = [0, 1].map(|at| self.value(&ends[at], bindings).real() as i64);
                for number in start..end {
                    bindings.push((name, Datum::Whole(number)));
                    self.solve(rest, bindings, found);
                    bindings.truncate(before);
                }
            }
            Literal::Relation(left, comparison, right) => {
                let right = self.value(right, bindings);
                let holds = match comparison.as_str() {
                    "=" => self.matches(std::slice::from_ref(left), &[right], bindings),
                    _ => self.value(left, bindings).satisfies(comparison, &right),
                };
                if holds {
                    self.solve(rest, bindings, found);
                }
                bindings.truncate(before);
            }
        }
    }

    fn matches<'a>(&self, arguments: &'a [Expr], row: &[Datum], bindings: &mut Bindings<'a>) -> bool {
        arguments.iter().zip(row).all(|(argument, value)| match argument {
            Expr::Name(name) if name == "_" => true,
            Expr::Name(_) if *value == Datum::Null => false,
            Expr::Name(name) | Expr::Passing(name) => match self.lookup(name, bindings) {
                Some(bound) => bound == value,
                None => {
                    bindings.push((name, value.clone()));
                    true
                }
            },
            _ => self.value(argument, bindings) == *value,
        })
    }

    fn lookup<'a>(&'a self, name: &str, bindings: &'a Bindings) -> Option<&'a Datum> {
        match name.as_bytes()[0] {
            b'$' => Some(&self.parameters[name]),
            _ => bindings
                .iter()
                .find(|(bound, _)| *bound == name)
                .map(|(_, value)| value)
                .or(self.parameters.get(name)),
        }
    }

    fn value(&self, expr: &Expr, bindings: &Bindings) -> Datum {
        match expr {
            Expr::Constant(value) => value.clone(),
            Expr::Name(name) | Expr::Passing(name) => {
                self.lookup(name, bindings).unwrap_or_else(|| panic!("{name} is unbound")).clone()
            }
            Expr::Apply(function, arguments)
                if function == "$itemAt" && !matches!(arguments[0], Expr::Name(_)) =>
            {
                let position = self.value(&arguments[1], bindings).real() as usize;
                self.value(&item(&arguments[0], position), bindings)
            }
            Expr::Call(call) => panic!("{} must be assigned to a variable", call.name),
            Expr::If(parts) => {
                let (condition, yes, no) = &**parts;
                let mut holds = false;
                self.solve(std::slice::from_ref(condition), &mut bindings.clone(), &mut |_| holds = true);
                self.value(if holds { yes } else { no }, bindings)
            }
            Expr::Apply(function, arguments) => {
                // A hash has many digits, but is never rounded.
                let measured = |expr: &Expr, value| match expr {
                    Expr::Apply(name, _) if name == "$hash" || name == "$random" => value,
                    _ => self.measured(value),
                };
                let argument = |argument| measured(argument, self.value(argument, bindings));
                measured(expr, Datum::apply(function, &arguments.iter().map(argument).collect::<Vec<_>>()))
            }
        }
    }
}

fn aggregate(argument: &Expr) -> Option<(&str, &[Expr])> {
    match argument {
        Expr::Apply(name, arguments) if name.starts_with('$') => Some((name, arguments)),
        _ => None,
    }
}

/// The expression for one item of some arithmetic on arrays.
fn item(array: &Expr, position: usize) -> Expr {
    let Expr::Apply(function, arguments) = array else { return array.clone() };
    match function.as_str() {
        "$iarray" | "$larray" => arguments[position].clone(),
        "$farray" | "$darray" => Expr::Apply("double".into(), vec![arguments[position].clone()]),
        "+" | "-" | "*" => {
            Expr::Apply(function.clone(), arguments.iter().map(|it| item(it, position)).collect())
        }
        _ => array.clone(),
    }
}

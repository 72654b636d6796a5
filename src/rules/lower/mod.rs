//! From a resolved program to plans. Each write gives a table a new plan, made from its last one.

mod aggregate;
mod block;
mod checks;
mod fill;
mod given;
mod helpers;
mod inputs;
mod loops;
mod outcome;
mod recursion;
mod state;
mod strata;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use self::inputs::{converted, match_in_place};
use self::state::TableState;
use super::check::{self, Conjunction, Context, PassKey, Relation, Source};
use super::program::{CounterId, Item, Names, TableId};
use super::resolve::Program;
use super::syntax::ast::Severity;
use super::table::{Contents, Table};
use super::{Compiled, Environment, Query, settle};
use crate::error::Result;
use crate::plan::{Op, Origin, Plan, Reduction};

struct Lowering<'a> {
    environment: Environment<'a>,
    tables: Vec<Table>,
    compiled: Compiled,
    /// The state of each table that has been read or written.
    states: HashMap<TableId, TableState>,
    written: BTreeSet<TableId>,
    /// The tables that a body tests for having no rows, which is then no mistake.
    optional: BTreeSet<TableId>,
    /// One row for each loop: its counter, in the current pass or after the last.
    counters: HashMap<CounterId, Plan>,
    /// The table of each `error` and `note`.
    messages: BTreeMap<TableId, Severity>,
    /// The savepoints that rows were loaded into, by their table and position, as tables of their own.
    savepoints: HashMap<TableId, HashMap<usize, TableId>>,
    /// The passes that a cell has written, and so emptied first.
    replaced_passes: HashSet<(TableId, PassKey)>,
}

type RelationKey<'a> = (TableId, Option<&'a PassKey>);

/// The relations of the fixpoint that is being built, as its steps read them.
type Recursion<'a> = HashMap<RelationKey<'a>, Plan>;

pub(super) fn lower(program: Program, environment: Environment) -> Result<Compiled> {
    let Program { mut tables, items, named, messages, compiled } = program;
    settle::from_inputs(&items, &mut tables, environment)?;
    check::infer_types(&items, &mut tables, environment);
    let (states, written, optional, counters, savepoints, replaced_passes) = Default::default();
    let mut lowering = Lowering {
        environment,
        tables,
        compiled,
        states,
        written,
        optional,
        counters,
        messages,
        savepoints,
        replaced_passes,
    };
    lowering.items(&items)?;
    lowering.note_unfilled();
    lowering.require_edges_within_graph()?;
    lowering.require_given_vertices()?;
    for id in Vec::from_iter(lowering.messages.keys().copied()) {
        let messages = lowering.stored(id)?;
        lowering.compiled.checks.push(messages);
    }
    for (id, is_inherited) in named {
        if !is_inherited || lowering.written.contains(&id) {
            let outcome = lowering.outcome(id)?;
            lowering.compiled.tables.push(outcome);
        }
    }
    Ok(lowering.compiled)
}

impl Lowering<'_> {
    fn items(&mut self, items: &[Item]) -> Result<()> {
        items.iter().try_for_each(|item| match item {
            Item::Block(rules) => self.block(rules),
            Item::Loop(inner) => self.for_loop(inner),
            Item::Load { table, first_savepoint } => self.load(*table, *first_savepoint),
            Item::RequireVertices(table) => self.require_vertices(*table),
            Item::Import { from, to } => self.import(*from, *to),
            Item::Copy { from, to } => {
                self.stored(*from).map(|rows| self.replace(*to, TableState::new(rows, None)))
            }
            Item::Vertices { nodes, edges, listed } => self.vertices(*nodes, *edges, *listed),
            Item::Replace { table, new, keys } => self.replace_values(*table, *new, *keys),
            Item::Clear { table, was } => {
                let loaded = self.savepoints.remove(was).unwrap_or_default();
                self.savepoints.insert(*table, loaded);
                self.replace(*table, TableState::default());
                Ok(())
            }
            Item::Query(atom, names) => {
                let (table, matches) = check::query(atom, &mut self.context(names))?;
                let table = self.tables[table].clone();
                let rows = self.plan(&matches, table.shown_origin(&atom.span), None)?;
                self.compiled.queries.push(Query { table, rows });
                Ok(())
            }
        })
    }

    fn context<'c>(&'c mut self, names: &'c Names) -> Context<'c> {
        Context {
            environment: self.environment,
            tables: &self.tables,
            names,
            parameters: &mut self.compiled.parameters,
        }
    }

    /// A join on the current plans of its inputs.
    fn plan(
        &mut self,
        conjunction: &Conjunction,
        origin: Origin,
        recursion: Option<&Recursion>,
    ) -> Result<Plan> {
        let mut select = conjunction.select.clone();
        let mut inputs = Vec::new();
        for (read, variables) in conjunction.inputs.iter().zip(conjunction.select.input_variables()) {
            let (input, is_recursive) = match &read.source {
                Source::Counter(counter) => (self.counters[counter].clone(), false),
                Source::Size(table) => (self.size(*table)?, false),
                Source::Distinct(joins) => {
                    let rows = self.union(joins, &Origin::new("or", Some(read.span.clone())), recursion)?;
                    (rows.reduce(Reduction { keys: rows.schema.len(), folds: Vec::new() }), false)
                }
                Source::Passes(table) => (self.stored(*table)?, false),
                Source::Relation(relation) => match recursion.and_then(|it| it.get(&relation.key())) {
                    Some(variable) => (variable.clone(), inputs.len() < select.atoms.len()),
                    None => {
                        if inputs.len() >= select.atoms.len() && variables.iter().all(Option::is_none) {
                            self.optional.insert(relation.table);
                        }
                        (self.read(relation, &read.span)?.unwrap_or_else(|| self.no_rows(relation)), false)
                    }
                },
            };
            if is_recursive {
                match_in_place(&mut select, inputs.len(), &input.schema);
            }
            inputs.push(if is_recursive { input } else { converted(&input, &variables, &select.variables) });
        }
        let counters = conjunction
            .inputs
            .iter()
            .zip(&select.atoms)
            .filter(|(read, _)| matches!(read.source, Source::Counter(_) | Source::Size(_)));
        let fixed = counters.flat_map(|(_, atom)| atom.clone()).collect();
        let running = self.counters.values().filter(|counter| matches!(counter.op, Op::Variable { .. }));
        Ok(Plan::calling(select, inputs, fixed, running.cloned().collect(), origin))
    }

    /// The rows of one or more joins.
    fn union(
        &mut self,
        joins: &[Conjunction],
        origin: &Origin,
        recursion: Option<&Recursion>,
    ) -> Result<Plan> {
        let parts = joins
            .iter()
            .map(|join| self.plan(join, origin.clone(), recursion))
            .collect::<Result<Vec<_>>>()?;
        Ok(Plan::union(parts[0].schema.clone(), parts))
    }

    fn no_rows(&self, relation: &Relation) -> Plan {
        let table = &self.tables[relation.table];
        table.named(&Plan::union(table.row_layout(), Vec::new()))
    }

    /// Notes each table that was read although nothing has ever filled it.
    fn note_unfilled(&mut self) {
        for (id, table) in self.tables.iter().enumerate() {
            let is_empty = self.states.get(&id).is_some_and(TableState::is_empty);
            let is_meant = self.written.contains(&id) || self.optional.contains(&id) && !table.is_view();
            if is_empty && table.contents == Contents::Unwritten && !is_meant {
                self.compiled
                    .notes
                    .push(format!("{} is empty: no graph, input or rule fills it", table.name));
            }
        }
    }
}

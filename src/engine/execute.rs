//! Runs compiled plans. The engine changes only once all of them have succeeded.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use super::{Compiled, Engine, Program, Report, Stats, Table};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::{self, Relation, Shape};
use crate::formats::Graph;
use crate::plan::{Plan, Reduction};
use crate::rules;
use crate::storage::{Batch, Value};

/// What a successful run has to hand over.
struct Results {
    /// The rows of each table that the program wrote, in its order.
    tables: Vec<Relation>,
    merged: HashSet<Arc<str>>,
    report: Report,
}

impl Engine {
    /// Runs a compiled program with the parameters as they are now.
    pub fn execute(&mut self, compiled: &Compiled) -> Result<Report> {
        let compiled = match self.can_reuse(&compiled.plans, &compiled.program) {
            true => compiled,
            false => &self.compile(compiled.program.clone())?,
        };
        self.check_destinations(compiled, &[])?;
        let Results { tables, merged, report } = self.on_workers(|| match self.compute(compiled) {
            // A GPU that is lost with results on it takes no more work, so the CPU does it all again.
            Err(error) if error.kind() == ErrorKind::Device => self.compute(compiled),
            outcome => outcome,
        })?;
        let program = &compiled.plans.program;
        for name in &program.dropped {
            self.catalog.remove(name);
            self.stored.remove(name);
        }
        let written = program.tables.iter().filter(|outcome| outcome.rows.is_some());
        self.stored.extend(written.map(|outcome| outcome.table.name.clone()).zip(tables));
        self.catalog
            .extend(program.tables.iter().map(|outcome| (outcome.table.name.clone(), outcome.table.clone())));
        self.merged = merged;
        if let Some(session) = compiled.plans.script.as_ref().and_then(|script| script.session.clone()) {
            self.session = session;
        }
        self.runs += 1;
        Ok(report)
    }

    fn compute(&self, Compiled { program: given, plans, seconds }: &Compiled) -> Result<Results> {
        let (program, started) = (&plans.program, Instant::now());
        let mut environment = self.environment(program.parameters.bind(&self.arguments, self.matrix())?);
        let mut merged = self.merged.clone();
        for load in &program.loads {
            let rows = self.read_load(&load.table, given, &environment, &mut merged)?;
            environment.tables.insert(load.scan.clone(), rows.into());
        }
        plans.script.iter().try_for_each(|script| script.read_inputs(&mut environment))?;
        self.refuse_sums_of_merged_rows(program, &merged)?;
        for table in &program.unfilled {
            self.monitor().note(&format!("{table} is empty: no graph, input or rule fills it"));
        }
        let (loaded, copied_before) = (Instant::now(), self.hardware.copy_seconds());

        let roots: Vec<Plan> = plans.roots().map(|(_, plan)| plan.clone()).collect();
        let tables = self.catalog.values().chain(program.tables.iter().map(|outcome| &outcome.table));
        let key_ranges = tables.filter_map(rules::Table::key_range).collect();
        let exec::Outcome { relations: mut tables, operators, traffic } =
            self.hardware.execute(&roots, key_ranges, &environment)?;
        tables.iter().try_for_each(fetch)?;
        let answers = tables.split_off(tables.len() - program.queries.len());
        let answer = |(query, rows): (&rules::Query, &Relation)| {
            Table::new(&query.table, rows.batch()?, &self.workers)
        };
        let copied = self.hardware.copy_seconds();
        let mut report = Report {
            answers: program.queries.iter().zip(&answers).map(answer).collect::<Result<_>>()?,
            last_table: program.last.as_deref().map(str::to_owned),
            stats: Stats {
                load_seconds: (loaded - started).as_secs_f64(),
                compile_seconds: *seconds,
                run_seconds: loaded.elapsed().as_secs_f64(),
                upload_seconds: copied.0 - copied_before.0,
                read_back_seconds: copied.1 - copied_before.1,
                write_seconds: 0.0,
                traffic,
                operators,
            },
        };
        if let Some(script) = &plans.script {
            let started = Instant::now();
            self.check_graph()?;
            self.carry_out(script, &program.tables, &tables, &mut report.answers)?;
            report.stats.write_seconds = started.elapsed().as_secs_f64();
            report.stats.load_seconds += script.scan_seconds;
            report.stats.compile_seconds -= script.scan_seconds;
        }
        Ok(Results { tables, merged, report })
    }

    /// The rows of a table of the catalog, in the columns that users see.
    pub(super) fn present(&self, table: &rules::Table) -> Result<Batch> {
        let plan = table.present(&table.stored_rows(self.matrix())?);
        let (rows, _) = exec::execute(&[plan], &self.environment(HashMap::new()))?;
        rows[0].batch()
    }

    fn environment(&self, parameters: HashMap<Arc<str>, Value>) -> exec::Environment {
        exec::Environment {
            graph: self.matrix().cloned(),
            tables: self.stored.clone(),
            parameters,
            kernels: self.hardware.kernels(self.monitor()),
            monitor: self.monitor().clone(),
            memory: self.hardware.memory,
        }
    }

    /// All inputs of one table. `merged` comes to say whether it has lost repeats unasked.
    fn read_load(
        &self,
        table: &rules::Table,
        program: &Program,
        environment: &exec::Environment,
        merged: &mut HashSet<Arc<str>>,
    ) -> Result<Batch> {
        let mut inputs =
            program.inputs.iter().filter(|(name, _)| *name == table.name).map(|(_, input)| input);
        let parts: Vec<Batch> =
            inputs.clone().map(|input| input.read(table, self.monitor())).collect::<Result<_>>()?;
        let (types, earlier) =
            (table.types(), self.catalog.get(&table.name).filter(|_| !program.request.fresh_scope));
        let bag = Batch::concat(&types, &parts)?;
        if table.multiset {
            return Ok(bag);
        }
        let distinct = |bag: &Batch| exec::reduce::run(&Reduction::distinct(types.len()), bag, environment);
        let set = distinct(&bag)?;
        let earlier = earlier.map_or(Ok(Batch::empty(&types)), |earlier| self.present(earlier))?;
        let new_rows = match earlier.rows {
            0 => set.rows,
            rows => {
                distinct(&Batch::concat(&types, &[earlier.clone(), set.clone()])?)?.rows.saturating_sub(rows)
            }
        };
        let repeats = bag.rows - new_rows;
        if repeats > 0 {
            let noun = if repeats == 1 { "row" } else { "rows" };
            self.monitor().note(&format!("{}: merged {repeats} repeated {noun}", table.name));
        }
        if repeats > 0 && !inputs.all(|input| input.settles_repeats()) {
            merged.insert(table.name.clone());
        } else if earlier.rows == 0 {
            merged.remove(&table.name);
        }
        Ok(set)
    }

    /// Two equal payments must not become one unless the user says so.
    fn refuse_sums_of_merged_rows(
        &self,
        program: &rules::Compiled,
        merged: &HashSet<Arc<str>>,
    ) -> Result<()> {
        const CHOICES: &str = "`--repeats sum` to count every repeat, or `--repeats merge` to count it once";
        for (input, span) in &program.summed {
            let (what, help) = match input {
                rules::Input::Graph if self.graph.as_ref().is_some_and(Graph::had_repeats) => {
                    ("the graph", format!("read or convert the original file with {CHOICES}"))
                }
                rules::Input::Loaded(table) if merged.contains(table) => {
                    (&**table, format!("declare {table} as a `multiset`, or load it with {CHOICES}"))
                }
                _ => continue,
            };
            let message =
                format!("this adds up values of {what}, whose input had repeated rows that were merged");
            return Err(Error::data(message).at(span).with_help(help));
        }
        Ok(())
    }
}

/// Brings a result into host memory, where it outlives its device.
fn fetch(relation: &Relation) -> Result<()> {
    match relation.shape() {
        Shape::Vertices { table, .. } => table.fetch(),
        Shape::Passes(passes) => passes.kept.iter().try_for_each(|(_, pass)| fetch(pass)),
        Shape::Rows(_) | Shape::Graph(_) | Shape::Growing(_) => Ok(()),
    }
}

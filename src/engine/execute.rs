//! Runs compiled plans. The engine changes only once all of them have succeeded.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Instant;

use super::weights::sums_of_weights;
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
        self.check_destinations(compiled, &[], &[])?;
        let Results { tables, merged, report } = self.despite_a_lost_device(|| self.compute(compiled))?;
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
        environment.lasting = plans.reuse.lasting.clone();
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
        let load_seconds = started.elapsed().as_secs_f64();

        let roots: Vec<Plan> = plans.roots().map(|(_, plan)| plan.clone()).collect();
        let tables = self.catalog.values().chain(program.tables.iter().map(|outcome| &outcome.table));
        let key_ranges = tables.filter_map(rules::Table::key_range).collect();
        let (mut tables, stats) = self.run_plans(&roots, key_ranges, &environment)?;
        let answers = tables.split_off(tables.len() - program.queries.len());
        let answer = |(query, rows): (&rules::Query, &Relation)| {
            Table::new(&query.table, rows.batch()?, &self.workers)
        };
        let mut report = Report {
            answers: program.queries.iter().zip(&answers).map(answer).collect::<Result<_>>()?,
            last_table: program.last.as_deref().map(str::to_owned),
            stats: Stats {
                load_seconds,
                compile_seconds: *seconds,
                run_seconds: started.elapsed().as_secs_f64() - load_seconds,
                ..stats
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

    /// Runs `work` on this engine's threads. A GPU that is lost with results on it takes no more
    /// work, so the CPU then does it all again.
    pub(super) fn despite_a_lost_device<T: Send>(&self, work: impl Fn() -> Result<T> + Send) -> Result<T> {
        self.on_workers(move || match work() {
            Err(error) if error.kind() == ErrorKind::Device => work(),
            outcome => outcome,
        })
    }

    /// The value of each of `roots`, in host memory, and the statistics of just that.
    pub(super) fn run_plans(
        &self,
        roots: &[Plan],
        key_ranges: Vec<RangeInclusive<i64>>,
        environment: &exec::Environment,
    ) -> Result<(Vec<Relation>, Stats)> {
        let (started, copied_before) = (Instant::now(), self.hardware.copy_seconds());
        let exec::Outcome { relations, operators, traffic } =
            self.hardware.execute(roots, key_ranges, environment)?;
        relations.iter().try_for_each(fetch)?;
        let copied = self.hardware.copy_seconds();
        let stats = Stats {
            load_seconds: 0.0,
            compile_seconds: 0.0,
            run_seconds: started.elapsed().as_secs_f64(),
            upload_seconds: copied.0 - copied_before.0,
            read_back_seconds: copied.1 - copied_before.1,
            write_seconds: 0.0,
            traffic,
            operators,
        };
        Ok((relations, stats))
    }

    /// The rows of a table of the catalog, in the columns that users see.
    pub(super) fn present(&self, table: &rules::Table) -> Result<Batch> {
        let plan = table.present(&table.stored_rows(self.matrix())?);
        let (rows, _) = exec::execute(&[plan], &self.environment(HashMap::new()))?;
        rows[0].batch()
    }

    pub(super) fn environment(&self, parameters: HashMap<Arc<str>, Value>) -> exec::Environment {
        exec::Environment {
            graph: self.matrix().cloned(),
            tables: self.stored.clone(),
            lasting: Vec::new(),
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
        for (input, span) in &program.summed {
            match input {
                rules::Input::Graph if self.graph_had_repeats() => return Err(sum_of_merged_edges().at(span)),
                rules::Input::Loaded(table) if merged.contains(table) => {
                    let remedy = format!("declare {table} as a `multiset`, or load it");
                    return Err(sum_of_merged_rows(table, &remedy).at(span));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn refuse_sums_of_merged_weights(&self, roots: &[Plan]) -> Result<()> {
        let is_refused = self.graph_had_repeats() && !sums_of_weights(roots).is_empty();
        if is_refused { Err(sum_of_merged_edges()) } else { Ok(()) }
    }

    fn graph_had_repeats(&self) -> bool {
        self.graph.as_ref().is_some_and(Graph::had_repeats)
    }
}

fn sum_of_merged_edges() -> Error {
    sum_of_merged_rows("the graph", "read or convert the original file")
}

fn sum_of_merged_rows(input: &str, remedy: &str) -> Error {
    Error::data(format!("this adds up values of {input}, whose input had repeated rows that were merged"))
        .with_help(format!(
            "{remedy} with `--repeats sum` to count every repeat, or `--repeats merge` to count it once"
        ))
}

/// Brings a result into host memory, where it outlives its device.
fn fetch(relation: &Relation) -> Result<()> {
    match relation.shape() {
        Shape::Vertices { table, .. } => table.fetch(),
        Shape::Passes(passes) => passes.kept.iter().try_for_each(|(_, pass)| fetch(pass)),
        Shape::Rows(_) | Shape::Graph(_) | Shape::Growing(_) => Ok(()),
    }
}

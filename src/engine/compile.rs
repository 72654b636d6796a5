//! From a program to optimized plans, which are kept for as long as they fit the engine.

use std::cell::RefCell;
use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use super::program::{Request, Wanted};
use super::reuse::TableVersion;
use super::script::Script;
use super::settle::EarlyInputs;
use super::{Engine, Program, SortKey, no_such_table, table};
use crate::algorithms;
use crate::error::{Error, Result};
use crate::optimize::{self, Known, Log};
use crate::plan::Plan;
use crate::rules;

/// More statements than a caller's loop is likely to cycle through.
const CACHED_PLANS: usize = 64;

/// A program that is ready for [`Engine::execute`], any number of times and with any parameter values.
///
/// If the engine's graph, functions or declarations change, or a parameter's type does, it is
/// compiled again as it runs.
#[derive(Clone)]
pub struct Compiled {
    pub(super) program: Program,
    pub(super) plans: Arc<Plans>,
    pub(super) seconds: f64,
}

impl Compiled {
    /// The program as it was given.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Refuses a key that is no column of some table or answer that the program is to give, before
    /// the time is spent on it.
    pub fn check_sort_keys(&self, keys: &[SortKey]) -> Result<()> {
        let Plans { program, script, .. } = &*self.plans;
        let shown: Vec<&rules::Table> = match (&self.program.request.wanted, script) {
            (Wanted::Tables(names), _) => program
                .tables
                .iter()
                .map(|kept| &kept.table)
                .filter(|table| names.contains(&table.name))
                .collect(),
            (_, Some(script)) => script.dumps(&program.queries).collect(),
            (_, None) => {
                let queries = program.queries.iter().map(|query| &query.table);
                program.tables.iter().map(|kept| &kept.table).chain(queries).collect()
            }
        };
        let check = |table: &rules::Table| {
            let columns = table.names();
            keys.iter().try_for_each(|key| table::position(&table.name, &columns, &key.column).map(drop))
        };
        shown.into_iter().try_for_each(check)
    }

    /// Refuses a name that is no parameter of the program, as a misspelt one would leave a default in force.
    pub fn require_parameters<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let mut known = self.parameters();
        let Some(name) = names.into_iter().find(|name| !known.iter().any(|known| known == name)) else {
            return Ok(());
        };
        known.retain(|name| !rules::OF_GRAPH.contains(&name.as_str()));
        let help = match known[..] {
            [] => "it has no parameters".to_owned(),
            _ => format!("its parameters are {}", known.join(", ")),
        };
        Err(Error::program(format!("the program has no parameter `{name}`")).with_help(help))
    }

    /// The names of the parameters that the program has.
    pub fn parameters(&self) -> Vec<String> {
        self.plans.program.parameters.names().iter().map(ToString::to_string).collect()
    }
}

pub(super) struct Plans {
    basis: Basis,
    /// Less the tables and queries that are not wanted, and with the plans of the rest optimized.
    pub program: rules::Compiled,
    /// Those plans as they were before, in the order of [`roots`](Self::roots).
    pub as_written: Vec<Plan>,
    pub script: Option<Script>,
    pub early: EarlyInputs,
    pub rewrites: Vec<String>,
    /// The stored tables that the plans read.
    pub scanned: Vec<TableVersion>,
    /// Those that they count on to be the same in the next run.
    pub invariant: Vec<Arc<str>>,
    /// The number of runs before they were compiled.
    pub runs_before: u64,
}

/// What plans were compiled from.
struct Basis {
    request: Request,
    loads: Vec<(Arc<str>, bool)>,
    era: Arc<()>,
}

/// Recent plans, newest first. A new graph or function starts a new cache.
#[derive(Default)]
pub(super) struct PlanCache {
    recent: VecDeque<Arc<Plans>>,
    /// Its address tells this cache's plans from those of any other.
    era: Arc<()>,
    pub properties: super::repeats::PropertyTables,
}

impl Plans {
    /// Whether they hold rows that were read as they were compiled, which any run may change.
    fn hold_inputs(&self) -> bool {
        self.script.is_some() || !self.early.is_empty()
    }

    /// Each plan with its name: the rows to keep, the queries, and then the checks.
    pub fn roots(&self) -> impl Iterator<Item = (&str, &Plan)> {
        let kept = self.program.kept().map(|(table, rows)| (&*table.stored_as, rows));
        let queries = self.program.queries.iter().map(|query| (&*query.table.name, &query.rows));
        kept.chain(queries).chain(self.program.checks.iter().map(|check| ("check", check)))
    }
}

impl Engine {
    /// Checks and optimizes a program without running it. Parameters with no default must be set.
    pub fn compile(&mut self, program: impl Into<Program>) -> Result<Compiled> {
        let (program, started) = (program.into(), Instant::now());
        let recent = &self.plans.recent;
        let earlier = recent.iter().find(|plans| plans.basis.request == program.request);
        let invariant = earlier.map(|plans| self.unchanged_tables(plans)).unwrap_or_default();
        let cached = recent.iter().position(|plans| self.can_reuse(plans, &program));
        let plans = match cached.map(|at| &recent[at]) {
            Some(plans) if invariant.is_empty() || !plans.invariant.is_empty() => plans.clone(),
            _ => {
                let mut plans =
                    self.on_threads(|| self.plan(&program, invariant.clone(), EarlyInputs::default()))?;
                if self.widen_stored(&plans.program.loads, &plans.early)? {
                    plans = self.on_threads(|| self.plan(&program, invariant, plans.early))?;
                }
                let plans = Arc::new(plans);
                if !plans.hold_inputs() && plans.program.used_files.is_empty() {
                    self.plans.recent.remove(cached.unwrap_or(CACHED_PLANS - 1));
                    self.plans.recent.push_front(plans.clone());
                }
                plans
            }
        };
        Ok(Compiled { program, plans, seconds: started.elapsed().as_secs_f64() })
    }

    pub(super) fn can_reuse(&self, plans: &Plans, program: &Program) -> bool {
        let Basis { request, loads, era } = &plans.basis;
        Arc::ptr_eq(era, &self.plans.era)
            && *request == program.request
            && *loads == program.loads()
            && plans
                .program
                .catalog_reads
                .iter()
                .all(|(name, table)| self.catalog.get(name) == table.as_ref())
            && (!plans.hold_inputs() || plans.runs_before == self.runs)
            && plans.program.parameters.fits(&self.arguments, self.bound())
    }

    pub(super) fn plan(
        &self,
        program: &Program,
        invariant: Vec<Arc<str>>,
        early: EarlyInputs,
    ) -> Result<Plans> {
        let early = RefCell::new(early);
        let basis =
            Basis { request: program.request.clone(), loads: program.loads(), era: self.plans.era.clone() };
        let (mut program, script) = if program.is_myrial() {
            let (mut program, script) = self.translate_myrial(program)?;
            let outputs = self.output_queries(&mut program, &basis.request)?;
            program.queries.extend(outputs);
            (program, Some(script))
        } else {
            let mut program =
                self.translate_rules(&basis, &|table| self.input_types(table, program, &early))?;
            let outputs = self.output_queries(&mut program, &basis.request)?;
            self.keep_wanted(&mut program, &basis.request)?;
            program.queries.extend(outputs);
            self.spare_loaded_rows(&mut program, &basis)?;
            drop_absent_inputs(&mut program);
            (program, None)
        };
        let invariant = if invariant.is_empty() { self.tables_read_by_a_pass(&program) } else { invariant };
        let roots: Vec<&mut Plan> = program.plans_mut().collect();
        let as_written: Vec<Plan> = roots.iter().map(|root| Plan::clone(root)).collect();
        let (optimized, rewrites) = self.rewrite(&as_written, &invariant);
        roots.into_iter().zip(optimized).for_each(|(root, optimized)| *root = optimized);
        let scanned =
            self.scanned_tables(&as_written).map(|(name, rows)| (name.clone(), rows.identity())).collect();
        Ok(Plans {
            basis,
            program,
            as_written,
            script,
            early: early.into_inner(),
            rewrites,
            scanned,
            invariant,
            runs_before: self.runs,
        })
    }

    fn translate_rules(
        &self,
        Basis { request, loads, .. }: &Basis,
        input_types: rules::InputTypes,
    ) -> Result<rules::Compiled> {
        let environment = rules::Environment {
            catalog: &self.catalog,
            graph: self.bound(),
            arguments: &self.arguments,
            functions: &self.functions,
            bundled: |name| algorithms::find(name).map(|algorithm| algorithm.text),
            loads,
            input_types,
            fresh_scope: request.fresh_scope,
            cell: request.cell(),
        };
        rules::compile(request.source(), environment)
    }

    fn keep_wanted(&self, program: &mut rules::Compiled, request: &Request) -> Result<()> {
        let wanted: Vec<Arc<str>> = match &request.wanted {
            Wanted::Everything if !request.fresh_scope => return Ok(()),
            Wanted::Everything => {
                let written = program.tables.iter().filter(|outcome| outcome.rows.is_some());
                written.map(|outcome| outcome.table.name.clone()).collect()
            }
            Wanted::Result => program.last.iter().filter(|_| program.queries.is_empty()).cloned().collect(),
            Wanted::Tables(names) => {
                program.queries.clear();
                names.clone()
            }
        };
        let own = || program.tables.iter().map(|outcome| &*outcome.table.name);
        let declared: HashSet<&str> = own().collect();
        let is_known = |name: &Arc<str>| declared.contains(&**name) || self.catalog.contains_key(name);
        if let Some(unknown) = wanted.iter().find(|name| !is_known(name)) {
            return Err(no_such_table(unknown, own().chain(self.tables())));
        }
        let wanted: HashSet<Arc<str>> = wanted.into_iter().collect();
        // A table that a fresh scope only declares stands for the engine's own, if there is one.
        program.tables.retain(|rules::Outcome { table, rows, .. }| {
            wanted.contains(&table.name) && (rows.is_some() || !self.catalog.contains_key(&table.name))
        });
        program.last.take_if(|last| !wanted.contains(last));
        Ok(())
    }

    /// A result of a fresh scope replaces the engine's table of its name, but never loaded rows.
    fn spare_loaded_rows(&self, program: &mut rules::Compiled, basis: &Basis) -> Result<()> {
        for rules::Outcome { table, .. } in program.tables.iter().filter(|_| basis.request.fresh_scope) {
            let (name, earlier) = (&table.name, self.catalog.get(&table.name));
            program.catalog_reads.insert(name.clone(), earlier.cloned());
            let has_input = basis.loads.iter().any(|(loaded, _)| loaded == name);
            // A changed graph is where the program started from.
            let is_graph = self.bound().is_some() && rules::VIEWS.contains(&&**name);
            if earlier.is_some_and(rules::Table::has_loaded_rows) && !has_input && !is_graph {
                let error =
                    Error::program(format!("this would replace the rows that were loaded into `{name}`"));
                let help = format!("give them to the program as an input, or `drop {name}.` first");
                return Err(error.in_file(&*basis.request.name).with_help(help));
            }
        }
        Ok(())
    }

    /// An optimized plan for each of `roots`, and the rewrites that fired.
    pub(super) fn rewrite(&self, roots: &[Plan], invariant: &[Arc<str>]) -> (Vec<Plan>, Vec<String>) {
        let rewrite = if self.hardware.specialize { optimize::optimize } else { optimize::normalize };
        let (known, log) = (Known { facts: self.facts(), invariant }, Log::default());
        (rewrite(&Plan::erased(&Self::without_idle_repeats(roots)), known, &log), log.into_entries())
    }
}

/// The checks on such inputs go too.
fn drop_absent_inputs(program: &mut rules::Compiled) {
    let roots = Vec::from_iter(program.plans_mut().map(|root| root.clone()));
    let (results, checks) = roots.split_at(roots.len() - program.checks.len());
    let simpler = optimize::drop_absent_inputs(results, checks);
    program.plans_mut().zip(simpler).for_each(|(root, simpler)| *root = simpler);
    program.checks.retain(|check| !check.branches().is_empty());
}

//! The inside of a query: its sources, and what happens to each of their matches.

use std::ops::Range;
use std::sync::Arc;

use super::aggregate::Aggregate;
use super::{Lowering, columns, null};
use crate::error::Result;
use crate::myrial::Relation;
use crate::plan::{Accumulation, Draw, Expr, Function, Plan, Select, Step};
use crate::storage::Type;
use crate::syntax::Name;

/// Every value of a query is a variable in one numbering. The listed sources' columns come first.
#[derive(Default)]
pub(super) struct Body {
    pub variables: Vec<Type>,
    pub sources: Vec<Source>,
    /// The names of the listed sources' columns.
    pub names: Vec<String>,
    pub stages: Vec<Stage>,
    /// Each with the variables of its results.
    pub aggregates: Vec<(Aggregate, Range<usize>)>,
    /// The condition on the rows of the aggregate that is being added.
    pub only_where: Option<Expr>,
}

pub(super) struct Source {
    pub alias: Arc<str>,
    pub relation: Relation,
    pub columns: Range<usize>,
    pub is_unboxed: bool,
}

pub(super) enum Stage {
    Step(Step),
    Random(usize),
    /// A stateful `apply`. Its `keys` are set later, to the number of columns that pass through.
    Apply {
        machine: Accumulation,
        arguments: Vec<Expr>,
        state: Range<usize>,
    },
}

impl Stage {
    pub fn exprs(&self) -> Vec<&Expr> {
        match self {
            Self::Step(step) => step.expr().into_iter().collect(),
            Self::Random(_) => Vec::new(),
            Self::Apply { arguments, .. } => arguments.iter().collect(),
        }
    }
}

impl Body {
    pub fn new_variables(&mut self, types: impl IntoIterator<Item = Type>) -> Range<usize> {
        let first = self.variables.len();
        self.variables.extend(types);
        first..self.variables.len()
    }

    pub fn variable(&self, variable: usize) -> Expr {
        Expr::Variable(variable, self.variables[variable].clone())
    }

    pub fn values(&self, variables: impl IntoIterator<Item = usize>) -> Vec<Expr> {
        variables.into_iter().map(|variable| self.variable(variable)).collect()
    }

    /// Adds a source of the `from` clause.
    pub fn list_source(&mut self, alias: Arc<str>, relation: Relation) {
        self.names = columns::unique(self.names.iter().chain(&relation.names).cloned().map(Some));
        self.add_source(alias, relation, false);
    }

    pub fn add_source(&mut self, alias: Arc<str>, relation: Relation, is_unboxed: bool) -> usize {
        let columns = self.new_variables(relation.plan.schema.clone());
        self.sources.push(Source { alias, relation, columns, is_unboxed });
        self.sources.len() - 1
    }

    pub fn find_source(&self, alias: &str) -> Option<usize> {
        self.sources.iter().position(|source| &*source.alias == alias)
    }

    /// A source's column, and its name there.
    pub fn column_of(&self, source: usize, column: &Name) -> Result<(Expr, String)> {
        let Source { relation, columns, .. } = &self.sources[source];
        let position = columns::position(&relation.names, column)?;
        Ok((self.variable(columns.start + position), relation.names[position].clone()))
    }

    /// What its own source calls the column that a variable stands for.
    pub fn name_in_source(&self, variable: usize) -> Option<&String> {
        let source = self.sources.iter().find(|source| source.columns.contains(&variable))?;
        source.relation.names.get(variable - source.columns.start)
    }

    pub fn is_result(&self, variable: usize) -> bool {
        self.aggregates.iter().any(|(_, results)| results.contains(&variable))
    }

    pub fn reads_results(&self, expr: &Expr) -> bool {
        expr.variables().into_iter().any(|variable| self.is_result(variable))
    }

    /// A select over this body's variables, which are named after the columns that they stand for.
    pub fn select(&self, atoms: Vec<Vec<usize>>, steps: Vec<Step>, output: Vec<Expr>) -> Select {
        let name = |variable: usize| self.names.get(variable).or(self.name_in_source(variable));
        let names = (0..self.variables.len()).map(|variable| Some(name(variable)?.as_str().into())).collect();
        Select { variables: self.variables.clone(), atoms, steps, output, names }
    }

    /// Whether there is certain to be exactly one match.
    pub fn is_single(&self) -> bool {
        self.sources.iter().all(|source| source.relation.is_single)
            && !self.stages.iter().any(|stage| matches!(stage, Stage::Step(_)))
    }

    /// Keeps the matches of the listed sources where a condition holds. A column whose nulls that rules out
    /// is no longer optional, so that a join on it is an ordinary one.
    pub fn restricted(mut self, condition: impl Fn(&mut Self) -> Result<Expr>) -> Result<Self> {
        let mut test = condition(&mut self)?;
        let present = null::present_under(&test);
        if !present.is_empty() {
            for Source { alias, mut relation, columns, .. } in
                std::mem::take(&mut self).sources.into_iter().filter(|it| !it.is_unboxed)
            {
                let own = present.iter().filter(|it| columns.contains(it)).map(|it| it - columns.start);
                relation.plan = relation.plan.without_nulls(own);
                self.list_source(alias, relation);
            }
            test = condition(&mut self)?;
        }
        self.filter(&test);
        Ok(self)
    }

    pub fn filter(&mut self, condition: &Expr) {
        if let Some((Function::And, parts)) = condition.as_call() {
            return parts.iter().for_each(|part| self.filter(part));
        }
        // A random number materializes the join, so conditions go ahead of it where they can.
        let is_early = |stage: &Stage| matches!(stage, Stage::Step(_));
        let reads_a_draw =
            |stage: &Stage| matches!(stage, Stage::Random(drawn) if condition.variables().contains(drawn));
        let place = match condition.can_fail() || self.stages.iter().any(reads_a_draw) {
            true => self.stages.len(),
            false => self.stages.iter().take_while(|stage| is_early(stage)).count(),
        };
        self.stages.insert(place, Stage::Step(Step::Filter(condition.clone())));
    }
}

impl Source {
    pub fn atom(&self) -> (Vec<usize>, Plan) {
        (self.columns.clone().collect(), self.relation.plan.clone())
    }
}

impl Lowering<'_> {
    /// `output` for each match that passes the stages, of the sources that `is_joined` accepts.
    pub(super) fn matches(
        &self,
        body: &Body,
        is_joined: impl Fn(&Source) -> bool,
        output: Vec<Expr>,
    ) -> Plan {
        let sources = body.sources.iter().filter(|source| is_joined(source));
        let (mut atoms, mut inputs): (Vec<_>, Vec<_>) = sources.map(Source::atom).unzip();
        let mut steps = Vec::new();
        for stage in &body.stages {
            if let Stage::Step(step) = stage {
                steps.push(step.clone());
                continue;
            }
            let mut bound: Vec<usize> =
                atoms.concat().into_iter().chain(steps.iter().filter_map(Step::binds)).collect();
            let output =
                body.values(bound.clone()).into_iter().chain(stage.exprs().into_iter().cloned()).collect();
            let rows = Plan::select(body.select(atoms, std::mem::take(&mut steps), output), inputs);
            let extended = match stage {
                Stage::Apply { machine, state, .. } => {
                    let rows = rows.accumulate(Accumulation { keys: bound.len(), ..machine.clone() });
                    bound.extend(state.clone());
                    rows
                }
                Stage::Random(drawn) => {
                    bound.push(*drawn);
                    self.draw(Draw::Column, rows)
                }
                Stage::Step(_) => rows,
            };
            (atoms, inputs) = (vec![bound], vec![extended.with_origin(self.origin.clone())]);
        }
        Plan::select(body.select(atoms, steps, output), inputs)
    }
}

//! Lowers a block of rules, a stratum at a time.

use std::collections::{BTreeSet, HashMap};

use super::aggregate::{folds_nulls, reduce};
use super::recursion::Members;
use super::strata::{Definition, stratify};
use super::{Lowering, Recursion, RelationKey};
use crate::error::Result;
use crate::plan::{Op, Origin, Plan, Reduction, Scope};
use crate::rules::aggregate::Aggregate;
use crate::rules::check::{self, Base, Relation, Rule};
use crate::rules::program;
use crate::syntax::refuse;

/// A relation that a stratum writes.
struct Target<'a> {
    relation: &'a Relation,
    rules: &'a [&'a Rule],
    /// The block's rules as they were written.
    block: &'a [program::Rule],
    aggregate: Option<Aggregate>,
    origin: Origin,
}

/// The targets of a stratum, by their relations.
type Stratum<'a> = HashMap<RelationKey<'a>, &'a Target<'a>>;

impl Lowering<'_> {
    pub(super) fn block(&mut self, block: &[program::Rule]) -> Result<()> {
        let check = |(position, rule): (usize, &program::Rule)| {
            check::rule(&rule.syntax, position, &mut self.context(&rule.names))
        };
        let checked = block.iter().enumerate().map(check).collect::<Result<Vec<_>>>()?;
        let rules = Vec::from_iter(checked.into_iter().flatten());
        for stratum in stratify(&rules)? {
            let targets =
                stratum.iter().map(|rules| self.target(rules, block)).collect::<Result<Vec<_>>>()?;
            let stratum: Stratum = targets.iter().map(|target| (target.relation.key(), target)).collect();
            let plans = match &targets[..] {
                [only] if only.rules.iter().all(|rule| !is_recursive(rule, &stratum)) => {
                    vec![self.direct(only, &stratum)?]
                }
                _ => self.fixpoint(&targets, &stratum)?,
            };
            for (target, plan) in targets.iter().zip(plans) {
                self.write(target.relation, plan, &target.rules[0].span)?;
            }
        }
        let written: BTreeSet<_> = rules.iter().map(|rule| rule.head.table).collect();
        written.into_iter().try_for_each(|table| self.stored(table).map(drop))
    }

    fn target<'a>(&mut self, rules: &'a Definition<'a>, block: &'a [program::Rule]) -> Result<Target<'a>> {
        let (relation, span) = (&rules[0].head, &rules[0].span);
        let table = &mut self.tables[relation.table];
        // A pass is a relation of its own. One with a literal number can be recognised in later blocks.
        let literal =
            relation.pass.as_ref().filter(|pass| pass.key.base == Base::Zero).map(|pass| pass.key.offset);
        let mut aggregate = table.aggregates.get(&None).or(table.aggregates.get(&literal)).cloned();
        for rule in rules {
            if let Some(own) = &rule.aggregate {
                table.require_same(aggregate.get_or_insert_with(|| own.clone()), own, &rule.span)?;
            }
        }
        if let (Some(aggregate), Some(_)) = (&aggregate, literal) {
            table.aggregates.insert(literal, aggregate.clone());
        }
        let origin = table.row_origin(span);
        Ok(Target { relation, rules, block, aggregate, origin })
    }

    /// The rows that a relation already has, and those of its rules that `stratum` does not feed.
    fn seeds(&mut self, target: &Target, stratum: &Stratum) -> Result<Plan> {
        let earlier = self.read(target.relation, &target.rules[0].span)?;
        let mut parts = Vec::from_iter(earlier.filter(|_| !self.replaces(target.relation)));
        let (mut rules, whole) = self.bodies(target, stratum, false)?;
        for rule in &whole {
            parts.push(self.rule(rule, None)?);
        }
        parts.extend(self.take_facts(target.relation.table, &mut rules));
        for rule in rules {
            parts.push(self.rule(rule, None)?);
        }
        Ok(Plan::union(self.tables[target.relation.table].row_layout(), parts))
    }

    /// A relation's recursive rules, or else its others. Where matches are counted, the branches of an `or`
    /// become one rule again, and those come second.
    fn bodies<'a>(
        &mut self,
        target: &Target<'a>,
        stratum: &Stratum,
        recursive: bool,
    ) -> Result<(Vec<&'a Rule>, Vec<Rule>)> {
        let counts_matches = self.counts_matches(target);
        let (branches, mut rules): (Vec<&Rule>, Vec<_>) =
            target.rules.iter().partition(|rule| counts_matches && rule.branch_of.is_some());
        rules.retain(|rule| is_recursive(rule, stratum) == recursive);
        let mut whole = Vec::new();
        for branches in branches.chunk_by(|a, b| a.branch_of == b.branch_of) {
            if branches.iter().any(|rule| is_recursive(rule, stratum)) == recursive {
                let written = &target.block[branches[0].branch_of.unwrap_or_default()];
                whole.push(check::counting_once(
                    &written.syntax,
                    recursive,
                    &mut self.context(&written.names),
                )?);
            }
        }
        Ok((rules, whole))
    }

    /// Whether finding a match twice would change the relation.
    fn counts_matches(&self, target: &Target) -> bool {
        let reduction = self.tables[target.relation.table].reduction(target.aggregate.as_ref());
        reduction.is_none_or(|reduction| !reduction.is_idempotent())
    }

    fn rule(&mut self, rule: &Rule, recursion: Option<&Recursion>) -> Result<Plan> {
        self.plan(&rule.body, self.tables[rule.head.table].row_origin(&rule.span), recursion)
    }

    /// Whether this is a cell's first write to a pass whose number is a parameter. Such a cell may be the
    /// body of a loop in the host language, so running it again replaces only that pass.
    fn replaces(&mut self, relation: &Relation) -> bool {
        let key = relation.pass.as_ref().map(|pass| &pass.key).filter(|_| self.environment.cell.is_some());
        key.filter(|key| {
            self.tables[relation.table].is_stored() && key.base != Base::Zero && !key.base.reads(|_| true)
        })
        .is_some_and(|key| self.replaced_passes.insert((relation.table, key.clone())))
    }

    fn direct(&mut self, target: &Target, stratum: &Stratum) -> Result<Plan> {
        let rows = self.seeds(target, stratum)?;
        let reduction = self.tables[target.relation.table].reduction(target.aggregate.as_ref());
        Ok(reduction
            .map_or(rows.clone(), |reduction| reduce(&rows, reduction))
            .with_origin(Some(target.origin.clone())))
    }

    fn fixpoint(&mut self, targets: &[Target], stratum: &Stratum) -> Result<Vec<Plan>> {
        let is_monotone = targets.iter().all(|target| {
            let negates = |rule: &&Rule| {
                recursive_reads(rule, stratum).any(|(at, _)| at >= rule.body.select.atoms.len())
            };
            target.aggregate.as_ref().is_none_or(Aggregate::is_extreme) && !target.rules.iter().any(negates)
        });
        let reduction = |target| self.recursive_reduction(target, stratum, is_monotone);
        let reductions = targets.iter().map(reduction).collect::<Result<_>>()?;
        let scope = Scope::fresh();
        let layouts: Vec<_> =
            targets.iter().map(|target| self.tables[target.relation.table].row_layout()).collect();
        let node = |op, inputs, index: usize| {
            Plan::new(op, inputs, layouts[index].clone()).with_origin(Some(targets[index].origin.clone()))
        };
        let variable = |index: usize| {
            (targets[index].relation.key(), node(Op::Variable { scope, index }, Vec::new(), index))
        };
        let recursion: Recursion = (0..targets.len()).map(variable).collect();
        let seeds = targets.iter().map(|target| self.seeds(target, stratum)).collect::<Result<Vec<_>>>()?;
        let mut steps = Vec::new();
        for (target, layout) in targets.iter().zip(&layouts) {
            let (rules, whole) = self.bodies(target, stratum, true)?;
            let bodies = rules.into_iter().chain(&whole).map(|rule| self.step(rule, target, &recursion));
            steps.push(Plan::union(layout.clone(), bodies.collect::<Result<_>>()?));
        }
        let names =
            Vec::from_iter(targets.iter().map(|target| self.tables[target.relation.table].name.clone()));
        let origin = Origin::new(names.join(", "), Some(targets[0].rules[0].span.clone()));
        let fixpoint = match is_monotone {
            true => Plan::new(Op::Fixpoint { scope, reductions }, [seeds, steps].concat(), Vec::new()),
            false => Members { scope, reductions, seeds, steps }.into_plan(names),
        };
        let fixpoint = fixpoint.with_origin(Some(origin));
        Ok((0..targets.len()).map(|index| node(Op::Output(index), vec![fixpoint.clone()], index)).collect())
    }

    /// Ranges are checked on the finished table, but a recursion that computes new keys may never
    /// finish. So those keys, which no later round can take back, are checked as they are made.
    fn step(&mut self, rule: &Rule, target: &Target, recursion: &Recursion) -> Result<Plan> {
        let (rows, select) = (self.rule(rule, Some(recursion))?, &rule.body.select);
        let can_wait = |column: usize, _: &_| {
            let is_joined = |variable| select.atoms.iter().flatten().any(|joined| joined == variable);
            target.aggregate.as_ref().is_some_and(|aggregate| column >= aggregate.keys)
                || select.output[column].variables().iter().all(is_joined)
                    && !select.output[column].can_fail()
        };
        Ok(self.tables[target.relation.table].check_ranges(rows, can_wait))
    }

    /// How a recursive relation merges rows, unless its result would depend on the order of work.
    fn recursive_reduction(
        &self,
        target: &Target,
        stratum: &Stratum,
        is_monotone: bool,
    ) -> Result<Reduction> {
        let table = &self.tables[target.relation.table];
        let name = &table.name;
        let mut span = &target.rules[0].span;
        for rule in target.rules {
            for (input, read) in recursive_reads(rule, stratum) {
                span = &rule.body.inputs[input].span;
                let other = &self.tables[read.relation.table].name;
                if let (None, Some(aggregate)) = (&target.aggregate, &read.aggregate)
                    && is_monotone
                    && rule.body.outputs_read(input, aggregate.keys)
                {
                    let message =
                        format!("`{name}` would keep values of `{other}` that its recursion later improves");
                    return Err(refuse(span, message, format!("give `{name}` a `${}` too", aggregate.name)));
                }
            }
        }
        if target.aggregate.as_ref().is_some_and(|it| folds_nulls(&it.reduction(), &table.row_layout())) {
            let message = format!("`{name}` is recursive, and aggregates an optional column");
            return Err(refuse(
                span,
                message,
                "remove that column's `?`: a key with no value then has no row",
            ));
        }
        table.reduction(target.aggregate.as_ref()).ok_or_else(|| {
            refuse(
                span,
                format!("the multiset `{name}` is recursive"),
                "remove `multiset`, so that the recursion can end",
            )
        })
    }
}

/// The inputs of a rule that its own stratum writes.
fn recursive_reads<'a>(
    rule: &'a Rule,
    stratum: &'a Stratum<'a>,
) -> impl Iterator<Item = (usize, &'a Target<'a>)> {
    rule.body.relations().filter_map(move |(input, read)| Some((input, *stratum.get(&read.key())?)))
}

fn is_recursive(rule: &Rule, stratum: &Stratum) -> bool {
    recursive_reads(rule, stratum).next().is_some()
}

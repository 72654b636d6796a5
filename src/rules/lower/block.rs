//! Lowers a block of rules, a stratum at a time.

use std::collections::{BTreeSet, HashMap};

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
        let mut rules =
            Vec::from_iter(target.rules.iter().copied().filter(|rule| !is_recursive(rule, stratum)));
        if self.counts_matches(target) {
            let branches = rules.extract_if(.., |rule| rule.branch_of.is_some());
            for position in BTreeSet::from_iter(branches.filter_map(|rule| rule.branch_of)) {
                let written = &target.block[position];
                let whole = check::counting_once(&written.syntax, &mut self.context(&written.names))?;
                parts.push(self.rule(&whole, None)?);
            }
        }
        parts.extend(self.take_facts(target.relation.table, &mut rules));
        for rule in rules {
            parts.push(self.rule(rule, None)?);
        }
        Ok(Plan::union(self.tables[target.relation.table].row_layout(), parts))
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
            .map_or(rows.clone(), |reduction| rows.reduce(reduction))
            .with_origin(Some(target.origin.clone())))
    }

    fn fixpoint(&mut self, targets: &[Target], stratum: &Stratum) -> Result<Vec<Plan>> {
        let reductions =
            targets.iter().map(|target| self.recursive_reduction(target, stratum)).collect::<Result<_>>()?;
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
        let mut inputs =
            targets.iter().map(|target| self.seeds(target, stratum)).collect::<Result<Vec<_>>>()?;
        for (target, layout) in targets.iter().zip(&layouts) {
            let recursive = target.rules.iter().filter(|rule| is_recursive(rule, stratum));
            let steps = recursive.map(|rule| self.step(rule, target, &recursion)).collect::<Result<_>>()?;
            inputs.push(Plan::union(layout.clone(), steps));
        }
        let names: Vec<&str> =
            targets.iter().map(|target| &*self.tables[target.relation.table].name).collect();
        let origin = Origin::new(names.join(", "), Some(targets[0].rules[0].span.clone()));
        let fixpoint =
            Plan::new(Op::Fixpoint { scope, reductions }, inputs, Vec::new()).with_origin(Some(origin));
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
    fn recursive_reduction(&self, target: &Target, stratum: &Stratum) -> Result<Reduction> {
        let table = &self.tables[target.relation.table];
        let name = &table.name;
        let mut span = &target.rules[0].span;
        for rule in target.rules {
            for (input, read) in recursive_reads(rule, stratum) {
                span = &rule.body.inputs[input].span;
                let other = &self.tables[read.relation.table].name;
                if input >= rule.body.select.atoms.len() {
                    let message = format!("`{name}` is recursive through the negation of `{other}`");
                    return Err(refuse(
                        span,
                        message,
                        "negate a finished table, or the previous pass in a `for` loop",
                    ));
                }
                if let (None, Some(aggregate)) = (&target.aggregate, &read.aggregate)
                    && aggregate.is_extreme()
                    && rule.body.outputs_read(input, aggregate.keys)
                {
                    let message =
                        format!("`{name}` would keep values of `{other}` that its recursion later improves");
                    return Err(refuse(span, message, format!("give `{name}` a `${}` too", aggregate.name)));
                }
            }
        }
        if let Some(aggregate) = target.aggregate.as_ref().filter(|aggregate| !aggregate.is_extreme()) {
            let message = format!("`{name}` is recursive through `${}`", aggregate.name);
            let help =
                "only `$min` and `$max` can recurse; for others, use a `for` loop and an `iter` column";
            return Err(refuse(span, message, help));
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

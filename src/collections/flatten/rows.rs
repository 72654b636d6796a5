//! From clauses to a plan, for every segment that the context reaches.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};

use super::Flattener;
use super::clause::{Atom, Clause, live};
use crate::plan::{Expr, Function, Plan, Select, Step};
use crate::storage::Type;

impl Flattener<'_> {
    /// The outer variables that the rows of some clauses depend on.
    pub(super) fn segment(&self, clauses: &[Clause], outputs: &[Expr]) -> Vec<usize> {
        let clauses = live(clauses.iter(), outputs);
        let locals: HashSet<&usize> = clauses.iter().flat_map(Clause::binds).collect();
        let read = clauses.iter().flat_map(Clause::reads).chain(outputs.iter().flat_map(Expr::variables));
        let is_outer =
            |variable: &usize| !locals.contains(variable) && !self.variables.globals.contains_key(variable);
        read.filter(is_outer).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// A plan of the segment and the outputs of each match. If it can raise an error, or
    /// `what_follows_can_fail`, it covers exactly the segments that the context reaches. Otherwise it may
    /// cover more.
    pub(super) fn rows(
        &self,
        segment: &[usize],
        clauses: &[Clause],
        outputs: &[Expr],
        what_follows_can_fail: bool,
    ) -> Plan {
        let clauses = live(clauses.iter(), outputs);
        let can_fail = what_follows_can_fail
            || clauses.iter().any(Clause::can_fail)
            || outputs.iter().any(Expr::can_fail);
        let generators = self.context.generators();
        let has_just_those_segments = |clause: &Clause| {
            matches!(clause, Clause::Each(atom) if generators.is_some()
                && atom.reached_by == generators
                && segment.iter().all(|variable| atom.given.contains(variable)))
        };
        let mut all = match clauses.iter().any(has_just_those_segments) {
            true => Vec::new(),
            false => self.domain(segment, self.context.clauses(), can_fail),
        };
        all.extend(clauses);
        self.select(&all, &[&self.variables.exprs(segment), outputs].concat())
    }

    /// A row for every segment, whichever branch its item takes.
    pub(super) fn defaults(&self, segment: &[usize], outputs: &[Expr]) -> Plan {
        let domain = self.domain(segment, self.context.unguarded_clauses(), false);
        self.select(&domain, &[&self.variables.exprs(segment), outputs].concat())
    }

    /// Clauses that match once for each value of `segment` in `context`, and unless `is_exact`
    /// perhaps for others.
    fn domain<'c>(
        &self,
        segment: &[usize],
        context: impl DoubleEndedIterator<Item = &'c Clause>,
        is_exact: bool,
    ) -> Vec<Clause> {
        let distinct = |clauses: &[Clause], columns: &[usize]| {
            let rows = self.select(clauses, &self.variables.exprs(columns)).distinct();
            Clause::Each(Atom::new(rows, Vec::new(), columns.to_vec()))
        };
        // Parts that share no variable with the segment would only multiply its rows.
        let context = live(context, &self.variables.exprs(segment));
        let parts = self.parts(segment, &context);
        let part = |wanted: usize| -> Vec<Clause> {
            context
                .iter()
                .zip(&parts)
                .filter(|(_, part)| **part == wanted)
                .map(|(clause, _)| clause.clone())
                .collect()
        };
        let (linked, mut clauses) = (part(0), Vec::new());
        if is_exact || linked.iter().any(Clause::can_fail) {
            let has_foreign_guard =
                |at: usize| parts[at] != 0 && parts[..at].iter().any(|&part| part != parts[at]);
            if (0..context.len()).any(|at| context[at].can_fail() && has_foreign_guard(at)) {
                return vec![distinct(&context, segment)];
            }
            let others: BTreeSet<usize> = parts.iter().copied().filter(|&part| part != 0).collect();
            clauses.extend(others.into_iter().map(|other| distinct(&part(other), &[])));
        }
        if segment.is_empty() { clauses } else { vec![distinct(&[clauses, linked].concat(), segment)] }
    }

    /// Each clause's connected component, where a shared variable connects two. That of `segment` is 0.
    fn parts(&self, segment: &[usize], clauses: &[Clause]) -> Vec<usize> {
        let mut first_reader: HashMap<usize, usize> = segment.iter().map(|&variable| (variable, 0)).collect();
        let mut parts = vec![0];
        for clause in clauses {
            let own = parts.len();
            parts.push(own);
            let variables = clause.reads().into_iter().chain(clause.binds().iter().copied());
            for variable in variables.filter(|variable| !self.variables.globals.contains_key(variable)) {
                let (mine, other) = (parts[own], parts[*first_reader.entry(variable).or_insert(own)]);
                if mine != other {
                    parts
                        .iter_mut()
                        .filter(|part| **part == mine.max(other))
                        .for_each(|part| *part = mine.min(other));
                }
            }
        }
        parts.split_off(1)
    }

    /// A query of clauses that read only their own variables and global ones.
    pub(super) fn select(&self, clauses: &[Clause], outputs: &[Expr]) -> Plan {
        let mut builder = Builder::default();
        let clauses = live(clauses.iter(), outputs);
        let read = clauses.iter().flat_map(Clause::reads).chain(outputs.iter().flat_map(Expr::variables));
        self.globals_for(read.collect()).chain(&clauses).for_each(|clause| builder.add(clause));
        builder.select.output = outputs.iter().map(|output| builder.expr(output)).collect();
        let mut names = vec![None; builder.select.variables.len()];
        for (variable, &number) in &builder.numbers {
            names[number] = self.variables.names.get(variable).cloned();
        }
        builder.select.names = names.into_iter().collect();
        Plan::select(builder.select, [builder.matched, builder.negated].concat())
    }
}

#[derive(Default)]
struct Builder {
    select: Select,
    matched: Vec<Plan>,
    negated: Vec<Plan>,
    /// The select's own number for each variable.
    numbers: HashMap<usize, usize>,
    /// The variables that steps bind. An atom cannot hold one, so it is compared with a new variable instead.
    computed: HashSet<usize>,
}

impl Builder {
    fn number(&mut self, variable: usize, ty: &Type) -> usize {
        *self.numbers.entry(variable).or_insert_with(|| self.select.new_variable(ty.clone()))
    }

    fn expr(&mut self, expr: &Expr) -> Expr {
        expr.replace(&mut |part| {
            Some(Expr::Variable(self.number(part.as_variable()?, &part.ty()), part.ty()))
        })
    }

    fn add(&mut self, clause: &Clause) {
        let step = match clause {
            Clause::Each(atom) | Clause::Lookup(atom, _) => return self.add_atom(atom),
            Clause::Absent(Atom { rows, given, .. }) => {
                self.negated.push(rows.clone());
                let terms =
                    given.iter().zip(&rows.schema).map(|(&variable, ty)| Some(self.number(variable, ty)));
                Step::Absent(terms.collect())
            }
            Clause::Filter(condition) => Step::Filter(self.expr(condition)),
            Clause::Bind(variable, value) => {
                Step::Bind(self.number(*variable, &value.ty()), self.expr(value))
            }
            Clause::Unnest(variable, array) => {
                let Type::List(item) = array.ty() else { return };
                Step::Unnest(self.number(*variable, &item), self.expr(array))
            }
        };
        self.computed.extend(clause.binds());
        self.select.steps.push(step);
    }

    fn add_atom(&mut self, Atom { rows, given, binds, .. }: &Atom) {
        let mut columns = Vec::new();
        for (&variable, ty) in given.iter().chain(binds).zip(&rows.schema) {
            let mut column = self.number(variable, ty);
            if self.computed.contains(&variable) {
                let wanted = std::mem::replace(&mut column, self.select.new_variable(ty.clone()));
                let sides = [column, wanted].map(|side| self.select.variable(side));
                self.select.steps.push(Step::Filter(Expr::condition(Function::Equal, sides)));
            }
            columns.push(column);
        }
        self.select.atoms.push(columns);
        self.matched.push(rows.clone());
    }
}

//! Calls, conditions and branches.

use std::sync::Arc;

use hashbrown::HashSet;

use super::Flattener;
use super::clause::{Atom, Clause};
use super::context::Guard;
use super::value::{Comprehension, Value};
use crate::collections::columns::Shape;
use crate::collections::term::Term;
use crate::error::Result;
use crate::kernel::eval;
use crate::plan::{Expr, Function, NamedFunction};
use crate::storage::{self, Type};

/// A larger expression gets a variable, so that neither sharing nor a long chain makes a huge tree.
const LARGEST_EXPR: usize = 32;

fn as_truth(expr: &Expr) -> Option<bool> {
    if let Expr::Constant(storage::Value::Bool(truth)) = expr { Some(*truth) } else { None }
}

impl Flattener<'_> {
    pub(super) fn call(&mut self, function: Function, arguments: Vec<Expr>, ty: Type) -> Expr {
        if let (Function::Not, [condition]) = (&function, &arguments[..]) {
            return self.not(condition);
        }
        self.simplified(Expr::call(function, arguments, ty, None))
    }

    /// A call that a query makes, which may be arithmetic on times or decimals.
    pub(super) fn operation(&mut self, function: &Function, arguments: Vec<Expr>, ty: &Type) -> Result<Expr> {
        let is_arithmetic =
            matches!(function, Function::Add | Function::Subtract | Function::Multiply | Function::Divide);
        Ok(match Expr::logical_arithmetic(function, &arguments, None).filter(|_| is_arithmetic) {
            Some(value) => self.simplified(value?.cast(ty, None)),
            None => self.call(function.clone(), arguments, ty.clone()),
        })
    }

    /// Computes a call of constants, and names a large one.
    pub(super) fn simplified(&mut self, call: Expr) -> Expr {
        let is_constant = call.as_call().is_some_and(|(_, arguments)| {
            arguments.iter().all(|argument| matches!(argument, Expr::Constant(_)))
        });
        if is_constant
            && !matches!(call.ty(), Type::List(_))
            && let Ok(value) = eval::constant(&call.erased())
        {
            self.log.record("fold_constants", None);
            return Expr::Constant(value.typed(&call.ty()));
        }
        if call.size() > LARGEST_EXPR { self.name(call) } else { call }
    }

    /// A variable for a value, which is computed only in the branch that is being evaluated.
    fn name(&mut self, value: Expr) -> Expr {
        let (ty, guard) = (value.ty(), self.context.guard().filter(|_| value.can_fail()).cloned());
        let value = match guard {
            Some(guard) => Expr::call(Function::If, vec![guard, value, Expr::blank(&ty)], ty.clone(), None),
            None => value,
        };
        let variable = self.variables.fresh(ty);
        self.define(Clause::Bind(variable, value));
        self.variables.expr(variable)
    }

    /// Negates comparisons, so that a join or a sweep can be seen in them. NaN fails both `a < b` and `b <= a`.
    pub(super) fn not(&mut self, condition: &Expr) -> Expr {
        let (function, operands) = match condition.as_call() {
            Some((Function::Not, [inner])) => return inner.clone(),
            Some((Function::Equal, [a, b])) => (Function::NotEqual, [a.clone(), b.clone()]),
            Some((Function::NotEqual, [a, b])) => (Function::Equal, [a.clone(), b.clone()]),
            Some((Function::Less, [a, b])) if !a.ty().is_float() => {
                (Function::LessOrEqual, [b.clone(), a.clone()])
            }
            Some((Function::LessOrEqual, [a, b])) if !a.ty().is_float() => {
                (Function::Less, [b.clone(), a.clone()])
            }
            Some((Function::Or, [a, b])) => (Function::And, [self.not(a), self.not(b)]),
            _ => {
                let negated = || Expr::condition(Function::Not, [condition.clone()]);
                return as_truth(condition).map_or_else(negated, |truth| Expr::Constant((!truth).into()));
            }
        };
        Expr::condition(function, operands)
    }

    pub(super) fn equal(&mut self, left: &Value, right: &Value) -> Expr {
        let fields = left.scalars().into_iter().zip(right.scalars());
        fields.fold(Expr::Constant(true.into()), |all, (left, right)| {
            let same = self.call(Function::Equal, vec![left, right], Type::Bool);
            self.choose_scalar(&all, &same, &Expr::blank(&Type::Bool))
        })
    }

    pub(super) fn apply(&mut self, function: &NamedFunction, argument: &Value, result: Shape) -> Value {
        let call =
            Expr::call(Function::User(function.clone()), argument.scalars(), function.result_type(), None);
        let unpacked = |whole: &Expr| match &function.signature.results[..] {
            [_] => Value::blank(result).with_scalars(vec![whole.clone()]),
            types => Value::blank(result)
                .with_scalars((0..).zip(types).map(|(at, ty)| field(whole, at, ty)).collect()),
        };
        let Type::List(item) = call.ty() else { return unpacked(&self.name(call)) };
        let list = self.items(call, &item);
        Comprehension { item: unpacked(&list.item.scalars()[0]), ..list }.into()
    }

    pub(super) fn branch(&mut self, term: &Term) -> Result<Value> {
        let condition = self.scalar(term, 0)?;
        let yes = self.guarded(&condition, term, 1)?;
        let opposite = self.not(&condition);
        let no = self.guarded(&opposite, term, 2)?;
        Ok(self.choose(&condition, &yes, &no))
    }

    fn guarded(&mut self, condition: &Expr, term: &Term, input: usize) -> Result<Value> {
        let is_reached = match self.context.guard().cloned() {
            Some(outer) => self.choose_scalar(&outer, condition, &Expr::blank(&Type::Bool)),
            None => condition.clone(),
        };
        let guard = Guard { clauses: self.clauses_for(condition), is_reached };
        self.context.guards().push(guard);
        let value = self.input(term, input);
        self.context.guards().pop();
        value
    }

    pub(super) fn choose(&mut self, condition: &Expr, yes: &Value, no: &Value) -> Value {
        match (yes, no) {
            (Value::Scalar(yes), Value::Scalar(no)) => Value::Scalar(self.choose_scalar(condition, yes, no)),
            (Value::Record(yes), Value::Record(no)) => {
                Value::Record(yes.iter().zip(no).map(|(yes, no)| self.choose(condition, yes, no)).collect())
            }
            (Value::List(yes), Value::List(no)) => {
                let opposite = self.not(condition);
                let (yes, no) =
                    (yes.behind(self.clauses_for(condition)), no.behind(self.clauses_for(&opposite)));
                self.append(yes, no).into()
            }
            _ => yes.clone(),
        }
    }

    fn choose_scalar(&mut self, condition: &Expr, yes: &Expr, no: &Expr) -> Expr {
        let (function, arguments) = match (as_truth(condition), as_truth(yes), as_truth(no)) {
            (Some(holds), ..) => return if holds { yes } else { no }.clone(),
            (_, Some(true), Some(false)) => return condition.clone(),
            _ if yes == no => return yes.clone(),
            (_, _, Some(false)) => (Function::And, vec![condition, yes]),
            (_, Some(true), _) => (Function::Or, vec![condition, no]),
            _ => (Function::If, vec![condition, yes, no]),
        };
        self.call(function, arguments.into_iter().cloned().collect(), yes.ty())
    }

    /// `value`, which fails with `problem` wherever it is observed and `condition` does not hold.
    pub(super) fn require(&mut self, condition: &Expr, problem: &Arc<str>, value: &Value) -> Value {
        if as_truth(condition) == Some(true) {
            return value.clone();
        }
        let checked = |value: &Expr| {
            let failure = Expr::call(Function::Fail(problem.clone()), Vec::new(), value.ty(), None);
            vec![condition.clone(), value.clone(), failure]
        };
        let value = value.map_scalars(&mut |scalar| self.call(Function::If, checked(scalar), scalar.ty()));
        // A filter among the list's own clauses would see no row of a list that has none.
        value.map_lists(&mut |list| {
            let check =
                [Clause::Filter(Expr::condition(Function::If, checked(&Expr::Constant(true.into()))))];
            let segment = self.segment(&check, &[]);
            list.behind(vec![Clause::Each(Atom::new(
                self.rows(&segment, &check, &[], true),
                segment,
                Vec::new(),
            ))])
        })
    }

    /// A clause for each conjunct. One that asks whether a list has items becomes a semi or anti join.
    pub(super) fn clauses_for(&self, condition: &Expr) -> Vec<Clause> {
        let (mut clauses, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![condition]);
        while let Some(conjunct) = pending.pop() {
            let definition = |expr: &Expr| self.definition(expr.as_variable()?);
            match (conjunct.as_call(), definition(conjunct)) {
                _ if as_truth(conjunct) == Some(true) || !seen.insert(conjunct) => {}
                (Some((Function::And, parts)), _) => pending.extend(parts.iter().rev()),
                (_, Some(Clause::Bind(_, named))) if matches!(named.as_call(), Some((Function::And, _))) => {
                    pending.push(named);
                }
                (Some((test @ (Function::Equal | Function::NotEqual), [found, _])), _)
                    if let Some(Clause::Lookup(lookup, Some(nonempty))) = definition(found) =>
                {
                    let atom = Atom::new(nonempty.clone(), lookup.given.clone(), Vec::new());
                    clauses.push(if *test == Function::Equal {
                        Clause::Absent(atom)
                    } else {
                        Clause::Each(atom)
                    });
                }
                _ => clauses.push(Clause::Filter(conjunct.clone())),
            }
        }
        clauses
    }
}

/// One part of a packed tuple.
pub(super) fn field(tuple: &Expr, index: usize, ty: &Type) -> Expr {
    Expr::call(Function::Field(index), vec![tuple.clone()], ty.clone(), None)
}

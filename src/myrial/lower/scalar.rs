//! Types scalar expressions, and expands definitions in them.

use std::sync::Arc;

use super::body::{Body, Stage};
use super::term::constant;
use super::{Lowering, columns, null};
use crate::error::{Result, Span, counted};
use crate::myrial::builtin::{self, Meaning};
use crate::myrial::syntax::ast::{self, Form, Name};
use crate::plan::{Expr, Function, Step};
use crate::storage::Type;
use crate::syntax::{refuse, suggestion};

/// Definitions that call each other can double an expression at each level.
const LARGEST: usize = 20_000;
/// Every later stage recurses over an expression.
const DEEPEST: usize = 400;

/// Where an expression stands, which decides what it may hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Output,
    Condition,
    Literal,
    /// The head of a rule.
    Head,
    /// Inside a `uda` or an `apply`.
    Machine,
}

/// Parameters and state items, with their values.
pub(super) type Locals = [(Arc<str>, Expr)];

pub(super) struct Scalars<'a> {
    pub lowering: &'a Lowering<'a>,
    pub body: &'a mut Body,
    pub place: Place,
    visited: usize,
    depth: usize,
}

impl<'a> Scalars<'a> {
    pub fn new(lowering: &'a Lowering<'a>, body: &'a mut Body, place: Place) -> Self {
        Self { lowering, body, place, visited: 0, depth: 0 }
    }

    pub fn value(&mut self, syntax: &ast::Expr, locals: &Locals) -> Result<Expr> {
        match <[Expr; 1]>::try_from(self.values(syntax, locals)?) {
            Ok([value]) => Ok(value),
            Err(values) => {
                let message = format!("this gives {}, where one is expected", counted(values.len(), "value"));
                Err(refuse(&syntax.span, message, "make it a whole output, like `f(x) as [a, b]`"))
            }
        }
    }

    pub fn each(&mut self, syntax: &[ast::Expr], locals: &Locals) -> Result<Vec<Expr>> {
        syntax.iter().map(|part| self.value(part, locals)).collect()
    }

    /// The same for values that meet, of which a literal is read like a time or a decimal among the others.
    fn operands(&mut self, syntax: &[ast::Expr], locals: &Locals) -> Result<Vec<Expr>> {
        let mut values = self.each(syntax, locals)?;
        builtin::read_literals(&mut values, syntax).map(|()| values)
    }

    /// A call of a definition may give several.
    pub fn values(&mut self, syntax: &ast::Expr, locals: &Locals) -> Result<Vec<Expr>> {
        let too_large =
            || refuse(&syntax.span, "this expression grows too large", "compute it in several queries");
        (self.visited, self.depth) = (self.visited + 1, self.depth + 1);
        if self.visited > LARGEST || self.depth > DEEPEST {
            return Err(too_large());
        }
        let values = self.expand(syntax, locals)?;
        self.depth -= 1;
        let mut room = LARGEST;
        if values.iter().all(|value| fits(value, DEEPEST, &mut room)) { Ok(values) } else { Err(too_large()) }
    }

    fn expand(&mut self, syntax: &ast::Expr, locals: &Locals) -> Result<Vec<Expr>> {
        let span = &syntax.span;
        Ok(vec![match &syntax.form {
            Form::Constant(value) => constant(value.clone()),
            Form::Column(None, name)
                if let Some((_, value)) = locals.iter().find(|local| local.0 == name.text) =>
            {
                value.clone()
            }
            Form::Column(None, name) if self.is_defined(name) => return self.call(name, Vec::new(), span),
            Form::Column(None, name) if self.is_null(name) => null::literal(),
            Form::Column(..) | Form::Unbox(..) => self.column(syntax)?.0,
            Form::IsNull(operand, true) => self.value(operand, locals)?.is_null(),
            Form::IsNull(operand, false) => self.value(operand, locals)?.is_present(),
            Form::Call(name, values) if self.lowering.session.definitions.is_free_word(name, "coalesce") => {
                null::coalesce(&builtin::alike(self.operands(values, locals)?, span), span)?
            }
            Form::Call(name, arguments)
                if self.lowering.session.definitions.is_foreign(name, self.lowering.catalog) =>
            {
                return self.foreign(name, arguments, locals, span);
            }
            Form::Call(name, arguments) => {
                let arguments = self.each(arguments, locals)?;
                return self.call(name, arguments, span);
            }
            Form::Builtin(name, arguments) => {
                let arguments = self.operands(arguments, locals)?;
                self.builtin(name, arguments, span)?
            }
        }])
    }

    /// Whether a bare name is a `const`, which hides a column.
    pub fn is_defined(&self, name: &Name) -> bool {
        self.lowering.session.definitions.is_constant(name)
    }

    /// Whether a bare name is the literal `null`, which a column of that name hides.
    pub fn is_null(&self, name: &Name) -> bool {
        self.lowering.session.definitions.is_free_word(name, "null")
            && !self.body.names.iter().any(|it| **it == *name.text)
    }

    /// The column that a reference or an unboxing stands for, and its name.
    pub fn column(&mut self, syntax: &ast::Expr) -> Result<(Expr, String)> {
        match &syntax.form {
            Form::Unbox(variable, column) => {
                self.require(&[Place::Output, Place::Condition, Place::Literal], "unboxing", &syntax.span)?;
                let source = match self.body.find_source(&variable.text) {
                    Some(source) => source,
                    None => self.body.add_source(
                        variable.text.clone(),
                        self.lowering.variable(variable)?.clone(),
                        true,
                    ),
                };
                self.body.column_of(source, column)
            }
            Form::Column(Some(alias), column) => self.body.column_of(self.source(alias)?, column),
            Form::Column(None, column) if !self.body.names.is_empty() => {
                let position = columns::position(&self.body.names, column)?;
                // A name gains a `1` only if it is taken among the outputs.
                let own_name = self.body.name_in_source(position).filter(|_| column.text.starts_with('$'));
                Ok((self.body.variable(position), own_name.unwrap_or(&self.body.names[position]).clone()))
            }
            _ => {
                let name = &syntax.span.source.text[syntax.span.bytes.clone()];
                let help = "a literal row has no sources; `*R.name` reads a column of a one-row variable";
                Err(refuse(&syntax.span, format!("there is no column `{name}`"), help))
            }
        }
    }

    pub fn source(&self, Name { text, span }: &Name) -> Result<usize> {
        self.body.find_source(text).ok_or_else(|| {
            let aliases = self.body.sources.iter().map(|source| &*source.alias);
            let help = match self.body.names.is_empty() {
                true => format!("write `*{text}` to unbox a variable"),
                false => suggestion(text, aliases, "the sources are"),
            };
            refuse(span, format!("there is no source `{text}`"), help)
        })
    }

    pub fn require(&self, places: &[Place], what: &str, span: &Span) -> Result<()> {
        let (place, help) = match self.place {
            place if places.contains(&place) => return Ok(()),
            Place::Output => ("an output", "compute it in a query of its own"),
            Place::Condition => ("a condition", "compute it in a query of its own"),
            Place::Literal => ("a literal row", "write a query, like `[from R emit ..]`"),
            Place::Head => ("the head of a rule", "a head has keys, and one `min`, `lexmin` or `count(*)`"),
            Place::Machine => ("a uda or an apply", "pass its value as an argument"),
        };
        Err(refuse(span, format!("{what} cannot stand in {place}"), help))
    }

    fn builtin(&mut self, name: &Name, mut arguments: Vec<Expr>, span: &Span) -> Result<Expr> {
        let meaning = builtin::resolve(name, arguments.len(), span)?;
        // An item that starts as an int is typed before it is known to become a float.
        if self.place == Place::Machine {
            builtin::widen_choices(name, &mut arguments);
        }
        match (meaning, &arguments[..]) {
            (Meaning::Aggregate, _) => self.aggregate(name, arguments, span),
            (Meaning::Random, []) => self.random(span),
            (Meaning::Random, [chance]) => {
                builtin::require_numbers(name, &arguments, span)?;
                Ok(Expr::condition(
                    Function::Less,
                    [self.random(span)?, chance.clone().cast(&Type::Double, None)],
                ))
            }
            _ => {
                let value = null::call(&name.text, &arguments, span)?;
                let Type::List(item) = value.ty() else { return Ok(value) };
                self.require_rows(&arguments, &format!("`{}`", name.text), span)?;
                let each = self.body.new_variables([Type::clone(&item)]).start;
                self.body.stages.push(Stage::Step(Step::Unnest(each, value)));
                Ok(self.body.variable(each))
            }
        }
    }

    /// For what works on a query's rows, before any grouping.
    pub fn require_rows(&self, arguments: &[Expr], what: &str, span: &Span) -> Result<()> {
        self.require(&[Place::Output], what, span)?;
        if arguments.iter().any(|argument| self.body.reads_results(argument)) {
            return Err(refuse(span, format!("{what} cannot hold an aggregate"), "use two queries"));
        }
        Ok(())
    }

    fn random(&mut self, span: &Span) -> Result<Expr> {
        self.require(&[Place::Output, Place::Condition, Place::Literal], "a random number", span)?;
        let drawn = self.body.new_variables([Type::Double]).start;
        self.body.stages.push(Stage::Random(drawn));
        Ok(self.body.variable(drawn))
    }
}

fn fits(expr: &Expr, depth: usize, room: &mut usize) -> bool {
    let Some((left, below)) = room.checked_sub(1).zip(depth.checked_sub(1)) else { return false };
    *room = left;
    expr.as_call().is_none_or(|(_, arguments)| arguments.iter().all(|argument| fits(argument, below, room)))
}

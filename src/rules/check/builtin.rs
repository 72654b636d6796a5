//! Calls in a body: the built-in functions, and the user's own.

use super::body::Body;
use super::expression::widening;
use crate::error::{Error, Result, Span, counted};
use crate::plan::{Expr, Function, Math, NamedFunction};
use crate::rules::kind::Kind;
use crate::rules::syntax::ast::{self, Name};
use crate::rules::term::{Term, spell};
use crate::storage::Type;
use crate::syntax::{nearest, refuse};

/// How each function is called, apart from those of [`Math`], for messages.
const USAGE: [&str; 34] = [
    "read(path)",
    "range(start, end)",
    "iterate(array)",
    "splitIter(text[, delimiter])",
    "split(text[, delimiter][, pieces])",
    "toInt(text)",
    "toLong(text)",
    "toFloat(text)",
    "toDouble(text)",
    "toUtf8(text)",
    "toStr(value)",
    "iarray(int, ..)",
    "larray(long, ..)",
    "farray(float, ..)",
    "darray(double, ..)",
    "sarray(text, ..)",
    "arraynew(length, value)",
    "itemAt(array, position)",
    "len(array)",
    "unpack(array)",
    "min(a, b)",
    "max(a, b)",
    "sum(a, b)",
    "concat(a, b)",
    "contains(set, value)",
    "Math.abs(x)",
    "Math.min(a, b)",
    "Math.max(a, b)",
    "Math.floorDiv(a, b)",
    "Math.floorMod(a, b)",
    "Math.sqrt(x)",
    "Math.exp(x)",
    "Math.log(x)",
    "Math.pow(x, y)",
];

/// The aggregates that a body cannot call.
const HEAD_ONLY: [&str; 6] = ["inc", "avg", "count", "argmin", "add", "any"];

/// Whether `$name` means something whatever is registered.
pub(crate) fn is_built_in(name: &str) -> bool {
    USAGE.into_iter().map(usage_name).chain(HEAD_ONLY).any(|known| known == name)
}

fn usage_name(usage: &str) -> &str {
    usage.split_once('(').map_or(usage, |(name, _)| name)
}

impl Body<'_, '_> {
    pub(super) fn call(&mut self, name: &Name, arguments: &[ast::Expr], span: &Span) -> Result<Term> {
        if let Some(usage) = USAGE.iter().find(|usage| usage_name(usage) == &*name.text) {
            let term = match name.text.strip_prefix("Math.") {
                Some(method) => self.core_math(method, arguments, span)?,
                None => self.builtin(&name.text, arguments, span)?,
            };
            let message = || format!("`${}` cannot take these arguments", name.text);
            return term.ok_or_else(|| refuse(span, message(), format!("call it like `${usage}`")));
        }
        if let Some(math) = name.text.strip_prefix("Math.").and_then(Math::named) {
            require_count(name, arguments, math.arity(), span)?;
            return self.other_math(math, arguments, span);
        }
        match self.context.environment.functions.get(&name.text) {
            Some(function) => self.user_function(function, name, arguments, span),
            None => Err(self.unknown(name)),
        }
    }

    /// `None` if the arguments do not fit the function.
    fn builtin(&mut self, name: &str, arguments: &[ast::Expr], span: &Span) -> Result<Option<Term>> {
        let call = |function, arguments, ty| Expr::call(function, arguments, ty, Some(span.clone()));
        let result = match (name, arguments) {
            ("read", [path]) => {
                let lines =
                    call(Function::ReadLines, vec![self.typed(path, &Type::String)?], Type::String.list());
                self.each(lines, &Type::String)
            }
            ("range", [start, end]) => {
                let bounds = [self.number(start)?, self.number(end)?];
                let Some(ty) = bounds[0].ty().widest(&bounds[1].ty()).filter(Type::is_integer) else {
                    return Ok(None);
                };
                let bounds = bounds.map(|bound| bound.cast(&ty, None));
                self.each(call(Function::Range, bounds.into(), ty.clone().list()), &ty)
            }
            ("split" | "splitIter", [text, options @ ..]) => match self.split(text, options)? {
                Some(arguments) if name == "split" => call(Function::Split, arguments, Type::String.list()),
                Some(arguments) => {
                    self.each(call(Function::Split, arguments, Type::String.list()), &Type::String)
                }
                None => return Ok(None),
            },
            ("toInt", [text]) => call(Function::Parse, vec![self.typed(text, &Type::String)?], Type::Int),
            ("toLong", [text]) => call(Function::Parse, vec![self.typed(text, &Type::String)?], Type::Long),
            ("toFloat", [text]) => call(Function::Parse, vec![self.typed(text, &Type::String)?], Type::Float),
            ("toDouble", [text]) => {
                call(Function::Parse, vec![self.typed(text, &Type::String)?], Type::Double)
            }
            ("toUtf8", [text]) => self.typed(text, &Type::String)?,
            ("toStr", [value]) => spell(self.term(value, None)?.shown()),
            ("concat", [left, right]) => {
                let [left, right] =
                    [self.term(left, None)?, self.term(right, None)?].map(|it| spell(it.shown()));
                call(Function::Concatenate, vec![left, Expr::Constant(" ".into()), right], Type::String)
            }
            ("iarray", items) => self.array(items, Type::Int)?,
            ("larray", items) => self.array(items, Type::Long)?,
            ("farray", items) => self.array(items, Type::Float)?,
            ("darray", items) => self.array(items, Type::Double)?,
            ("sarray", items) => self.array(items, Type::String)?,
            ("arraynew", [length, value]) => {
                let (length, value) = (self.typed(length, &Type::Int)?, self.term(value, None)?);
                let Some(item) = value.kind.simple() else { return Ok(None) };
                call(Function::Repeat, vec![length, value.expr()], item.clone().list())
            }
            ("iterate" | "itemAt" | "len" | "unpack", [array, rest @ ..]) => {
                return self.of_array(name, array, rest, span);
            }
            ("min" | "max", [left, right]) => {
                let [left, right] = self.pair(left, right)?;
                let (kind, operands) = Term::comparable(&left, &right, span)?;
                let (function, ty) =
                    (if name == "min" { Function::Least } else { Function::Greatest }, operands[0].ty());
                return Ok(Some(Term { kind, parts: vec![call(function, operands.into(), ty)] }));
            }
            ("sum", [left, right]) => {
                let terms = [self.term(left, None)?, self.term(right, None)?];
                let fits = terms.iter().all(|it| it.kind.is_summable())
                    && terms[0].kind.widest(&terms[1].kind).is_some();
                return Ok(fits.then(|| widening(Function::Add, terms.map(|term| term.expr()), span)));
            }
            ("contains", [set, value]) => match self.term(set, None)? {
                set @ Term { kind: Kind::ApproxSet(_), .. } => self.contains(&set, value)?,
                _ => return Ok(None),
            },
            _ => return Ok(None),
        };
        Ok(Some(Term::plain(result)))
    }

    /// The arguments of [`Function::Split`], with the tab that is the default delimiter.
    fn split(&mut self, text: &ast::Expr, options: &[ast::Expr]) -> Result<Option<Vec<Expr>>> {
        let mut arguments = vec![self.typed(text, &Type::String)?];
        for option in options {
            arguments.push(self.term(option, None)?.shown());
        }
        if arguments.get(1).is_none_or(|second| second.ty() != Type::String) {
            arguments.insert(1, Expr::Constant("\t".into()));
        }
        let fits = match &arguments[2..] {
            [] => true,
            [pieces] => pieces.ty() == Type::Int,
            _ => false,
        };
        Ok(fits.then_some(arguments))
    }

    fn array(&mut self, items: &[ast::Expr], ty: Type) -> Result<Expr> {
        let items = items.iter().map(|item| self.typed(item, &ty)).collect::<Result<_>>()?;
        Ok(Expr::call(Function::List, items, ty.list(), None))
    }

    fn of_array(
        &mut self,
        name: &str,
        array: &ast::Expr,
        rest: &[ast::Expr],
        span: &Span,
    ) -> Result<Option<Term>> {
        let array = self.term(array, None)?;
        let (list, item) = (array.expr(), array.item_type());
        Ok(match (name, rest) {
            ("len", []) if item.is_some() || list.ty() == Type::String => {
                Some(Term::plain(Expr::call(Function::Length, vec![list], Type::Int, None)))
            }
            ("unpack", []) => item.map(|_| array),
            ("itemAt", [position]) => array.item(self.typed(position, &Type::Int)?, span),
            ("iterate", []) => item.map(|item| array.with_item(self.each(list, &item))),
            _ => None,
        })
    }

    pub(super) fn contains(&mut self, set: &Term, value: &ast::Expr) -> Result<Expr> {
        let item = set.kind.sketch().map_or(Type::Long, |(_, item)| item.clone());
        Ok(Expr::condition(Function::SketchContains, [set.expr(), self.typed(value, &item)?]))
    }

    fn user_function(
        &mut self,
        function: &NamedFunction,
        name: &Name,
        arguments: &[ast::Expr],
        span: &Span,
    ) -> Result<Term> {
        let signature = &function.signature;
        let arguments = match &signature.arguments {
            None => arguments.iter().map(|it| Ok(self.term(it, None)?.shown())).collect::<Result<_>>()?,
            Some(types) => {
                require_count(name, arguments, types.len(), span)?;
                let passed = |(argument, ty): (&ast::Expr, &Type)| {
                    let term = self.term(argument, Some(&Kind::Plain(ty.clone())))?;
                    term.value().unwrap_or(term).as_type(ty, &argument.span)
                };
                arguments.iter().zip(types).map(passed).collect::<Result<_>>()?
            }
        };
        let call = Expr::call(
            Function::User(function.clone()),
            arguments,
            function.result_type(),
            Some(span.clone()),
        );
        let kind = match &signature.results[..] {
            [only] => Kind::Plain(only.clone()),
            several => Kind::Tuple(several.to_vec()),
        };
        let result = if signature.generator { self.each(call, &kind.layout()[0]) } else { call };
        Ok(Term { kind, parts: vec![result] })
    }

    fn unknown(&self, name: &Name) -> Error {
        let (message, help) = match &*name.text {
            name if HEAD_ONLY.contains(&name) => ("is an aggregate", "it belongs in a rule's head".into()),
            "nextId" | "id" | "choice" | "Math.random" => {
                ("is not supported", "a function must give the same result for the same arguments".into())
            }
            _ => {
                let methods: Vec<String> = Math::all().map(|math| format!("Math.{}", math.name())).collect();
                let registered = self.context.environment.functions.keys().map(|known| &**known);
                let known = USAGE.into_iter().map(usage_name).chain(methods.iter().map(String::as_str));
                let otherwise = || "see docs/language.md, or register it with the engine".into();
                ("is not a function", nearest(&name.text, known.chain(registered)).unwrap_or_else(otherwise))
            }
        };
        refuse(&name.span, format!("`${}` {message}", name.text), help)
    }
}

pub(super) fn require_count(name: &Name, arguments: &[ast::Expr], count: usize, span: &Span) -> Result<()> {
    if arguments.len() == count {
        return Ok(());
    }
    let message =
        format!("`${}` takes {} here, not {}", name.text, counted(count, "argument"), arguments.len());
    Err(refuse(
        span,
        message,
        if arguments.len() > count { "remove the rest" } else { "add the missing ones" },
    ))
}

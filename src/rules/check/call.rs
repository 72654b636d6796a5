//! Calls in a body, and those of the user's own functions.

use super::body::Body;
use super::builtin;
use crate::error::{Error, Result, Span, counted};
use crate::plan::{Expr, Function, LogicalFunction, NamedFunction};
use crate::rules::aggregate;
use crate::rules::kind::Kind;
use crate::rules::syntax::ast::{self, Name};
use crate::rules::term::Term;
use crate::storage::Type;
use crate::syntax::{nearest, refuse};

/// The built-in functions, and families of them, whose names a registered one may take. So may it those of
/// times and decimals.
const REPLACEABLE: &[&str] = &["append", "array", "bitCount", "hash", "random", "Str"];

fn is_aggregate(name: &str) -> bool {
    name == "any" || aggregate::BUILT_IN.contains(&name)
}

/// Whether `$name` means something whatever is registered.
pub(crate) fn is_built_in(name: &str) -> bool {
    is_aggregate(name) || is_reserved(name)
}

fn is_reserved(name: &str) -> bool {
    let family = name.split_once('.').map_or(name, |(family, _)| family);
    !REPLACEABLE.contains(&family)
        && LogicalFunction::named(name).is_none()
        && builtin::names().any(|known| known == name)
}

impl Body<'_, '_> {
    pub(super) fn call(&mut self, name: &Name, arguments: &[ast::Expr], span: &Span) -> Result<Term> {
        match self.context.environment.functions.get(&name.text) {
            Some(function) if !is_reserved(&name.text) => self.user_function(function, name, arguments, span),
            _ => builtin::call(self, &name.text, arguments, span).unwrap_or_else(|| Err(self.unknown(name))),
        }
    }

    pub(super) fn contains(&mut self, set: &Term, value: &ast::Expr) -> Result<Expr> {
        let item = if let Kind::Sketch(_, item) = &set.kind { item } else { &Type::Long };
        Ok(Expr::condition(Function::SketchContains, [set.expr(), self.typed(value, item)?]))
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
                    let term = self.term(argument, Some(&Kind::Plain(ty.required().clone())))?;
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
        // A variable never holds a null, so a call that gives one has no match.
        let result =
            if kind.is_optional() { self.each(result, &kind.required().layout()[0]) } else { result };
        Ok(Term { kind: kind.required(), parts: vec![result] })
    }

    fn unknown(&self, name: &Name) -> Error {
        let (message, help) = match &*name.text {
            "replace" => ("is not a function", "it belongs in a rule's head".into()),
            name if is_aggregate(name) || matches!(name, "list" | "logsumexp" | "rank") => (
                "is an aggregate",
                format!("put it in a rule's head, or give it a body: `${name}(x : T(x))`"),
            ),
            "nextId" | "id" | "choice" | "Math.random" => (
                "is not supported",
                "a function must give the same result for the same arguments, as `$random(seed, key)` does"
                    .into(),
            ),
            _ => {
                let built_in = Vec::from_iter(builtin::names());
                let registered = self.context.environment.functions.keys().map(|known| &**known);
                let known = built_in.iter().map(String::as_str);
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

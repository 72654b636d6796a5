//! Parses scalar expressions and outputs.

use super::Parser;
use super::ast::{Expr, Form, Name, Output};
use super::token::{Token, unquote};
use crate::error::Result;
use crate::storage::Value;
use crate::syntax::refuse;

/// The loosest first. `not` is the only prefix among them.
const PRECEDENCE: [&[&str]; 6] = [
    &["or"],
    &["and"],
    &["not"],
    &["=", "==", "!=", "<>", "≠", "<", "<=", "≤", ">", ">=", "≥", "like"],
    &["+", "-"],
    &["*", "/", "//", "%"],
];

const CASE_EXAMPLE: &str = "a case looks like `case when x > 0 then 1 else 0 end`";

impl Parser {
    pub(super) fn expression(&mut self) -> Result<Expr> {
        self.nested(|parser| parser.operations(0))
    }

    fn operations(&mut self, level: usize) -> Result<Expr> {
        let Some(&operators) = PRECEDENCE.get(level) else { return self.unary() };
        let start = self.position;
        if operators == ["not"] {
            if !self.is(0, "not") {
                return self.operations(level + 1);
            }
            let (not, operand) = (self.lower_case(), self.nested(|parser| parser.operations(level))?);
            return self.node(start, Form::Builtin(not, vec![operand]));
        }
        let mut left = self.operations(level + 1)?;
        while operators.iter().any(|operator| self.is(0, operator)) {
            let (operator, right) = (self.lower_case(), self.operations(level + 1)?);
            left = self.node(start, Form::Builtin(operator, vec![left, right]))?;
        }
        if operators.contains(&"like") && self.accept("is") {
            let is_null = !self.accept("not");
            self.expect("null", "write `x is null` or `x is not null`")?;
            left = self.node(start, Form::IsNull(Box::new(left), is_null))?;
        }
        if self.is(0, "<-") {
            return Err(self.unexpected("an operator", "put a space between `<` and a minus sign"));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expr> {
        let start = self.position;
        let form = match self.token(0) {
            _ if self.is_at_constant() => Form::Constant(self.constant()?),
            _ if self.is(0, "-") => Form::Builtin(self.take(), vec![self.nested(Self::unary)?]),
            _ if self.is(0, "case") => Form::Builtin(self.lower_case(), self.branches()?),
            _ if self.accept("(") => {
                let inner = self.expression()?;
                self.expect(")", "close the parenthesis")?;
                return Ok(inner);
            }
            _ if self.accept("*") => {
                let variable = self.identifier("the variable to unbox")?;
                let first = Name { text: "$0".into(), span: variable.span.clone() };
                Form::Unbox(variable, if self.accept(".") { self.column()? } else { first })
            }
            Token::Function | Token::Name if self.is(1, "(") => self.call_form()?,
            Token::Name if self.is(1, ".") => {
                let alias = self.take();
                self.position += 1;
                Form::Column(Some(alias), self.column()?)
            }
            Token::Name | Token::Position | Token::Function => Form::Column(None, self.column()?),
            _ => return Err(self.unexpected("a value", "write a column, a constant or a call")),
        };
        self.node(start, form)
    }

    fn lower_case(&mut self) -> Name {
        let Name { text, span } = self.take();
        Name { text: text.to_ascii_lowercase().into(), span }
    }

    /// A function's name and its arguments, of which `count(*)` has none.
    fn call_form(&mut self) -> Result<Form> {
        let counts_rows = self.is(0, "count") && self.is(2, "*") && self.is(3, ")");
        let is_builtin = self.token(0) == Token::Function;
        let name = if is_builtin { self.lower_case() } else { self.take() };
        self.position += 1 + usize::from(counts_rows);
        let arguments = self.list(")", Self::expression)?;
        Ok(if is_builtin { Form::Builtin(name, arguments) } else { Form::Call(name, arguments) })
    }

    /// Each condition and its value, then the value after `else`.
    fn branches(&mut self) -> Result<Vec<Expr>> {
        let mut parts = Vec::new();
        while parts.is_empty() || self.is(0, "when") {
            for keyword in ["when", "then"] {
                self.expect(keyword, CASE_EXAMPLE)?;
                parts.push(self.expression()?);
            }
        }
        self.expect("else", CASE_EXAMPLE)?;
        parts.push(self.expression()?);
        self.expect("end", CASE_EXAMPLE)?;
        Ok(parts)
    }

    fn is_at_constant(&self) -> bool {
        let is_number = |ahead| matches!(self.token(ahead), Token::Int | Token::Float);
        is_number(usize::from(self.is(0, "-")))
            || matches!(self.token(0), Token::String | Token::Blob)
            || self.is(0, "true")
            || self.is(0, "false")
    }

    pub(super) fn constant(&mut self) -> Result<Value> {
        if !self.is_at_constant() {
            return Err(self.unexpected("a constant", "write a number or a string"));
        }
        let sign = if self.accept("-") { "-" } else { "" };
        let (token, Name { text, span }) = (self.token(0), self.take());
        let value = match token {
            Token::Int => format!("{sign}{text}").parse().ok().map(Value::Long),
            Token::Float => {
                format!("{sign}{text}").parse().ok().filter(|x: &f64| x.is_finite()).map(Value::Double)
            }
            Token::String => Some(String::from_utf8_lossy(&unquote(&text)).into_owned().into()),
            Token::Blob => Some(Value::Bytes(unquote(&text).into())),
            _ => Some(text.eq_ignore_ascii_case("true").into()),
        };
        value.ok_or_else(|| refuse(&span, "this number is too large", "an int and a float each have 64 bits"))
    }

    /// A string literal's value, and its place.
    pub(super) fn string(&mut self, expected: &str) -> Result<Name> {
        if self.token(0) != Token::String {
            return Err(self.unexpected(expected, "put it in quotes"));
        }
        let span = self.span();
        Ok(Name { text: self.constant()?.to_string().into(), span })
    }

    pub(super) fn count(&mut self) -> Result<usize> {
        let count =
            self.text(0).parse().map_err(|_| self.unexpected("a number of rows", "write it in digits"))?;
        self.position += 1;
        Ok(count)
    }

    pub(super) fn identifier(&mut self, expected: &str) -> Result<Name> {
        let help = match self.token(0) {
            Token::Keyword | Token::Function => {
                "this word is reserved, in any letter case, so it can name nothing"
            }
            _ => "a name is made of letters, digits and `_`",
        };
        self.name(expected, help)
    }

    pub(super) fn column(&mut self) -> Result<Name> {
        if self.token(0) == Token::Position { Ok(self.take()) } else { self.identifier("a column") }
    }

    pub(super) fn output(&mut self) -> Result<Output> {
        let start = self.position;
        // `order` is not reserved, so only the `by` shows that it is no variable to unbox.
        if self.is(0, "*") && (self.token(1) != Token::Name || self.is(2, "by")) {
            return Ok(Output::All(None, self.take().span));
        }
        if self.token(0) == Token::Name && self.is(1, ".") && self.is(2, "*") {
            let alias = self.take();
            self.position += 2;
            return Ok(Output::All(Some(alias), self.span_from(start)));
        }
        let value = self.expression()?;
        let name = |parser: &mut Self| parser.identifier("a name for the column");
        let names = match self.accept("as") {
            true if self.accept("[") => self.separated_until("]", name)?,
            true => vec![name(self)?],
            false => Vec::new(),
        };
        Ok(Output::Value(value, names))
    }

    /// One or more items separated by commas, up to and including `close`.
    pub(super) fn separated_until<T>(
        &mut self,
        close: &str,
        item: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let items = self.separated(item)?;
        self.expect(close, "separate items with commas; a column's name follows `as`").map(|()| items)
    }
}

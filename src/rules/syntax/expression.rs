//! Parses expressions.

use super::Parser;
use super::ast::{Expr, Form, Name};
use super::token::{MOST_PASSES, Token, UNLIMITED, number, unquote};
use crate::error::Result;
use crate::plan::Function;
use crate::storage::{Type, Value};
use crate::syntax::refuse;

/// The loosest first.
const PRECEDENCE: [&[(&str, Function)]; 6] = [
    &[("|", Function::BitOr)],
    &[("^", Function::BitXor)],
    &[("&", Function::BitAnd)],
    &[("<<", Function::ShiftLeft), (">>", Function::ShiftRight), (">>>", Function::ShiftRightUnsigned)],
    &[("+", Function::Add), ("-", Function::Subtract)],
    &[("*", Function::Multiply), ("/", Function::Divide), ("mod", Function::Remainder)],
];

fn cast_type(name: &str) -> Option<Type> {
    [Type::Int, Type::Long, Type::Float, Type::Double].into_iter().find(|ty| ty.to_string() == name)
}

impl Parser {
    pub(super) fn expression(&mut self) -> Result<Expr> {
        self.operations(0)
    }

    /// Operands, and the operators between them from the level `loosest` on.
    fn operations(&mut self, loosest: usize) -> Result<Expr> {
        let start = self.position;
        let mut left = self.nested(Self::unary)?;
        while let Some((level, function)) = self.operator(loosest) {
            let right = self.operations(level + 1)?;
            left = self.node(start, Form::Arithmetic(function, vec![left, right]))?;
        }
        Ok(left)
    }

    fn operator(&mut self, loosest: usize) -> Option<(usize, Function)> {
        PRECEDENCE.iter().enumerate().skip(loosest).find_map(|(level, operators)| {
            let (_, function) = operators.iter().find(|(symbol, _)| self.accept(symbol))?;
            Some((level, function.clone()))
        })
    }

    fn unary(&mut self) -> Result<Expr> {
        let start = self.position;
        if self.token(1) != Token::Number && self.accept("-") {
            let operand = self.nested(Self::unary)?;
            return self.node(start, Form::Arithmetic(Function::Negate, vec![operand]));
        }
        if self.accept("~") {
            let operands = vec![self.nested(Self::unary)?, self.node(start, Form::Constant((-1).into()))?];
            return self.node(start, Form::Arithmetic(Function::BitXor, operands));
        }
        if let Some(ty) = self.cast()? {
            let operand = self.nested(Self::unary)?;
            return self.node(start, Form::Cast(ty, Box::new(operand)));
        }
        let mut operand = self.primary()?;
        while self.token(0) == Token::Field && self.text(1) != "(" {
            let Name { text, span } = self.take();
            operand =
                self.node(start, Form::Field(Box::new(operand), Name { text: text[1..].into(), span }))?;
        }
        Ok(operand)
    }

    /// The type of a cast that starts here. `date` and the like may also name variables, so an operand must follow.
    fn cast(&mut self) -> Result<Option<Type>> {
        if self.text(0) != "(" {
            return Ok(None);
        }
        let has_operand = match self.token(3) {
            Token::Symbol => self.text(3) == "(",
            Token::Name => {
                !matches!(self.text(3), "or" | "and" | "then" | "else" | "desc" | "asc" | "order" | "by")
            }
            token => !matches!(token, Token::Field | Token::End),
        };
        let ty = match (self.text(1), self.text(2)) {
            ("decimal" | "timestamp", "(") => {
                self.position += 1;
                let help = "a cast looks like `(decimal(2)) x`";
                let ty = self.column_type(help)?.explicit;
                return self.expect(")", help).map(|()| ty);
            }
            ("decimal", ")") if has_operand => {
                let help = "say how many digits follow the point, as in `(decimal(2)) x`";
                return Err(refuse(&self.span(), "a cast to a decimal needs its scale", help));
            }
            (name @ ("date" | "timestamp" | "duration"), ")") if has_operand => name.parse().ok(),
            (name, ")") => cast_type(name),
            _ => None,
        };
        Ok(ty.inspect(|_| self.position += 3))
    }

    fn primary(&mut self) -> Result<Expr> {
        let start = self.position;
        if self.accept("(") {
            let inner =
                if self.is_at_comparison() { self.condition(Self::disjunction)? } else { self.expression()? };
            self.expect(")", "close the parenthesis")?;
            return Ok(Expr { span: self.span_from(start), ..inner });
        }
        let form = match self.token(0) {
            Token::DollarName if self.text(0) != UNLIMITED => self.dollar()?,
            Token::Name if self.is_at_conditional() => self.conditional()?,
            Token::Name if !matches!(self.text(0), "true" | "false") => self.variable()?,
            _ => Form::Constant(self.constant("a value")?),
        };
        self.node(start, form)
    }

    /// `if` may also name a variable, which no operand can follow. In `if - 1`, only a later `then` tells.
    fn is_at_conditional(&self) -> bool {
        let has_then = || {
            let mut rest =
                self.outside_parentheses().take_while(|&at| !matches!(self.text(at), "," | "." | ")"));
            rest.any(|at| {
                self.text(at) == "then" && (self.token(at - 1) != Token::Symbol || self.text(at - 1) == ")")
            })
        };
        self.text(0) == "if"
            && match (self.token(1), self.text(1)) {
                (_, "-" | "or" | "and") => has_then(),
                (Token::Symbol, symbol) => matches!(symbol, "(" | "!" | "not" | "~"),
                (_, "then" | "else") | (Token::Field | Token::End, _) => false,
                _ => true,
            }
    }

    fn conditional(&mut self) -> Result<Form> {
        let help = "a conditional looks like `if a < b then a else b`";
        self.position += 1;
        let condition = self.condition(Self::disjunction)?;
        self.expect("then", help)?;
        let yes = self.expression()?;
        self.expect("else", help)?;
        Ok(Form::Logic(Function::If, vec![condition, yes, self.expression()?]))
    }

    fn variable(&mut self) -> Result<Form> {
        let Name { text, span } = self.take();
        if self.text(0) == "(" {
            let help = format!("a function's name starts with `$`, as in `${text}(..)`");
            return Err(refuse(&span, format!("`{text}(..)` is not a value"), help));
        }
        if cast_type(&text).is_some() {
            let help = format!("a cast looks like `({text}) x`");
            return Err(refuse(&span, format!("`{text}` is a type, not a variable"), help));
        }
        Ok(match &*text {
            "_" => Form::Wildcard,
            "null" => Form::Null,
            _ => Form::Variable(text),
        })
    }

    fn dollar(&mut self) -> Result<Form> {
        let start = self.position;
        let mut name = self.take().text[1..].to_owned();
        if self.token(0) == Token::Field && self.text(1) == "(" {
            name.push_str(&self.take().text);
        }
        let name = Name { text: name.into(), span: self.span_from(start) };
        Ok(match self.accept("(") {
            true if self.is_at_subquery() => Form::Subquery(self.subquery(name)?.into()),
            true => Form::Call(name, self.list(")", Self::expression)?),
            false => Form::Dollar(name.text),
        })
    }

    /// A string, a number with its sign, `true`, `false`, `$unlimited`, or a duration like `$days(7)`.
    pub(super) fn constant(&mut self, expected: &str) -> Result<Value> {
        if self.accept(UNLIMITED) {
            return Ok(Value::Int(MOST_PASSES));
        }
        if let Some(truth) = [true, false].into_iter().find(|truth| self.accept(&truth.to_string())) {
            return Ok(truth.into());
        }
        if let ("$days" | "$hours" | "$minutes" | "$seconds", "(", ")") =
            (self.text(0), self.text(1), self.text(3))
            && let Some(duration) = Type::Duration.parse(&format!("{} {}", self.text(2), &self.text(0)[1..]))
        {
            self.position += 4;
            return Ok(duration);
        }
        let sign = if self.token(1) == Token::Number && self.accept("-") { "-" } else { "" };
        let value = match self.token(0) {
            Token::Number => number(&format!("{sign}{}", self.text(0))).ok_or((
                "this number is too large for its type",
                "a long has 64 bits; a double is written `1e30`",
            )),
            Token::String => unquote(self.text(0)).map(Value::from).ok_or((
                "this string has an unknown escape",
                r#"the escapes are \t \n \r \b \f \" \' \\ and \uXXXX"#,
            )),
            _ => {
                return Err(
                    self.unexpected(expected, "constants look like `7`, `7L`, `0.5`, `0.5f` or `\"text\"`")
                );
            }
        };
        let span = self.take().span;
        value.map_err(|(message, help)| refuse(&span, message, help))
    }
}

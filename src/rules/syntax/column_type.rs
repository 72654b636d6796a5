//! Parses the type of a column.

use std::fmt;

use super::Parser;
use super::ast::{ColumnType, Name};
use super::token::Token;
use crate::error::Result;
use crate::storage::{Type, decimal, time};
use crate::syntax::refuse;

/// The most digits that SQL's decimals have.
const MOST_DIGITS: u8 = 38;

impl fmt::Display for ColumnType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.explicit {
            Some(ty) => write!(f, "{ty}{}", self.name.text.trim_start_matches(char::is_alphabetic))?,
            None => f.write_str(&self.name.text)?,
        }
        f.write_str(if self.is_optional { "?" } else { "" })
    }
}

impl Parser {
    /// Whether the name at `ahead` goes on as a column's type does, and not as an expression.
    pub(super) fn is_at_column(&self, ahead: usize) -> bool {
        let mut last = ahead;
        if matches!(self.text(ahead), "decimal" | "timestamp") && self.text(ahead + 1) == "(" {
            last = (ahead..).find(|&at| matches!(self.text(at), ")" | "")).unwrap_or_default();
        }
        self.token(last + 1) == Token::Name || matches!(self.text(last + 1), "[" | "?")
    }

    pub(super) fn column_type(&mut self, help: &str) -> Result<ColumnType> {
        let start = self.position;
        let mut name = self.name("a column's type", help)?.text.to_string();
        let explicit = match &*name {
            "decimal" if self.accept("(") => Some(self.scale()?),
            "timestamp" if self.accept("(") => Some(self.zone()?),
            _ => None,
        };
        while self.accept("[") {
            self.expect("]", "an array type looks like `double[]`")?;
            name.push_str("[]");
        }
        let name = Name { text: name.into(), span: self.span_from(start) };
        let is_optional = self.accept("?");
        if is_optional && self.text(0) == "[" {
            let help = "the whole array can be, as in `double[]?`";
            return Err(refuse(&self.span_from(start), "an array's items cannot be optional", help));
        }
        Ok(ColumnType { name, explicit, is_optional })
    }

    /// The rest of `decimal(2)`, or of `decimal(18, 2)`, whose number of digits is only a hint.
    fn scale(&mut self) -> Result<Type> {
        let help = "`decimal(2)` has two digits after the point, and so has `decimal(18, 2)`";
        let start = self.position;
        let numbers = self.separated(|parser| {
            let number =
                parser.text(0).parse::<u8>().map_err(|_| parser.unexpected("a number of digits", help));
            number.inspect(|_| parser.position += 1)
        })?;
        let span = self.span_from(start);
        self.expect(")", help)?;
        match numbers[..] {
            [.., scale] if scale > decimal::MAX_SCALE => {
                let message = format!("a decimal has at most {} digits after the point", decimal::MAX_SCALE);
                Err(refuse(&span, message, "use fewer, or a double"))
            }
            [scale] => Ok(Type::Decimal(scale)),
            [digits @ 1..=MOST_DIGITS, scale] if scale <= digits => Ok(Type::Decimal(scale)),
            _ => Err(refuse(&span, "this is not the size of a decimal", help)),
        }
    }

    /// The rest of `timestamp("Europe/Paris")`, in which the quotes may be left out.
    fn zone(&mut self) -> Result<Type> {
        let help =
            "a zone looks like `timestamp(UTC)`, `timestamp(\"Europe/Paris\")` or `timestamp(\"+01:00\")`";
        let start = self.position;
        let mut name = String::new();
        while !matches!(self.text(0), ")" | "," | ".") && !self.is_at_end() {
            name.push_str(self.take().text.trim_matches('"'));
        }
        let span = self.span_from(start);
        self.expect(")", help)?;
        match time::zone_named(&name) {
            Some(_) => Ok(Type::Timestamp(Some(name.into()))),
            None => Err(refuse(&span, format!("`{name}` is not a time zone"), help)),
        }
    }
}

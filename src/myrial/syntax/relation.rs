//! Parses relations: queries, operators and sources.

use super::Parser;
use super::ast::{Algebra, Name, Operator, Query, Relation, Schema, Top};
use super::token::Token;
use crate::error::Result;
use crate::plan::Draw;
use crate::storage::{Type, Value};
use crate::syntax::{refuse, require_distinct};

const TYPES: [(&str, Type); 9] = [
    ("int", Type::Long),
    ("float", Type::Double),
    ("string", Type::String),
    ("boolean", Type::Bool),
    ("blob", Type::Bytes),
    ("date", Type::Date),
    ("timestamp", Type::Timestamp(None)),
    ("duration", Type::Duration),
    ("decimal", Type::Decimal(0)),
];

/// Each operator that is written as a call, by an example of its use.
const CALLS: [&str; 13] = [
    "scan(Name)",
    "samplescan(Name, 10%, WoR)",
    "load(\"file.csv\", csv(schema(a:int, b:string), skip=1))",
    "empty(a:int, b:string)",
    "unionall(A, B)",
    "distinct(A)",
    "union(A, B)",
    "intersect(A, B)",
    "diff(A, B)",
    "cross(A, B)",
    "join(A, (x, y), B, (x, y))",
    "countall(A)",
    "limit(A, 10)",
];

const QUERY_EXAMPLE: &str =
    "a query looks like `select x from R where x > 0` or `[from R where x > 0 emit x]`";

impl Parser {
    /// A relation, or a `select` with no parentheses.
    pub(super) fn relation(&mut self) -> Result<Relation> {
        let start = self.position;
        if !self.accept("select") {
            return self.concatenation();
        }
        let query = self.nested(Self::select)?;
        Ok(Relation { operator: Operator::Query(query.into()), span: self.span_from(start) })
    }

    fn concatenation(&mut self) -> Result<Relation> {
        let start = self.position;
        let first = self.nested(Self::operand)?;
        if !self.is(0, "+") {
            return Ok(first);
        }
        let mut parts = vec![first];
        while self.accept("+") {
            parts.push(self.nested(Self::operand)?);
        }
        Ok(Relation { operator: Operator::Algebra(Algebra::Concatenate, parts), span: self.span_from(start) })
    }

    fn operand(&mut self) -> Result<Relation> {
        let start = self.position;
        let call = CALLS.iter().find_map(|example| {
            example.split_once('(').filter(|(name, _)| self.is(0, name)).map(|(name, _)| (name, example))
        });
        let operator = if let Some((name, example)) = call {
            let help = format!("write it like `{example}`");
            self.position += 1;
            self.expect("(", &help)?;
            let operator = self.call(name, &help)?;
            self.expect(")", &help)?;
            operator
        } else if self.accept("(") {
            self.expect("select", "parentheses go only around a `select`")?;
            let query = self.select()?;
            self.expect(")", QUERY_EXAMPLE)?;
            Operator::Query(query.into())
        } else if self.accept("[") {
            match self.accept("from") {
                true => Operator::Query(self.comprehension()?.into()),
                false => Operator::Literal(self.separated_until("]", Self::output)?),
            }
        } else {
            let help = match self.is(0, "select") {
                true => "put a nested `select` in parentheses",
                false => "write a variable, a query, or one row like `[1 as x]`",
            };
            Operator::Variable(self.name("a relation", help)?)
        };
        Ok(Relation { operator, span: self.span_from(start) })
    }

    /// What stands between the parentheses of an operator.
    fn call(&mut self, name: &str, help: &str) -> Result<Operator> {
        let before_comma = |parser: &mut Self| {
            let relation = parser.relation()?;
            parser.expect(",", help).map(|()| relation)
        };
        let pair = |parser: &mut Self| Result::<_>::Ok(vec![before_comma(parser)?, parser.relation()?]);
        let (operands, operator) = match name {
            "scan" => return self.stored_name().map(Operator::Scan),
            "samplescan" => return self.sample(help),
            "load" => return self.load(help),
            "empty" => return self.schema().map(Operator::Empty),
            "unionall" => (self.separated(Self::relation)?, Algebra::Concatenate),
            "distinct" => (vec![self.relation()?], Algebra::Union),
            "countall" => (vec![self.relation()?], Algebra::CountAll),
            "limit" => (vec![before_comma(self)?], Algebra::Limit(self.count()?)),
            "union" => (pair(self)?, Algebra::Union),
            "intersect" => (pair(self)?, Algebra::Intersect),
            "diff" => (pair(self)?, Algebra::Diff),
            "cross" => (pair(self)?, Algebra::Join(Default::default())),
            _ => {
                let (left, keys) = (before_comma(self)?, self.join_columns()?);
                self.expect(",", help)?;
                (vec![left, before_comma(self)?], Algebra::Join([keys, self.join_columns()?]))
            }
        };
        Ok(Operator::Algebra(operator, operands))
    }

    fn join_columns(&mut self) -> Result<Vec<Name>> {
        if self.accept("(") { self.separated_until(")", Self::column) } else { Ok(vec![self.column()?]) }
    }

    /// In its shortest spelling, which leaves out `public:adhoc:`.
    pub(super) fn stored_name(&mut self) -> Result<Name> {
        let start = self.position;
        let mut text = match self.token(0) {
            Token::String => self.string("a name")?.text.to_string(),
            _ => self.identifier("the name of a stored relation")?.text.to_string(),
        };
        while self.accept(":") {
            text = format!("{text}:{}", self.identifier("the rest of the name")?.text);
        }
        let span = self.span_from(start);
        let parts: Vec<&str> = text.split(':').collect();
        let text = match parts[..] {
            _ if parts.len() > 3 || parts.contains(&"") => {
                return Err(refuse(
                    &span,
                    "this cannot name a relation",
                    "write `name` or `user:program:name`",
                ));
            }
            ["public", "adhoc", name] | ["adhoc", name] => name.into(),
            [_, _] => format!("public:{text}").into(),
            _ => text.into(),
        };
        Ok(Name { text, span })
    }

    fn sample(&mut self, help: &str) -> Result<Operator> {
        let stored = self.stored_name()?;
        self.expect(",", help)?;
        let (span, number) = (self.span(), self.constant()?);
        let size = if self.accept("%") {
            number.as_f64().map(Value::Double)
        } else {
            number.as_i64().map(Value::Long)
        };
        let size = size.filter(|size| size.as_f64().is_some_and(|size| size >= 0.0));
        let size = size.ok_or_else(|| refuse(&span, "expected a number of rows, or a percentage", help))?;
        let with_replacement = !self.accept(",") || self.accept("WR") || {
            self.expect("WoR", "write `WR` to sample with replacement, or `WoR` without")?;
            false
        };
        Ok(Operator::Sample(stored, Draw::Rows { size, with_replacement }))
    }

    fn load(&mut self, help: &str) -> Result<Operator> {
        let location = self.string("a file")?;
        self.expect(",", help)?;
        if self.is(0, "opp") || self.is(0, "tipsy") {
            let message = format!("the format `{}` is not supported", self.text(0));
            return Err(refuse(&self.span(), message, "convert the file to CSV"));
        }
        ["csv", "(", "schema", "("].iter().try_for_each(|word| self.expect(word, help))?;
        let schema = self.schema()?;
        self.expect(")", help)?;
        let mut options = Vec::new();
        while self.accept(",") {
            let option = self.identifier("an option")?;
            self.expect("=", help)?;
            options.push((option, self.constant()?));
        }
        self.expect(")", help)?;
        Ok(Operator::Load { location, schema, options })
    }

    fn schema(&mut self) -> Result<Schema> {
        let schema: Schema = self.separated(|parser| {
            let name = parser.identifier("a column's name")?;
            parser.expect(":", "a column looks like `name:int`")?;
            let ty = TYPES.into_iter().find(|(word, _)| parser.accept(word));
            let help =
                "the types are int, float, string, boolean, blob, date, timestamp, duration and decimal";
            let (_, ty) = ty.ok_or_else(|| parser.unexpected("a type", help))?;
            let ty = if ty.is_counted() && parser.accept("(") { parser.scale_or_zone(&ty)? } else { ty };
            Ok((name, if parser.accept("?") { ty.optional() } else { ty }))
        })?;
        require_distinct(schema.iter().map(|(name, _)| name), "column").map(|()| schema)
    }

    /// The rest of `decimal(2)` or `timestamp("UTC")`.
    fn scale_or_zone(&mut self, bare: &Type) -> Result<Type> {
        let (help, span) = ("write it like `decimal(2)` or `timestamp(\"UTC\")`", self.span());
        let name = format!("{bare}({})", self.constant()?);
        self.expect(")", help)?;
        name.parse().map_err(|_| refuse(&span, format!("`{name}` is not a type"), help))
    }

    fn select(&mut self) -> Result<Query> {
        let (distinct, outputs) = (self.accept("distinct"), self.separated(Self::output)?);
        self.expect("from", "separate outputs with commas; a column's name follows `as`")?;
        let sources = self.sources_and_condition()?;
        Ok(Query { distinct, outputs, top: self.top()?, ..sources })
    }

    fn comprehension(&mut self) -> Result<Query> {
        let sources = self.sources_and_condition()?;
        self.expect("emit", QUERY_EXAMPLE)?;
        let query = Query { outputs: self.separated(Self::output)?, top: self.top()?, ..sources };
        self.expect("]", "separate outputs with commas; a column's name follows `as`").map(|()| query)
    }

    fn sources_and_condition(&mut self) -> Result<Query> {
        let sources = self.separated(Self::source)?;
        let condition = if self.accept("where") { Some(self.expression()?) } else { None };
        Ok(Query { distinct: false, outputs: Vec::new(), sources, condition, top: None })
    }

    fn source(&mut self) -> Result<(Relation, Name)> {
        let relation = self.concatenation()?;
        let alias = match &relation.operator {
            _ if self.accept("as") => self.identifier("an alias")?,
            _ if self.token(0) == Token::Name && !self.is(1, "by") => self.take(),
            Operator::Variable(variable) => variable.clone(),
            _ => return Err(self.unexpected("an alias", "a source that is not a variable needs `as name`")),
        };
        Ok((relation, alias))
    }

    fn top(&mut self) -> Result<Option<Top>> {
        if self.is(0, "group") {
            let help = "beside an aggregate, every other output is a grouping key";
            return Err(refuse(&self.span(), "there is no `group by`", help));
        }
        if self.is(0, "limit") {
            let help = "choose the rows with `order by`, or take any with `limit(R, n)`";
            return Err(refuse(&self.span(), "`limit` needs an `order by`", help));
        }
        if !(self.accept("orderby") || self.is(1, "by") && self.accept("order") && self.accept("by")) {
            return Ok(None);
        }
        let keys =
            self.separated(|parser| Ok((parser.column()?, !parser.accept("asc") && parser.accept("desc"))))?;
        if !self.accept("limit") {
            return Err(
                self.missing("`limit`", "`order by` takes names or positions of outputs, then a `limit`")
            );
        }
        Ok(Some((keys, self.count()?)))
    }
}

//! The operators on whole relations.

use super::body::Body;
use super::term::{count, missing_from, spell_all};
use super::{Lowering, builtin, columns, source};
use crate::error::{Result, Span};
use crate::limits::check_width;
use crate::myrial::Relation;
use crate::myrial::syntax::ast::{self, Name, Operator, SetOperator};
use crate::plan::{Draw, Op, Plan, Select};
use crate::storage::Type;
use crate::syntax::refuse;

impl Lowering<'_> {
    pub(super) fn relation(&mut self, syntax: &ast::Relation) -> Result<Relation> {
        let mut relation = self.operator(syntax)?;
        check_width(relation.names.len()).map_err(|error| error.at(&syntax.span))?;
        // A node with no origin is new, and so not yet shared.
        if relation.plan.origin.is_none() {
            let origin = self.origin.clone().map(|origin| origin.with_columns(&relation.names));
            relation.plan = relation.plan.with_origin(origin);
        }
        Ok(relation)
    }

    fn operator(&mut self, syntax: &ast::Relation) -> Result<Relation> {
        Ok(match &syntax.operator {
            Operator::Variable(name) => self.variable(name)?.clone(),
            Operator::Scan(name) => self.scan(name)?,
            Operator::Load { location, schema, options } => self.load(location, schema, options)?,
            Operator::Empty(schema) => source::empty(schema)?,
            Operator::Literal(outputs) => self.literal(outputs)?,
            Operator::Query(query) => self.query(query)?,
            Operator::Join(sides) => self.join(sides, &syntax.span)?,
            Operator::Sample { stored, size, with_replacement } => {
                let draw = Draw::Rows { size: size.clone(), with_replacement: *with_replacement };
                self.scan(stored)?.with_rows(|rows| self.draw(draw, rows.clone()))
            }
            Operator::Concatenate(operands) => {
                let (first, plans) = self.alike(operands)?;
                first.with_rows(|rows| Plan::union(rows.schema.clone(), plans))
            }
            Operator::Set(operator, operands) => {
                let (first, plans) = self.alike(&operands[..])?;
                first.with_rows(|_| set(*operator, plans))
            }
            Operator::Distinct(operand) => self.relation(operand)?.with_rows(Plan::distinct),
            Operator::Limit(operand, limit) => {
                self.relation(operand)?.with_rows(|rows| top(rows, Vec::new(), *limit))
            }
            Operator::CountAll(operand) => Relation {
                plan: count(&self.relation(operand)?.plan),
                names: columns::unique([None]),
                is_single: true,
            },
        })
    }

    /// The first of operands that must have the same types, and the plans of all.
    fn alike(&mut self, operands: &[ast::Relation]) -> Result<(Relation, Vec<Plan>)> {
        let first = self.relation(&operands[0])?;
        let mut plans = vec![first.plan.clone()];
        for operand in &operands[1..] {
            let plan = self.relation(operand)?.plan;
            require_types(&first.plan.schema, &plan.schema, &operand.span)?;
            plans.push(plan);
        }
        Ok((first, plans))
    }

    fn join(&mut self, sides: &[(ast::Relation, Vec<Name>); 2], span: &Span) -> Result<Relation> {
        if sides[0].1.len() != sides[1].1.len() {
            return Err(refuse(
                span,
                "the sides of this join name different numbers of columns",
                "pair them up",
            ));
        }
        let mut body = Body::default();
        let mut keys = [Vec::new(), Vec::new()];
        for ((operand, names), keys) in sides.iter().zip(&mut keys) {
            let source = body.list_source("".into(), self.relation(operand)?);
            *keys = names.iter().map(|name| Ok(body.column_of(source, name)?.0)).collect::<Result<_>>()?;
        }
        let [left, right] = keys;
        let equals = Name { text: "=".into(), span: span.clone() };
        for (left, right) in left.into_iter().zip(right) {
            body.filter(&builtin::call(&equals, vec![left, right], span)?);
        }
        Ok(Relation { plan: self.matches(&body, body.listed_columns()), names: body.names, is_single: false })
    }
}

impl Relation {
    /// Other rows under the same names.
    pub(super) fn with_rows(self, change: impl FnOnce(&Plan) -> Plan) -> Self {
        Self { plan: change(&self.plan), names: self.names, is_single: false }
    }
}

pub(super) fn top(rows: &Plan, order: Vec<(usize, bool)>, limit: usize) -> Plan {
    Plan::new(Op::Top { order, limit }, vec![rows.clone()], rows.schema.clone())
}

pub(super) fn require_types(first: &[Type], other: &[Type], span: &Span) -> Result<()> {
    if first == other {
        return Ok(());
    }
    let message =
        format!("this has the columns {}, where {} are expected", spell_all(other), spell_all(first));
    Err(refuse(span, message, "columns are matched by position, and an int needs `float(x)` to meet a float"))
}

fn set(operator: SetOperator, operands: Vec<Plan>) -> Plan {
    let (left, right) = (&operands[0], &operands[1]);
    match operator {
        SetOperator::Union => Plan::union(left.schema.clone(), operands).distinct(),
        SetOperator::Diff => missing_from(left, right, left.columns()).distinct(),
        SetOperator::Intersect => {
            let mut both = Select::over(&left.schema, Vec::new(), left.columns());
            both.atoms.push(both.atoms[0].clone());
            Plan::select(both, vec![left.distinct(), right.distinct()])
        }
    }
}

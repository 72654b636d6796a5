//! The operators on whole relations.

use super::body::Body;
use super::scalar::Place;
use super::term::{count, missing_from, spell_all};
use super::{Lowering, builtin, columns, source};
use crate::error::{Result, Span};
use crate::limits::check_width;
use crate::myrial::Relation;
use crate::myrial::syntax::ast::{self, Algebra, Name, Operator};
use crate::plan::{Op, Plan};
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
            Operator::Empty(schema) => source::empty(schema),
            Operator::Literal(outputs) => self.emit(Body::default(), outputs, Place::Literal)?,
            Operator::Query(query) => self.query(query)?,
            Operator::Algebra(operator, operands) => self.algebra(operator, operands, &syntax.span)?,
            Operator::Sample(stored, draw) => {
                self.scan(stored)?.with_rows(|rows| self.draw(draw.clone(), rows.clone()))
            }
        })
    }

    fn algebra(&mut self, operator: &Algebra, syntax: &[ast::Relation], span: &Span) -> Result<Relation> {
        let operands = syntax.iter().map(|operand| self.relation(operand)).collect::<Result<Vec<_>>>()?;
        let plans = Vec::from_iter(operands.iter().map(|operand| operand.plan.clone()));
        let first = &operands[0].plan;
        for (plan, syntax) in plans.iter().zip(syntax).filter(|_| !matches!(operator, Algebra::Join(_))) {
            require_types(&first.schema, &plan.schema, &syntax.span)?;
        }
        let plan = match operator {
            Algebra::Join(keys) => return self.join(operands, keys, span),
            Algebra::CountAll => {
                return Ok(Relation { plan: count(first), names: columns::unique([None]), is_single: true });
            }
            Algebra::Concatenate => Plan::union(first.schema.clone(), plans),
            Algebra::Union => Plan::union(first.schema.clone(), plans).distinct(),
            Algebra::Intersect => first.distinct().semi_join(&plans[1].distinct()),
            Algebra::Diff => missing_from(first, &plans[1], first.columns()).distinct(),
            Algebra::Limit(limit) => top(first, Vec::new(), *limit),
        };
        Ok(Relation { plan, names: operands[0].names.clone(), is_single: false })
    }

    fn join(&self, sides: Vec<Relation>, keys: &[Vec<Name>; 2], span: &Span) -> Result<Relation> {
        if keys[0].len() != keys[1].len() {
            let message = "the sides of this join name different numbers of columns";
            return Err(refuse(span, message, "pair them up"));
        }
        let mut body = Body::default();
        sides.into_iter().for_each(|side| body.list_source("".into(), side));
        for (left, right) in keys[0].iter().zip(&keys[1]) {
            let sides = [body.column_of(0, left)?.0, body.column_of(1, right)?.0];
            body.filter(&builtin::call("=", &sides, span)?);
        }
        let plan = self.matches(&body, |_| true, body.values(0..body.names.len()));
        Ok(Relation { plan, names: body.names, is_single: false })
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

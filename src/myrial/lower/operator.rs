//! The operators on whole relations.

use super::body::Body;
use super::scalar::Place;
use super::term::{constant, count, missing_from, spell_all};
use super::{Lowering, columns, null, source};
use crate::error::{Result, Span};
use crate::limits::check_width;
use crate::myrial::Relation;
use crate::myrial::syntax::ast::{self, Algebra, Name, Operator};
use crate::plan::{Expr, Op, Plan};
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
        let plans = if matches!(operator, Algebra::Join(_)) { plans } else { optional_alike(plans) };
        let first = &plans[0].clone();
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
        let body = body.restricted(|body| {
            let equal = |(left, right)| {
                let sides = [body.column_of(0, left)?.0, body.column_of(1, right)?.0];
                Ok(null::is_true(&null::call("=", &sides, span)?))
            };
            let all = keys[0].iter().zip(&keys[1]).map(equal).collect::<Result<Vec<_>>>()?;
            Ok(Expr::all(all).unwrap_or_else(|| constant(true)))
        })?;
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

/// Nulls come last, whichever way a key runs.
pub(super) fn top(rows: &Plan, order: Vec<(usize, bool)>, limit: usize) -> Plan {
    let first =
        |rows: &Plan, order| Plan::new(Op::Top { order, limit }, vec![rows.clone()], rows.schema.clone());
    let (mut columns, mut keys) = (rows.columns(), Vec::new());
    for (column, descends) in order {
        if rows.schema[column].is_optional() {
            keys.push((columns.len(), false));
            columns.push(rows.column(column).is_null());
        }
        keys.push((column, descends));
    }
    let width = rows.schema.len();
    if columns.len() == width { first(rows, keys) } else { first(&rows.map(columns), keys).project(0..width) }
}

/// Makes a column optional in all of `plans` if it is in any.
fn optional_alike(plans: Vec<Plan>) -> Vec<Plan> {
    let first = plans.iter().fold(plans[0].clone(), |first, other| null::optional_as(&first, &other.schema));
    plans.iter().map(|plan| null::optional_as(plan, &first.schema)).collect()
}

pub(super) fn require_types(first: &[Type], other: &[Type], span: &Span) -> Result<()> {
    if first == other {
        return Ok(());
    }
    let message =
        format!("this has the columns {}, where {} are expected", spell_all(other), spell_all(first));
    let help = match first.iter().map(Type::required).eq(other.iter().map(Type::required)) {
        true => "leave the nulls out with `where x is not null`, or replace them with `coalesce`",
        false => "columns are matched by position, and an int needs `float(x)` to meet a float",
    };
    Err(refuse(span, message, help))
}

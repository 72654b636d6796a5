//! Type erasure: from the logical types of a language to the physical ones that operators see.

use hashbrown::HashMap;

use super::{Accumulation, Call, Expr, Function, Node, Op, Plan, Select};
use crate::storage::Type;

impl Plan {
    /// The same plans in physical types. A node that needs no change stays the same node.
    pub fn erased(roots: &[Self]) -> Vec<Self> {
        let mut erased: HashMap<Self, Self> = HashMap::new();
        for plan in Self::post_order(roots) {
            let inputs = plan.inputs.iter().map(|input| erased[input].clone()).collect();
            let mut node =
                Node { op: op(&plan.op), inputs, schema: types(&plan.schema), ..Node::clone(&plan) };
            if let Some(origin) = node.origin.as_mut().filter(|_| node.schema != plan.schema) {
                origin.types = Some(plan.schema[..].into());
            }
            let is_same = (&node.op, &node.inputs, &node.schema) == (&plan.op, &plan.inputs, &plan.schema);
            erased.insert(plan.clone(), if is_same { plan } else { node.into() });
        }
        roots.iter().map(|root| erased[root].clone()).collect()
    }

    /// The types of its columns as users know them, unless a rewrite has changed the columns since erasure.
    pub fn shown_types(&self) -> &[Type] {
        let logical = self.origin.as_ref().and_then(|origin| origin.types.as_deref());
        logical.filter(|logical| types(logical) == self.schema).unwrap_or(&self.schema)
    }
}

impl Expr {
    /// The same expression in physical types.
    pub fn erased(&self) -> Self {
        expr(self)
    }
}

fn op(op: &Op) -> Op {
    match op {
        Op::Select(select) => {
            Op::Select(Select { variables: types(&select.variables), ..select.map_exprs(expr) })
        }
        Op::Check { condition, message } => {
            Op::Check { condition: expr(condition), message: message.clone() }
        }
        Op::Accumulate(state) => {
            let [initial, update] = [&state.initial, &state.update].map(|all| all.iter().map(expr).collect());
            Op::Accumulate(Accumulation { initial, update, ..*state })
        }
        without_expressions => without_expressions.clone(),
    }
}

/// A function that shows values to the user is told their logical types.
fn expr(typed: &Expr) -> Expr {
    match typed {
        Expr::Variable(variable, ty) => Expr::Variable(*variable, ty.erased()),
        Expr::Constant(value) => Expr::Constant(value.erased()),
        Expr::Parameter(name, ty) => Expr::Parameter(name.clone(), ty.erased()),
        Expr::Call(call) => {
            let types = Vec::from_iter(call.arguments.iter().map(Expr::ty).chain([call.ty.clone()]));
            let is_logical = !types.iter().all(Type::is_physical);
            let function = match (&call.function, &call.arguments[..]) {
                (Function::Retype, [value]) => return expr(value),
                (Function::Cast | Function::CastExactly, [value]) if is_logical => {
                    return expr(&value.clone().lowered_cast(&call.ty, call.span.as_ref()));
                }
                (Function::Format, [value]) if is_logical => Function::FormatAs(value.ty()),
                (Function::User(user), arguments) if call.logical.is_none() => {
                    Function::User(user.taking(arguments.iter().map(Expr::ty)))
                }
                (other, _) => other.clone(),
            };
            let (arguments, span) = (call.arguments.iter().map(expr).collect(), call.span.clone());
            let logical = if is_logical { Some(types.into()) } else { call.logical.clone() };
            Expr::Call(Call { function, arguments, ty: call.ty.erased(), span, logical }.into())
        }
    }
}

fn types(logical: &[Type]) -> Vec<Type> {
    logical.iter().map(Type::erased).collect()
}

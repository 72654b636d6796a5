//! 64-bit types in software, for devices that lack them.
//!
//! Shaders use `u64`, `i64` and `f64` freely. This pass over naga's form of a shader gives each of those
//! types the two halves of a `vec2<u32>`, which has the same layout, and turns each operation on them
//! into a call of a function in `shaders/soft_*.wgsl`. Loads, stores, choices, bit casts and bitwise
//! operations mean the same on halves, and stay as they are.

use std::collections::HashMap;

use naga::compact::{KeepUnused, compact};
use naga::valid::{Capabilities, FunctionInfo, ValidationFlags, Validator};
use naga::{
    Arena, BinaryOperator, Block, Constant, Expression, Function, Handle, Literal, Module, Range, Scalar,
    ScalarKind, Span, Statement, Type, TypeInner, UnaryOperator, UniqueArena, VectorSize,
};

use super::template;
use crate::error::{Error, Result};

pub(in crate::gpu) const ENABLE_DOUBLES: &str = "enable wgpu_f64;\n";

const HALVES: TypeInner = TypeInner::Vector { size: VectorSize::Bi, scalar: Scalar::U32 };

type Operands = Vec<Handle<Expression>>;

/// The source with the functions that [`without_wide_types`] calls. A function must precede its callers.
pub(in crate::gpu) fn with_library(source: &str) -> String {
    let library = [template!("soft_integer"), template!("soft_double"), template!("soft_casts")].concat();
    [ENABLE_DOUBLES, &library, source.strip_prefix(ENABLE_DOUBLES).unwrap_or(source)].concat()
}

/// A module that computes what the source does, with no type wider than 32 bits.
pub(in crate::gpu) fn without_wide_types(source: &str) -> Result<Module> {
    let source = with_library(source);
    let mut module = naga::front::wgsl::parse_str(&source)
        .map_err(|error| Error::internal(error.emit_to_string(&source)))?;
    let info = Validator::new(ValidationFlags::empty(), Capabilities::all())
        .validate(&module)
        .map_err(|error| Error::internal(error.emit_to_string(&source)))?;

    let named = |(handle, function): (_, &Function)| Some((function.name.clone()?, handle));
    let library = module.functions.iter().filter_map(named).collect();
    let halves = module.types.insert(Type { name: None, inner: HALVES }, Span::UNDEFINED);
    split_global_literals(&mut module, halves);

    let Module { types, constants, global_expressions, functions, entry_points, .. } = &mut module;
    let helpers = functions.iter_mut().map(|(handle, function)| (function, &info[handle]));
    let entries =
        entry_points.iter_mut().zip(0..).map(|(entry, at)| (&mut entry.function, info.get_entry_point(at)));
    for (Function { expressions, body, .. }, info) in helpers.chain(entries) {
        Calls { library: &library, types, info, expressions }.insert_into(body)?;
        // A constant can take a literal's place in the arena, so that no handle changes.
        for (_, expression) in expressions.iter_mut() {
            if let Some(init) = split_literal(expression, halves, global_expressions) {
                let constant = constants.append(Constant { name: None, ty: halves, init }, Span::UNDEFINED);
                *expression = Expression::Constant(constant);
            }
        }
    }

    let wide = Vec::from_iter(types.iter().filter(|(_, ty)| is_wide(&ty.inner)).map(|(handle, _)| handle));
    for (index, handle) in wide.into_iter().enumerate() {
        // The arena holds no type twice, so each needs a name.
        types.replace(handle, Type { name: Some(format!("Halves{index}")), inner: HALVES });
    }
    compact(&mut module, KeepUnused::No);
    Ok(module)
}

fn is_wide(ty: &TypeInner) -> bool {
    matches!(ty, TypeInner::Scalar(Scalar { width: 8, .. }))
}

/// If `expression` is a 64-bit literal, appends its halves to `arena`.
fn split_literal(
    expression: &Expression,
    halves: Handle<Type>,
    arena: &mut Arena<Expression>,
) -> Option<Handle<Expression>> {
    let bits = match *expression {
        Expression::Literal(Literal::U64(bits)) => bits,
        Expression::Literal(Literal::I64(number)) => number.cast_unsigned(),
        Expression::Literal(Literal::F64(number)) => number.to_bits(),
        _ => return None,
    };
    let half = |bits: u64| arena.append(Expression::Literal(Literal::U32(bits as u32)), Span::UNDEFINED);
    let components = [bits, bits >> u32::BITS].map(half).into();
    Some(arena.append(Expression::Compose { ty: halves, components }, Span::UNDEFINED))
}

/// An expression must follow its operands, so this builds the arena anew.
fn split_global_literals(module: &mut Module, halves: Handle<Type>) {
    let mut moved: Operands = Vec::new();
    for (_, mut expression, span) in module.global_expressions.take().drain() {
        let operands = match &mut expression {
            Expression::Compose { components, .. } => components,
            Expression::Splat { value, .. } => std::slice::from_mut(value),
            _ => &mut [],
        };
        operands.iter_mut().for_each(|operand| *operand = moved[operand.index()]);
        let arena = &mut module.global_expressions;
        moved.push(
            split_literal(&expression, halves, arena).unwrap_or_else(|| arena.append(expression, span)),
        );
    }
    let constants = module.constants.iter_mut().map(|(_, constant)| &mut constant.init);
    let variables = module.global_variables.iter_mut().filter_map(|(_, variable)| variable.init.as_mut());
    constants.chain(variables).for_each(|init| *init = moved[init.index()]);
}

/// Replaces the 64-bit operations of one function.
struct Calls<'a> {
    library: &'a HashMap<String, Handle<Function>>,
    types: &'a UniqueArena<Type>,
    /// The types that the expressions had.
    info: &'a FunctionInfo,
    expressions: &'a mut Arena<Expression>,
}

impl Calls<'_> {
    fn insert_into(&mut self, block: &mut Block) -> Result<()> {
        for (mut statement, span) in std::mem::take(block).span_into_iter() {
            let inner = match &mut statement {
                Statement::Emit(range) => {
                    for handle in range.clone() {
                        block.push(self.evaluate(handle)?, span);
                    }
                    continue;
                }
                Statement::Block(inner) => vec![inner],
                Statement::If { accept, reject, .. } => vec![accept, reject],
                Statement::Loop { body, continuing, .. } => vec![body, continuing],
                Statement::Switch { cases, .. } => cases.iter_mut().map(|case| &mut case.body).collect(),
                Statement::SubgroupCollectiveOperation { argument, .. } if is_wide(self.ty(*argument)) => {
                    return Err(Error::internal("a subgroup cannot combine 64-bit values by halves"));
                }
                _ => Vec::new(),
            };
            inner.into_iter().try_for_each(|inner| self.insert_into(inner))?;
            block.push(statement, span);
        }
        Ok(())
    }

    /// The statement that gives an expression its value.
    fn evaluate(&mut self, handle: Handle<Expression>) -> Result<Statement> {
        let Some((name, arguments)) = self.call_for(handle) else {
            return Ok(Statement::Emit(Range::new_from_bounds(handle, handle)));
        };
        let missing = || Error::internal(format_args!("shaders have no function soft_{name}"));
        let function = *self.library.get(&format!("soft_{name}")).ok_or_else(missing)?;
        self.expressions[handle] = Expression::CallResult(function);
        Ok(Statement::Call { function, arguments, result: Some(handle) })
    }

    /// The name, after `soft_`, and the arguments of the function that does an operation, if it needs one.
    fn call_for(&self, handle: Handle<Expression>) -> Option<(String, Operands)> {
        use BinaryOperator::*;
        let (operation, depends_on_sign, operands) = match self.expressions[handle] {
            Expression::Binary { op, left, right } => match op {
                Add => ("add", false, vec![left, right]),
                Subtract => ("subtract", false, vec![left, right]),
                Multiply => ("multiply", false, vec![left, right]),
                Divide => ("divide", true, vec![left, right]),
                Modulo => ("remainder", true, vec![left, right]),
                Equal => ("equal", false, vec![left, right]),
                NotEqual => ("not_equal", false, vec![left, right]),
                Less => ("less", true, vec![left, right]),
                LessEqual => ("at_most", true, vec![left, right]),
                Greater => ("less", true, vec![right, left]),
                GreaterEqual => ("at_most", true, vec![right, left]),
                ShiftLeft => ("shift_left", false, vec![left, right]),
                ShiftRight => ("shift_right", true, vec![left, right]),
                And | ExclusiveOr | InclusiveOr | LogicalAnd | LogicalOr => return None,
            },
            Expression::Unary { op: UnaryOperator::Negate, expr } => ("negate", true, vec![expr]),
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let operands = [Some(arg), arg1, arg2, arg3].into_iter().flatten().collect();
                return self.on_wide(&format!("{fun:?}").to_lowercase(), true, operands);
            }
            Expression::As { expr, target } => {
                let source =
                    self.ty(expr).scalar().filter(|source| source.width == 8 || target.width == 8)?;
                let is_of_float = [source, target].iter().any(|scalar| scalar.kind == ScalarKind::Float);
                let [from, to] = [source, target].map(|scalar| name_of(scalar, is_of_float));
                let name = if from == to { "same".into() } else { format!("{from}_to_{to}") };
                return Some((name, vec![expr]));
            }
            _ => return None,
        };
        self.on_wide(operation, depends_on_sign, operands)
    }

    fn on_wide(
        &self,
        operation: &str,
        depends_on_sign: bool,
        operands: Operands,
    ) -> Option<(String, Operands)> {
        let scalar = self.ty(operands[0]).scalar().filter(|scalar| scalar.width == 8)?;
        Some((format!("{operation}_{}", name_of(scalar, depends_on_sign)), operands))
    }

    fn ty(&self, expression: Handle<Expression>) -> &TypeInner {
        self.info[expression].ty.inner_with(self.types)
    }
}

/// As WGSL names it, except that `u64` also stands for `i64` where the sign makes no difference.
fn name_of(scalar: Scalar, depends_on_sign: bool) -> String {
    let letter = match scalar.kind {
        ScalarKind::Bool => return "bool".into(),
        ScalarKind::Float => 'f',
        ScalarKind::Sint if depends_on_sign || scalar.width < 8 => 'i',
        _ => 'u',
    };
    format!("{letter}{}", 8 * scalar.width)
}

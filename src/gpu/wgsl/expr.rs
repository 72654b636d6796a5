//! Prints a rule's expressions as the body of a WGSL function.

use super::{Kind, Scalar, Shader, Words, template};
use crate::attempt::{Attempt, decline};
use crate::plan::{Call, Expr, Function};
use crate::storage::{Dictionary, Type, Value};

/// What a variable of an expression stands for.
#[derive(Clone)]
pub(in crate::gpu) enum Operand {
    Code(String, Kind),
    Constant(Value),
}

pub(in crate::gpu) struct Printer<'a> {
    shader: &'a mut Shader,
    variables: &'a dyn Fn(usize, &Type) -> Attempt<Operand>,
    /// For the stored numbers of constant ids. `explain` has none.
    ids: Option<&'a Dictionary>,
    body: String,
    depth: usize,
    locals: usize,
}

impl Operand {
    pub fn kind(&self) -> Attempt<Kind> {
        match self {
            Self::Code(_, kind) => Ok(*kind),
            Self::Constant(value) => Kind::of(&value.ty()),
        }
    }

    /// Code of the given kind. An id is looked up if a number is wanted.
    pub fn print_as(&self, wanted: Kind, shader: &mut Shader) -> Attempt<String> {
        match self {
            Self::Code(code, kind) if *kind == wanted => Ok(code.clone()),
            Self::Code(code, Kind::Vertex) if wanted.is_integer() => Ok(format!("{wanted}(ids({code}))")),
            Self::Constant(value) if self.kind()? == wanted => shader.constant(value),
            _ => decline("the rule mixes ids with other values"),
        }
    }

    /// [`Kind::Vertex`] if the expression only chooses among ids, which then need no looking up.
    pub fn kind_of(expr: &Expr, variables: &dyn Fn(usize, &Type) -> Attempt<Self>) -> Attempt<Kind> {
        let choices = match (expr, expr.as_call()) {
            (Expr::Variable(variable, ty), _) => return variables(*variable, ty)?.kind(),
            (_, Some((Function::If, [_, choices @ ..]))) => choices,
            (_, Some((Function::Least | Function::Greatest, choices))) => choices,
            (_, Some((Function::Cast | Function::CastExactly, widened))) if expr.ty() == Type::Long => {
                widened
            }
            _ => return Kind::of(&expr.ty()),
        };
        let kinds = choices.iter().map(|choice| Self::kind_of(choice, variables));
        Kind::common(kinds.collect::<Attempt<Vec<_>>>()?, &expr.ty())
    }
}

impl<'a> Printer<'a> {
    pub fn new(
        shader: &'a mut Shader,
        variables: &'a dyn Fn(usize, &Type) -> Attempt<Operand>,
        ids: Option<&'a Dictionary>,
    ) -> Self {
        Self { shader, variables, ids, body: String::new(), depth: 1, locals: 0 }
    }

    /// Adds the statements so far to the shader, as a function.
    pub fn finish(self, signature: &str) {
        self.shader.code(&format!("fn {signature} {{\n{}}}", self.body));
    }

    pub fn line(&mut self, statement: &str) {
        self.body += &format!("{}{statement}\n", "    ".repeat(self.depth));
    }

    /// Adds statements that return `otherwise` unless the conditions, and then the filter, hold.
    pub fn guard(&mut self, conditions: &[String], filter: Option<&Expr>, otherwise: &str) -> Attempt<()> {
        let guard = |printer: &mut Self, condition: &str| {
            printer.line(&format!("if !{condition} {{ return {otherwise}; }}"));
        };
        conditions.iter().for_each(|condition| guard(self, condition));
        if let Some(filter) = filter {
            let condition = self.print_as(filter, Kind::Bool)?;
            guard(self, &condition);
        }
        Ok(())
    }

    /// Adds a statement that returns the word of the value, if there is one.
    pub fn return_word(&mut self, value: Option<&Expr>, words: Words) -> Attempt<()> {
        let value = value.zip(words.kind()).map(|(value, kind)| self.print_as(value, kind)).transpose()?;
        self.line(&format!("return encode({});", value.as_deref().unwrap_or("0u")));
        Ok(())
    }

    /// Code for the value, which may rest on statements that this adds first.
    pub fn print_as(&mut self, expr: &Expr, kind: Kind) -> Attempt<String> {
        self.operand(expr)?.print_as(kind, self.shader)
    }

    fn kind_of(&self, expr: &Expr) -> Attempt<Kind> {
        Operand::kind_of(expr, self.variables)
    }

    fn operand(&mut self, expr: &Expr) -> Attempt<Operand> {
        match expr {
            Expr::Variable(variable, ty) => (self.variables)(*variable, ty),
            Expr::Constant(value) => Ok(Operand::Constant(value.clone())),
            // Only `explain` sees a parameter, and it shows no uniform's value.
            Expr::Parameter(_, ty) => {
                let kind = Kind::of(ty)?;
                Ok(Operand::Code(self.shader.uniform(kind.stored(), 0), kind))
            }
            Expr::Call(call) => {
                let kind = self.kind_of(expr)?;
                self.shader.may_fail |= call.can_fail();
                Ok(Operand::Code(self.call(call, kind)?, kind))
            }
        }
    }

    fn call(&mut self, call: &Call, kind: Kind) -> Attempt<String> {
        use Function::*;
        let truth = |value| Expr::Constant(Value::Bool(value));
        let name = match (&call.function, &call.arguments[..]) {
            (Add, _) => "add",
            (Subtract, _) => "subtract",
            (Multiply, _) => "multiply",
            (Divide, _) => "divide",
            (Negate, _) => "negate",
            (Abs, _) => "abs",
            (Sqrt, _) => "sqrt",
            (Remainder, _) if kind.is_integer() => "remainder",
            (FloorDivide, _) if kind.is_integer() => "floor_divide",
            (FloorRemainder, _) if kind.is_integer() => "floor_remainder",
            (ShiftLeft, _) => "shift_left",
            (ShiftRight, _) => "shift_right",
            (ShiftRightUnsigned, _) => "shift_right_unsigned",
            (BitAnd, [a, b]) => return self.infix(a, "&", b, kind),
            (BitOr, [a, b]) => return self.infix(a, "|", b, kind),
            (BitXor, [a, b]) => return self.infix(a, "^", b, kind),
            (BitCount, [a]) => {
                let from = Kind::of(&a.ty())?;
                return Ok(format!("count_ones_{from}({})", self.print_as(a, from)?));
            }
            (Hash, arguments) => return self.hash(arguments),
            (Fail(_) | Refuse, _) => {
                self.line("ensure(false);");
                return Ok(format!("{kind}()"));
            }
            (Exp, _) => self.exponential("exp"),
            (Math(function), _) if function.name() == "expm1" => self.exponential("expm1"),
            (Not, [a]) => return Ok(format!("(!{})", self.print_as(a, kind)?)),
            (And, [a, b]) => return self.choose(a, b, &truth(false), kind),
            (Or, [a, b]) => return self.choose(a, &truth(true), b, kind),
            (If, [condition, a, b]) => return self.choose(condition, a, b, kind),
            (Least, [a, b]) => return self.extreme(a, "<=", b, kind, ordered),
            (Greatest, [a, b]) => return self.extreme(a, ">=", b, kind, with_nan_least),
            (Equal, [a, b]) => return self.compare(a, "==", b),
            (NotEqual, [a, b]) => return self.compare(a, "!=", b),
            (Less, [a, b]) => return self.compare(a, "<", b),
            (LessOrEqual, [a, b]) => return self.compare(a, "<=", b),
            (Cast | CastExactly, [a]) if kind == Kind::Vertex => return self.print_as(a, kind),
            (Cast | CastExactly, [a]) => return self.cast(a, kind, call.function == CastExactly),
            _ => {
                return decline(format!("shaders have no exact `{}` on {}", call.name(), call.ty));
            }
        };
        let arguments = call.arguments.iter().map(|argument| self.print_as(argument, kind));
        Ok(format!("{name}_{kind}({})", arguments.collect::<Attempt<Vec<_>>>()?.join(", ")))
    }

    fn infix(&mut self, a: &Expr, operator: &str, b: &Expr, kind: Kind) -> Attempt<String> {
        Ok(format!("({} {operator} {})", self.print_as(a, kind)?, self.print_as(b, kind)?))
    }

    fn hash(&mut self, arguments: &[Expr]) -> Attempt<String> {
        let mut hash = "0lu".to_owned();
        for argument in arguments {
            let bits = match argument.ty() {
                Type::Long => self.print_as(argument, Kind::Long)?,
                // Doubles that are equal have one key, and so come back with the same bits.
                Type::Double => format!("from_key_f64(key_f64({}))", self.print_as(argument, Kind::Double)?),
                _ => return decline("shaders do not hash text"),
            };
            hash = format!("absorb({hash}, bitcast<u64>({bits}))");
        }
        Ok(format!("bitcast<i64>({hash} >> 1u)"))
    }

    fn local(&mut self) -> String {
        self.locals += 1;
        format!("value_{}", self.locals)
    }

    fn exponential(&mut self, name: &'static str) -> &'static str {
        self.shader.include(template!("exponential"));
        name
    }

    /// A name for the value, so that it can be used twice.
    fn named(&mut self, expr: &Expr, kind: Kind) -> Attempt<String> {
        let (code, name) = (self.print_as(expr, kind)?, self.local());
        self.line(&format!("let {name} = {code};"));
        Ok(name)
    }

    /// Branches, because the choice not taken must not fail.
    fn choose(&mut self, condition: &Expr, a: &Expr, b: &Expr, kind: Kind) -> Attempt<String> {
        let (condition, name) = (self.print_as(condition, Kind::Bool)?, self.local());
        self.line(&format!("var {name}: {kind};"));
        for (opening, choice) in [(format!("if {condition} {{"), a), ("} else {".to_owned(), b)] {
            self.line(&opening);
            self.depth += 1;
            let code = self.print_as(choice, kind)?;
            self.line(&format!("{name} = {code};"));
            self.depth -= 1;
        }
        self.line("}");
        Ok(name)
    }

    fn extreme(
        &mut self,
        a: &Expr,
        wins: &str,
        b: &Expr,
        kind: Kind,
        key: fn(&str, Kind) -> String,
    ) -> Attempt<String> {
        let (a, b) = (self.named(a, kind)?, self.named(b, kind)?);
        Ok(format!("select({b}, {a}, {} {wins} {})", key(&a, kind), key(&b, kind)))
    }

    fn compare(&mut self, a: &Expr, operator: &str, b: &Expr) -> Attempt<String> {
        let (ty, is_equality) = (a.ty(), matches!(operator, "==" | "!="));
        let (a, b) = (self.operand(a)?, self.operand(b)?);
        match (&a, &b) {
            (Operand::Code(a, Kind::Vertex), Operand::Code(b, Kind::Vertex)) if is_equality => {
                return Ok(format!("({a} {operator} {b})"));
            }
            (Operand::Code(vertex, Kind::Vertex), Operand::Constant(id))
            | (Operand::Constant(id), Operand::Code(vertex, Kind::Vertex))
                if is_equality =>
            {
                let code = self.ids.and_then(|ids| ids.code_of(id)).unwrap_or(Dictionary::MISSING);
                return Ok(format!(
                    "({vertex} {operator} {})",
                    self.shader.uniform(Scalar::U32, code.into())
                ));
            }
            _ => {}
        }
        let kind = Kind::common([a.kind()?, b.kind()?], &ty)?;
        let (a, b) = (a.print_as(kind, self.shader)?, b.print_as(kind, self.shader)?);
        // NaN is greatest on the low side and least on the high one, so it fails on both.
        let high = if is_equality { ordered(&b, kind) } else { with_nan_least(&b, kind) };
        Ok(format!("({} {operator} {high})", ordered(&a, kind)))
    }

    /// The checks are a little stricter than they need be. If one fails, the CPU does the call.
    fn cast(&mut self, expr: &Expr, to: Kind, exactly: bool) -> Attempt<String> {
        let from = Kind::of(&expr.ty())?;
        let value = self.named(expr, from)?;
        let within = |bits: u32| format!("{value} > -{0} && {value} < {0}", 1u64 << bits);
        let converted = match (from, to) {
            (Kind::Float, Kind::Double) => format!("widen_f32({value})"),
            (Kind::Double, Kind::Float) => format!("narrow_to_f32({value})"),
            _ => format!("{to}({value})"),
        };
        let check = match (from, to) {
            (Kind::Long, Kind::Int) => within(i32::BITS - 1),
            (Kind::Int | Kind::Long, Kind::Float) if exactly => within(f32::MANTISSA_DIGITS),
            (Kind::Long, Kind::Double) if exactly => within(f64::MANTISSA_DIGITS),
            (Kind::Double, Kind::Float) if exactly => return decline("shaders may round a double silently"),
            (Kind::Double, Kind::Float) => format!("is_finite_f32(f32({value})) || !is_finite_f64({value})"),
            (Kind::Float | Kind::Double, Kind::Int | Kind::Long) => {
                let limit = 2f64.powi(8 * to.stored().bytes() as i32 - 1);
                let whole = if exactly {
                    format!(" && key_{from}(trunc({value})) == key_{from}({value})")
                } else {
                    String::new()
                };
                format!("is_finite_{from}({value}) && abs({value}) < {limit:e}{whole}")
            }
            _ => return Ok(converted),
        };
        self.shader.may_fail = true;
        self.line(&format!("ensure({check});"));
        Ok(converted)
    }
}

/// As [`ordered`], except that NaN comes before every number.
fn with_nan_least(code: &str, kind: Kind) -> String {
    if kind.is_float() { format!("low_key_{kind}({code})") } else { ordered(code, kind) }
}

/// Code that WGSL's comparisons order as [`Value`] does.
fn ordered(code: &str, kind: Kind) -> String {
    match kind {
        Kind::Bool => format!("u32({code})"),
        Kind::Int | Kind::Long => code.to_owned(),
        Kind::Float | Kind::Double => format!("key_{kind}({code})"),
        Kind::Vertex => format!("ranks({code})"),
    }
}

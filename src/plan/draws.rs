//! *Draws*: calls of user functions whose arguments are the same for every match.
//!
//! Such a call is of use only if it can give something new each time, as a random number does.
//! So it has a step of its own, which runs once for each whole match.

use super::{Expr, Function, Op, Origin, Plan, Select, Step};

impl Expr {
    /// A draw is never part of a larger expression, but for a conditional one, which then counts as the draw.
    pub fn is_draw(&self) -> bool {
        self.contains(&|part| matches!(part.as_call(), Some((Function::User(it), _)) if it.is_draw))
    }

    pub fn calls_user(&self) -> bool {
        self.contains(&|part| matches!(part.as_call(), Some((Function::User(_), _))))
    }
}

impl Select {
    pub fn has_draws(&self) -> bool {
        self.steps.iter().filter_map(Step::expr).any(Expr::is_draw)
    }

    fn calls_user(&self) -> bool {
        self.steps.iter().filter_map(Step::expr).chain(&self.output).any(Expr::calls_user)
    }
}

impl Plan {
    /// The plan of a rule's body, in which each call of a user function is made as often as it is written.
    /// `fixed` are the variables with one value for all matches. `passes` has a row for each loop around
    /// the body, which changes from pass to pass.
    pub fn calling(
        mut select: Select,
        mut inputs: Vec<Self>,
        mut fixed: Vec<usize>,
        passes: Vec<Self>,
        origin: Origin,
    ) -> Self {
        let origin = Some(origin);
        if !select.calls_user() {
            return Self::select(select, inputs).with_origin(origin);
        }
        fixed.extend(settings(&select, &fixed));
        for pass in passes {
            if !inputs.contains(&pass) {
                let atom = pass.schema.iter().map(|ty| select.new_variable(ty.clone())).collect();
                inputs.insert(select.atoms.len(), pass);
                select.atoms.push(atom);
            }
        }
        let mut select = Separation::of(select, fixed);
        let has_draws = select.has_draws();
        draw_after_generators(&mut select.steps);
        let rows = Self::select(select, inputs).with_origin(origin.clone());
        if !has_draws {
            return rows;
        }
        // No rewrite looks through a check, so none can copy the draws or change their number.
        let fence = Op::Check { condition: Expr::Constant(true.into()), message: "".into() };
        Self::new(fence, vec![rows.clone()], rows.schema.clone()).with_origin(origin)
    }
}

/// The variables of each atom that nothing joins to the others, such as a row of settings. Their values
/// are the same for all matches of the rest. With a generator, calls are made for each match anyway.
fn settings(select: &Select, fixed: &[usize]) -> Vec<usize> {
    let varying =
        |atom: &Vec<usize>| Vec::from_iter(atom.iter().copied().filter(|variable| !fixed.contains(variable)));
    let atoms = Vec::from_iter(select.atoms.iter().map(varying).filter(|atom| !atom.is_empty()));
    if atoms.len() < 2 || select.steps.iter().any(|step| matches!(step, Step::Unnest(..))) {
        return Vec::new();
    }
    let is_apart = |&at: &usize| {
        let mut sides = [atoms[at].clone(), [&atoms[..at], &atoms[at + 1..]].concat().concat()];
        let shares = sides[0].iter().any(|variable| sides[1].contains(variable));
        !shares
            && select.steps.iter().all(|step| {
                let is_read =
                    |side: &&mut Vec<usize>| step.reads().iter().any(|variable| side.contains(variable));
                let read = Vec::from_iter(sides.iter_mut().filter(is_read));
                let Some(variable) = step.binds() else { return read.len() < 2 };
                read.into_iter().for_each(|side| side.push(variable));
                true
            })
    };
    (0..atoms.len()).filter(is_apart).flat_map(|at| atoms[at].clone()).collect()
}

/// A select whose steps are being put back one at a time, each after the draws that it holds.
struct Separation {
    select: Select,
    fixed: Vec<usize>,
}

impl Separation {
    fn of(mut select: Select, fixed: Vec<usize>) -> Select {
        let (steps, output) = (std::mem::take(&mut select.steps), std::mem::take(&mut select.output));
        let mut separation = Self { select, fixed };
        for step in steps {
            let step = step.map_expr(|expr| match step {
                Step::Unnest(..) => separation.marked(expr, false),
                _ => separation.without_draws(expr),
            });
            if let Step::Bind(variable, value) = &step
                && separation.is_fixed(value)
            {
                separation.fixed.push(*variable);
            }
            separation.select.steps.push(step);
        }
        let output = output.iter().map(|expr| separation.without_draws(expr)).collect();
        Select { output, ..separation.select }
    }

    fn is_fixed(&self, expr: &Expr) -> bool {
        expr.variables().iter().all(|variable| self.fixed.contains(variable))
    }

    /// With its draws marked. Those inside it get steps of their own, unless it `is_conditional` whether they are made.
    fn marked(&mut self, expr: &Expr, is_conditional: bool) -> Expr {
        let Expr::Call(call) = expr else { return expr.clone() };
        let keeps = is_conditional || matches!(call.function, Function::If | Function::And | Function::Or);
        let argument =
            |argument| if keeps { self.marked(argument, true) } else { self.without_draws(argument) };
        let arguments = Vec::from_iter(call.arguments.iter().map(argument));
        let function = match &call.function {
            Function::User(function) if arguments.iter().all(|argument| self.is_fixed(argument)) => {
                Function::User(function.as_draw())
            }
            other => other.clone(),
        };
        Expr::call(function, arguments, call.ty.clone(), call.span.clone())
    }

    fn without_draws(&mut self, expr: &Expr) -> Expr {
        let expr = self.marked(expr, false);
        if !expr.is_draw() {
            return expr;
        }
        let variable = self.select.new_variable(expr.ty());
        self.select.steps.push(Step::Bind(variable, expr));
        self.select.variable(variable)
    }
}

/// Puts off the draws of single values, and what reads them, if a generator would multiply the matches later.
fn draw_after_generators(steps: &mut Vec<Step>) {
    let (mut drawn, mut is_needed) = (Vec::new(), false);
    // A negation cannot fail, so it runs as early as it can. They all go last, to stay in order.
    let (late, early): (Vec<Step>, Vec<Step>) = steps.iter().cloned().partition(|step| {
        let is_late = matches!(step, Step::Bind(_, value) if value.is_draw())
            || step.reads().iter().any(|variable| drawn.contains(variable));
        is_needed |= !is_late && !drawn.is_empty() && matches!(step, Step::Unnest(..));
        drawn.extend(step.binds().filter(|_| is_late));
        is_late || matches!(step, Step::Absent(_))
    });
    if is_needed {
        *steps = [early, late].concat();
    }
}

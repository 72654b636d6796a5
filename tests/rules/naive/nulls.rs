//! The one exception to "a variable never holds a null".

use super::parse::{Expr, Literal, Rule};
use super::{Naive, aggregate};

impl Naive {
    /// The rule's body, in which each variable that only passes to optional columns is an [`Expr::Passing`].
    pub(super) fn passing_nulls(&self, Rule { head, body }: &Rule) -> Vec<Literal> {
        let passes = |name: &str| {
            let is_stored = |argument: &Expr| match aggregate(argument) {
                Some((call, values)) => call == "$replace" && values[0].is(name),
                None => argument.is(name),
            };
            let columns = head.arguments.iter().zip(&self.declarations[&head.table].types);
            let stores = columns.filter(|(argument, ty)| ty.ends_with('?') && is_stored(argument)).count();
            let in_head: usize = head.arguments.iter().map(|argument| argument.mentions(name)).sum();
            stores > 0 && stores == in_head && mentions(body, name) == 1
        };
        let mut marked = body.clone();
        for literal in &mut marked {
            let Literal::Present(atom) = literal else { continue };
            for argument in &mut atom.arguments {
                if let Expr::Name(name) = argument
                    && passes(name)
                {
                    *argument = Expr::Passing(name.clone());
                }
            }
        }
        marked
    }
}

fn mentions(body: &[Literal], name: &str) -> usize {
    let of_literal = |literal: &Literal| match literal {
        Literal::Present(atom) | Literal::Absent(atom) => {
            atom.arguments.iter().map(|it| it.mentions(name)).sum()
        }
        Literal::Relation(left, _, right) => left.mentions(name) + right.mentions(name),
        Literal::Or(alternatives) => alternatives.iter().map(|it| mentions(it, name)).sum(),
    };
    body.iter().map(of_literal).sum()
}

impl Expr {
    fn is(&self, name: &str) -> bool {
        matches!(self, Self::Name(own) if own == name)
    }

    fn mentions(&self, name: &str) -> usize {
        match self {
            Self::Constant(_) | Self::Name(_) | Self::Passing(_) => self.is(name).into(),
            Self::Apply(_, arguments) => arguments.iter().map(|it| it.mentions(name)).sum(),
            Self::If(parts) => {
                mentions(std::slice::from_ref(&parts.0), name)
                    + parts.1.mentions(name)
                    + parts.2.mentions(name)
            }
            Self::Call(call) => {
                let heading = call.values.iter().chain(&call.groups).chain(call.order.iter().map(|it| &it.0));
                heading.map(|it| it.mentions(name)).sum::<usize>() + mentions(&call.body, name)
            }
        }
    }
}

//! The tape against the batch evaluator, on random updates.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::*;
use crate::monitor::Monitor;
use crate::plan::{Domain, Function, Math};
use crate::storage::Value;

/// Of the arguments, and again of the state.
const TYPES: [Type; 4] = [Type::Bool, Type::Long, Type::Double, Type::String];

fn value(random: &mut Random, ty: &Type) -> Value {
    let at = random.random_range(0..8);
    match ty {
        Type::Bool => (at < 4).into(),
        Type::Long => [0, 1, -1, 2, 3, -7, 100, i64::MIN][at].into(),
        Type::Double => [0.0, -0.0, 0.5, 2.0, -3.5, 1e19, f64::INFINITY, f64::NAN][at].into(),
        _ => ["", "a", "ab", "b"][at / 2].into(),
    }
}

fn expr(random: &mut Random, ty: &Type, depth: u32) -> Expr {
    use Function::*;
    let column = TYPES.iter().position(|other| other == ty).unwrap();
    let any = TYPES.choose(random).unwrap();
    let mut one_of = |functions: &[Function]| functions.choose(random).unwrap().clone();
    let mut calls = vec![(If, vec![&Type::Bool, ty, ty])];
    match ty {
        Type::Bool => calls.extend([
            (one_of(&[Equal, NotEqual, Less, LessOrEqual]), vec![any; 2]),
            (one_of(&[And, Or]), vec![ty; 2]),
            (Not, vec![ty]),
        ]),
        Type::Long => calls.extend([
            (one_of(&[Add, Subtract, Multiply, FloorDivide, FloorRemainder]), vec![ty; 2]),
            (one_of(&[Least, Greatest]), vec![ty; 3]),
            (one_of(&[Negate, Abs]), vec![ty]),
            (Cast, vec![[&Type::Bool, &Type::Double][depth as usize % 2]]),
        ]),
        Type::Double => calls.extend([
            (one_of(&[Add, Subtract, Multiply, Divide, Pow, Least, Greatest]), vec![ty; 2]),
            (one_of(&[Negate, Abs, Sqrt, Exp, Log, Math(self::Math::named("floor").unwrap())]), vec![ty]),
            (one_of(&[Domain::Divisor, Domain::Root, Domain::Logarithm].map(Require)), vec![ty]),
            (Cast, vec![&Type::Long]),
        ]),
        _ => {}
    }
    let (function, types) = calls.choose(random).unwrap();
    match random.random_range(0..4 + 3 * depth) {
        0 => Expr::Constant(value(random, ty)),
        1 => Expr::Variable(column, ty.clone()),
        2 | 3 => Expr::Variable(TYPES.len() + column, ty.clone()),
        _ => {
            let arguments = types.iter().map(|ty| expr(random, ty, depth - 1)).collect();
            Expr::call(function.clone(), arguments, ty.clone(), None)
        }
    }
}

#[test]
fn a_tape_gives_the_states_of_the_batch_evaluator_or_fails() {
    let (mut random, limits) = (Random::seed_from_u64(1), Limits::new(Monitor::default(), None));
    let mut compared = 0;
    for _ in 0..1000 {
        let update = TYPES.iter().map(|ty| expr(&mut random, ty, 3)).collect();
        let accumulation = &Accumulation { keys: 0, over: Over::Rows, initial: Vec::new(), update };
        let [arguments, state] = [3, 1].map(|rows| {
            let column = |ty| {
                Column::from_values(ty, Vec::from_iter((0..rows).map(|_| value(&mut random, ty))).iter())
            };
            Batch::new(TYPES.iter().map(column).collect())
        });
        let tape = Tape::new(&accumulation.update, TYPES.len()).unwrap();
        let Some(taped) = tape.run(&arguments, &state, &mut tape.memory()) else { continue };
        let machine = Machine { accumulation, tape: None, types: TYPES.into(), limits: &limits };
        let expected = machine.row_by_row(&arguments, state).unwrap();
        assert_eq!([0, 1, 2].map(|row| taped.row(row)), [0, 1, 2].map(|row| expected.row(row)));
        compared += 1;
    }
    assert!(compared > 500, "{compared}");
}

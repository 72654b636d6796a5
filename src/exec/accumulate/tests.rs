//! Scans against the batch evaluator run a row at a time, on random updates.

use std::collections::BTreeSet;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::*;
use crate::monitor::Monitor;
use crate::plan::{Domain, Function, Math};
use crate::storage::Value;

impl Machine<'_> {
    /// The state after each row, by the plainest route.
    fn row_by_row(&self, arguments: &Batch, mut state: Batch) -> Result<Batch> {
        let mut states = Vec::new();
        for row in 0..arguments.rows {
            state = self.step(arguments.slice(row..row + 1), state)?;
            states.push(state.clone());
        }
        Batch::concat(&self.types, &states)
    }
}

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

fn batch(random: &mut Random, rows: usize) -> Batch {
    let column = |ty| Column::from_values(ty, Vec::from_iter((0..rows).map(|_| value(random, ty))).iter());
    Batch::new(TYPES.iter().map(column).collect())
}

/// As text, which tells -0 from 0.
fn spelled(rows: &Batch) -> Vec<String> {
    (0..rows.rows).map(|row| format!("{:?}", rows.row(row))).collect()
}

#[test]
fn a_scan_gives_the_states_of_the_batch_evaluator_or_fails() {
    let (random, limits) = (&mut Random::seed_from_u64(1), Limits::new(Monitor::default(), None));
    let mut compared = 0;
    for case in 0..2000 {
        let update = TYPES.iter().map(|ty| expr(random, ty, 1 + case % 3)).collect();
        let accumulation = &Accumulation { keys: 0, over: Over::Rows, initial: Vec::new(), update };
        let (machine, arguments, state) =
            (Machine::new(accumulation, TYPES.len(), &limits), batch(random, 4), batch(random, 1));
        let Some(scanned) = machine.scan.as_ref().and_then(|scan| scan.run(&arguments, &state)) else {
            continue;
        };
        let expected = machine.row_by_row(&arguments, state).unwrap();
        assert_eq!(spelled(&scanned), spelled(&expected), "{:?}", accumulation.update);
        compared += 1;
    }
    assert!(compared > 1000, "{compared}");
}

#[test]
fn hashed_groups_end_as_those_in_lockstep_do() {
    let (random, limits) = (&mut Random::seed_from_u64(2), Limits::new(Monitor::default(), None));
    let mut compared = 0;
    for case in 0..300 {
        // Of the state, only the long and the double are kept.
        let kept = |variable| match variable {
            5 | 6 => variable - 1,
            _ => variable % TYPES.len(),
        };
        let mut update = Vec::from([1, 2].map(|item| expr(random, &TYPES[item], 2).renumber(kept)));
        let rows = if case == 0 { 70_000 } else { 20 };
        if case == 0 {
            let [x, count, total] =
                [(2, 2), (4, 1), (5, 2)].map(|(at, ty)| Expr::Variable(at, TYPES[ty].clone()));
            let call = |function, a: Expr, b| Expr::call(function, vec![a.clone(), b], a.ty(), None);
            let term = call(Function::Least, x, count.clone().cast(&Type::Double, None));
            update = vec![
                call(Function::Add, count, Expr::Constant(1_i64.into())),
                call(Function::Subtract, term, total),
            ];
        }
        let initial = TYPES[1..3].iter().map(|ty| Expr::Constant(value(random, ty))).collect();
        let accumulation = &Accumulation { keys: 1, over: Over::Groups, initial, update };
        let keys = Column::Long((0..rows).map(|_| random.random_range(0..rows as i64 / 5)).collect());
        let (keys, arguments) = (Batch::new(vec![keys]), batch(random, rows));
        let machine = Machine::new(accumulation, TYPES.len(), &limits);
        let sorted = |(keys, states): (Batch, Batch)| {
            BTreeSet::from_iter(spelled(&Batch::new([keys.columns, states.columns].concat())))
        };
        let Some(groups) = hashed::run(&machine, &keys, &arguments).unwrap() else {
            assert_ne!(case, 0);
            continue;
        };
        let plain = Machine { scan: None, ..machine };
        assert_eq!(sorted(groups), sorted(plain.after_each_group(&keys, &arguments, rows).unwrap()));
        compared += 1;
    }
    assert!(compared > 50, "{compared}");
}

#[test]
fn a_steady_state_notices_a_late_change() {
    for (usual, last) in
        [(0.0.into(), (-0.0).into()), (1_i64.into(), 2_i64.into()), ("a".into(), Value::from("b"))]
    {
        let (initial, update) =
            (vec![Expr::Constant(Value::clone(&usual))], vec![Expr::Variable(0, last.ty())]);
        let rows = Column::from_values(&last.ty(), vec![&usual; 3 * BATCH].into_iter().chain([&last]));
        let latest = Accumulation { keys: 0, over: Over::Groups, initial, update };
        let state = run(&latest, &Batch::new(vec![rows]), &Limits::new(Monitor::default(), None)).unwrap();
        assert_eq!(spelled(&state), [format!("{:?}", [last])]);
    }
}

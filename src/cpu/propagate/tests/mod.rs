//! Every method against a naive fixpoint.

mod naive;

use naive::{Case, Edge, Shape};

use crate::attempt::settle;
use crate::cpu::fixtures::{self, NUMBERS, number, typed};
use crate::error::ErrorKind;
use crate::plan::{Expr, Extreme, Function, Function::*, Parent};
use crate::storage::Type;

const LEVELS: &str = "direction-optimizing BFS";
const BUCKETS: &str = "delta-stepping";
const UNION_FIND: &str = "sampled union-find";
const FRONTIER: &str = "Bellman-Ford";
const SYNCHRONOUS: &str = "synchronous Bellman-Ford";

fn state(ty: &Type) -> Expr {
    Expr::Variable(naive::STATE, ty.clone())
}

fn weight(ty: &Type) -> Expr {
    Expr::Variable(naive::WEIGHT, ty.clone())
}

fn source() -> Expr {
    Expr::Variable(naive::SOURCE, Type::Long)
}

fn target() -> Expr {
    Expr::Variable(naive::TARGET, Type::Long)
}

fn toll() -> Expr {
    Expr::Variable(naive::TOLL, Type::Long)
}

fn constant(value: f64, ty: &Type) -> Expr {
    Expr::Constant(number(ty, value))
}

fn cast(expr: Expr, ty: &Type) -> Expr {
    typed(Cast, [&expr], ty.clone())
}

fn call(function: Function, a: Expr, b: Expr) -> Expr {
    fixtures::call(function, [&a, &b])
}

fn sum(ty: &Type) -> Expr {
    call(Add, state(ty), weight(ty))
}

fn from(seed: f64, value: Expr, extreme: Extreme) -> Case {
    Case {
        seeds: vec![(naive::HUB, Some(number(&value.ty(), seed)))],
        value: Some(value),
        extreme,
        ..Case::default()
    }
}

fn shortest(value: Expr) -> Case {
    from(0.0, value, Extreme::Min)
}

fn bytes(draw: f64) -> f64 {
    (draw * 256.0).floor()
}

fn fractions(draw: f64) -> f64 {
    f64::from(draw as f32)
}

fn on_every_shape(weights: fn(f64) -> f64, method: &str, cases: impl IntoIterator<Item = Case>) {
    let graphs = Shape::ALL.map(|shape| shape.graph(weights));
    for case in cases {
        graphs.iter().for_each(|graph| assert_eq!(graph.check(&case), method));
    }
}

#[test]
fn constant_steps_run_in_levels() {
    let hops = NUMBERS.each_ref().map(|ty| shortest(call(Add, state(ty), constant(1.0, ty))));
    let (int, long, double) = (&Type::Int, &Type::Long, &Type::Double);
    let respelled = [
        from(0.5, call(Add, constant(0.1, double), state(double)), Extreme::Min),
        from(7.0, call(Subtract, state(long), constant(3.0, long)), Extreme::Max),
        shortest(cast(call(Add, cast(state(int), long), constant(2.0, long)), int)),
        Case { parent: Some(Parent::Any), ..hops[0].clone() },
        Case { both_ways: true, parent: Some(Parent::Any), ..hops[0].clone() },
        Case { seeds: (0..40).map(|seed| (seed * 7, Some(5.into()))).collect(), ..hops[0].clone() },
        Case { seeds: vec![(naive::HUB, None)], ..Case::default() },
    ];
    on_every_shape(bytes, LEVELS, hops.into_iter().chain(respelled));
}

#[test]
fn levels_take_filters_and_tables() {
    let int = &Type::Int;
    let hops = Case { parent: Some(Parent::Any), ..shortest(call(Add, state(int), constant(1.0, int))) };
    let filters = [
        call(Less, weight(int), constant(200.0, int)),
        call(Less, weight(int), constant(30.0, int)),
        call(NotEqual, state(int), constant(3.0, int)),
    ];
    let filtered = filters.map(|filter| Case { filter: Some(filter), ..hops.clone() });
    let joined = [(true, false), (false, true)].map(|tables| Case { tables, ..hops.clone() });
    on_every_shape(bytes, LEVELS, filtered.into_iter().chain(joined));
}

#[test]
fn shortest_paths_run_in_buckets() {
    let (int, long) = (&Type::Int, &Type::Long);
    let plain = shortest(sum(int));
    let variants = [
        Case { parent: Some(Parent::Any), ..plain.clone() },
        Case { parent: Some(Parent::Least), both_ways: true, ..plain.clone() },
        Case { filter: Some(call(Less, constant(20.0, int), weight(int))), ..plain.clone() },
        Case { filter: Some(call(Less, sum(int), constant(150.0, int))), ..plain.clone() },
        Case {
            seeds: (0..50).map(|seed| (seed * 5, Some((seed as i32 * 9 - 99).into()))).collect(),
            ..plain
        },
        Case { tables: (true, true), ..shortest(call(Add, sum(long), toll())) },
        Case { parent: Some(Parent::Least), ..shortest(call(Add, state(int), constant(1.0, int))) },
        from(0.0, call(Subtract, state(long), weight(long)), Extreme::Max),
    ];
    on_every_shape(bytes, BUCKETS, NUMBERS.iter().map(|ty| shortest(sum(ty))).chain(variants));
}

#[test]
fn fractional_and_wide_weights_are_exact() {
    let (float, double) = (&Type::Float, &Type::Double);
    let reliable = from(1.0, call(Multiply, weight(double), state(double)), Extreme::Max);
    let with_parents = Case { parent: Some(Parent::Any), ..shortest(sum(float)) };
    on_every_shape(fractions, BUCKETS, [with_parents, shortest(sum(double)), reliable]);
    on_every_shape(|draw| (draw * 6e4).floor(), BUCKETS, [shortest(sum(&Type::Int))]);
    // Sums outgrow 32 bits, and the whole numbers of a float.
    on_every_shape(|draw| (draw * 2e9).floor(), BUCKETS, [shortest(sum(&Type::Long))]);
    on_every_shape(|draw| (draw * 1.6e7).floor(), BUCKETS, [shortest(sum(float))]);
}

#[test]
fn zero_weights_leave_parents_a_tree() {
    let case = Case { parent: Some(Parent::Any), ..shortest(sum(&Type::Int)) };
    on_every_shape(|draw| (draw * 2.0).floor(), BUCKETS, [case]);
}

#[test]
fn bottleneck_paths_run_in_buckets() {
    let (int, double) = (&Type::Int, &Type::Double);
    let widest = from(f64::from(i32::MAX), call(Least, state(int), weight(int)), Extreme::Max);
    let cases = [
        Case { parent: Some(Parent::Least), ..widest.clone() },
        widest,
        from(f64::INFINITY, call(Least, weight(double), state(double)), Extreme::Max),
        shortest(call(Greatest, state(int), weight(int))),
    ];
    on_every_shape(bytes, BUCKETS, cases);
}

#[test]
fn labels_spread_by_union_find_where_edges_go_both_ways() {
    let long = &Type::Long;
    let ids = Case { value: Some(state(long)), seeds_are_ids: true, both_ways: true, ..Case::default() };
    let few = |label: fn(i64) -> i64| Case {
        seeds: (0..30).map(|seed| (seed * 11, Some(label(seed).into()))).collect(),
        seeds_are_ids: false,
        ..ids.clone()
    };
    let cases = [
        Case { extreme: Extreme::Max, ..ids.clone() },
        Case { filter: Some(call(Less, weight(long), constant(60.0, long))), ..ids.clone() },
        Case { filter: Some(call(NotEqual, source(), target())), tables: (true, true), ..ids.clone() },
        few(|seed| 9 - seed),
        few(|_| i64::MAX),
        ids.clone(),
    ];
    on_every_shape(bytes, UNION_FIND, cases);
    let small = Case { filter: Some(call(Less, state(long), constant(40.0, long))), ..ids.clone() };
    let one_way = Case { filter: Some(call(Less, source(), target())), ..ids.clone() };
    on_every_shape(
        bytes,
        BUCKETS,
        [Case { extreme: Extreme::Max, tables: (false, true), ..ids }, one_way, small],
    );
}

#[test]
fn improving_steps_run_on_a_frontier() {
    let long = &Type::Long;
    let forward = Some(call(Less, source(), target()));
    let signed =
        Case { filter: forward.clone(), ..shortest(call(Subtract, sum(long), constant(40.0, long))) };
    let cases = [
        Case { parent: Some(Parent::Any), ..signed.clone() },
        Case { parent: Some(Parent::Least), ..signed },
        Case { seeds: vec![(naive::HUB, None)], parent: Some(Parent::Least), ..Case::default() },
        from(
            99.0,
            call(Greatest, call(Subtract, state(long), constant(9.0, long)), weight(long)),
            Extreme::Min,
        ),
    ];
    on_every_shape(bytes, FRONTIER, cases);
}

#[test]
fn unproven_terms_run_in_synchronous_rounds() {
    let long = &Type::Long;
    let scrambled = call(Remainder, call(Multiply, sum(long), constant(7.0, long)), constant(23.0, long));
    let cases = [
        Case { parent: Some(Parent::Least), ..from(50.0, scrambled, Extreme::Min) },
        Case { filter: Some(call(Less, weight(long), state(long))), ..from(90.0, sum(long), Extreme::Min) },
    ];
    on_every_shape(bytes, SYNCHRONOUS, cases);
}

fn path(length: i64, weight: f64) -> Vec<Edge> {
    (0..length).map(|step| (naive::HUB + step, naive::HUB + step + 1, weight)).collect()
}

#[test]
fn a_long_path_and_a_huge_hub_are_ordinary() {
    let star = (1..20_000).map(|leaf| (naive::HUB, naive::HUB + leaf, (leaf % 9) as f64)).collect();
    let (int, long) = (&Type::Int, &Type::Long);
    let labels = Case { value: Some(state(long)), seeds_are_ids: true, both_ways: true, ..Case::default() };
    let star = naive::TestGraph::new(star);
    for case in [shortest(call(Add, state(int), constant(1.0, int))), shortest(sum(int)), labels] {
        star.check(&case);
    }
    assert_eq!(naive::TestGraph::new(path(5000, -1.0)).check(&shortest(sum(int))), FRONTIER);
}

#[test]
fn a_cycle_that_improves_for_ever_is_an_error() {
    let double = &Type::Double;
    let mut edges = path(3000, 2.0);
    edges.push((naive::HUB + 2000, naive::HUB + 1000, -2000.5));
    let error = settle(naive::TestGraph::new(edges.clone()).run(&shortest(sum(double)))).unwrap_err();
    assert!(error.kind() == ErrorKind::Evaluation && error.message().contains("cycle"));

    // A gain that is only rounding is left to the vector operators.
    let hub = naive::HUB;
    let rounding = vec![(hub, hub + 1, 0.3), (hub + 1, hub + 2, 2.0), (hub + 2, hub + 1, -2.0)];
    let outcome = settle(naive::TestGraph::new(rounding).run(&shortest(sum(double)))).unwrap();
    assert!(outcome.unwrap_err().0.contains("rounding"));

    edges.last_mut().unwrap().2 = -2000.0;
    let tied = Case { parent: Some(Parent::Least), ..shortest(sum(double)) };
    assert_eq!(naive::TestGraph::new(edges).check(&tied), FRONTIER);
}

#[test]
fn overflow_is_judged_on_final_values() {
    let (int, hub) = (&Type::Int, naive::HUB);
    let distances = |edges: &[Edge], case: Case| {
        let outcome =
            settle(naive::TestGraph::new(edges.to_vec()).run(&case)).map_err(|error| error.kind())?;
        Ok(outcome.unwrap().0.into_values().filter_map(|(value, _)| value?.as_i64()).collect::<Vec<_>>())
    };
    let there_and_back = [(hub, hub + 1, 2e9), (hub + 1, hub, 2e9), (hub + 1, hub + 2, 1.0)];
    assert_eq!(distances(&there_and_back, shortest(sum(int))), Ok(vec![0, 2_000_000_000, 2_000_000_001]));
    let last = f64::from(i32::MAX);
    let hop = call(Add, state(int), constant(1.0, int));
    assert_eq!(
        distances(&path(1, 1.0), from(last - 1.0, hop.clone(), Extreme::Min)).map(|rows| rows.len()),
        Ok(2)
    );
    assert_eq!(
        distances(&[(hub, hub + 1, 0.0), (hub + 1, hub, 5.0)], from(last, sum(int), Extreme::Min))
            .map(|rows| rows.len()),
        Ok(2)
    );

    let failure = Err(ErrorKind::Evaluation);
    assert_eq!(distances(&path(2, 1.0), from(last - 1.0, hop, Extreme::Min)), failure);
    assert_eq!(distances(&[(hub, hub + 1, 2e9), (hub + 1, hub + 2, 1e9)], shortest(sum(int))), failure);
    assert_eq!(distances(&[(hub, hub, -1.0)], from(f64::from(i32::MIN), sum(int), Extreme::Min)), failure);
    assert_eq!(distances(&path(2, -2e9), shortest(sum(int))), failure);
    // The edge back cannot improve anything, but it still divides by zero.
    let by_weight = call(Less, call(Divide, constant(1.0, int), weight(int)), constant(9.0, int));
    let case = Case { filter: Some(by_weight), ..shortest(sum(int)) };
    assert_eq!(distances(&[(hub, hub + 1, 1.0), (hub + 1, hub, 0.0)], case), failure);
}

#[test]
fn no_seeds_give_no_rows() {
    let case = Case { seeds: Vec::new(), parent: Some(Parent::Any), ..shortest(sum(&Type::Int)) };
    assert!(naive::TestGraph::new(path(3, 2.0)).run(&case).unwrap().0.is_empty());
}

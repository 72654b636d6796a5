//! Both methods against a naive fixpoint over sets of pairs.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::cpu::fixtures::{World, cpu, every_cpu, graph_of, no_limits};
use crate::error::ErrorKind;
use crate::kernel::Kernels;
use crate::limits::Limits;
use crate::monitor::Monitor;
use crate::plan::Matrix::{Derived, Given};
use crate::plan::{Chain, Closure, Link, Matrix};
use crate::storage::{Batch, Graph, Type};

type Pairs = BTreeSet<(u32, u32)>;

fn link(matrix: Matrix) -> Link {
    Link { matrix, transposed: false }
}

fn back(matrix: Matrix) -> Link {
    Link { matrix, transposed: true }
}

fn one_relation(chains: &[&[Link]]) -> Closure {
    let chain = |links: &&[Link]| Chain { links: links.to_vec(), distinct_ends: false };
    Closure { relations: vec![chains.iter().map(chain).collect()] }
}

fn graphs(vertices: u32, given: &[Pairs]) -> Vec<Graph> {
    let ids = World::new(vertices as usize, &Type::Long).ids;
    given.iter().map(|pairs| graph_of(&ids, pairs.clone())).collect()
}

fn random_pairs(random: &mut Random, vertices: u32, count: u32) -> Pairs {
    (0..count).map(|_| (random.random_range(0..vertices), random.random_range(0..vertices))).collect()
}

fn naive(closure: &Closure, given: &[Pairs]) -> Vec<Pairs> {
    let mut derived = vec![Pairs::new(); closure.relations.len()];
    loop {
        let pairs = |link: &Link| -> Pairs {
            let (Given(index) | Derived(index)) = link.matrix;
            let pairs = if link.matrix == Given(index) { &given[index] } else { &derived[index] };
            pairs.iter().map(|&(a, b)| if link.transposed { (b, a) } else { (a, b) }).collect()
        };
        let product = |left: Pairs, right: Pairs| {
            let onward = |(a, b)| right.range((b, 0)..(b + 1, 0)).map(move |&(_, c)| (a, c));
            left.into_iter().flat_map(onward).collect()
        };
        let chain = |chain: &Chain| {
            let (pairs, distinct) =
                (chain.links.iter().map(pairs).reduce(product).unwrap(), chain.distinct_ends);
            pairs.into_iter().filter(move |(a, b)| !distinct || a != b)
        };
        let next: Vec<Pairs> =
            closure.relations.iter().map(|chains| chains.iter().flat_map(chain).collect()).collect();
        if next == derived {
            return derived;
        }
        derived = next;
    }
}

fn run(kernels: &Kernels, closure: &Closure, given: &[Graph]) -> (Vec<Pairs>, &'static str) {
    let ran = kernels.closure(closure, given, &no_limits()).unwrap();
    let pairs = |batch: &Batch| {
        let [sources, targets] = [0, 1].map(|column| given[0].ids.find(&batch.columns[column]));
        let pairs: Pairs = sources.iter().copied().zip(targets.iter().copied()).collect();
        assert_eq!(pairs.len(), batch.rows, "a pair repeats in {closure:?}");
        pairs
    };
    (ran.value.iter().map(pairs).collect(), ran.method)
}

#[test]
fn random_systems_match_a_naive_fixpoint() {
    let mut methods = BTreeMap::new();
    for seed in 0..500 {
        let random = &mut Random::seed_from_u64(seed);
        let vertices = random.random_range(1..24);
        // Among more vertices, short rows are lists.
        let spacing = if seed % 2 == 0 { 1 } else { 40 };
        let spaced = |pairs: Pairs| pairs.into_iter().map(|(a, b)| (a * spacing, b * spacing)).collect();
        let given = [(); 2].map(|()| spaced(random_pairs(random, vertices, vertices)));
        let relations = [1, 1, 1, 2, 3][random.random_range(0..5)];
        let mut chain = |is_seed: bool| {
            let links = if is_seed { 1 } else { [1, 2, 2, 2, 2, 3, 4][random.random_range(0..7)] };
            let distinct_ends = random.random_bool(0.1);
            let link = |_| {
                let is_given = is_seed || random.random_bool(0.5);
                let matrix = if is_given {
                    Given(random.random_range(0..2))
                } else {
                    Derived(random.random_range(0..relations))
                };
                Link { matrix, transposed: random.random_bool(0.2) }
            };
            Chain { links: (0..links).map(link).collect(), distinct_ends }
        };
        let chains = |relation| (0..2 + seed % 3).map(|index| chain(relation == 0 && index == 0)).collect();
        let closure = Closure { relations: (0..relations).map(chains).collect() };
        let (expected, given) = (naive(&closure, &given), graphs(vertices * spacing, &given));
        for kernels in every_cpu() {
            let (found, method) = run(&kernels, &closure, &given);
            assert_eq!(found, expected, "{closure:?} by {method}");
            *methods.entry(method).or_insert(0) += 1;
        }
    }
    assert!(methods["strong components"] > 10 && methods["semi-naive"] > 100, "{methods:?}");
}

#[test]
fn every_spelling_of_reachability_takes_one_pass() {
    let random = &mut Random::seed_from_u64(1);
    let given = [(); 2].map(|()| random_pairs(random, 40, 36));
    let (edge, other, itself) = (link(Given(0)), link(Given(1)), link(Derived(0)));
    for (chains, expected) in [
        (&[&[edge][..], &[itself, edge]][..], "strong components"),
        (&[&[edge], &[edge, itself]], "strong components"),
        (&[&[edge], &[other], &[itself, itself]], "strong components"),
        (&[&[edge], &[edge, itself], &[itself, edge]], "strong components"),
        (&[&[other], &[itself, edge], &[itself, back(Given(1))]], "strong components"),
        (&[&[other], &[back(Given(0)), itself]], "strong components"),
        (&[&[edge], &[itself, itself], &[back(Derived(0))]], "strong components"),
        (&[&[edge], &[itself, edge], &[back(Derived(0))]], "semi-naive"),
        (&[&[edge], &[other], &[edge, itself], &[itself, other]], "semi-naive"),
        (&[&[edge], &[itself, itself], &[itself, other]], "semi-naive"),
    ] {
        let closure = one_relation(chains);
        assert_eq!(
            run(&cpu(), &closure, &graphs(40, &given)),
            (naive(&closure, &given), expected),
            "{closure:?}"
        );
    }
}

/// Enough rows for several tasks, in steps and in transposes.
#[test]
fn the_methods_agree_on_a_larger_graph() {
    let random = &mut Random::seed_from_u64(2);
    let given = graphs(6000, &[random_pairs(random, 6000, 5400)]);
    let (edge, itself) = (link(Given(0)), link(Derived(0)));
    let (expected, _) = run(&cpu(), &one_relation(&[&[edge], &[itself, edge]]), &given);
    assert!(expected[0].len() > 30_000);
    let roundabout = one_relation(&[&[edge], &[edge, edge], &[itself, edge, itself], &[itself, edge]]);
    assert_eq!(run(&cpu(), &roundabout, &given), (expected, "semi-naive"));
}

#[test]
fn weak_components_are_solved_apart() {
    const COMPONENTS: u32 = 700;
    let random = &mut Random::seed_from_u64(3);
    let mut disconnected = || -> Pairs {
        let component = |component| {
            random_pairs(random, 7, 3)
                .into_iter()
                .map(move |(a, b)| (a * COMPONENTS + component, b * COMPONENTS + component))
        };
        (0..COMPONENTS).flat_map(component).collect()
    };
    let given = [disconnected(), disconnected()];
    let (edge, other, itself) = (link(Given(0)), link(Given(1)), link(Derived(0)));
    for step in [&[itself, other][..], &[back(Derived(0)), other, itself]] {
        let closure = one_relation(&[&[edge], step]);
        assert_eq!(run(&cpu(), &closure, &graphs(7 * COMPONENTS, &given)).0, naive(&closure, &given));
    }
}

/// One row gains a vertex in each round, among so many that it is a list, then roaring, then dense.
#[test]
fn a_row_passes_through_every_form() {
    const VERTICES: u32 = 150_000;
    let path: Pairs = (0..1500).map(|step| (step * 97, (step + 1) * 97)).collect();
    let given = graphs(VERTICES, &[[(7, 0)].into(), path]);
    let closure = one_relation(&[&[link(Given(0))], &[link(Derived(0)), link(Given(1))]]);
    let expected: Pairs = (0..=1500).map(|step| (7, step * 97)).collect();
    assert_eq!(run(&cpu(), &closure, &given), (vec![expected], "semi-naive"));
}

#[test]
fn both_methods_stop_at_their_limits() {
    let jumps = (0..600).map(|vertex| (vertex, (vertex * 2 + 1) % 600));
    let given = graphs(600, &[jumps.chain((1..600).map(|to| (to - 1, to))).collect()]);
    let (edge, itself) = (link(Given(0)), link(Derived(0)));
    let cancelled = Monitor::default();
    cancelled.cancel();
    for step in [&[itself, edge][..], &[itself, edge, edge]] {
        let fails = |limits| {
            cpu().closure(&one_relation(&[&[edge], step]), &given, &limits).err().map(|error| error.kind())
        };
        assert_eq!(fails(Limits::new(Monitor::default(), Some(1 << 20))), Some(ErrorKind::Memory));
        assert_eq!(fails(Limits::new(cancelled.clone(), None)), Some(ErrorKind::Cancelled));
    }
}

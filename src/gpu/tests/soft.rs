//! The software forms of `u64`, `i64` and `f64`, against the processor's.

use std::fmt::Debug;
use std::sync::Arc;

use bytemuck::{Pod, bytes_of};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::or_skip;
use crate::attempt::settle;
use crate::gpu::device::{Device, Memory, Program};
use crate::gpu::wgsl::Scalar::{self, *};
use crate::gpu::wgsl::{Abilities, Shader};
use crate::monitor::Monitor;

const RANDOM_PAIRS: usize = 50_000;

/// WGSL in `a` and `b`, and the same in Rust.
type Case<A, R> = (&'static str, fn(A, A) -> R);

/// A device that has no 64-bit type, and pairs of operands.
struct Bench<A> {
    memory: Arc<Memory>,
    scalar: Scalar,
    pairs: Vec<[A; 2]>,
}

impl<A: Pod + Debug> Bench<A> {
    /// Takes each edge value with each, and then random values.
    fn new(scalar: Scalar, edges: &[A], draw: fn(&mut Xoshiro256PlusPlus) -> A) -> Option<Self> {
        let device = or_skip(Device::best())?;
        let device = device.with(Abilities { longs: false, doubles: false, ..device.abilities });
        let mut pairs = Vec::from_iter(edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b])));
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(64);
        pairs.extend((0..RANDOM_PAIRS).map(|_| [draw(random), draw(random)]));
        Some(Self { memory: Arc::new(Memory::new(device, u64::MAX, Monitor::default())), scalar, pairs })
    }

    fn check<R: Pod + Debug + Send + Sync>(&self, result: Scalar, cases: &[Case<A, R>]) {
        let Self { memory, pairs, .. } = self;
        let store = |(at, (code, _)): (usize, &Case<A, R>)| {
            format!("set_results(pair * {}u + {at}u, {result}({code}));\n", cases.len())
        };
        let mut shader = Shader::default();
        shader.code(&format!(
            "@compute @workgroup_size(GROUP)
fn compute(thread: Thread) {{
    let pair = min(first_index(thread), {}u);
    let a = operands(2u * pair);
    let b = operands(2u * pair + 1u);
    {}}}",
            pairs.len() - 1,
            String::from_iter(cases.iter().enumerate().map(store))
        ));
        let results = memory.scratch(result, pairs.len() * cases.len()).unwrap();
        shader.reads("operands", &memory.upload(self.scalar, pairs).unwrap().into());
        shader.writes("results", &results);
        let program = settle(Program::new(memory, shader)).unwrap().unwrap();
        memory.run(&[program.each("compute", pairs.len())]).unwrap();

        let results: Vec<R> = results.read_back().unwrap();
        for (&[a, b], results) in pairs.iter().zip(results.chunks(cases.len())) {
            for ((code, compute), found) in cases.iter().zip(results) {
                let expected = compute(a, b);
                // NaNs differ in their bits, but print alike.
                if bytes_of(found) != bytes_of(&expected) {
                    assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{code} of {a:?} and {b:?}");
                }
            }
        }
    }
}

/// Long runs of zeros or ones at either end, which make ties, carries and exact results common.
fn draw_bits(random: &mut Xoshiro256PlusPlus) -> u64 {
    let mut run = || random.random_range(0..64) * u32::from(random.random::<bool>());
    let (leading, trailing) = (run(), run());
    let bits = random.random::<u64>() >> leading >> trailing << trailing;
    if random.random() { bits } else { !bits }
}

/// Exponents gather where results overflow or become subnormal, as doubles or floats, and in the integers' range.
fn draw_double(random: &mut Xoshiro256PlusPlus) -> f64 {
    let spans =
        [0..2048, 0..4, 480..520, 865..905, 1015..1030, 1020..1090, 1145..1155, 1530..1540, 2043..2047];
    let span = spans[random.random_range(0..spans.len())].clone();
    let exponent: u64 = random.random_range(span);
    f64::from_bits(u64::from(random.random::<bool>()) << 63 | exponent << 52 | draw_bits(random) >> 12)
}

/// Powers of two and their neighbours, with both signs.
fn edge_bits() -> Vec<u64> {
    let around = |power: u32| [(1u64 << power) - 1, 1 << power, (1 << power) + 1];
    [0, 16, 24, 25, 31, 32, 33, 53, 54, 62, 63]
        .into_iter()
        .flat_map(around)
        .flat_map(|bits| [bits, !bits])
        .collect()
}

#[test]
fn unsigned_integers_are_exact() {
    let Some(bench) = Bench::new(U64, &edge_bits(), draw_bits) else { return };
    bench.check::<u64>(
        U64,
        &[
            ("a + b", u64::wrapping_add),
            ("a - b", u64::wrapping_sub),
            ("a * b", u64::wrapping_mul),
            ("a / max(b, 1)", |a, b| a / b.max(1)),
            ("a % max(b, 1)", |a, b| a % b.max(1)),
            ("min(a, b)", u64::min),
            ("a << (u32(b) % 64)", |a, b| a << (b % 64)),
            ("a >> (u32(b) % 64)", |a, b| a >> (b % 64)),
            ("(a & ~b) ^ (b | 0xff00000001lu)", |a, b| (a & !b) ^ (b | 0xff00000001)),
            ("select(a, b, bool(a))", |a, b| if a == 0 { a } else { b }),
            ("a == b", |a, b| (a == b).into()),
            ("a != b", |a, b| (a != b).into()),
            ("a > b", |a, b| (a > b).into()),
            ("a >= b", |a, b| (a >= b).into()),
            ("u32(a)", |a, _| (a as u32).into()),
        ],
    );
    bench.check::<f64>(F64, &[("a", |a, _| a as f64), ("u32(a)", |a, _| (a as u32).into())]);
    bench.check::<f32>(F32, &[("a", |a, _| a as f32)]);
}

#[test]
fn signed_integers_are_exact() {
    let edges = bytemuck::cast_vec(edge_bits());
    let Some(bench) = Bench::new(I64, &edges, |random| draw_bits(random).cast_signed()) else { return };
    bench.check::<i64>(
        I64,
        &[
            ("a * b + -3", |a, b| a.wrapping_mul(b).wrapping_sub(3)),
            ("a / (b | i64(b == 0))", |a, b| a.wrapping_div(b | i64::from(b == 0))),
            ("a % (b | i64(b == 0))", |a, b| a.wrapping_rem(b | i64::from(b == 0))),
            ("-a", |a, _| a.wrapping_neg()),
            ("abs(a)", |a, _| a.wrapping_abs()),
            ("min(a, b)", i64::min),
            ("max(a, b)", i64::max),
            ("a >> (u32(b) % 64)", |a, b| a >> (b & 63)),
            ("a < b", |a, b| (a < b).into()),
            ("a <= b", |a, b| (a <= b).into()),
            ("i32(a)", |a, _| (a as i32).into()),
        ],
    );
    bench.check::<f64>(F64, &[("a", |a, _| a as f64), ("i32(a)", |a, _| (a as i32).into())]);
    bench.check::<f32>(F32, &[("a", |a, _| a as f32)]);
}

#[test]
fn doubles_are_exact() {
    let special =
        [0.0, 0.5, 1.0, 1.5, 2.5, 3.0, f64::EPSILON / 2.0, f64::MIN_POSITIVE, f64::INFINITY, f64::NAN];
    let limits = [-150, -149, -126, 31, 32, 52, 63, 64, 128].map(|power| 2f64.powi(power));
    let around = |x: f64| [x.next_down(), x, x.next_up()];
    let edges = Vec::from_iter(special.into_iter().chain(limits).flat_map(around).flat_map(|x| [x, -x]));
    let Some(bench) = Bench::new(F64, &edges, draw_double) else { return };
    bench.check::<f64>(
        F64,
        &[
            ("a + b", |a, b| a + b),
            ("a - b", |a, b| a - b),
            ("a * b", |a, b| a * b),
            ("a / b", |a, b| a / b),
            ("a * b / b - a", |a, b| a * b / b - a),
            ("sqrt(a)", |a, _| a.sqrt()),
            ("-abs(a) * 0.1", |a, _| -a.abs() * 0.1),
            ("min(a, b) + 0", |a, b| a.min(b) + 0.0),
            ("max(a, b) + 0", |a, b| a.max(b) + 0.0),
            ("trunc(a)", |a, _| a.trunc()),
            ("floor(a)", |a, _| a.floor()),
            ("ceil(a)", |a, _| a.ceil()),
            ("round(a)", |a, _| a.round_ties_even()),
            ("a < b", |a, b| (a < b).into()),
            ("a >= b", |a, b| (a >= b).into()),
            ("a == b", |a, b| (a == b).into()),
            ("a != b", |a, b| (a != b).into()),
        ],
    );
    bench.check::<f32>(F32, &[("a", |a, _| a as f32)]);
    bench.check::<u64>(U64, &[("a", |a, _| a as u64), ("u32(a)", |a, _| (a as u32).into())]);
    bench.check::<i64>(I64, &[("a", |a, _| a as i64), ("i32(a)", |a, _| (a as i32).into())]);
}

#[test]
fn floats_are_exact_through_doubles() {
    let edges =
        [0.0, -0.0, 1e-45, -1e-40, f32::MIN_POSITIVE, 0.1, 3.0, f32::MAX, f32::NEG_INFINITY, f32::NAN];
    let Some(bench) = Bench::new(F32, &edges, |random| draw_double(random) as f32) else { return };
    bench.check::<f32>(
        F32,
        &[
            ("add_f32(a, b)", |a, b| a + b),
            ("multiply_f32(a, b)", |a, b| a * b),
            ("divide_f32(a, b)", |a, b| a / b),
            ("sqrt_f32(a)", |a, _| a.sqrt()),
        ],
    );
    bench.check::<f64>(F64, &[("a", |a, _| a.into())]);
    bench.check::<i64>(I64, &[("a", |a, _| a as i64), ("u64(a)", |a, _| (a as u64).cast_signed())]);
}

//! How many vertices have each degree, for `graphq info`.

use crate::{Engine, Program, Result};

const RULES: &str = "
    use degrees.
    Out(int degree, long vertices).
    In(int degree, long vertices).
    Out(d, $inc(1)) :- Degree(_, d, _).
    In(d, $inc(1)) :- Degree(_, _, d).";

const LONGEST_BAR: u64 = 40;

/// The vertices whose degree is from `from` to `to`. The ranges double, as degrees are often skewed.
#[derive(serde::Serialize)]
pub struct Bin {
    from: u64,
    to: u64,
    vertices: u64,
}

/// Each kind of degree that the engine's graph has, with its bins from the least degree to the greatest.
pub fn distributions(engine: &mut Engine, is_directed: bool) -> Result<Vec<(&'static str, Vec<Bin>)>> {
    let kinds: &[_] =
        if is_directed { &[("out_degree", "Out"), ("in_degree", "In")] } else { &[("degree", "Out")] };
    engine.run(Program::from(RULES).keeping(kinds.iter().map(|&(_, table)| table)))?;
    kinds.iter().map(|&(name, table)| Ok((name, bins(engine.table(table)?.rows()?.collect())))).collect()
}

fn bins(mut counts: Vec<(i64, i64)>) -> Vec<Bin> {
    counts.sort();
    let (Some(&(least, _)), Some(&(greatest, _))) = (counts.first(), counts.last()) else {
        return Vec::new();
    };
    let digits = |degree: i64| i64::BITS - degree.leading_zeros();
    let bin = |bits: u32| Bin {
        from: (least as u64).max(1 << bits >> 1),
        to: (greatest as u64).min((1 << bits) - 1),
        vertices: counts.iter().filter(|count| digits(count.0) == bits).map(|count| count.1 as u64).sum(),
    };
    (digits(least)..=digits(greatest)).map(bin).collect()
}

/// A line for each bin, under a heading. Any vertex at all shows in its bar.
pub fn chart(name: &str, bins: &[Bin]) -> String {
    let most = bins.iter().map(|bin| bin.vertices).max().unwrap_or_default();
    let line = |&Bin { from, to, vertices }: &Bin| {
        let range = if from == to { from.to_string() } else { format!("{from}-{to}") };
        let bar = "#".repeat((vertices * LONGEST_BAR).div_ceil(most) as usize);
        format!("\n{range:<19} {vertices:>10}  {bar}").trim_end().to_owned()
    };
    format!("{name:<19} {:>10}{}", "vertices", String::from_iter(bins.iter().map(line)))
}

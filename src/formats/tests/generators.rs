use super::edges;
use crate::formats::{Family, Generator, Kronecker};
use crate::monitor::Monitor;

#[test]
fn generated_graphs_are_simple_and_follow_their_seed() {
    for family in [Family::Kronecker, Family::Uniform, Family::Grid] {
        let generate = |scale, seed| {
            Generator { weighted: true, seed, ..Generator::new(family, scale) }
                .graph(&Monitor::default())
                .unwrap()
        };
        let info = generate(7, 1).info();
        assert_eq!(
            (info.vertices, info.directed, info.self_loops, info.parallel_edges),
            (128, false, 0, false)
        );
        assert!(info.weight_range.0 >= 1.0 && (200.0..=255.0).contains(&info.weight_range.1));
        assert_eq!(edges(&generate(7, 1)), edges(&generate(7, 1)));
        assert_ne!(edges(&generate(7, 1)), edges(&generate(7, 2)));
        assert_eq!(generate(0, 1).info().edges, 0);
    }
}

#[test]
fn a_grid_keeps_most_edges_of_a_lattice() {
    let graph = Generator::new(Family::Grid, 10).graph(&Monitor::default()).unwrap();
    assert!((graph.info().edges as f64 / (2.0 * 32.0 * 31.0) - 0.7).abs() < 0.04);
    for edge in edges(&graph).split(' ') {
        let ends: Vec<u32> = edge.split('>').map(|end| end.parse().unwrap()).collect();
        assert_eq!((ends[0] / 32).abs_diff(ends[1] / 32) + (ends[0] % 32).abs_diff(ends[1] % 32), 1);
    }
}

#[test]
fn kronecker_edges_have_the_models_distribution() {
    const DRAWS: u64 = 200_000;
    let (kronecker, mut sources, mut loops) = (Kronecker::new(7, 3), [0; 128], 0);
    for (source, target) in (0..DRAWS).map(|index| kronecker.edge(index)) {
        sources[source as usize] += 1;
        loops += u32::from(source == target);
    }
    let is_near = |count: u32, chance: f64| (f64::from(count) / DRAWS as f64 / chance - 1.0).abs() < 0.05;
    assert!(is_near(*sources.iter().max().unwrap(), (0.57f64 + 0.19).powi(7)));
    assert!(is_near(loops, (0.57f64 + 0.05).powi(7)));
    assert!(sources.iter().all(|&count| count > 0), "scrambling must lose no label");
}

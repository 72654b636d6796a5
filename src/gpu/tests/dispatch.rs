//! No dispatch takes more steps than the allowance, and none binds an array twice.

use std::sync::Arc;

use super::{Context, Device, Gpu, Memory, assert_agrees, or_skip};
use crate::attempt::settle;
use crate::cpu::fixtures::{World, clique, cpu, graph_of, no_limits, rows, stored_as};
use crate::error::ErrorKind;
use crate::gpu::device::Program;
use crate::gpu::wgsl::{GROUP, Scalar, Shader};
use crate::kernel::{Edges, Kernels};
use crate::monitor::Monitor;
use crate::plan::{Constraint, EdgeInput, EdgeTerm, Expr, Fold, Intersect};
use crate::storage::{Graph, Type};

const ALLOWANCE: u64 = 1 << 13;

fn memory(monitor: &Monitor) -> Option<Memory> {
    Some(Memory::new(or_skip(Device::best())?, u64::MAX, monitor.clone()).with_allowance(ALLOWANCE))
}

fn kernels() -> Option<(Kernels, Arc<Memory>)> {
    let context = Context::new(memory(&Monitor::default())?);
    let memory = context.memory.clone();
    Some((cpu().with_accelerator(Gpu::on(context, Monitor::default())), memory))
}

fn complete_graph(vertices: u32) -> Graph {
    let pairs = (0..vertices).flat_map(|a| (0..a).map(move |b| (a, b)));
    graph_of(&stored_as(Vec::from_iter(0..i64::from(vertices))), pairs).symmetrized().unwrap()
}

fn ordered_clique(size: usize) -> Intersect {
    clique(size, &Vec::from_iter((1..size).map(|later| Constraint::Less(later - 1, later))), &[])
}

#[test]
fn turns_share_the_items_out_and_repeat_none() {
    const ITEMS: usize = 100_000;
    let Some(memory) = memory(&Monitor::default()).map(Arc::new) else { return };
    let [visits, by_turn] = [ITEMS, 64].map(|len| memory.zeros(Scalar::U32, len).unwrap());
    let mut shader = Shader::default();
    shader.code(
        "@compute @workgroup_size(GROUP)
fn visit(thread: Thread) {
    for (var item = first_index(thread); item < uniforms.items; item += STRIDE) {
        visits_add(item, 1u);
        by_turn_add(uniforms.turn, 1u);
    }
}",
    );
    shader.size("items", ITEMS);
    shader.updates("visits", &visits);
    shader.updates("by_turn", &by_turn);
    let program = settle(Program::new(&memory, shader)).unwrap().unwrap();
    memory.run(&[program.each("visit", ITEMS)]).unwrap();
    assert!(by_turn.read_back::<u32>().unwrap().iter().all(|&steps| u64::from(steps) <= ALLOWANCE));

    // A later dispatch that is not cut takes every group again.
    memory.run(&[program.each("visit", ITEMS).costing(1)]).unwrap();
    assert_eq!(visits.read_back::<u32>().unwrap(), vec![2; ITEMS]);
}

#[test]
fn a_resumable_dispatch_stops_at_the_allowance() {
    let Some(memory) = memory(&Monitor::default()).map(Arc::new) else { return };
    let threads = memory.resumable_threads(4 * GROUP);
    let [done, dispatches, by_dispatch] =
        [threads, threads, 64].map(|len| memory.zeros(Scalar::U32, len).unwrap());
    let mut shader = Shader::default();
    shader.code(
        "@compute @workgroup_size(GROUP)
fn count_to_own_number(thread: Thread) {
    let own = first_index(thread);
    let dispatch = dispatches_add(own, 1u);
    while done(own) < own {
        if must_pause() {
            break;
        }
        spend(1u);
        done_add(own, 1u);
        by_dispatch_add(dispatch, 1u);
    }
}",
    );
    shader.updates("done", &done);
    shader.updates("dispatches", &dispatches);
    shader.updates("by_dispatch", &by_dispatch);
    let outcome =
        memory.run_resumable(shader, "count_to_own_number", threads, |it| Program::new(&memory, it));
    settle(outcome).unwrap().unwrap();
    assert_eq!(done.read_back::<u32>().unwrap(), Vec::from_iter(0..threads as u32));
    let steps = by_dispatch.read_back::<u32>().unwrap();
    assert!(steps[1] > 0 && steps.iter().all(|&steps| u64::from(steps) <= ALLOWANCE), "{steps:?}");
}

#[test]
fn cliques_take_a_dispatch_for_each_allowance_of_matches() {
    for (size, vertices, matches) in [(4, 48, 194_580), (3, 200, 1_313_400)] {
        let Some((gpu, memory)) = kernels() else { return };
        let pattern = ordered_clique(size);
        let graphs = vec![complete_graph(vertices); pattern.edges.len()];
        assert_agrees(
            &gpu,
            "gpu",
            |kernels| kernels.intersect(&pattern, &graphs, &no_limits()),
            |it| it.row(0),
        );
        // A task of triangles is not cut further.
        let fewest = if size == 3 { 4 } else { matches / ALLOWANCE };
        assert!(memory.submissions() >= fewest, "{} for size {size}", memory.submissions());
    }
}

#[test]
fn a_product_is_cut_by_its_edges() {
    let Some((gpu, memory)) = kernels() else { return };
    let mut world = World::new(20_000, &Type::Long);
    let (graph, source) = (&world.graph(60_000, 0), world.numbers(&Type::Int, 1.0));
    let value = Some(Expr::Variable(0, Type::Int));
    let term = &EdgeTerm { inputs: vec![EdgeInput::Source(0)], filter: None, value };
    let edges = Edges { graph, source: Some(&source), target: None, term };
    assert_agrees(&gpu, "gpu", |kernels| kernels.spmv(&edges, Some(&Fold::Sum), None), rows);
    assert!(memory.submissions() >= graph.facts.entries / ALLOWANCE);
}

#[test]
fn a_cancelled_count_queues_nothing_more() {
    let monitor = Monitor::default();
    let Some(context) = memory(&monitor).map(Context::new) else { return };
    let memory = context.memory.clone();
    let gpu = cpu().with_accelerator(Gpu::on(context, Monitor::default()));
    // Only a cancellation ends this in any time that a test would wait.
    let pattern = ordered_clique(6);
    let graphs = vec![complete_graph(400); pattern.edges.len()];
    std::thread::scope(|scope| {
        let count = scope.spawn(|| gpu.intersect(&pattern, &graphs, &no_limits()).map(drop));
        while memory.submissions() < 3 && !count.is_finished() {
            std::thread::yield_now();
        }
        monitor.cancel();
        let when_cancelled = memory.submissions();
        assert_eq!(count.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
        assert!(memory.submissions() <= when_cancelled + 1);
    });
}

#[test]
fn an_array_that_is_written_is_bound_only_once() {
    let Some(memory) = memory(&Monitor::default()).map(Arc::new) else { return };
    let array = memory.zeros(Scalar::U32, 1).unwrap();
    let compile = |bind: fn(&mut Shader, &str, &Arc<_>)| {
        let mut shader = Shader::default();
        bind(&mut shader, "first", &array);
        bind(&mut shader, "second", &array);
        settle(Program::new(&memory, shader)).map(drop)
    };
    compile(Shader::reads).unwrap();
    assert!(compile(Shader::writes).unwrap_err().message().contains("`first` and `second` are one array"));
}

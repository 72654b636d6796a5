use crate::cpu::fixtures::{
    NUMBERS, RowsByVertex, World, call, combine, cpu, every_cpu, folds, graph_of, number, rows,
};
use crate::error::ErrorKind;
use crate::kernel::{Array, Edges, Vertices, eval};
use crate::plan::{EdgeInput, EdgeTerm, Expr, Fold, Function};
use crate::storage::graph::Tiles;
use crate::storage::{Bitmap, Column, Graph, Type, Value};

const INPUTS: [EdgeInput; 5] =
    [EdgeInput::Source(0), EdgeInput::Weight, EdgeInput::Target(0), EdgeInput::SourceId, EdgeInput::TargetId];

fn term(filter: Option<Expr>, value: Option<Expr>) -> EdgeTerm {
    EdgeTerm { inputs: INPUTS.into(), filter, value }
}

fn source_column(ty: &Type) -> EdgeTerm {
    term(None, Some(Expr::Variable(0, ty.clone())))
}

/// The rows of a sum, with no table at the targets.
fn sums(graph: &Graph, source: Option<&Vertices>, term: &EdgeTerm) -> crate::Result<RowsByVertex> {
    Ok(rows(&cpu().spmv(&Edges { graph, source, target: None, term }, Some(&Fold::Sum), None)?.value))
}

/// Pushes along one outgoing edge at a time.
fn naive(edges: &Edges, fold: Option<&Fold>, initial: Option<&Vertices>) -> RowsByVertex {
    let Edges { graph, term, .. } = *edges;
    let (csr, weights) = (graph.outgoing.csr.get().unwrap(), graph.outgoing.weights.get().unwrap());
    let everyone = Vertices::of_all(&graph.ids, Array::Constant(0.into()));
    let [sources, targets] = [edges.source, edges.target].map(|table| rows(table.unwrap_or(&everyone)));
    let mut result = initial.map(rows).unwrap_or_default();
    for (&source, source_row) in &sources {
        for entry in csr.rows.range(source as usize) {
            let target = csr.neighbors[entry];
            let Some(target_row) = targets.get(&target) else { continue };
            let input = |expr: &Expr| {
                Some(Expr::Constant(match INPUTS[expr.as_variable()?] {
                    EdgeInput::Source(_) => source_row[0].clone(),
                    EdgeInput::Target(_) => target_row[0].clone(),
                    EdgeInput::SourceId => graph.ids.ids().value(source as usize),
                    EdgeInput::TargetId => graph.ids.ids().value(target as usize),
                    _ => weights.column(entry..entry + 1, &expr.ty()).value(0),
                }))
            };
            let evaluate = |expr: &Expr| eval::constant(&expr.replace(&mut &input)).unwrap();
            if term.filter.as_ref().is_none_or(|filter| evaluate(filter) == true.into()) {
                let so_far = result.remove(&target).unwrap_or_default();
                let values = so_far.into_iter().chain(term.value.as_ref().map(evaluate));
                result.insert(
                    target,
                    fold.and_then(|fold| values.reduce(|a, b| combine(fold, a, b))).into_iter().collect(),
                );
            }
        }
    }
    result
}

#[test]
fn every_term_fold_type_and_mask_agrees_with_a_plain_loop() {
    let mut world = World::new(150, &Type::Long);
    let graph = world.graph(500, 100);
    let layouts = [graph.with_tiles(), graph.clone()];
    let mut methods = Vec::new();
    for ty in &NUMBERS {
        let [x, weight, y] = [0, 1, 2].map(|variable| Expr::Variable(variable, ty.clone()));
        let [from, to] = [3, 4].map(|variable| Expr::Variable(variable, Type::Long));
        let [zero, twelve] = [0, 12].map(|value| Expr::Constant(number(ty, value)));
        let terms = [
            term(None, Some(twelve.clone())),
            term(None, Some(x.clone())),
            term(None, Some(call(Function::Multiply, [&x, &weight]))),
            term(Some(call(Function::Less, [&y, &weight])), Some(x.clone())),
            term(Some(call(Function::Less, [&from, &to])), Some(call(Function::Subtract, [&x, &y]))),
            term(
                Some(call(Function::NotEqual, [&weight, &zero])),
                Some(call(Function::Divide, [&twelve, &weight])),
            ),
        ];
        for densities in [[1.0, 1.0, 0.0], [1.0, 0.6, 1.0], [0.6, 1.0, 1.0], [0.6, 0.6, 0.3], [0.1, 0.1, 0.0]]
        {
            let [source, target, initial] = densities.map(|density| world.numbers(ty, density));
            let initial = (densities[2] > 0.0).then_some(&initial);
            for (term, fold) in terms.iter().flat_map(|term| folds().map(|fold| (term, fold))) {
                let edges = Edges { graph: &graph, source: Some(&source), target: Some(&target), term };
                let expected = naive(&edges, Some(&fold), initial);
                for (kernels, graph) in
                    every_cpu().flat_map(|kernels| layouts.each_ref().map(|graph| (kernels.clone(), graph)))
                {
                    let ran = kernels.spmv(&Edges { graph, ..edges }, Some(&fold), initial).unwrap();
                    assert_eq!(rows(&ran.value), expected, "{term:?} {fold:?} {densities:?}");
                    methods.push(ran.method);
                }
            }
        }
    }
    assert!(
        ["count", "tiles", "scaled tiles", "tile batches", "rows", "row batches"]
            .iter()
            .all(|method| methods.contains(method))
    );
}

#[test]
fn a_term_with_no_value_finds_the_targets() {
    let mut world = World::new(200, &Type::Long);
    let (graph, source) = (world.graph(300, 0), world.numbers(&Type::Int, 0.3));
    let initial = Vertices { columns: Vec::new(), ..world.numbers(&Type::Int, 0.1) };
    let [x, weight] = [0, 1].map(|variable| Expr::Variable(variable, Type::Int));
    for filter in [None, Some(call(Function::Less, [&x, &weight]))] {
        let edges = Edges {
            graph: &graph.with_tiles(),
            source: Some(&source),
            target: None,
            term: &term(filter, None),
        };
        let reached = cpu().spmv(&edges, None, Some(&initial)).unwrap().value;
        assert_eq!(rows(&reached), naive(&edges, None, Some(&initial)));
    }
}

#[test]
fn vertices_are_folded_by_their_ids() {
    for ty in [Type::Long, Type::String] {
        let mut world = World::new(200, &ty);
        let (graph, source, initial) = (world.graph(500, 0), world.labels(200, 0.7), world.labels(200, 0.3));
        for (variable, fold) in [0, 3].into_iter().zip(&folds()[1..]) {
            let term = &term(None, Some(Expr::Variable(variable, ty.clone())));
            let edges = Edges { graph: &graph, source: Some(&source), target: None, term };
            let best = cpu().spmv(&edges, Some(fold), Some(&initial)).unwrap().value;
            assert_eq!(rows(&best), naive(&edges, Some(fold), Some(&initial)));
        }
    }
}

#[test]
fn many_bands_many_tiles_and_a_split_hub_agree_with_a_plain_loop() {
    let mut world = World::new(Tiles::SIDE + 1000, &Type::Long);
    let (graph, source) = (world.graph(400_000, 300_000), world.numbers(&Type::Int, 0.9));
    let [x, weight] = [0, 1].map(|variable| Expr::Variable(variable, Type::Int));
    let filtered = term(Some(call(Function::Less, [&x, &weight])), Some(weight));
    for term in [&source_column(&Type::Int), &filtered, &term(None, Some(Expr::Constant(1.into())))] {
        let edges = Edges { graph: &graph, source: Some(&source), target: None, term };
        let expected = naive(&edges, Some(&Fold::Sum), None);
        for graph in [&graph, &graph.with_tiles()] {
            assert!(sums(graph, Some(&source), term).unwrap() == expected);
        }
    }
}

/// The sum at a vertex that has `repeats` edges from each of the others, by each method.
fn star_sums(values: Column, repeats: usize) -> Vec<Result<Value, ErrorKind>> {
    let ids = World::new(values.len(), &Type::Long).ids;
    let graph = graph_of(&ids, (0..values.len() as u32).flat_map(|source| vec![(source, 0); repeats]));
    let (term, source) = (&source_column(&values.ty()), Vertices::of_all(&ids, values));
    let sum =
        |graph: &Graph| Ok(sums(graph, Some(&source), term).map_err(|error| error.kind())?[&0][0].clone());
    vec![sum(&graph), sum(&graph.with_tiles())]
}

#[test]
fn a_float_sum_of_a_million_edges_stays_accurate() {
    for sum in star_sums(Column::Float(vec![0.1; 1000].into()), 1000) {
        assert!((sum.unwrap().as_f64().unwrap() / 1e5 - 1.0).abs() < 1e-6);
    }
}

#[test]
fn overflow_is_judged_on_the_total() {
    let sums = |values: &[i64]| star_sums(Column::Long(values.to_vec().into()), 3);
    assert_eq!(sums(&[i64::MAX, -i64::MAX, 2]), [Ok(6i64.into()), Ok(6i64.into())]);
    assert_eq!(sums(&[i64::MAX, 0]), [Err(ErrorKind::Evaluation), Err(ErrorKind::Evaluation)]);
}

#[test]
fn absent_sources_that_have_no_edges_change_nothing() {
    let mut world = World::new(300, &Type::Long);
    let graph = world.graph(200, 0).with_tiles();
    let csr = graph.outgoing.csr.get().unwrap();
    let sources = (0..300).filter(|&vertex| !csr.row(vertex as usize).is_empty());
    let source = Vertices { present: Bitmap::of(300, sources).into(), ..world.numbers(&Type::Float, 1.0) };
    assert!(super::without_redundant_mask(&source, &graph).unwrap().present.bitmap().unwrap().is_none());
    let edges =
        Edges { graph: &graph, source: Some(&source), target: None, term: &source_column(&Type::Float) };
    assert_eq!(sums(&graph, edges.source, edges.term).unwrap(), naive(&edges, Some(&Fold::Sum), None));
}

#[test]
fn an_empty_graph_gives_no_rows() {
    let graph = World::new(0, &Type::Long).graph(0, 0).with_tiles();
    assert!(sums(&graph, None, &term(None, Some(Expr::Constant(1.into())))).unwrap().is_empty());
}

#[test]
fn an_infinite_source_is_silent_on_the_edges_that_fail() {
    let ids = World::new(3, &Type::Long).ids;
    let weights = Column::Int(vec![0, 2].into());
    let graph = Graph::from_codes(ids.clone(), &[0, 1], &[2, 2], Some(&weights)).unwrap().with_tiles();
    let values = Column::Float(vec![f32::INFINITY, 3.0, 0.0].into());
    let source = Vertices::of_all(&ids, values);
    let [x, weight] = [0, 1].map(|variable| Expr::Variable(variable, Type::Float));
    let is_positive = call(Function::Less, [&Expr::Constant(0f32.into()), &weight]);
    let term = &term(Some(is_positive), Some(call(Function::Multiply, [&weight, &x])));
    assert_eq!(sums(&graph, Some(&source), term).unwrap(), [(2, vec![6f32.into()])].into());
}

//! Runs a program on the CPU and on the GPU, on graphs of several shapes, and compares the results.

use graphq::{Backend, Engine, Graph, OperatorStats, Options, Program, Series, Type, Value};

pub struct Pair {
    cpu: Engine,
    gpu: Engine,
    shape: &'static str,
}

/// The operators that the GPU's engine ran.
pub struct Ran {
    operators: Vec<OperatorStats>,
    context: String,
    /// Its result, sorted.
    pub rows: Vec<Vec<Value>>,
}

pub type Edges = Vec<(i64, i64)>;

/// Rows of every length, up to hubs that span several slices. Each edge leads to a lesser id.
pub fn skewed() -> Edges {
    let parents = |v: i64| [0, v / 2, v * 7919 % v.isqrt(), v * v % 97 % v].map(|u| (v, u));
    let mut edges: Edges = (1..5000).flat_map(parents).collect();
    edges.sort_unstable();
    edges.dedup();
    edges
}

pub fn mesh(side: i64) -> Edges {
    let down = (side..side * side).map(|v| (v - side, v));
    down.chain((0..side * side).filter(|v| v % side > 0).map(|v| (v - 1, v))).collect()
}

pub fn path(vertices: i64) -> Edges {
    (1..vertices).map(|v| (v - 1, v)).collect()
}

pub fn star() -> Edges {
    (1..2500).map(|v| (0, v)).collect()
}

pub fn both_ways(edges: Edges) -> Edges {
    edges.iter().flat_map(|&(u, v)| [(u, v), (v, u)]).collect()
}

pub fn acyclic_shapes() -> [(&'static str, Edges); 4] {
    [("skewed", skewed()), ("mesh", mesh(9)), ("path", path(30)), ("star", star())]
}

pub fn shapes() -> [(&'static str, Edges); 5] {
    let cyclic = skewed().into_iter().chain((1..300).map(|v| (v % 40, 13 * v + 50))).collect();
    let undirected = [("skewed", skewed()), ("mesh", mesh(9)), ("path", path(30)), ("star", star())];
    let [a, b, c, d] = undirected.map(|(name, edges)| (name, both_ways(edges)));
    [a, b, c, d, ("directed", cyclic)]
}

impl Pair {
    /// `None` if there is no GPU.
    pub fn new() -> Option<Self> {
        let on = |backend| Engine::with_options(Options::default().with_backend(backend)).unwrap();
        super::has_gpu().then(|| Self { cpu: on(Backend::Cpu), gpu: on(Backend::Gpu), shape: "no graph" })
    }

    /// With weights from 1 to 3, which are the same both ways.
    pub fn bind(&mut self, (shape, edges): (&'static str, Edges)) {
        self.bind_named(shape, &edges, |id| id);
    }

    pub fn bind_named<T>(&mut self, shape: &'static str, edges: &Edges, name: impl Fn(i64) -> T)
    where
        Series: FromIterator<T>,
    {
        let sources = edges.iter().map(|edge| name(edge.0)).collect();
        let targets = edges.iter().map(|edge| name(edge.1)).collect();
        let graph = Graph::from_edges(
            &sources,
            &targets,
            Some(&weights(edges)),
            &Default::default(),
            &Default::default(),
        );
        let graph = graph.unwrap();
        self.cpu.bind_graph(graph.clone());
        self.gpu.bind_graph(graph);
        self.shape = shape;
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.cpu.set_text(name, value);
        self.gpu.set_text(name, value);
    }

    /// `program` is rules, or the name of a bundled program.
    #[track_caller]
    pub fn agree(&mut self, program: &str) -> Ran {
        let context = format!("on {}: {program}", self.shape);
        let [(expected, _), (found, operators)] = [&mut self.cpu, &mut self.gpu].map(|engine| {
            let report = run(engine, program).unwrap_or_else(|error| panic!("{error} {context}"));
            let table = report
                .answers
                .last()
                .cloned()
                .unwrap_or_else(|| engine.table(&report.last_table.unwrap()).unwrap());
            let mut rows = Vec::from_iter(table.rows::<Vec<Value>>().unwrap());
            rows.sort();
            (rows, report.stats.operators)
        });
        assert_eq!(found.len(), expected.len(), "the rows {context}");
        for (found, expected) in found.iter().zip(&expected) {
            assert!(found.iter().zip(expected).all(is_close), "{found:?} is not {expected:?} {context}");
        }
        Ran { operators, context, rows: found }
    }

    /// The error, which is the same on both.
    #[track_caller]
    pub fn fail_alike(&mut self, program: &str) -> String {
        let [expected, found] = [&mut self.cpu, &mut self.gpu]
            .map(|engine| run(engine, program).map(drop).unwrap_err().to_string());
        assert_eq!(found, expected);
        found
    }
}

fn weights(edges: &Edges) -> Series {
    edges.iter().map(|(u, v)| (1 + (u + v + u * v / 2) % 3) as f64).collect()
}

fn run(engine: &mut Engine, program: &str) -> graphq::Result<graphq::Report> {
    engine.drop_tables();
    engine.run(Program::text_or_name(program)?.keeping_result())
}

fn is_close((found, expected): (&Value, &Value)) -> bool {
    let share = match expected.ty() {
        _ if found == expected => return true,
        Type::Float => 1e-5,
        Type::Double => 1e-10,
        _ => return false,
    };
    let (found, expected) = (found.as_f64().unwrap(), expected.as_f64().unwrap());
    (found - expected).abs() <= share * (expected.abs() + 1.0)
}

impl Ran {
    /// Some operators have `name` in theirs, and all of those ran on `backend`.
    #[track_caller]
    pub fn on(&self, backend: &str, name: &str) -> &Self {
        let backends =
            Vec::from_iter(self.operators.iter().filter(|it| it.name.contains(name)).map(|it| it.backend));
        let all = Vec::from_iter(self.operators.iter().map(|it| (&it.name, it.backend)));
        assert!(
            !backends.is_empty() && backends.iter().all(|own| *own == backend),
            "{name} {}\n{all:?}",
            self.context
        );
        self
    }
}

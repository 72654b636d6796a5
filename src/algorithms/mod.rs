//! The bundled programs. They are ordinary rule files: the engine treats them as it does a user's.

/// A bundled rule program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Algorithm {
    /// What `graphq run` and `use` call it.
    pub name: &'static str,
    /// Its rules.
    pub text: &'static str,
}

impl Algorithm {
    /// What it computes, in one line.
    pub fn summary(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("// ")
    }
}

macro_rules! bundle {
    ($($constant:ident = $name:literal,)*) => {
        $(
            #[doc = concat!("```text\n", include_str!(concat!($name, ".dl")), "```")]
            pub const $constant: Algorithm =
                Algorithm { name: $name, text: include_str!(concat!($name, ".dl")) };
        )*

        /// Every bundled program.
        pub const ALL: &[Algorithm] = &[$($constant),*];
    };
}

bundle! {
    BFS = "bfs",
    SSSP = "sssp",
    PATHS = "paths",
    ROUTE = "route",
    PAGERANK = "pagerank",
    WEIGHTED_PAGERANK = "weighted-pagerank",
    PERSONALIZED_PAGERANK = "personalized-pagerank",
    COMPONENTS = "components",
    STRONG_COMPONENTS = "strong-components",
    LABEL_PROPAGATION = "label-propagation",
    TRIANGLES = "triangles",
    CLUSTERING = "clustering",
    DEGREES = "degrees",
    MUTUAL_NEIGHBORS = "mutual-neighbors",
    DISTANCES = "distances",
    ROUTES = "routes",
    DIAMETER = "diameter",
    CYCLES = "cycles",
    BETWEENNESS = "betweenness",
    WEIGHTED_BETWEENNESS = "weighted-betweenness",
    EDGE_BETWEENNESS = "edge-betweenness",
    CLOSENESS = "closeness",
    EIGENVECTOR = "eigenvector",
    KATZ = "katz",
    HITS = "hits",
    LOUVAIN = "louvain",
    LEIDEN = "leiden",
    MODULARITY = "modularity",
    CORE_NUMBERS = "core-numbers",
    TRUSS_NUMBERS = "truss-numbers",
    SPANNING_FOREST = "spanning-forest",
    BICONNECTED_COMPONENTS = "biconnected-components",
    BRIDGES = "bridges",
    ARTICULATION_POINTS = "articulation-points",
    TOPOLOGICAL_ORDER = "topological-order",
    COLORING = "coloring",
    INDEPENDENT_SET = "independent-set",
    MATCHING = "matching",
    SIMILARITY = "similarity",
    RANDOM_WALKS = "random-walks",
    SAMPLE = "sample",
    SUMMARY = "summary",
    KMEANS = "kmeans",
    LOGISTIC_REGRESSION = "logistic-regression",
    COLLABORATIVE_FILTERING = "collaborative-filtering",
}

/// The bundled program of that name.
pub fn find(name: &str) -> Option<Algorithm> {
    ALL.iter().find(|algorithm| algorithm.name == name).copied()
}

//! The bundled programs. They are ordinary rule files: the engine treats them as it does a user's.

mod interface;

pub use interface::{Declaration, Interface, Parameter};

/// A bundled rule program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Algorithm {
    /// What `graphq run` and `use` call it.
    pub name: &'static str,
    /// Its rules.
    pub text: &'static str,
}

/// The bundled programs that answer one question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Group {
    /// Such as "Which vertices belong together?"
    pub question: &'static str,
    /// No program is in two groups.
    pub members: &'static [Algorithm],
}

const COST: &str = "Cost: ";

impl Algorithm {
    /// What it computes, in one line.
    pub fn summary(&self) -> &'static str {
        self.heading().next().unwrap_or_default()
    }

    /// What else a user should know, as a paragraph. It may be empty.
    pub fn description(&self) -> String {
        Vec::from_iter(self.heading().skip(1).filter(|line| !line.starts_with(COST))).join(" ")
    }

    /// How its work grows with its input.
    pub fn cost(&self) -> Option<&'static str> {
        self.heading().find_map(|line| line.strip_prefix(COST))
    }

    /// The lines of the comment that opens its rules.
    fn heading(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.text.lines().map_while(|line| line.strip_prefix("// "))
    }
}

macro_rules! bundle {
    ($($question:literal { $($constant:ident = $name:literal,)* })*) => {
        $($(
            #[doc = concat!("```text\n", include_str!(concat!($name, ".dl")), "```")]
            pub const $constant: Algorithm =
                Algorithm { name: $name, text: include_str!(concat!($name, ".dl")) };
        )*)*

        /// Every bundled program.
        pub const ALL: &[Algorithm] = &[$($($constant,)*)*];

        /// The same, by the question that they answer.
        pub const GROUPS: &[Group] = &[$(Group { question: $question, members: &[$($constant),*] }),*];
    };
}

bundle! {
    "How far is it, and by which way?" {
        BFS = "bfs",
        SSSP = "sssp",
        PATHS = "paths",
        ROUTE = "route",
        ROUTES = "routes",
        DISTANCES = "distances",
        DIAMETER = "diameter",
    }
    "Which vertices and edges matter most?" {
        DEGREES = "degrees",
        PAGERANK = "pagerank",
        WEIGHTED_PAGERANK = "weighted-pagerank",
        PERSONALIZED_PAGERANK = "personalized-pagerank",
        BETWEENNESS = "betweenness",
        WEIGHTED_BETWEENNESS = "weighted-betweenness",
        EDGE_BETWEENNESS = "edge-betweenness",
        CLOSENESS = "closeness",
        EIGENVECTOR = "eigenvector",
        KATZ = "katz",
        HITS = "hits",
    }
    "Which vertices belong together?" {
        LOUVAIN = "louvain",
        LEIDEN = "leiden",
        LABEL_PROPAGATION = "label-propagation",
        MODULARITY = "modularity",
    }
    "What holds the graph together?" {
        COMPONENTS = "components",
        STRONG_COMPONENTS = "strong-components",
        BICONNECTED_COMPONENTS = "biconnected-components",
        BRIDGES = "bridges",
        ARTICULATION_POINTS = "articulation-points",
        SPANNING_FOREST = "spanning-forest",
    }
    "Where is it dense?" {
        TRIANGLES = "triangles",
        CLUSTERING = "clustering",
        CORE_NUMBERS = "core-numbers",
        TRUSS_NUMBERS = "truss-numbers",
    }
    "What comes first, and what goes round?" {
        TOPOLOGICAL_ORDER = "topological-order",
        CYCLES = "cycles",
    }
    "What can be chosen without a conflict?" {
        COLORING = "coloring",
        INDEPENDENT_SET = "independent-set",
        MATCHING = "matching",
    }
    "Which vertices are alike?" {
        SIMILARITY = "similarity",
        MUTUAL_NEIGHBORS = "mutual-neighbors",
        RANDOM_WALKS = "random-walks",
    }
    "What is the graph like?" {
        SUMMARY = "summary",
        SAMPLE = "sample",
    }
    "What model fits the data?" {
        KMEANS = "kmeans",
        LOGISTIC_REGRESSION = "logistic-regression",
        COLLABORATIVE_FILTERING = "collaborative-filtering",
    }
}

/// The bundled program of that name.
pub fn find(name: &str) -> Option<Algorithm> {
    ALL.iter().find(|algorithm| algorithm.name == name).copied()
}

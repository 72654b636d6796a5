//! The bundled programs. They are ordinary rule files: the engine treats them as it does a user's.

pub use crate::rules::{Declaration, Parameter, Synopsis};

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

    /// Its parameters, inputs and result.
    pub fn interface(&self) -> Synopsis {
        Synopsis::of(self.text, |name| find(name).map(|used| used.text)).unwrap_or_default()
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
    "How do I get from here to there?" {
        BFS = "bfs",
        SSSP = "sssp",
        PATHS = "paths",
        ROUTE = "route",
        ROUTES = "routes",
        DISTANCES = "distances",
        DIAMETER = "diameter",
        CYCLES = "cycles",
    }
    "Which vertices matter most?" {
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
        COMPONENTS = "components",
        STRONG_COMPONENTS = "strong-components",
        LOUVAIN = "louvain",
        LEIDEN = "leiden",
        LABEL_PROPAGATION = "label-propagation",
        MODULARITY = "modularity",
        SIMILARITY = "similarity",
        MUTUAL_NEIGHBORS = "mutual-neighbors",
    }
    "What holds the graph together?" {
        SUMMARY = "summary",
        TRIANGLES = "triangles",
        CORE_NUMBERS = "core-numbers",
        TRUSS_NUMBERS = "truss-numbers",
        SPANNING_FOREST = "spanning-forest",
        BICONNECTED_COMPONENTS = "biconnected-components",
        BRIDGES = "bridges",
        ARTICULATION_POINTS = "articulation-points",
        CLUSTERING = "clustering",
    }
    "How do I order, choose or sample?" {
        TOPOLOGICAL_ORDER = "topological-order",
        COLORING = "coloring",
        INDEPENDENT_SET = "independent-set",
        MATCHING = "matching",
        RANDOM_WALKS = "random-walks",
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

#[cfg(test)]
mod tests {
    use super::*;

    fn interface(text: &'static str) -> Synopsis {
        Algorithm { name: "mine", text }.interface()
    }

    fn names(interface: &Synopsis) -> Vec<&str> {
        interface.parameters.iter().map(|parameter| parameter.name.as_str()).collect()
    }

    #[test]
    fn inputs_are_the_tables_that_no_rule_writes() {
        let found = interface(
            "param k = 2.5.  // how many\n\
             Must(String id, (int[] all)). May(vertex v). Out(vertex v, double[] x) sortby v. Step(int n).\n\
             error \"none\" :- !Must(_, _).\n\
             for t in range(3) { Step($t). } until Step(2).\n\
             then Out(v, x) :- v = $iterate($from), !May(_), x = $darray($k, $N), v != $to.",
        );
        let inputs = Vec::from_iter(found.inputs.iter().map(|table| (table.to_string(), table.is_optional)));
        assert_eq!(inputs, [("Must(id, all)".into(), false), ("May(v)".into(), true)]);
        assert_eq!(found.result.columns, [("vertex".into(), "v".into()), ("double[]".into(), "x".into())]);
        assert_eq!((names(&found), found.needs_graph), (vec!["from", "to", "k"], false));
        let [from, to, k] = &found.parameters[..] else { panic!() };
        assert_eq!((from.takes_list, to.takes_list), (true, false));
        assert_eq!((k.default.as_deref(), &*k.meaning), (Some("2.5"), "how many"));
    }

    #[test]
    fn a_used_program_shares_what_it_is_not_given() {
        let found = interface("param tolerance = 0.5.\nuse personalized-pagerank(damping = 0.9) as Near.");
        assert_eq!(names(&found), ["source", "tolerance", "iterations"]);
        assert_eq!(found.parameters[1].default.as_deref(), Some("0.5"));
        assert_eq!((found.result.to_string(), found.needs_graph), ("Near(vertex, rank)".into(), true));
        assert_eq!(interface("use kmeans.").inputs[0].name, "Point");
    }
}

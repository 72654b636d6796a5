//! Textbook code for each program. It uses all threads where a parallel loop is enough for that.

mod communities;
mod contagion;
mod greedy;
mod orders;
mod pairs;
mod paths;
mod peeling;
mod sources;
mod tables;
mod vectors;

use crate::csr::Csr;
use crate::workload::Workload;

/// A program, its result, the scale of its generated graphs, and its workload on an undirected graph.
pub type Case = (&'static str, &'static str, u32, fn(Csr) -> Workload);

pub const CASES: &[Case] = &[
    ("brandes", "Delta", 18, orders::brandes),
    ("bill-of-materials", "Cost", 18, orders::bill_of_materials),
    ("longest-path", "Level", 18, orders::longest_path),
    ("company-control", "Controls", 18, orders::company_control),
    ("coloring", "Colour", 18, greedy::coloring),
    ("independent-set", "In", 18, greedy::independent_set),
    ("matching", "Match", 18, greedy::matching),
    ("spanning-forest", "Tree", 18, greedy::spanning_forest),
    ("core-numbers", "Core", 18, peeling::core_numbers),
    ("truss", "Truss", 14, peeling::truss),
    ("path-counts", "Sigma", 18, orders::path_counts),
    ("visited-set", "Size", 14, tables::visited_set),
    ("louvain-level", "Community", 18, communities::louvain_level),
    ("jaccard-top", "Top", 14, pairs::jaccard_top),
    ("four-cycles", "Cycles", 14, pairs::four_cycles),
    ("closeness", "Result", 16, sources::closeness),
    ("diameter", "Diam", 14, sources::diameter),
    ("sssp-with-hops", "D", 18, paths::with_hops),
    ("sssp-with-origin", "D", 18, paths::with_origin),
    ("sssp-two-bodies", "D", 18, paths::with_toll),
    ("timetable", "At", 16, tables::timetable),
    ("feature-propagation", "Total", 16, vectors::feature_propagation),
    ("neighborhood-function", "Pairs", 16, vectors::neighborhood_function),
    ("many-pageranks", "R", 14, vectors::many_pageranks),
    ("one-distance", "Answer", 18, paths::one_distance),
    ("within-hops", "Near", 18, paths::within_hops),
    ("random-walks", "Walk", 16, tables::random_walks),
    ("payment-rings", "Cyc", 18, tables::payment_rings),
    ("critical-path", "Slack", 18, orders::critical_path),
    ("subtree-sizes", "Size", 18, orders::subtree_sizes),
    ("winning-positions", "Won", 18, orders::winning_positions),
    ("threshold-cascade", "Adopted", 18, contagion::threshold_cascade),
    ("epidemic", "Caught", 18, contagion::epidemic),
    ("audience-sizes", "Audience", 16, sources::audience_sizes),
    ("adamic-adar", "Best", 14, pairs::adamic_adar),
    ("label-spreading", "Label", 16, vectors::label_spreading),
    ("nearest-depot", "Served", 18, paths::nearest_depot),
    ("shops-in-range", "Nearby", 18, paths::shops_in_range),
];

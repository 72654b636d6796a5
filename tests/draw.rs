//! Pictures, as their SVG reads, and the other commands that a newcomer starts with.
#![cfg(feature = "cli")]

use std::collections::{BTreeSet, HashMap};

use graphq::{Attribute, DrawOptions, Engine, Graph, Monitor, Options, ReadOptions, Series, View};
use quick_xml::events::Event;

use crate::common::folder::Folder;

#[derive(Debug, Default)]
struct Element {
    /// The class of the nearest element that has one, itself included.
    class: String,
    tag: String,
    attributes: HashMap<String, String>,
    /// Its own, and its children's.
    text: String,
}

impl Element {
    fn number(&self, name: &str) -> f64 {
        self.attributes[name].parse().unwrap()
    }

    fn distance(&self, other: &Self) -> f64 {
        (self.number("cx") - other.number("cx")).hypot(self.number("cy") - other.number("cy"))
    }
}

struct Svg(Vec<Element>);

impl Svg {
    fn parse(text: &str) -> Self {
        assert!(!text.contains("NaN") && !text.contains("inf"));
        let (mut reader, mut all, mut open) =
            (quick_xml::Reader::from_str(text), Vec::<Element>::new(), Vec::new());
        let unescaped = |raw: &str| quick_xml::escape::unescape(raw).unwrap().into_owned();
        loop {
            let start = reader.buffer_position() as usize;
            let event = reader.read_event().unwrap();
            let raw = &text[start..reader.buffer_position() as usize];
            match &event {
                Event::Start(_) | Event::Empty(_) => {
                    let (tag, rest) = raw[1..].split_once([' ', '>']).unwrap();
                    let words = Vec::from_iter(rest.split('"'));
                    let pair = |it: &[&str]| (it[0].trim_matches([' ', '=']).to_owned(), unescaped(it[1]));
                    let attributes: HashMap<_, _> = words.chunks_exact(2).map(pair).collect();
                    let class = attributes.get("class").or(open.last().map(|&at: &usize| &all[at].class));
                    let class = class.cloned().unwrap_or_default();
                    open.extend(matches!(event, Event::Start(_)).then_some(all.len()));
                    all.push(Element { class, tag: tag.into(), attributes, text: String::new() });
                }
                Event::End(_) => drop(open.pop()),
                Event::Eof => return Self(all),
                _ => open.iter().for_each(|&at| all[at].text += &unescaped(raw)),
            }
        }
    }

    fn all(&self, class: &str, tag: &str) -> Vec<&Element> {
        self.0.iter().filter(|it| it.class == class && it.tag == tag).collect()
    }

    fn texts(&self, class: &str) -> Vec<&str> {
        self.all(class, "text").into_iter().map(|it| it.text.trim()).collect()
    }

    fn discs(&self) -> HashMap<&str, &Element> {
        self.all("vertices", "circle").into_iter().map(|it| (&*it.text, it)).collect()
    }

    fn ids(&self) -> String {
        Vec::from_iter(BTreeSet::from_iter(self.discs().into_keys())).join(" ")
    }

    fn fill(&self, id: &str) -> &str {
        &self.discs()[id].attributes["fill"]
    }

    /// The lines or arrowheads of a class.
    fn strokes(&self, class: &str) -> usize {
        self.all(class, "path").iter().map(|it| it.attributes["d"].matches('M').count()).sum()
    }

    fn caption(&self) -> &str {
        self.texts("caption")[0]
    }
}

fn graph<T: Copy>(edges: impl IntoIterator<Item = (T, T)>, undirected: bool) -> Graph
where
    Series: FromIterator<T>,
{
    let (sources, targets): (Vec<T>, Vec<T>) = edges.into_iter().unzip();
    let options = ReadOptions::default().with_undirected(undirected);
    Graph::from_edges(&sources.into(), &targets.into(), None, &options, &Monitor::default()).unwrap()
}

fn engine(graph: Graph) -> Engine {
    let mut engine = Engine::new();
    engine.bind_graph(graph);
    engine
}

fn draw(graph: Graph, options: DrawOptions) -> Svg {
    Svg::parse(&engine(graph).draw(&options).unwrap().to_svg())
}

fn drawn(folder: &Folder, arguments: &str) -> Svg {
    Svg::parse(&folder.output(&format!("draw {}", arguments.replacen(' ', " - ", 1).trim_end())))
}

fn novel() -> Graph {
    Graph::open("datasets/les-miserables.csv").unwrap()
}

/// Cliques of 6 to 9 vertices in a ring. The first vertex of each is the hundred that names it.
fn cliques() -> Graph {
    let clique = |k: i32| (0..6 + k).flat_map(move |a| (0..a).map(move |b| (100 * k + a, 100 * k + b)));
    graph((0..4).flat_map(|k| clique(k).chain([(100 * k, 100 * ((k + 1) % 4))])), true)
}

fn lattice(side: i32) -> Vec<(i32, i32)> {
    let rightwards = (0..side * side).filter(|v| v % side > 0).map(|v| (v - 1, v));
    rightwards.chain((side..side * side).map(|v| (v - side, v))).collect()
}

fn values(vertices: Vec<i32>, values: impl Into<Series>) -> Attribute {
    Attribute::Values { name: "mine".into(), vertices: vertices.into(), values: values.into() }
}

#[test]
fn colours_and_areas_are_the_programs_results() {
    let mut engine = engine(novel());
    let options = DrawOptions::default().with_color("leiden").with_size("pagerank");
    let svg = Svg::parse(&engine.draw(&options).unwrap().to_svg());
    assert_eq!((svg.discs().len(), svg.strokes("edges"), svg.strokes("arrows")), (77, 254, 0));

    engine.run("use leiden. use pagerank.").unwrap();
    let communities: Vec<(String, String)> = engine.table("Community").unwrap().rows().unwrap().collect();
    for ((a, first), (b, second)) in communities.iter().zip(communities.iter().skip(1)) {
        assert_eq!(first == second, svg.fill(a) == svg.fill(b), "{a} and {b}");
    }
    let ranks: HashMap<String, f64> = engine.table("Rank").unwrap().rows().unwrap().collect();
    let area = |id: &str| svg.discs()[id].number("r").powi(2) / ranks[id];
    assert!(["Myriel", "Javert", "Cosette"].iter().all(|id| (area(id) / area("Valjean") - 1.0).abs() < 0.02));
    let legend = svg.texts("legend").join("|");
    assert!(
        ["Colour: leiden|", "|Valjean, ", "|Size: pagerank|0.0754|"].iter().all(|it| legend.contains(it)),
        "{legend}"
    );
}

#[test]
fn nothing_overlaps_or_leaves_the_page() {
    let svg = draw(novel(), DrawOptions::default());
    let discs = svg.all("vertices", "circle");
    for (at, a) in discs.iter().enumerate() {
        assert!(discs[..at].iter().all(|b| a.distance(b) >= a.number("r") + b.number("r")), "{}", a.text);
    }
    let labels = svg.all("labels", "text");
    assert!(labels.len() > 70 && labels[0].text == "Valjean");
    // No letter is narrower than this, on average.
    let reach = |it: &Element| 0.22 * it.number("font-size") * it.text.len() as f64;
    for (at, a) in labels.iter().enumerate() {
        let gap = |b: &Element, name| (a.number(name) - b.number(name)).abs();
        assert!(
            labels[..at].iter().all(|b| gap(b, "y") > 10.0 || gap(b, "x") > reach(a) + reach(b)),
            "{}",
            a.text
        );
    }
    let shift =
        &svg.0.iter().find(|it| it.attributes.contains_key("transform")).unwrap().attributes["transform"];
    let shift = Vec::from_iter(shift.split(['(', ' ', ')']).filter_map(|word| word.parse::<f64>().ok()));
    for (name, side, by) in [("cx", "width", shift[0]), ("cy", "height", shift[1])] {
        let is_inside =
            |it: &&Element| (it.number("r")..svg.0[0].number(side)).contains(&(it.number(name) + by));
        assert!(discs.iter().all(is_inside));
    }
    assert_eq!(
        draw(novel(), DrawOptions::default().with_max_labels(2)).texts("labels"),
        ["Valjean", "Gavroche"]
    );
}

#[test]
fn a_lattice_comes_out_flat() {
    for seed in 0..3 {
        let svg = draw(graph(lattice(16), true), DrawOptions::default().with_seed(seed));
        let discs = svg.discs();
        let at = |v: i32| ["cx", "cy"].map(|name| discs[&*v.to_string()].number(name));
        let is_clockwise = |v: i32| {
            let ([x, y], [right_x, right_y], [down_x, down_y]) = (at(v), at(v + 1), at(v + 16));
            (right_x - x) * (down_y - y) > (right_y - y) * (down_x - x)
        };
        let turns = BTreeSet::from_iter((0..15 * 16).filter(|v| v % 16 < 15).map(is_clockwise));
        assert_eq!(turns.len(), 1, "seed {seed} has a fold");
    }
}

#[test]
fn threads_and_the_order_of_edges_change_nothing() {
    let picture = |edges: Vec<(i32, i32)>, threads: usize, seed| {
        let mut options = Options::default();
        options.threads = threads.try_into().ok();
        let mut engine = Engine::with_options(options).unwrap();
        engine.bind_graph(graph(edges, true));
        engine.draw(&DrawOptions::default().with_seed(seed)).unwrap().to_html()
    };
    let first = picture(lattice(18), 1, 0);
    assert!(first == picture(lattice(18).into_iter().rev().collect(), 3, 0));
    assert!(first != picture(lattice(18), 1, 1));
}

#[test]
fn directions_loops_and_lone_vertices_show() {
    let folder = Folder::new().with("g.txt", "1 2\n2 1\n2 3\n3 3\n9 9\n").with("all.txt", "1\n2\n3\n4\n9\n");
    let svg = drawn(&folder, "g.txt --vertices all.txt");
    assert_eq!((&*svg.ids(), svg.caption()), ("1 2 3 4 9", "5 vertices and 5 edges."));
    assert_eq!((svg.strokes("edges"), svg.strokes("arrows"), svg.all("loop", "circle").len()), (2, 3, 2));

    let crowded =
        draw(graph((0..60).flat_map(|a| (0..a).map(move |b| (a, b))), false), DrawOptions::default());
    assert!(crowded.strokes("arrows") == 0 && crowded.caption().ends_with("Directions are not shown."));
}

#[test]
fn the_smallest_graphs_are_drawn() {
    let options = || DrawOptions::default().with_color("leiden").with_size("pagerank");
    let empty = draw(graph::<i32>([], false), options());
    assert_eq!((&*empty.ids(), empty.caption()), ("", "0 vertices and 0 edges."));
    assert_eq!(draw(graph::<i32>([], true), options().with_view(View::Communities)).ids(), "");
    assert_eq!(draw(graph([(7, 7)], false), options()).texts("labels"), ["7"]);
    let pair = draw(graph([(1, 2)], true), options());
    assert!((30.0..200.0).contains(&pair.discs()["1"].distance(pair.discs()["2"])));
}

#[test]
fn text_stays_text() {
    let ids = ["<script>", "]]>", "a&amp;b\"'", "</svg>", "\x1b[2J\0", "\u{ffff}\n", "{style}"];
    let options = DrawOptions::default().with_color("components").with_title("<b>&\x07");
    let picture = engine(graph(ids.map(|id| (id, "hub")), true)).draw(&options).unwrap();
    let svg = Svg::parse(&picture.to_svg());
    assert_eq!(svg.ids(), r#"</svg> <script> \u001b[2J\u0000 \uffff\u000a ]]> a&amp;b"' hub {style}"#);
    assert_eq!((svg.texts("labels").len(), svg.texts("legend")[0]), (8, r"<b>&\u0007"));
    assert!(svg.0.iter().all(|it| !["script", "b"].contains(&&*it.tag)));
    assert_eq!(picture.to_html().matches("<script").count(), 2);
}

#[test]
fn numbers_get_a_gradient_and_gaps_are_white() {
    let path = || graph((1..5).map(|v| (v, v + 1)), true);
    let options =
        |numbers: Vec<f64>| DrawOptions::default().with_color(values(vec![1, 2, 3, 4, 99], numbers));
    let svg = draw(path(), options(vec![-1.0, 0.0, 1.0, f64::INFINITY, 5.0]));
    assert_eq!(
        ["1", "2", "3", "4", "5"].map(|id| svg.fill(id)),
        ["#fde725", "#21918c", "#440154", "#ffffff", "#ffffff"]
    );
    assert_eq!(svg.texts("legend")[..5], ["Colour: mine", "-1", "1", "no value", "2"]);

    let skewed = draw(path(), options(vec![1.0, 1.0, 100.0, 10_000.0, 0.0]));
    assert_eq!((skewed.texts("legend")[0], skewed.fill("3")), ("Colour: mine (log scale)", "#21918c"));
    let extremes = values(vec![1, 2], vec![f64::MIN, f64::MAX]);
    let svg = draw(path(), DrawOptions::default().with_color(extremes.clone()).with_size(extremes));
    assert!(svg.discs()["1"].number("r") < svg.discs()["2"].number("r"));
}

#[test]
fn a_large_graph_is_drawn_as_its_communities() {
    let options = |most: usize| DrawOptions::default().with_max_vertices(most.try_into().unwrap());
    assert_eq!(draw(cliques(), options(30)).discs().len(), 30);
    let svg = draw(cliques(), options(29));
    assert_eq!((&*svg.ids(), svg.strokes("edges")), ("0 100 200 300", 4));
    assert!(svg.caption().starts_with("A graph of 30 vertices and 104 edges, drawn as its 4 communities."));
    assert_eq!(svg.texts("legend")[..2], ["Size: vertices", "9"]);

    let svg = draw(cliques(), options(2).with_color("core-numbers").with_size("degrees"));
    assert!(
        svg.ids() == "200 300" && svg.caption().contains("Only the largest 2 are shown, with 17 vertices.")
    );
    assert_eq!(
        svg.texts("legend")[..5],
        ["Colour: commonest core-numbers", "7", "8", "Size: total degrees", "74"]
    );
}

#[test]
fn a_neighbourhood_follows_edges_both_ways() {
    let folder = Folder::new();
    assert_eq!(drawn(&folder, "roads.txt --around 4").ids(), "3 4");
    let svg = drawn(&folder, "roads.txt --around 4 --hops 2");
    assert_eq!((&*svg.ids(), svg.strokes("edges"), svg.texts("labels")[0]), ("1 2 3 4", 4, "4"));
    assert_eq!(
        svg.caption(),
        "The neighbourhood of 4: 4 vertices within 2 hops, of a graph of 6 vertices and 5 edges."
    );
    assert!(svg.fill("1") == svg.fill("2") && svg.fill("1") != svg.fill("3"));
    let cut = drawn(&folder, "roads.txt --around 4 --hops 9 --max-vertices 3");
    assert!(cut.ids() == "1 3 4" && cut.caption().ends_with("Only the nearest 3 are shown."));
}

#[test]
fn a_dense_graph_is_thinned_but_keeps_its_rare_edges() {
    let clique = (0..460).flat_map(|a| (0..a).map(move |b| (a, b)));
    let picture = engine(graph(clique.chain([(0, 1000)]), true)).draw(&DrawOptions::default()).unwrap();
    let svg = Svg::parse(&picture.to_svg());
    assert!(svg.caption().ends_with("of the 105,571 lines is shown.") && svg.strokes("edges") < 100_000);
    let leaf = &svg.discs()["1000"].attributes;
    assert!(picture.to_svg().contains(&format!(" {} {}", leaf["cx"], leaf["cy"])));
}

#[test]
fn programs_take_parameters_and_columns_and_leave_the_tables() {
    let mine = "Edge(vertex a, vertex b). Sink(vertex v). Sink(v) :- Edge(_, v), !Edge(v, _).";
    let folder = Folder::new().with("sinks.dl", mine);
    let legend = |arguments| drawn(&folder, arguments).texts("legend").join("|");
    assert!(legend("roads.txt --color bfs --param source=2").contains("Colour: bfs|0|1|1|1|2|1|no value|3"));
    assert!(legend("roads.txt --color sinks.dl").contains("Colour: Sink|false|4|true|2"));
    let svg = drawn(&folder, "roads.txt --label degrees:in_degree --size degrees:in_degree");
    assert_eq!(svg.texts("labels")[0], "2");

    let mut engine = engine(cliques());
    engine.run("Rank(int n). Rank(5).").unwrap();
    engine.draw(&DrawOptions::default().with_size("pagerank").with_view(View::Communities)).unwrap();
    assert_eq!((Vec::from_iter(engine.tables()), engine.table("Rank").unwrap().len()), (vec!["Rank"], 1));
}

#[test]
fn properties_give_colours_sizes_and_labels() {
    let towns = "id,name,side,people,founded\n1,Ely,east,400,1200-01-01\n2,,west,100,1400-01-01\n3,March,east,,1600-01-01\n";
    let folder = Folder::new().with("g.csv", "source,target\n1,2\n2,3\n").with("towns.csv", towns);
    let svg = drawn(&folder, "g.csv --vertices towns.csv --color side --size people --label name");
    assert!(svg.fill("1") == svg.fill("3") && svg.fill("1") != svg.fill("2"));
    assert!((svg.discs()["1"].number("r") - 2.0 * svg.discs()["2"].number("r")).abs() < 0.2);
    assert_eq!(svg.texts("labels"), ["Ely", "2", "March"]);
    let svg = drawn(&folder, "g.csv --vertices towns.csv --color founded");
    assert_eq!(svg.texts("legend")[1..4], ["Colour: founded", "1200-01-01", "1600-01-01"]);
    folder.refuses("draw g.csv - --vertices towns.csv --color sid", 1, &["have name, side, people, founded"]);
    assert!(
        folder
            .output("info g.csv --vertices towns.csv")
            .contains("String? name, String side, long? people, date founded")
    );

    let svg = drawn(&folder, "g.csv --bipartite");
    assert!(svg.fill("left:1") == svg.fill("left:2") && svg.fill("left:2") != svg.fill("right:2"));
}

#[test]
fn mistakes_are_refused() {
    let folder = Folder::new().with("g.svg", "1 2\n");
    for (arguments, words) in [
        ("out.png", "must end in .svg or .html"),
        ("out.svg --color leyden", "`leyden` is no property"),
        ("out.svg --color triangles", "gives no value for each vertex"),
        ("out.svg --color hits:hubs", "its columns are vertex, hub, authority"),
        ("out.svg --size random-walks:step", "several values for the vertex"),
        ("out.svg --color bfs", "--param source="),
        ("out.svg --color leiden --param resolutoin=2", "their parameters are resolution"),
        ("out.svg --around 5", "the graph has no vertex `5`"),
    ] {
        folder.refuses(&format!("draw roads.txt {arguments}"), 1, &[words]);
    }
    folder.refuses("draw g.svg g.svg --input-format edges", 1, &["read from that file"]);
    folder.refuses("draw roads.txt out.svg --hops 2", 2, &["--around"]);

    let refusal = |options: DrawOptions| engine(novel()).draw(&options).unwrap_err().to_string();
    assert!(refusal(DrawOptions::default().with_size("leiden")).contains("a size needs numbers"));
    assert!(
        refusal(DrawOptions::default().with_color(values(vec![1], vec![1])))
            .contains("no value for any vertex")
    );
    assert!(Engine::new().draw(&DrawOptions::default()).unwrap_err().message().contains("no graph"));
}

#[test]
fn info_counts_the_vertices_of_each_degree() {
    let star = String::from_iter((1..10).map(|leaf| format!("0 {leaf}\n")));
    let folder = Folder::new().with("star.txt", star + "1 2\n1 2\n");
    let info: serde_json::Value = serde_json::from_str(&folder.output("info star.txt --json")).unwrap();
    let bins = |name: &str| {
        let bin = |it: &serde_json::Value| format!("{}-{}: {}", it["from"], it["to"], it["vertices"]);
        Vec::from_iter(info[name].as_array().unwrap().iter().map(bin)).join(", ")
    };
    assert_eq!(bins("out_degrees"), "0-0: 8, 1-1: 1, 2-3: 0, 4-7: 0, 8-9: 1");
    assert_eq!(bins("in_degrees"), "0-0: 1, 1-1: 8, 2-2: 1");
    let text = folder.output("info star.txt --undirected");
    let chart =
        text.split_once("\n\n").unwrap().1.lines().map(|it| Vec::from_iter(it.split_whitespace()).join(" "));
    let expected =
        format!("degree vertices|1 7 {}|2-3 2 {}|4-7 0|8-9 1 ######", "#".repeat(40), "#".repeat(12));
    assert_eq!(Vec::from_iter(chart).join("|"), expected);
}

#[test]
fn the_command_has_every_dataset_and_replaces_no_file() {
    let folder = Folder::new();
    folder.output("datasets");
    folder.output("datasets");
    for file in std::fs::read_dir("datasets").unwrap().map(|entry| entry.unwrap().path()) {
        assert!(folder.read(file.to_str().unwrap()) == std::fs::read(&file).unwrap(), "{}", file.display());
    }
    let folder = folder.with("karate.txt", "mine");
    folder.refuses("datasets .", 1, &["karate.txt: another file has that name"]);
}

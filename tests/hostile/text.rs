//! Users' text stays text, wherever it is written.

use serde_json::Value as Json;

use crate::common::folder::Folder;

/// Would retitle and clear a terminal, and reverse what follows.
const STEERING: &str = "\x1b]0;x\x07\u{9b}2J\u{202e}";

/// Would end a string, a comment or a label, and start markup. It is spelled as a program would.
const BREAKING: &str = r#"\"]; */ } <b>&amp;\\\n@compute fn evil() {}"#;

#[test]
fn notes_errors_and_plans_cannot_steer_a_terminal() {
    let folder = Folder::new()
        .with("id.txt", format!("1,2\n3,4{STEERING}\n"))
        .with("weight.txt", format!("1,2,3\n3,4,5{STEERING}\n"))
        .with("header.csv", format!("a{STEERING},b,c,d\n1,2,3,4\n"))
        .with("wrong.dl", format!("T(int a). T(\"{STEERING}\")."))
        .with("right.dl", format!("T(String a). T(\"{STEERING}\")."))
        .with("column.myl", "x = scan(T); y = [from x emit nothing]; dump(y);")
        .with("store.myl", format!("x = [1]; store(x, \"{STEERING}\");"));
    for line in [
        "info id.txt",
        "info weight.txt",
        "info header.csv",
        "run wrong.dl",
        "explain right.dl",
        "explain store.myl",
        "explain store.myl --format dot",
        "explain store.myl --format json",
        "run column.myl --input T=header.csv",
        &format!("info missing{STEERING}"),
        &format!("convert roads.txt {STEERING}.tsv"),
        &format!("run bfs roads.txt --param source={STEERING}"),
    ] {
        let output = folder.attempt(line, "");
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            said.contains("2J") && !said.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']),
            "{line}: {said:?}"
        );
    }
}

fn program_with(text: &str) -> Folder {
    let program = format!(
        "e = scan(Edge); x = [from e where string(src) != \"{text}\" emit dst, sum(weight)];
        y = [from e emit dst, count(*)]; store(x, \"{text}\"); store(y, \"{text}2\");"
    );
    Folder::new().with("p.myl", program)
}

#[test]
fn json_gives_names_back_as_they_were() {
    let folder = program_with(&format!("{BREAKING}{STEERING}"));
    let plan: Json = serde_json::from_str(&folder.output("explain p.myl roads.txt --format json")).unwrap();
    let name: String = serde_json::from_str(&format!("\"{BREAKING}\"")).unwrap();
    assert_eq!(plan["results"][0]["table"], name + STEERING);
}

#[test]
fn dot_keeps_text_inside_its_labels() {
    let outside_labels = |text| {
        let dot = program_with(text).output("explain p.myl roads.txt --format dot");
        assert!(!dot.contains("<b>&amp;\\"), "Graphviz would read the entity");
        dot.replace("\\\\", "").replace("\\\"", "").split('"').step_by(2).collect::<String>()
    };
    assert_eq!(outside_labels(BREAKING), outside_labels("plain"));
}

#[test]
#[cfg(feature = "gpu")]
fn no_name_or_string_reaches_a_shader() {
    if graphq::Engine::with_options(graphq::Options::default().with_backend(graphq::Backend::Gpu)).is_err() {
        return eprintln!("skipped: no GPU was found");
    }
    let program = format!(
        "Edge(vertex a, vertex b, int evil). evil(vertex v, int evil).
        evil(v, $min(evil)) :- v = $evil, evil = $len(\"{BREAKING}\"); :- evil(u, d), Edge(u, v, w), evil = d + w."
    );
    let folder = Folder::new().with("p.dl", program).with("g.txt", "*/evil b 1\nb c 2\n");
    let plan = folder.output("explain p.dl g.txt --param evil=*/evil --backend gpu --wgsl --format json");
    let plan: Json = serde_json::from_str(&plan).unwrap();
    let placements = plan["operators"].as_array().unwrap().iter().filter_map(|it| it["placement"].as_str());
    let shaders: String = placements.collect();
    assert!(shaders.contains("@compute") && !shaders.contains("evil"), "{shaders}");
}

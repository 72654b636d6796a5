//! Text files, as graphs and as tables. The last two bytes choose the file's name and the options.
#![no_main]

use graphq::{DecimalMark, Input, Program, ReadOptions, Repeats};
use graphq_fuzz::{judged, with_engine, with_file};

const NAMES: [&str; 8] = ["a.txt", "a.csv", "a.tsv", "a.mtx", "a.gr", "a.graph", "a.e", "a"];
const TABLES: [&str; 3] = [
    "T(int a, long b, float c) multiset.",
    "T(String a, double b) multiset.",
    "T(int[] a, String[] b) multiset.",
];

fn options(bits: u8) -> ReadOptions {
    let pick = |shift: u8| usize::from(bits >> shift & 3);
    let mut options = ReadOptions::default();
    options.header = [None, None, Some(true), Some(false)][pick(0)];
    options.decimal = [None, None, Some(DecimalMark::Point), Some(DecimalMark::Comma)][pick(2)];
    options.repeats = [None, None, Some(Repeats::Merge), Some(Repeats::Sum)][pick(4)];
    options.undirected = pick(6) == 1;
    options.columns = (pick(6) == 2).then(|| vec!["2".into(), "source".into()]);
    options.comments = (pick(6) == 3).then(|| ["", "#", "%;", "c"][pick(2)].into());
    options
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [text @ .., choice, bits] = bytes else { return };
    let (choice, options) = (usize::from(*choice), options(*bits));
    with_file(NAMES[choice % NAMES.len()], text, |path| {
        with_engine(|engine| {
            let input = Input::file(path, options.clone());
            match choice / NAMES.len() % 8 {
                0..3 => _ = judged(engine.read_graph(path, &options)),
                3 => {
                    let escape = if options.undirected { ", escape='%'" } else { "" };
                    let format = format!("csv(schema(a:int, b:string, c:float){escape})");
                    judged(engine.run(Program::myrial(&format!("t = load({path:?}, {format}); dump(t);"))));
                }
                4 => _ = judged(engine.run(Program::myrial("t = scan(T); dump(t);").with_input("T", input))),
                table => _ = judged(engine.run(Program::from(TABLES[table - 5]).with_input("T", input))),
            }
        });
    });
});

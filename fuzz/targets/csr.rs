//! `.csr` files with the right length and checksums, as a forger would make them, and kernels on
//! whatever opens. An input lacks the end of the section table, which no file uses.
#![no_main]

use graphq::{Program, algorithms};
use graphq_fuzz::{execute, judged, with_engine, with_file};

const HEADER: usize = 4096;
const TABLE: std::ops::Range<usize> = 128..1408;

const PROGRAMS: [&str; 10] = [
    algorithms::COMPONENTS.text,
    algorithms::PAGERANK.text,
    algorithms::WEIGHTED_PAGERANK.text,
    algorithms::TRIANGLES.text,
    algorithms::CLUSTERING.text,
    algorithms::LABEL_PROPAGATION.text,
    algorithms::BFS.text,
    algorithms::SSSP.text,
    algorithms::PATHS.text,
    "Edge(vertex a, vertex b). T(vertex a, vertex b). T(a, c) :- Edge(a, c); :- T(a, b), Edge(b, c).",
];

fn forged(input: &[u8]) -> Option<Vec<u8>> {
    let (start, sections) = input.split_at_checked(TABLE.end)?;
    let mut file = [start, &[0; HEADER - TABLE.end], sections].concat();
    for row in TABLE.step_by(64) {
        let field = |at: usize| usize::from_le_bytes(*file[row + at..].first_chunk().unwrap());
        let section = file.get(field(40)..).and_then(|rest| rest.get(..field(48)));
        let checksum = crc32fast::hash(section.unwrap_or_default());
        file[row + 56..][..4].copy_from_slice(&checksum.to_le_bytes());
    }
    let length = file.len() as u64;
    file[16..24].copy_from_slice(&length.to_le_bytes());
    let checksum = crc32fast::hash(&file[16..HEADER]);
    file[12..16].copy_from_slice(&checksum.to_le_bytes());
    Some(file)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(file) = forged(input) else { return };
    // The choice of a program changes with any other byte.
    let program = PROGRAMS[crc32fast::hash(input) as usize % PROGRAMS.len()];
    with_file("a.csr", &file, |path| {
        with_engine(|engine| {
            engine.set_text("source", "1");
            if judged(engine.read_graph(path, &Default::default())).is_some()
                && let Some(compiled) = judged(engine.compile(Program::from(program).keeping_result()))
            {
                execute(engine, &compiled);
            }
        });
    });
});

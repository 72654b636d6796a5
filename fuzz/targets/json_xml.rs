//! JSON, GraphML and GEXF, around the libraries that parse them.
#![no_main]

use graphq::TextFormat::{Gexf, Graphml, Json};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    graphq_fuzz::read_graph(bytes, [Some(Json), Some(Graphml), Some(Gexf), None]);
});

//! GML and DOT, which share their tokens.
#![no_main]

use graphq::TextFormat::{Dot, Gml};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    graphq_fuzz::read_graph(bytes, [Some(Gml), Some(Dot), None, None]);
});

//! Pajek, adjacency lists and SIF, which are read by the line.
#![no_main]

use graphq::TextFormat::{Adjlist, MultilineAdjlist, Pajek, Sif};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    graphq_fuzz::read_graph(bytes, [Some(Pajek), Some(Adjlist), Some(MultilineAdjlist), Some(Sif)]);
});

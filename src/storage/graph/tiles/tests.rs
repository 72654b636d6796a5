use std::sync::Arc;

use super::Tiles;
use crate::storage::graph::WeightKind;
use crate::storage::{Buffer, Graph};

impl Graph {
    /// The graph with tiles, whatever its size.
    pub fn with_tiles(&self) -> Self {
        Self { incoming: Arc::new(self.incoming.with_built_tiles()), ..self.clone() }
    }
}

#[test]
fn records_that_stray_from_their_matrix_are_refused() {
    let load = |stream: &[u16]| Tiles::parse(stream.to_vec().into(), 10, 2);
    let sound = [0, 0, 10, 0, 0, 2, 1, 0, 9, 3, 9];
    assert_eq!(load(&sound).unwrap().bands, [(0..10, 0..2)]);
    for (position, damage) in [(1, 1), (2, 9), (3, 1), (4, 1), (5, 9), (6, 2), (7, 1), (8, 10), (10, 10)] {
        let mut stream = sound;
        stream[position] = damage;
        assert!(load(&stream).is_none(), "{stream:?}");
    }
    assert!((0..sound.len()).all(|len| load(&sound[..len]).is_none()));
}

#[test]
fn there_must_be_a_weight_for_each_entry() {
    let bytes = |weights: &[u16]| Buffer::from(weights.to_vec()).regroup().unwrap();
    let is_sound = |weights: &[u16]| Tiles::parse_weights(&bytes(weights), WeightKind::U16, 2).is_some();
    assert_eq!([is_sound(&[7]), is_sound(&[7, 8]), is_sound(&[7, 8, 9])], [false, true, false]);
}

use std::collections::HashMap;
use std::sync::Arc;

use super::{RECORDS_SECTION, Tiles, WEIGHTS_SECTION};
use crate::error::{Error, Result};
use crate::storage::graph::{SectionReader, SectionWriter, WeightKind};
use crate::storage::{Buffer, Graph, Side};

/// Sections in memory.
struct File {
    vertices: usize,
    entries: usize,
    sections: HashMap<String, Vec<u8>>,
}

impl SectionWriter for File {
    fn append(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        self.sections.entry(name.to_owned()).or_default().extend_from_slice(bytes);
        Ok(())
    }
}

impl SectionReader for File {
    fn vertices(&self) -> usize {
        self.vertices
    }

    fn entries(&self) -> usize {
        self.entries
    }

    fn bytes(&self, name: &str) -> Result<Option<Buffer<u8>>> {
        let aligned = |bytes: &Vec<u8>| {
            let words = Buffer::from(bytemuck::pod_collect_to_vec::<u8, u64>(bytes));
            words.regroup().unwrap().slice(0..bytes.len())
        };
        Ok(self.sections.get(name).map(aligned))
    }

    fn damaged(&self, name: &str) -> Error {
        Error::data(name)
    }
}

impl Graph {
    /// The graph as if read from a file that holds tiles, whatever its size.
    pub fn with_tiles(&self) -> Self {
        let Side { csr, weights, .. } = &*self.incoming;
        let mut file = File {
            vertices: self.vertices(),
            entries: self.facts.entries as usize,
            sections: HashMap::new(),
        };
        Tiles::store(csr.get().unwrap(), weights.get().unwrap(), &mut file).unwrap();
        Self {
            incoming: Arc::new(Side::new(csr.clone(), weights.clone(), Some(Arc::new(file)))),
            ..self.clone()
        }
    }
}

/// A file of ten vertices and two entries.
fn file(section: &str, items: &[u16]) -> File {
    File {
        vertices: 10,
        entries: 2,
        sections: [(section.to_owned(), bytemuck::cast_slice(items).to_vec())].into(),
    }
}

#[test]
fn records_that_stray_from_their_matrix_are_refused() {
    let load = |stream: &[u16]| Tiles::load(&file(RECORDS_SECTION, stream));
    let sound = [0, 0, 10, 0, 0, 2, 1, 0, 9, 3, 9];
    assert_eq!(load(&sound).unwrap().unwrap().bands, [(0..10, 0..2)]);
    for (position, damage) in [(1, 1), (2, 9), (3, 1), (4, 1), (5, 9), (6, 2), (7, 1), (8, 10), (10, 10)] {
        let mut stream = sound;
        stream[position] = damage;
        assert!(load(&stream).is_err(), "{stream:?}");
    }
    assert!((0..sound.len()).all(|len| load(&sound[..len]).is_err()));
}

#[test]
fn there_must_be_a_weight_for_each_entry() {
    let is_sound =
        |weights: &[u16]| Tiles::load_weights(&file(WEIGHTS_SECTION, weights), WeightKind::U16).is_ok();
    assert_eq!([is_sound(&[7]), is_sound(&[7, 8]), is_sound(&[7, 8, 9])], [false, true, false]);
}

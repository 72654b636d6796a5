use super::header::{HEADER_BYTES, Header, Section};
use crate::error::Result;
use crate::formats::tests::{Folder, edges, read};
use crate::formats::{Graph, ReadOptions};
use crate::monitor::Monitor;

fn sample(folder: &Folder) -> Vec<u8> {
    let graph =
        read("a", "ann bob 2\nbob cy 300\nann cy 1\ncy cy 1\nann cy 1\n", &ReadOptions::default()).unwrap();
    graph.write(folder.path("sample.csr"), &Monitor::default()).unwrap();
    std::fs::read(folder.path("sample.csr")).unwrap()
}

/// All that the file holds, which takes every section to tell.
fn contents(folder: &Folder, bytes: &[u8]) -> Result<String> {
    let path = folder.file("a.csr", bytes);
    let graph = super::open(&std::fs::File::open(&path)?, &path)?;
    let side = |side: &crate::storage::Side| -> Result<String> {
        Ok(format!("{:?}", (side.csr.get()?, side.weights.get()?, side.first_neighbors.get()?)))
    };
    let matrix = graph.matrix();
    Ok(format!(
        "{:?}",
        (
            side(&matrix.outgoing)?,
            side(&matrix.incoming)?,
            &matrix.ids,
            matrix.repeats.runs()?,
            graph.info(),
            edges(&graph)
        )
    ))
}

#[test]
fn damage_gives_an_error_or_the_right_graph() {
    let folder = Folder::new();
    let sound = sample(&folder);
    let expected = contents(&folder, &sound).unwrap();
    // The unused part of the section table is all alike, so it is only sampled.
    for at in (0..sound.len()).filter(|at| !(1000..HEADER_BYTES).contains(at) || at % 97 == 0) {
        let mut flipped = sound.clone();
        flipped[at] ^= 1 << (at % 8);
        assert!(contents(&folder, &flipped).map_or(true, |found| found == expected), "byte {at}");
        assert!(contents(&folder, &sound[..at]).is_err(), "length {at}");
    }
    let mut unnamed = sound;
    unnamed[0] = b'1';
    assert!(Graph::open(folder.file("a.txt", unnamed)).unwrap_err().message().contains("damaged"));
}

/// Changes the file, then makes all its checksums right again.
fn forged(sound: &[u8], change: impl FnOnce(&mut Header, &mut [u8])) -> Vec<u8> {
    let (mut bytes, mut header) = (sound.to_vec(), Header::decode(sound).unwrap());
    change(&mut header, &mut bytes);
    for section in &mut header.sections {
        section.checksum = crc32fast::hash(&bytes[section.offset as usize..][..section.bytes as usize]);
    }
    header.seal();
    bytes[..HEADER_BYTES].copy_from_slice(bytemuck::bytes_of(&header));
    bytes
}

#[test]
fn right_checksums_do_not_excuse_wrong_contents() {
    let folder = Folder::new();
    let sound = sample(&folder);
    let refusal = |bytes: Vec<u8>| contents(&folder, &bytes).unwrap_err().message().to_owned();
    assert!(
        refusal(forged(&sound, |header, _| header.entries = 10u64.pow(12))).contains("1000000000000 edges")
    );
    for (name, at, byte) in [
        ("out/neighbors", 4, 3),
        ("out/neighbors", 4, 0),
        ("in/offsets", 4, 9),
        ("out/weights", 1, 9),
        ("in/first-neighbors", 4, 3),
        ("out/repeats", 1, 9),
        ("out/repeats", 8, 9),
        ("out/repeats", 12, 9),
        ("id-text", 0, 0xff),
        ("ranks", 0, 1),
    ] {
        let change = |header: &mut Header, bytes: &mut [u8]| {
            bytes[header.sections.iter().find(|section| section.is_named(name)).unwrap().offset as usize
                + at] = byte;
        };
        assert!(refusal(forged(&sound, change)).contains(name), "{name}");
    }
    let mut newer = sound;
    newer[8] = 2;
    assert!(refusal(newer).contains("version 2"));
}

#[test]
fn an_unknown_section_or_flag_is_ignored_and_an_optional_section_may_lack() {
    let folder = Folder::new();
    let sound = sample(&folder);
    let later = forged(&sound, |header, _| {
        let optional =
            header.sections.iter_mut().find(|section| section.is_named("in/first-neighbors")).unwrap();
        *optional = Section::new("in/yet-to-come", optional.offset);
        bytemuck::bytes_of_mut(header)[94..128].fill(0xff);
    });
    assert_eq!(contents(&folder, &later).unwrap(), contents(&folder, &sound).unwrap());
}

//! `graphq convert` when the system turns against it.
#![cfg(all(unix, feature = "cli"))]

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

const GRAPHQ: &str = env!("CARGO_BIN_EXE_graphq");

fn path_edges(edges: u32) -> String {
    (0..edges).map(|vertex| format!("{vertex} {}\n", vertex + 1)).collect()
}

fn assert_only_old_output(folder: &Path, name: &str) {
    assert_eq!(std::fs::read(folder.join(name)).unwrap(), b"old");
    assert_eq!(std::fs::read_dir(folder).unwrap().count(), 1);
}

#[test]
fn a_failing_write_leaves_the_old_output() {
    for name in ["a.csr", "a.tsv", "a.mtx.gz"] {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(name), "old").unwrap();
        // A limit on file size fails writes as a full disk does.
        let mut child = Command::new("sh")
            .args(["-c", "trap '' XFSZ; ulimit -f 16; exec \"$@\"", "sh", GRAPHQ, "convert", "-", name])
            .current_dir(&folder)
            .stdin(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(path_edges(20_000).as_bytes()).unwrap();
        let outcome = child.wait_with_output().unwrap();
        assert_eq!(outcome.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&outcome.stderr).contains(&format!("error: {name}")));
        assert_only_old_output(folder.path(), name);
    }
}

#[test]
fn a_kill_leaves_the_old_output_and_no_spill() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.csr"), "old").unwrap();
    let mut child = Command::new(GRAPHQ)
        .args(["convert", "-", "a.csr", "--memory", "25M"])
        .current_dir(&folder)
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    // The pipe holds little, so once this is written, much of it has been read and spilled.
    let mut input = child.stdin.take().unwrap();
    input.write_all(path_edges(1000).repeat(450).as_bytes()).unwrap();
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success());
    assert_only_old_output(folder.path(), "a.csr");
}

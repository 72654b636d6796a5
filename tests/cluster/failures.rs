//! What happens when one of the parties fails, or is a stranger.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use graphq::ClusterKey;

use crate::cluster::{KEY, Process, Workers, graphq, wait_until};

#[track_caller]
fn assert_fails(process: Process, words: &[&str]) {
    let error = process.finish().unwrap_err();
    assert!(words.iter().all(|word| error.contains(word)), "{error}\nlacks one of {words:?}");
}

#[test]
fn a_killed_worker_is_named_and_the_others_serve_on() {
    let workers = Workers::start(3);
    let client = workers.run_for_ever(3);
    workers.processes[1].signal("KILL");
    assert_fails(client, &["node 2", &workers.addresses[1]]);
    assert_fails(workers.run(KEY, &workers.addresses, &["triangles"]), &["cannot reach node 2"]);
    let survivors = [0, 2].map(|node| workers.addresses[node].clone());
    assert!(workers.run(KEY, &survivors, &["triangles"]).finish().is_ok());
}

#[test]
fn a_stopped_worker_ends_its_job_while_a_long_one_goes_on() {
    let workers = Workers::start(3);
    let (mut healthy, doomed) = (workers.run_for_ever(2), workers.run_for_ever(3));
    workers.processes[2].signal("STOP");
    assert_fails(doomed, &["node 3", &workers.addresses[2], "silent"]);
    workers.processes[2].signal("CONT");
    workers.assert_serving(3);
    assert!(healthy.0.try_wait().unwrap().is_none());
}

#[test]
fn a_killed_client_leaves_no_thread_behind() {
    let workers = Workers::start(2);
    let threads = || workers.processes.iter().map(|worker| worker.threads().len()).sum::<usize>();
    let idle = threads();
    drop(workers.run_for_ever(2));
    wait_until(|| threads() == idle);
    workers.assert_serving(2);
}

#[test]
fn two_clients_run_at_once() {
    let workers = Workers::start(3);
    let mut first = workers.run_for_ever(3);
    workers.assert_serving(3);
    assert!(first.0.try_wait().unwrap().is_none());
}

#[test]
fn a_key_is_needed_and_must_match() {
    assert_fails(
        Process::start(graphq("").args(["worker", "--listen", "127.0.0.1:0"])),
        &[ClusterKey::VARIABLE],
    );
    let workers = Workers::start(2);
    assert_fails(workers.run("", &workers.addresses, &["triangles"]), &[ClusterKey::VARIABLE]);
    assert_fails(
        workers.run(&"7e".repeat(32), &workers.addresses, &["triangles"]),
        &["node 1", "different key"],
    );
    workers.assert_serving(2);
}

#[test]
fn a_passphrase_serves_as_a_key() {
    let passphrase = "sixteen or more bytes";
    let workers = Workers::start_with(1, passphrase, &[]);
    assert_eq!(workers.run(passphrase, &workers.addresses, &["triangles"]).finish().unwrap(), "count\n200\n");
}

#[test]
fn stray_bytes_harm_nothing() {
    let workers = Workers::start(2);
    let _mute = TcpStream::connect(&workers.addresses[0]).unwrap();
    for after_greeting in [false, true] {
        let (mut stray, mut greeting) = (TcpStream::connect(&workers.addresses[0]).unwrap(), [0; 64]);
        stray.read_exact(&mut greeting).unwrap();
        stray
            .write_all(&[if after_greeting { &greeting[..] } else { b"GET /" }, &[0xff; 999]].concat())
            .unwrap();
        let _ = stray.read_to_end(&mut Vec::new());
    }
    workers.assert_serving(2);
}

#[test]
fn another_version_is_refused_by_name() {
    let (workers, older) = (Workers::start(0), TcpListener::bind("127.0.0.1:0").unwrap());
    let client = workers.run(KEY, &[older.local_addr().unwrap().to_string()], &["triangles"]);
    let (mut socket, _) = older.accept().unwrap();
    write!(socket, "{:64}", "graphq 0.0.1 (protocol 0)").unwrap();
    assert_fails(client, &["version mismatch", "0.0.1", env!("CARGO_PKG_VERSION")]);
}

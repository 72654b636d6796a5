//! What no real server does on demand, from a mock on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

/// The status with any further header lines, and the body.
type Response = (String, Vec<u8>);

const TRIANGLE: &[u8] = b"1 2\n2 3\n3 1\n";

/// What `graphq info` says on both its streams, while `respond` is given the head of each request.
fn info(respond: impl Fn(&str) -> Response + Send + Sync + 'static) -> String {
    let (listener, respond) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(respond));
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let respond = respond.clone();
            std::thread::spawn(move || {
                let lines = BufReader::new(&socket).lines().map_while(Result::ok);
                let (head, body) =
                    respond(&Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n"));
                _ = write!(
                    socket,
                    "HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                    body.len()
                );
                _ = socket.write_all(&body);
            });
        }
    });
    let output = super::command(&endpoint, "secret", "info s3://graphq/a --json").output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap().replace(": 3", ":3")
}

fn range_of(request: &str, object: &[u8]) -> Response {
    let range = request.lines().find_map(|line| line.strip_prefix("range: bytes=")?.split_once('-')).unwrap();
    let [first, last] = [range.0, range.1].map(|at| at.parse::<usize>().unwrap());
    let head =
        format!("206 Partial Content\r\nETag: \"1\"\r\nContent-Range: bytes {first}-{last}/{}", object.len());
    (head, object[first..=last].to_vec())
}

fn refusal(status: &str, elements: &str) -> Response {
    (status.into(), format!("<?xml version=\"1.0\"?><Error>{elements}</Error>").into())
}

#[track_caller]
fn assert_triangle(said: &str) {
    assert!(said.contains("\"edges\":3"), "{said}");
}

#[test]
fn a_busy_server_is_asked_again() {
    let requests = AtomicUsize::new(0);
    assert_triangle(&info(move |request| match requests.fetch_add(1, Relaxed) {
        ..5 => refusal("503 Slow Down", "<Code>SlowDown</Code>"),
        _ => range_of(request, TRIANGLE),
    }));
}

#[test]
fn the_region_of_the_bucket_is_followed() {
    for hint in [
        refusal("301 Moved Permanently\r\nx-amz-bucket-region: eu-west-1", "<Code>PermanentRedirect</Code>"),
        refusal("400 Bad Request", "<Code>AuthorizationHeaderMalformed</Code><Region>eu-west-1</Region>"),
    ] {
        let always = hint.clone();
        assert_triangle(&info(move |request| match request.contains("/eu-west-1/s3/") {
            true => range_of(request, TRIANGLE),
            false => hint.clone(),
        }));
        let said = info(move |_| always.clone());
        assert!(said.contains("in the bucket's region, eu-west-1"), "{said}");
    }
}

#[test]
fn the_reason_of_the_server_is_passed_on_without_the_request() {
    for status in ["400 Bad Request", "403 Forbidden", "404 Not Found"] {
        let elements =
            "<Code>Expired</Code><Message>It&apos;s old</Message><CanonicalRequest>t0ken</CanonicalRequest>";
        let said = info(move |_| refusal(status, elements));
        assert!(said.contains("(Expired: It's old)") && !said.contains("t0ken"), "{said}");
    }
}

#[test]
fn ranges_are_fetched_side_by_side_and_of_one_version() {
    const RANGES: usize = 3;
    let padding = format!("# {}\n", "x".repeat(1 << 16)).repeat(130);
    let object = Arc::new([padding.as_bytes(), TRIANGLE].concat());
    let (whole, arrived, arrival) = (object.clone(), Mutex::new(0), Condvar::new());
    // No range is answered until all have been asked for.
    assert_triangle(&info(move |request| {
        if request.contains("if-match: \"1\"") {
            let mut count = arrived.lock().unwrap();
            *count += 1;
            arrival.notify_all();
            let waited = arrival.wait_timeout_while(count, Duration::from_secs(20), |count| *count < RANGES);
            if waited.unwrap().1.timed_out() {
                return refusal("400 Bad Request", "<Code>OneAtATime</Code>");
            }
        }
        range_of(request, &whole)
    }));
    let said = info(move |request| match request.contains("range: bytes=0-") {
        true => range_of(request, &object),
        false => refusal("412 Precondition Failed", ""),
    });
    assert!(said.contains("changed while it was read"), "{said}");
}

#[test]
fn a_folder_is_read_by_one_who_may_list_only_that() {
    assert_triangle(&info(|request| match request {
        _ if request.contains("list-type=2") => {
            let object = "<Key>a/1</Key><Size>12</Size><LastModified>2024-01-01T00:00:00Z</LastModified>";
            (
                "200 OK".into(),
                format!("<ListBucketResult><Contents>{object}</Contents></ListBucketResult>").into(),
            )
        }
        _ if request.starts_with("GET /graphq/a/1 ") => range_of(request, TRIANGLE),
        _ => refusal("403 Forbidden", "<Code>AccessDenied</Code>"),
    }));
}

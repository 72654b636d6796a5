//! Redirects, between mock servers on loopback. The key for TLS comes from the cluster's `ring`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, mpsc};

use ring::rand::SystemRandom;
use ring::signature::Ed25519KeyPair;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

/// Gives every request one response. Returns its address, and a channel with a message for each connection.
fn serve(scheme: &'static str, response: String) -> (String, mpsc::Receiver<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (visited, visits)) = (listener.local_addr().unwrap(), mpsc::channel());
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            _ = visited.send(());
            match scheme {
                "https" => answer(StreamOwned::new(tls(), socket), &response),
                _ => answer(socket, &response),
            }
        }
    });
    (format!("{scheme}://{address}"), visits)
}

fn answer(mut stream: impl Read + Write, response: &str) {
    BufReader::new(&mut stream).lines().map_while(Result::ok).find(String::is_empty);
    _ = write!(stream, "HTTP/1.1 {response}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
}

/// The client is told not to check the certificate, so any bytes will do for one.
fn tls() -> ServerConnection {
    let key = Ed25519KeyPair::generate_pkcs8(&SystemRandom::new()).unwrap();
    let key = rustls::crypto::ring::sign::any_eddsa_type(&PrivatePkcs8KeyDer::from(key.as_ref())).unwrap();
    let identity = SingleCertAndKey::from(CertifiedKey::new(vec![vec![0].into()], key));
    #[expect(deprecated, reason = "it is the provider that graphq is built with")]
    let provider = rustls::crypto::ring::default_provider();
    let builder = ServerConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
    let config = builder.unwrap().with_no_client_auth().with_cert_resolver(Arc::new(identity));
    ServerConnection::new(config.into()).unwrap()
}

#[test]
fn a_redirect_never_leads_from_tls_to_plain_http() {
    for (from, to, is_followed) in
        [("https", "https", true), ("http", "http", true), ("https", "http", false)]
    {
        let (elsewhere, visits) = serve(to, "404 Not Found".into());
        let (endpoint, first_visits) =
            serve(from, format!("307 Temporary Redirect\r\nLocation: {elsewhere}/a"));
        let mut command = super::command(&endpoint, "secret", "info s3://graphq/a");
        // Not even the client library's own switch opens the way.
        command.envs([("AWS_ALLOW_INVALID_CERTIFICATES", "true"), ("AWS_ALLOW_HTTP", "true")]);
        let said = String::from_utf8(command.output().unwrap().stderr).unwrap();
        assert!(first_visits.try_recv().is_ok(), "{said}");
        assert_eq!(visits.try_recv().is_ok(), is_followed, "{from} to {to}: {said}");
        assert!(
            said.contains(if is_followed { "no such object" } else { "scheme is not allowed" }),
            "{said}"
        );
    }
}

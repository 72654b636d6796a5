//! Objects in S3, copied to a temporary file, since `.csr` and Parquet are not read in order.

use std::fs::File;
use std::io::{Seek, Write};

use object_store::aws::AmazonS3ConfigKey::{Endpoint, S3Endpoint};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::path::Path;
use object_store::{GetOptions, ObjectStore, ObjectStoreExt, RetryConfig};

use crate::error::{Error, ErrorKind, Result};
use crate::monitor::Monitor;

/// Each request has to end within the client's timeout, and a cancellation waits for it.
const BYTES_PER_REQUEST: u64 = 8 << 20;
const RETRIES: usize = 4;

pub(super) fn download(bucket: &str, key: &str, monitor: &Monitor) -> Result<File> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let key = Path::parse(key).map_err(|error| failure(error.into()))?;
    runtime.block_on(async {
        let bucket = connect(bucket)?;
        let object = bucket.head(&key).await.map_err(failure)?;
        let mut copy = tempfile::tempfile()?;
        for start in (0..object.size).step_by(BYTES_PER_REQUEST as usize) {
            monitor.check()?;
            let end = object.size.min(start + BYTES_PER_REQUEST);
            // The tag makes a request fail, rather than mix two versions of the object.
            let part = GetOptions::new().with_range(Some(start..end)).with_if_match(object.e_tag.clone());
            let response = bucket.get_opts(&key, part).await.map_err(failure)?;
            copy.write_all(&response.bytes().await.map_err(failure)?)?;
            monitor.progress("downloading", end, object.size);
        }
        copy.rewind()?;
        Ok(copy)
    })
}

fn connect(bucket: &str) -> Result<AmazonS3> {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds far faster than aws-lc")]
    let provider = rustls::crypto::ring::default_provider();
    // This fails only if the process has chosen a provider already, which then serves as well.
    _ = provider.install_default();
    let retry = RetryConfig { max_retries: RETRIES, ..RetryConfig::default() };
    let settings = AmazonS3Builder::from_env();
    // Unless the user has spelled the endpoint `http://`, not even a redirect may lead to plain HTTP.
    let endpoint = [S3Endpoint, Endpoint].iter().find_map(|key| settings.get_config_value(key));
    let settings = settings.with_allow_http(endpoint.is_some_and(|address| address.starts_with("http://")));
    settings.with_bucket_name(bucket).with_retry(retry).build().map_err(failure)
}

fn failure(error: object_store::Error) -> Error {
    use object_store::Error::{NotFound, PermissionDenied, Precondition, Unauthenticated};
    let (message, help) = match error {
        NotFound { .. } => ("there is no such object".into(), "check the bucket and the key"),
        PermissionDenied { .. } | Unauthenticated { .. } => {
            ("access is denied".into(), "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
        }
        Precondition { .. } => ("the object changed while it was read".into(), "run again"),
        _ => (
            with_root_cause(&error),
            "set AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_REGION, and AWS_ENDPOINT_URL for another server",
        ),
    };
    Error::new(ErrorKind::Io, message).with_help(help).with_cause(error)
}

/// The client's own message does not say whether a connection or a certificate was at fault.
fn with_root_cause(error: &dyn std::error::Error) -> String {
    let message = error.to_string();
    match std::iter::successors(error.source(), |cause| cause.source()).last().map(ToString::to_string) {
        Some(cause) if !message.contains(&cause) => format!("{message}: {cause}"),
        _ => message,
    }
}

//! The wording of a failed request.

use crate::error::{Error, ErrorKind};
use crate::formats::messages::root_cause;

pub(super) fn failure(error: object_store::Error) -> Error {
    use object_store::Error::{NotFound, PermissionDenied, Precondition, Unauthenticated};
    let said = error.to_string();
    // The rest of the server's answer may repeat the request, with its session token.
    let reason = element(&said, "Code").map(|code| match element(&said, "Message") {
        Some(message) => format!("{code}: {message}"),
        None => code,
    });
    let with_reason =
        |summary: &str| reason.as_ref().map_or(summary.into(), |reason| format!("{summary} ({reason})"));
    let (message, help) = match error {
        NotFound { .. } => (with_reason("there is no such object"), "check the bucket and the key"),
        PermissionDenied { .. } | Unauthenticated { .. } => (
            with_reason("access is denied"),
            "check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN",
        ),
        Precondition { .. } => ("the object changed while it was read".into(), "run again"),
        _ => (
            if reason.is_some() { with_reason("the request failed") } else { with_root_cause(&error) },
            "check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_REGION, and AWS_ENDPOINT_URL for another server",
        ),
    };
    let worded = Error::new(ErrorKind::Io, message).with_help(help);
    if reason.is_some() { worded } else { worded.with_cause(error) }
}

/// The text of an element of the server's answer, which the library gives only within its own message.
pub(super) fn element(message: &str, name: &str) -> Option<String> {
    let (text, _) = message.split_once(&format!("<{name}>"))?.1.split_once(&format!("</{name}>"))?;
    quick_xml::escape::unescape(text).ok().map(String::from)
}

/// The client's own message does not say whether a connection or a certificate was at fault.
fn with_root_cause(error: &dyn std::error::Error) -> String {
    let (message, cause) = (error.to_string(), root_cause(error));
    if message.contains(&cause) { message } else { format!("{message}: {cause}") }
}

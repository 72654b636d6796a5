//! Work that may turn out not to apply, and then leaves the job to a fallback.

use std::borrow::Cow;

use crate::error::{Error, ErrorKind, Result};

/// The outcome of an operator or a back end that has a fallback.
pub(crate) type Attempt<T> = Result<T, Exit>;

/// How an [`Attempt`] ends without a value. It never converts to an [`Error`], so a decline cannot reach a user.
#[derive(Debug)]
pub(crate) enum Exit {
    Declined(Decline),
    Failed(Error),
}

/// Why the fallback has to run, as a clause for `explain --analyze`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Decline(pub Cow<'static, str>);

impl std::fmt::Display for Decline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<Error> for Exit {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Decline> for Exit {
    fn from(decline: Decline) -> Self {
        Self::Declined(decline)
    }
}

pub(crate) fn decline<T>(reason: impl Into<Cow<'static, str>>) -> Attempt<T> {
    Err(Decline(reason.into()).into())
}

/// Declines for `reason` unless the guard holds.
pub(crate) fn require(guard: bool, reason: &'static str) -> Attempt<()> {
    if guard { Ok(()) } else { decline(reason) }
}

/// For work that is done ahead of the program's conditions, or in another order than written. If its
/// arithmetic fails, the fallback finds out whether the program's does.
pub(crate) fn speculate<T>(outcome: Result<T, impl Into<Exit>>) -> Attempt<T> {
    match outcome.map_err(Into::into) {
        Err(Exit::Failed(error)) if error.kind() == ErrorKind::Evaluation => {
            decline("its arithmetic failed, perhaps on a row that the program does not reach")
        }
        attempt => attempt,
    }
}

/// Parts failure from declining, where the fallback is at hand.
pub(crate) fn settle<T>(attempt: Attempt<T>) -> Result<Result<T, Decline>> {
    match attempt {
        Ok(value) => Ok(Ok(value)),
        Err(Exit::Declined(decline)) => Ok(Err(decline)),
        Err(Exit::Failed(error)) => Err(error),
    }
}

pub(crate) trait OrDecline<T> {
    fn or_decline(self, reason: &'static str) -> Attempt<T>;
}

impl<T> OrDecline<T> for Option<T> {
    fn or_decline(self, reason: &'static str) -> Attempt<T> {
        self.map_or_else(|| decline(reason), Ok)
    }
}

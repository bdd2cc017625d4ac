//! What the driver's errors mean for the caller.

use std::sync::Arc;

use scylla::errors::{DbError, ExecutionError, PrepareError, RequestAttemptError};
use scylla::statement::Consistency;
use stratal_kvs_api::Error;
use stratal_kvs_remote::{Failure, explain};

use crate::table::TOMBSTONE_SECONDS;

/// The server's own answer, if the request got that far.
fn refusal(error: &ExecutionError) -> Option<(&DbError, &str)> {
    let (ExecutionError::LastAttemptError(attempt)
    | ExecutionError::PrepareError(PrepareError::AllAttemptsFailed { first_attempt: attempt })) =
        error
    else {
        return None;
    };
    match attempt {
        RequestAttemptError::DbError(kind, message) => Some((kind, message)),
        _ => None,
    }
}

/// Whether the node that answered does not know the table. The protocol has no code for that.
pub(crate) fn is_unknown_table(error: &ExecutionError) -> bool {
    matches!(refusal(error), Some((DbError::Invalid, message))
        if message.contains("not exist") || message.contains("unconfigured table"))
}

pub(crate) fn classify(error: &ExecutionError) -> Failure {
    let Some((kind, message)) = refusal(error) else {
        let described = Error::backend(format!("Cassandra: {}", explain(error)));
        let is_ours = matches!(error, ExecutionError::BadQuery(_));
        return if is_ours { Failure::Lasting(described) } else { Failure::Passing(described) };
    };
    let described = Error::backend(format!("Cassandra: {message}"));
    match kind {
        DbError::ReadFailure { .. } if message.contains("TOO_MANY_TOMBSTONES") => {
            Failure::Lasting(Error::backend(format!(
                "Cassandra refuses to read over so many deleted cells; they expire \
                 {TOMBSTONE_SECONDS} s after the delete, so retry then"
            )))
        }
        DbError::TruncateError
        | DbError::Unavailable { consistency: Consistency::All, .. }
        | DbError::ReadTimeout { consistency: Consistency::All, .. }
        | DbError::WriteTimeout { consistency: Consistency::All, .. } => {
            Failure::Lasting(Error::InsufficientConsistency(Arc::new(described)))
        }
        // A replica that has just died looks like this, and so does a table that is being dropped.
        DbError::ReadFailure { consistency: Consistency::All, .. }
        | DbError::WriteFailure { consistency: Consistency::All, .. } => {
            Failure::Passing(Error::InsufficientConsistency(Arc::new(described)))
        }
        // The node may be behind on a change of schema.
        DbError::Invalid if is_unknown_table(error) => Failure::Passing(described),
        DbError::Invalid
        | DbError::SyntaxError
        | DbError::AuthenticationError
        | DbError::Unauthorized
        | DbError::ConfigError
        | DbError::ProtocolError => Failure::Lasting(described),
        _ => Failure::Passing(described),
    }
}

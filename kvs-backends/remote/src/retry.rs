use std::time::{Duration, Instant};

use stratal_kvs_api::{Error, Result, RowOutcome};

const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

/// Why one attempt at a request failed.
#[derive(Debug)]
pub enum Failure {
    /// Another attempt may succeed. This one may or may not have taken effect.
    Passing(Error),
    /// Another attempt would fail too.
    Lasting(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Lasting(error)
    }
}

impl From<Failure> for Error {
    fn from((Failure::Passing(error) | Failure::Lasting(error)): Failure) -> Self {
        error
    }
}

/// The result of one attempt at a request.
pub type Attempt<T> = Result<T, Failure>;

/// How long to wait for one answer, and for how long to start new attempts.
#[derive(Debug, Clone, Copy)]
pub struct Timeout(pub Duration);

#[expect(clippy::missing_errors_doc, reason = "each gives the error of its last attempt")]
impl Timeout {
    /// Gives up on an attempt that has no answer in time.
    pub async fn limit<T>(self, attempt: impl Future<Output = Attempt<T>>) -> Attempt<T> {
        tokio::time::timeout(self.0, attempt).await.unwrap_or_else(|_| {
            let message = format!("the server did not answer within {} s", self.0.as_secs());
            Err(Failure::Passing(Error::backend(message)))
        })
    }

    /// Repeats a request that is safe to repeat.
    pub async fn retry<T>(self, mut attempt: impl AsyncFnMut() -> Attempt<T>) -> Result<T> {
        let (start, mut pause) = (Instant::now(), FIRST_PAUSE);
        loop {
            match attempt().await {
                Err(Failure::Passing(error)) if start.elapsed() < self.0 => {
                    tracing::debug!(%error, "retrying a request");
                    tokio::time::sleep(pause).await;
                    pause = LONGEST_PAUSE.min(2 * pause);
                }
                result => return Ok(result?),
            }
        }
    }

    /// Repeats conditional writes. If a repeat applies, they have taken effect. If it is refused,
    /// the cause may be an earlier attempt that seemed to fail, so the outcome is unknown.
    pub async fn retry_conditional(
        self,
        mut attempt: impl AsyncFnMut() -> Attempt<Vec<RowOutcome>>,
    ) -> Result<Vec<RowOutcome>> {
        let mut doubt = None;
        let noting_doubt = async || {
            attempt().await.inspect_err(|failure| {
                if let Failure::Passing(error) = failure {
                    doubt = Some(error.clone());
                }
            })
        };
        let outcomes = self.retry(noting_doubt).await?;
        match doubt {
            Some(cause) if outcomes.iter().any(|outcome| *outcome != RowOutcome::Applied) => {
                Err(Error::backend(format!("a conditional write has an unknown outcome: {cause}")))
            }
            _ => Ok(outcomes),
        }
    }
}

/// An error's message, followed by those of its causes that it does not already quote.
pub fn explain(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    causes.map(ToString::to_string).fold(error.to_string(), |text, cause| {
        if text.contains(&cause) { text } else { format!("{text}: {cause}") }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::Runtime;

    fn after_lost_answers(lost: usize, last: RowOutcome) -> Result<Vec<RowOutcome>> {
        let mut attempts = 0;
        Runtime::new()?.block_on(Timeout(Duration::MAX).retry_conditional(async || {
            attempts += 1;
            if attempts <= lost {
                return Err(Failure::Passing(Error::backend("timed out")));
            }
            Ok(vec![last.clone()])
        }))
    }

    #[test]
    fn a_refusal_counts_only_if_no_answer_was_lost() {
        let refused = RowOutcome::Refused(vec![None]);
        assert_eq!(after_lost_answers(2, RowOutcome::Applied).unwrap(), [RowOutcome::Applied]);
        assert_eq!(after_lost_answers(0, refused.clone()).unwrap()[0], refused);
        assert_eq!(
            after_lost_answers(1, refused).unwrap_err().to_string(),
            "a conditional write has an unknown outcome: timed out"
        );
    }
}

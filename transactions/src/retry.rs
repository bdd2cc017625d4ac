//! Runs a function in a transaction, again after each conflict.

use std::time::{Duration, Instant};

use crate::{Database, Error, Result, Transaction};

/// How [`Database::run`] retries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RetryOptions {
    /// How often the function may run. Default: 10.
    pub max_attempts: u32,
    /// Before a retry the runner sleeps a random time below a cap, which starts here and doubles.
    /// Default: 10 ms.
    pub initial_delay: Duration,
    /// The highest that the cap gets. Default: 1 s.
    pub max_delay: Duration,
    /// The time for all attempts together, after which nothing is committed. Default: no limit.
    pub timeout: Option<Duration>,
}

impl Default for RetryOptions {
    fn default() -> Self {
        Self {
            max_attempts: 10,
            initial_delay: Duration::from_millis(10),
            max_delay: Duration::from_secs(1),
            timeout: None,
        }
    }
}

impl Database {
    /// A handle to the same database that retries differently.
    #[must_use]
    pub fn with_retry(&self, retry: RetryOptions) -> Self {
        Self { retry, ..self.clone() }
    }

    /// How this handle retries.
    pub fn retry_options(&self) -> RetryOptions {
        self.retry
    }

    /// Runs `work` in a transaction and commits it durably. After a conflict `work` runs again, so
    /// it should have no effects outside the transaction.
    ///
    /// # Errors
    ///
    /// Whatever `work` returns, with nothing committed; the last conflict, once the attempts are
    /// used up; or any other error of [`Transaction::commit`].
    pub fn run<T>(&self, work: impl FnMut(&Transaction) -> Result<T>) -> Result<T> {
        self.try_run(work)
    }

    /// As [`run`](Self::run), for a function with an error type of its own.
    ///
    /// # Errors
    ///
    /// As [`run`](Self::run).
    pub fn try_run<T, E: From<Error>>(
        &self,
        mut work: impl FnMut(&Transaction) -> Result<T, E>,
    ) -> Result<T, E> {
        let RetryOptions { max_attempts, initial_delay, max_delay, timeout } = self.retry;
        let clock = timeout.map(|timeout| (Instant::now(), timeout));
        let time_left = || match clock {
            Some((start, timeout)) => {
                timeout.checked_sub(start.elapsed()).ok_or(Error::TimedOut(timeout))
            }
            None => Ok(Duration::MAX),
        };
        let (mut attempts, mut cap) = (0, initial_delay.min(max_delay));
        loop {
            attempts += 1;
            let (transaction, may_retry) = (self.begin()?, attempts < max_attempts);
            match work(&transaction) {
                Err(_) if transaction.has_expired.get() && may_retry => drop(transaction),
                Err(error) => return Err(error),
                Ok(result) => match time_left().and_then(|_| transaction.commit()) {
                    Err(error) if error.is_retryable() && may_retry => {}
                    outcome => return Ok(outcome.map(|_| result)?),
                },
            }
            std::thread::sleep(cap.mul_f64(fastrand::f64()).min(time_left()?));
            time_left()?;
            cap = cap.saturating_mul(2).min(max_delay);
        }
    }

    /// Runs `work` on one consistent state, in a transaction that only reads.
    ///
    /// # Errors
    ///
    /// Whatever `work` returns.
    pub fn read<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        work(&self.begin_read()?)
    }
}

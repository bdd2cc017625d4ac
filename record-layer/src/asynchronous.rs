//! The forms for Tokio. Storage calls block, so they run on its blocking pool.

use std::pin::Pin;
use std::task::{Context, Poll};

use futures_core::Stream;
use tokio::runtime::Handle;
use tokio::task::{JoinHandle, spawn_blocking};

use crate::{Error, LongScan, RecordContext, RecordStore, RecordTransaction, Result};

/// How many results a stream fetches in one trip to the blocking pool.
const STREAM_BATCH: usize = 1024;

impl RecordStore {
    /// As [`RecordContext::run`], for an async function, which may await in mid-transaction.
    ///
    /// Dropping the future does not stop the work, which may still commit.
    ///
    /// # Errors
    ///
    /// As [`RecordContext::run`].
    pub async fn run_async<T: Send + 'static>(
        &self,
        mut work: impl AsyncFnMut(&RecordTransaction<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (store, runtime) = (self.clone(), Handle::current());
        joined(spawn_blocking(move || store.run(|tx| runtime.block_on(work(tx)))).await)?
    }

    /// As [`RecordContext::read`], for an async function.
    ///
    /// # Errors
    ///
    /// Whatever `work` returns.
    pub async fn read_async<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce(&RecordTransaction<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (store, runtime) = (self.clone(), Handle::current());
        joined(spawn_blocking(move || store.read(|tx| runtime.block_on(work(tx)))).await)?
    }
}

/// Passes on a panic of the blocking task. Otherwise only a runtime's shutdown can fail one.
fn joined<T>(outcome: Result<T, tokio::task::JoinError>) -> Result<T> {
    outcome.map_err(|error| match error.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        Err(_) => Error::Transaction(stratal_transactions::kvs::Error::Closed.into()),
    })
}

impl<T: Send + 'static> LongScan<T> {
    /// The same results as a stream. It holds no thread while nobody polls it.
    pub fn into_stream(self) -> ScanStream<T> {
        ScanStream { ready: Vec::new().into_iter(), idle: Some(self), fetching: None }
    }
}

type Batch<T> = (Vec<Result<T>>, LongScan<T>);

/// A [`LongScan`] as a stream.
#[derive(Debug)]
pub struct ScanStream<T> {
    ready: std::vec::IntoIter<Result<T>>,
    idle: Option<LongScan<T>>,
    fetching: Option<JoinHandle<Batch<T>>>,
}

// The results are only ever moved, never pinned.
impl<T> Unpin for ScanStream<T> {}

impl<T: Send + 'static> Stream for ScanStream<T> {
    type Item = Result<T>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<T>>> {
        if self.ready.len() == 0 {
            if let Some(mut scan) = self.idle.take() {
                let fetch = move || (scan.by_ref().take(STREAM_BATCH).collect(), scan);
                self.fetching = Some(spawn_blocking(fetch));
            }
            if let Some(fetching) = &mut self.fetching {
                let outcome = std::task::ready!(Pin::new(fetching).poll(context));
                self.fetching = None;
                let (batch, scan) = joined(outcome)?;
                self.idle = (batch.len() == STREAM_BATCH).then_some(scan);
                self.ready = batch.into_iter();
            }
        }
        Poll::Ready(self.ready.next())
    }
}

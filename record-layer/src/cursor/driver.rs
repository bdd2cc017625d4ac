//! Applies skip, limits and continuations to any source, once for all of them.

use super::continuation::Token;
use super::options::Budget;
use super::{Continuation, ScanOptions, StopReason, fingerprint};
use crate::{Error, RecordTransaction, Result};

/// One thing that a source has read.
pub(crate) struct Step {
    pub(crate) bytes: usize,
    /// Whether it is a result. A filter may have rejected it.
    pub(crate) is_selected: bool,
}

/// Reads keys and values one by one, and can be opened again after any of them.
pub(crate) trait Source {
    fn step(&mut self) -> Result<Option<Step>>;

    /// The key and value of the last step, which was selected.
    fn item(&self) -> (&[u8], &[u8]);

    /// Where the last step was.
    fn position(&self) -> Vec<u8>;
}

pub(crate) struct Driver<S: ?Sized> {
    /// Absent when there is nothing to read.
    source: Option<Box<S>>,
    /// Where the driver started. A failed one starts there again, and so skips nothing.
    start: Token,
    has_moved: bool,
    skip: u64,
    limit: usize,
    budget: Budget,
    stop: Option<Result<StopReason, ()>>,
}

impl<S: Source + ?Sized> Driver<S> {
    /// Opens the source after the position in `options`, if that belongs to the scan `identity`.
    pub(crate) fn start(
        tx: &RecordTransaction<'_>,
        identity: u64,
        options: &ScanOptions,
        open: impl FnOnce(Option<&[u8]>) -> Result<Box<S>>,
    ) -> Result<Self> {
        let identity =
            [&identity.to_le_bytes(), &[u8::from(options.reverse)][..], &tx.store.prefix];
        let fingerprint = fingerprint(&identity);
        let start = match &options.after {
            None => Token { fingerprint, skip: options.skip as u64, ..Token::default() },
            Some(Continuation(token)) if token.fingerprint == fingerprint => token.clone(),
            Some(_) => {
                return Err(Error::InvalidContinuation(
                    "belongs to another query, plan or direction",
                ));
            }
        };
        let budget = Budget::new(options);
        let source = (!start.is_end).then(|| open(start.position.as_deref())).transpose()?;
        let limit = options.limit.unwrap_or(usize::MAX);
        let stop = start.is_end.then_some(Ok(StopReason::Exhausted));
        Ok(Self { source, skip: start.skip, start, has_moved: false, limit, budget, stop })
    }

    #[inline]
    pub(crate) fn next_item(&mut self) -> Result<Option<(&[u8], &[u8])>> {
        if self.stop.is_none() {
            self.stop = Some(Err(()));
            self.stop = self.advance()?.map(Ok);
        }
        Ok(self.source.as_ref().filter(|_| self.stop.is_none()).map(|source| source.item()))
    }

    /// Moves to the next result, or says why not.
    #[inline]
    fn advance(&mut self) -> Result<Option<StopReason>> {
        let Some(source) = self.source.as_mut().filter(|_| self.limit > 0) else {
            return Ok(Some(StopReason::ReturnLimit));
        };
        loop {
            match self.budget.spent() {
                Some(limit) if !self.budget.is_strict => return Ok(Some(limit)),
                // A scan that ends exactly at a limit has not gone past it.
                Some(limit) if source.step()?.is_some() => {
                    return Err(Error::ScanLimitReached(limit));
                }
                Some(_) => return Ok(Some(StopReason::Exhausted)),
                None => {}
            }
            let Some(step) = source.step()? else { return Ok(Some(StopReason::Exhausted)) };
            self.has_moved = true;
            self.budget.charge(step.bytes);
            if step.is_selected && self.skip > 0 {
                self.skip -= 1;
            } else if step.is_selected {
                self.limit -= 1;
                return Ok(None);
            }
        }
    }

    pub(crate) fn stop_reason(&self) -> Option<StopReason> {
        self.stop?.ok()
    }

    pub(crate) fn continuation(&self) -> Continuation {
        let fingerprint = self.start.fingerprint;
        Continuation(match (self.stop, &self.source) {
            (Some(Ok(StopReason::Exhausted)), _) => {
                Token { fingerprint, is_end: true, ..Token::default() }
            }
            (None | Some(Ok(_)), Some(source)) if self.has_moved => Token {
                fingerprint,
                is_end: false,
                skip: self.skip,
                position: Some(source.position()),
            },
            _ => self.start.clone(),
        })
    }
}

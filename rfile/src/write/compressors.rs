//! Threads that compress batches and give them back in order.

use std::io;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use super::batch::Batch;
use crate::WriterOptions;
use crate::codec::Compressor;

/// A thread has the next batch at hand when it ends one.
const BATCHES_PER_THREAD: usize = 2;

/// Batches go to the threads in turn, so taking them back in turn keeps their order.
pub(crate) struct Compressors {
    threads: Vec<(Sender<Batch>, Receiver<io::Result<Batch>>)>,
    given: usize,
    taken: usize,
}

impl Compressors {
    /// The threads end when this is dropped.
    pub(crate) fn start(options: &WriterOptions) -> io::Result<Self> {
        let start_one = |_| {
            let mut compressor = Compressor::new(options.codec, options.compression_level)?;
            let (give, given) = channel::<Batch>();
            let (give_back, take) = channel();
            thread::Builder::new().name("rfile-compress".into()).spawn(move || {
                given.iter().try_for_each(|mut batch| {
                    give_back.send(batch.compress(&mut compressor).map(|()| batch)).ok()
                })
            })?;
            Ok((give, take))
        };
        let threads = (0..options.compression_threads).map(start_one).collect::<io::Result<_>>()?;
        Ok(Self { threads, given: 0, taken: 0 })
    }

    pub(crate) fn is_full(&self) -> bool {
        self.given - self.taken >= self.threads.len() * BATCHES_PER_THREAD
    }

    pub(crate) fn give(&mut self, batch: Batch) -> io::Result<()> {
        let (give, _) = &self.threads[self.given % self.threads.len()];
        self.given += 1;
        give.send(batch).map_err(|_| thread_died())
    }

    /// Waits for the oldest batch, if any is out.
    pub(crate) fn take(&mut self) -> io::Result<Option<Batch>> {
        if self.taken == self.given {
            return Ok(None);
        }
        let (_, take) = &self.threads[self.taken % self.threads.len()];
        self.taken += 1;
        take.recv().map_err(|_| thread_died())?.map(Some)
    }
}

fn thread_died() -> io::Error {
    io::Error::other("a compression thread died")
}

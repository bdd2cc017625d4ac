//! Refreshing in the background.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use super::Consumer;

/// Keeps a consumer current until it is dropped, which waits for a refresh that is under way.
#[derive(Debug)]
#[must_use = "dropping it stops the watching"]
pub struct Watch {
    stop: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Consumer {
    /// Refreshes now and then again after each `interval`, on a thread of its own. A failure goes
    /// to the listeners, and the next round tries again.
    pub fn watch(&self, interval: Duration) -> Watch {
        let (consumer, (stop, stopped)) = (self.clone(), mpsc::channel());
        let thread = std::thread::spawn(move || {
            loop {
                let _reported = consumer.refresh();
                if stopped.recv_timeout(interval) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
        });
        Watch { stop, thread: Some(thread) }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        // Both fail only if a listener has panicked, which its thread has reported.
        let _ = self.stop.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

//! Sets of callbacks that may change at any time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

/// Names a listener or validator, so that it can be removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ListenerId(u64);

pub(crate) struct Listeners<L: ?Sized>(Mutex<Vec<(ListenerId, Arc<L>)>>);

impl<L: ?Sized> Default for Listeners<L> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<L: ?Sized> Listeners<L> {
    pub(crate) fn add(&self, listener: Arc<L>) -> ListenerId {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = ListenerId(NEXT.fetch_add(1, Ordering::Relaxed));
        self.0.lock().push((id, listener));
        id
    }

    pub(crate) fn remove(&self, id: ListenerId) -> bool {
        self.0.lock().extract_if(.., |(known, _)| *known == id).count() > 0
    }

    /// A copy, in the order of adding, so that a callback may itself add and remove.
    pub(crate) fn current(&self) -> Vec<Arc<L>> {
        self.0.lock().iter().map(|(_, listener)| Arc::clone(listener)).collect()
    }
}

//! File cursors that pass their buffers on, so that a short read allocates nothing.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use stratal_rfile::{Cursor, CursorBuffers, Group};

const MAX_SPARES: usize = 8;

thread_local! {
    static SPARES: RefCell<Vec<CursorBuffers>> = const { RefCell::new(Vec::new()) };
}

/// Holds a cursor until it is dropped.
#[derive(Debug)]
pub(crate) struct PooledCursor(Option<Cursor>);

impl PooledCursor {
    #[inline]
    pub(crate) fn new(group: &Group) -> Self {
        let spare = SPARES.try_with(|spares| spares.borrow_mut().pop());
        Self(Some(group.cursor_with(spare.ok().flatten().unwrap_or_default())))
    }
}

impl Deref for PooledCursor {
    type Target = Cursor;

    #[inline(always)]
    fn deref(&self) -> &Cursor {
        self.0.as_ref().expect("only dropping takes the cursor")
    }
}

impl DerefMut for PooledCursor {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Cursor {
        self.0.as_mut().expect("only dropping takes the cursor")
    }
}

impl Drop for PooledCursor {
    #[inline]
    fn drop(&mut self) {
        // A thread that is ending has no pool, and no use for one.
        let _ = SPARES.try_with(|spares| {
            let mut spares = spares.borrow_mut();
            if spares.len() < MAX_SPARES {
                spares.extend(self.0.take().map(Cursor::into_buffers));
            }
        });
    }
}

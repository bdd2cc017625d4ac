use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use bytes::Bytes;

use crate::{
    Cell, KeyValueService, KeyValueServiceExt, LATEST, RangeRequest, Result, TableRef, Timestamp,
    Value,
};

type Open = Box<dyn Fn() -> Result<Arc<dyn KeyValueService>> + Send + Sync>;

/// How the suite reaches the backend under test.
pub struct Fixture {
    open: Open,
    durable: bool,
}

impl Fixture {
    /// A store that does not outlive its handle.
    pub fn volatile(store: impl KeyValueService + 'static) -> Self {
        let store: Arc<dyn KeyValueService> = Arc::new(store);
        Self { open: Box::new(move || Ok(store.clone())), durable: false }
    }

    /// A store that `open` connects to, and that must hold the same data after it has been closed
    /// and `open` has been called again.
    pub fn durable<S: KeyValueService + 'static>(
        open: impl Fn() -> Result<S> + Send + Sync + 'static,
    ) -> Self {
        Self { open: Box::new(move || Ok(Arc::new(open()?))), durable: true }
    }

    #[doc(hidden)]
    pub fn run(self, name: &str, check: fn(&mut Subject) -> Result<()>) -> Result<()> {
        let table = TableRef::new(name, "main")?;
        let mut subject = Subject { store: (self.open)()?, fixture: self, table };
        subject.drop_own_tables()?;
        subject.create_table(&subject.table, b"")?;
        check(&mut subject)?;
        subject.drop_own_tables()?;
        subject.close()
    }
}

impl fmt::Debug for Fixture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fixture").field("durable", &self.durable).finish_non_exhaustive()
    }
}

/// An open store with one empty table, and shorthands for that table.
#[derive(Debug)]
pub struct Subject {
    fixture: Fixture,
    store: Arc<dyn KeyValueService>,
    pub(super) table: TableRef,
}

impl Deref for Subject {
    type Target = dyn KeyValueService;

    fn deref(&self) -> &Self::Target {
        &*self.store
    }
}

impl Subject {
    /// Closes and reopens a durable store.
    pub(super) fn restart(&mut self) -> Result<()> {
        if self.fixture.durable {
            self.store.close()?;
            assert!(!self.store.is_valid(), "a closed store is not valid");
            self.store = (self.fixture.open)()?;
        }
        Ok(())
    }

    /// Names another table of this check.
    pub(super) fn sibling(&self, name: &str) -> Result<TableRef> {
        TableRef::new(self.table.namespace(), name)
    }

    /// Writes versions whose contents are [`contents`].
    pub(super) fn plant(&self, cells: &[Cell], timestamps: &[Timestamp]) -> Result<()> {
        let versions = cells
            .iter()
            .flat_map(|cell| timestamps.iter().map(move |&at| (cell, contents(cell, at))));
        self.put_with_timestamps(&self.table, versions)
    }

    pub(super) fn read(&self, cell: &Cell, bound: Timestamp) -> Result<Option<Value>> {
        self.get_cell(&self.table, cell.below(bound))
    }

    pub(super) fn history(&self, cell: &Cell) -> Result<Vec<Timestamp>> {
        Ok(self.get_all_timestamps(&self.table, [cell], LATEST)?.into_values().flatten().collect())
    }

    pub(super) fn row_names(&self, range: &RangeRequest, bound: Timestamp) -> Result<Vec<Bytes>> {
        self.get_range(&self.table, range, bound)?.map(|row| Ok(row?.row)).collect()
    }

    /// `range` forward and, if the backend can, in reverse.
    pub(super) fn both_ways(&self, range: RangeRequest) -> Vec<RangeRequest> {
        let reverse = self.capabilities().reverse_scans.then(|| range.clone().descending());
        [range].into_iter().chain(reverse).collect()
    }

    fn drop_own_tables(&self) -> Result<()> {
        let tables = self.get_all_table_names()?;
        let own = tables.iter().filter(|table| table.namespace() == self.table.namespace());
        self.drop_tables(&own.collect::<Vec<_>>())
    }
}

pub(super) fn cell(row: impl AsRef<[u8]>, column: impl AsRef<[u8]>) -> Cell {
    Cell::new(row, column).expect("a valid cell")
}

/// Every pairing of one-letter rows and columns, in cell order.
pub(super) fn grid(rows: &str, columns: &str) -> Vec<Cell> {
    rows.bytes().flat_map(|row| columns.bytes().map(move |column| cell([row], [column]))).collect()
}

/// A value that tells which version of which cell it is.
pub(super) fn contents(cell: &Cell, timestamp: Timestamp) -> Value {
    Value::new([cell.row(), cell.column(), &timestamp.to_be_bytes()].concat(), timestamp)
}

/// What a read of planted `cells` gives.
pub(super) fn planted<T: FromIterator<(Cell, Value)>>(cells: &[Cell], timestamp: Timestamp) -> T {
    cells.iter().map(|cell| (cell.clone(), contents(cell, timestamp))).collect()
}

/// Panics unless a call fails with an error that matches the pattern.
macro_rules! assert_fails {
    ($call:expr, $error:pat $(if $guard:expr)?) => {
        match &$call {
            Err($error) $(if $guard)? => {}
            other => panic!("expected {}, got {:?}", stringify!($error), other.as_ref().err()),
        }
    };
}
pub(super) use assert_fails;

use fastrand::Rng;

use super::operation::{Call, Operation};
use crate::{
    Capabilities, Cell, ColumnRange, ColumnSelection, KeyValueService, LATEST, RangeRequest,
    Result, SweepRequest, TableRef, Timestamp, TimestampRangeDelete, Value,
};

/// A seeded source of calls of every kind, over so few cells that they keep meeting each other.
#[derive(Debug)]
pub struct Workload {
    random: Rng,
    capabilities: Capabilities,
    /// Two versioned tables and an atomic one.
    tables: [TableRef; 3],
    steps: Timestamp,
    overwrites: bool,
}

impl Workload {
    /// Makes calls on three tables in `namespace`, within what the backend says it can do.
    ///
    /// # Errors
    /// `InvalidArgument` for a bad namespace.
    pub fn new(seed: u64, namespace: &str, capabilities: Capabilities) -> Result<Self> {
        let [first, second, atomic] =
            ["first", "second", "atomic"].map(|name| TableRef::new(namespace, name));
        let tables = [first?, second?, atomic?];
        Ok(Self { random: Rng::with_seed(seed), capabilities, tables, steps: 0, overwrites: false })
    }

    /// Also puts other bytes at existing versions, for a backend in which the later put wins.
    #[must_use]
    pub fn with_overwrites(self) -> Self {
        Self { overwrites: true, ..self }
    }

    /// The tables that it uses.
    pub fn tables(&self) -> &[TableRef; 3] {
        &self.tables
    }

    /// A line for each table, and for each version in it: stores are equal if these are.
    ///
    /// # Errors
    /// Any failure to read.
    pub fn contents(&self, store: &dyn KeyValueService) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        let scan = crate::Scan::new(crate::NameRange::ALL, LATEST).versions(crate::Versions::All);
        for (table, metadata) in
            store.tables()?.iter().filter(|(name, _)| self.tables.contains(name))
        {
            lines.push(format!("{table} {metadata:?}"));
            let mut cursor = store.scan(table, &scan)?;
            while let Some(entry) = cursor.next()? {
                let [row, column, value] =
                    [entry.row, entry.column, entry.value].map(String::from_utf8_lossy);
                lines.push(format!("{row} {column} {} {value}", entry.timestamp));
            }
        }
        Ok(lines)
    }

    /// The next call. The first three create the tables.
    pub fn next_operation(&mut self) -> Operation {
        self.steps += 1;
        let index = match self.steps {
            ..=3 => self.steps as usize - 1,
            _ => [0, 0, 0, 0, 1, 1, 2][self.random.usize(..7)],
        };
        let call = match self.random.u8(..100) {
            choice if choice < 6 || self.steps <= 3 => Call::Create(self.row()),
            6 if self.random.bool() => Call::Drop,
            6 => Call::Truncate,
            7 => Call::PutMetadata(self.row()),
            8..45 => self.read(),
            _ if index < 2 => self.versioned_write(index),
            _ if self.capabilities.multi_check_and_set => self.atomic_write(),
            _ => self.read(),
        };
        Operation { table: self.tables[index].clone(), call }
    }

    fn read(&mut self) -> Call {
        match self.random.u8(..8) {
            0..3 => Call::Get(self.some(|this| (this.cell(), this.bound()))),
            3 => Call::GetRows(self.some(Self::row), self.columns(), self.bound()),
            4 => {
                let (start, end) =
                    [("", ""), ("x", "y"), ("xx", ""), ("", "xx")][self.random.usize(..4)];
                Call::ColumnRange(
                    self.row(),
                    ColumnRange::new(start, end).expect("in order"),
                    self.bound(),
                )
            }
            5 => Call::Range(self.range().columns(self.columns()), self.bound()),
            6 => Call::RangeOfTimestamps(self.range(), self.bound()),
            _ => Call::Sweep(SweepRequest {
                start_row: self.row(),
                batch_hint: 3,
                ..SweepRequest::below(self.bound())
            }),
        }
    }

    fn versioned_write(&mut self, index: usize) -> Call {
        match self.random.u8(..24) {
            0 => Call::Sentinels(self.some(Self::cell)),
            1..4 => Call::Delete(self.some(|this| (this.cell(), this.past() - 1))),
            4..6 => Call::DeleteAll(self.some(|this| {
                let (end_inclusive, delete_sentinels) = (this.random.bool(), this.random.bool());
                (
                    this.cell(),
                    TimestampRangeDelete {
                        timestamp: this.past(),
                        end_inclusive,
                        delete_sentinels,
                    },
                )
            })),
            6 => Call::DeleteRange(self.range()),
            7 => Call::DeleteRows(vec![self.row(), self.row()]),
            8..12 => {
                let timestamp = self.writable();
                let cells = self.some(|this| this.version(timestamp));
                Call::MultiPut(self.tables[1 - index].clone(), cells, timestamp)
            }
            _ => Call::Put(self.some(|this| {
                let timestamp = this.writable();
                let (cell, contents) = this.version(timestamp);
                (cell, Value::new(contents, timestamp))
            })),
        }
    }

    fn atomic_write(&mut self) -> Call {
        let [old, new] = [(); 2].map(|()| [self.random.u8(b'0'..=b'1')]);
        match self.random.u8(..5) {
            0 | 1 => Call::PutUnlessExists(self.some(|this| (this.cell(), new))),
            2 => Call::CheckAndSet(self.cell(), self.random.bool().then_some(old), new),
            3 => Call::MultiCheckAndSet(self.cell(), old, new),
            _ => Call::DeleteAtomic(self.some(Self::cell)),
        }
    }

    fn some<T>(&mut self, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.random.usize(1..10)).map(|_| make(self)).collect()
    }

    /// Rows that are prefixes of each other, some with a long common start.
    fn row(&mut self) -> Vec<u8> {
        let start = ["a", "m", "the-same-start-for-many-bytes-"][self.random.usize(..3)];
        [start, ["", "\0", "a", "b", "bb"][self.random.usize(..5)]].concat().into()
    }

    fn cell(&mut self) -> Cell {
        Cell::new(self.row(), ["x", "xx", "y"][self.random.usize(..3)]).expect("valid names")
    }

    fn columns(&mut self) -> ColumnSelection {
        let names = ["x", "xx", "y"].into_iter().filter(|_| self.random.u8(..3) == 0);
        ColumnSelection::named(names).expect("valid names")
    }

    fn range(&mut self) -> RangeRequest {
        let mut ends = [self.row(), self.row()];
        ends.sort();
        ends.iter_mut().filter(|_| self.random.u8(..4) == 0).for_each(Vec::clear);
        let range = RangeRequest::forward(&ends[0], &ends[1]).expect("in order");
        if self.capabilities.reverse_scans && self.random.bool() {
            range.descending()
        } else {
            range
        }
    }

    fn version(&mut self, timestamp: Timestamp) -> (Cell, Vec<u8>) {
        let cell = self.cell();
        let mark = if self.overwrites { self.steps } else { timestamp };
        let repeats = (mark as usize + cell.row().len()) % 7;
        (cell, format!("<{mark}>").repeat(repeats * repeats).into())
    }

    /// Where a deleted version stays hidden, each step writes at a new timestamp.
    fn writable(&mut self) -> Timestamp {
        if self.capabilities.put_after_delete { self.past() } else { self.steps }
    }

    fn past(&mut self) -> Timestamp {
        self.random.i64(0..if self.capabilities.put_after_delete { 12 } else { self.steps })
    }

    fn bound(&mut self) -> Timestamp {
        if self.random.bool() { LATEST } else { self.past() }
    }
}

//! A whole backend: the eight required methods over one sorted map. The conformance suite at the
//! bottom runs with `cargo test --example plain_backend`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use parking_lot::Mutex;
use stratal_kvs_api::*;

#[derive(Debug, Default)]
struct PlainStore {
    /// Keeps other writers out between a conditional write's read and its write.
    writer: Mutex<()>,
    tables: Mutex<BTreeMap<TableRef, Table>>,
}

#[derive(Debug, Default)]
struct Table {
    metadata: Bytes,
    versions: BTreeMap<(Cell, Reverse<Timestamp>), Vec<u8>>,
}

impl PlainStore {
    fn with_table<T>(&self, name: &TableRef, action: impl FnOnce(&mut Table) -> T) -> Result<T> {
        self.tables
            .lock()
            .get_mut(name)
            .map(action)
            .ok_or_else(|| Error::TableNotFound(name.clone()))
    }

    fn apply(&self, batch: &WriteBatch) -> Result<()> {
        for (name, mut mutations) in batch.sections() {
            self.with_table(name, |table| {
                mutations.try_for_each(|mutation| table.apply(mutation))
            })??;
        }
        Ok(())
    }
}

impl Table {
    fn apply(&mut self, mutation: Mutation<'_>) -> Result<()> {
        match mutation {
            Mutation::Put(Entry { row, column, timestamp, value }) => {
                self.versions.insert((Cell::new(row, column)?, Reverse(timestamp)), value.to_vec());
            }
            Mutation::DeleteVersions { row, column, oldest, newest } => {
                let target = Cell::new(row, column)?;
                self.versions
                    .retain(|(cell, at), _| *cell != target || !(oldest..=newest).contains(&at.0));
            }
            Mutation::DeleteRows(rows) => {
                self.versions.retain(|(cell, _), _| !rows.contains(cell.row()))
            }
        }
        Ok(())
    }
}

impl KeyValueService for PlainStore {
    fn scan(&self, table: &TableRef, scan: &Scan<'_>) -> Result<Box<dyn Cursor>> {
        let mut found: Vec<_> = self.with_table(table, |table| {
            let visible = table.versions.iter().filter(|((cell, at), _)| {
                scan.rows.contains(cell.row())
                    && scan.columns.contains(cell.column())
                    && at.0 < scan.bound
            });
            visible.map(|((cell, at), value)| (cell.clone(), Value::new(value, at.0))).collect()
        })?;
        if scan.versions == Versions::Newest {
            found.dedup_by(|older, newer| older.0 == newer.0);
        }
        if scan.reverse {
            found.reverse();
        }
        Ok(Box::new(Copied { rest: found.into_iter(), current: None }))
    }

    fn write(&self, batch: &WriteBatch) -> Result<()> {
        let _writer = self.writer.lock();
        self.apply(batch)
    }

    fn update_rows(&self, table: &TableRef, updates: &[RowUpdate<'_>]) -> Result<Vec<RowOutcome>> {
        let _writer = self.writer.lock();
        let mut batch = WriteBatch::new();
        let outcomes = updates.iter().map(|update| update.stage(self, table, &mut batch));
        let outcomes = outcomes.collect::<Result<_>>()?;
        self.apply(&batch).map(|()| outcomes)
    }

    fn tables(&self) -> Result<BTreeMap<TableRef, Bytes>> {
        Ok(self
            .tables
            .lock()
            .iter()
            .map(|(name, table)| (name.clone(), table.metadata.clone()))
            .collect())
    }

    fn create_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        for &(name, metadata) in tables {
            check_metadata(metadata)?;
            let table = Table { metadata: metadata.to_vec().into(), ..Table::default() };
            self.tables.lock().entry(name.clone()).or_insert(table);
        }
        Ok(())
    }

    fn put_metadata_for_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        tables.iter().try_for_each(|(name, metadata)| {
            check_metadata(metadata)?;
            self.with_table(name, |table| table.metadata = metadata.to_vec().into())
        })
    }

    fn truncate_tables(&self, tables: &[&TableRef]) -> Result<()> {
        tables.iter().try_for_each(|name| self.with_table(name, |table| table.versions.clear()))
    }

    fn drop_tables(&self, tables: &[&TableRef]) -> Result<()> {
        self.tables.lock().retain(|name, _| !tables.contains(&name));
        Ok(())
    }
}

struct Copied {
    rest: std::vec::IntoIter<(Cell, Value)>,
    current: Option<(Cell, Value)>,
}

impl Cursor for Copied {
    fn advance(&mut self) -> Result<bool> {
        self.current = self.rest.next();
        Ok(self.current.is_some())
    }

    fn entry(&self) -> Entry<'_> {
        let (cell, value) = self.current.as_ref().expect("the cursor is on an entry");
        Entry {
            row: cell.row(),
            column: cell.column(),
            timestamp: value.timestamp,
            value: &value.contents,
        }
    }
}

fn main() -> Result<()> {
    let (store, table, cell) =
        (PlainStore::default(), "greetings".parse()?, Cell::new("en", "text")?);
    store.create_table(&table, b"")?;
    store.put(&table, [(&cell, "hello")], 1)?;
    println!("{:?}", store.get_cell(&table, cell.below(LATEST))?);
    Ok(())
}

conformance_tests!(conformance::Fixture::volatile(PlainStore::default()));

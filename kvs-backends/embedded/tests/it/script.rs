//! Random steps of every kind, and the judge of what a crash may leave of them.

use fastrand::Rng;
use stratal_kvs_api::conformance::{Operation, Workload};
use stratal_kvs_api::{
    Capabilities, Error, KeyValueService, KeyValueServiceExt, MemoryStore, Mutation, NameRange,
    Result, TableRef, WriteBatch,
};
use stratal_kvs_embedded::{EmbeddedStore, IngestOptions};
use stratal_rfile::{KeyRef, Writer, WriterOptions};
use stratal_vfs::AtomicFile;
use stratal_vfs::sim::SimDisk;

use crate::support::{digest, everything};

#[derive(Debug, Clone)]
pub(crate) enum Step {
    /// Durable once it returns.
    Call(Operation),
    /// Over two tables, and not waited for.
    Append(WriteBatch),
    Ingest(TableRef, Vec<u8>),
    Flush,
    Settle,
    Compact(TableRef),
}

pub(crate) struct Script {
    workload: Workload,
    random: Rng,
}

impl Script {
    pub(crate) fn new(seed: u64) -> Result<Self> {
        let workload = Workload::new(seed, "t", Capabilities::default())?.with_overwrites();
        Ok(Self { workload, random: Rng::with_seed(seed) })
    }

    pub(crate) fn next_step(&mut self) -> Result<Step> {
        let table = self.workload.tables()[self.random.usize(..2)].clone();
        let mark = vec![self.random.u8(..); self.random.usize(1..300)];
        Ok(match self.random.u8(..40) {
            0 => Step::Flush,
            1 => Step::Settle,
            2 => Step::Compact(table),
            3 => Step::Ingest(table, mark),
            4..16 => {
                let mut batch = WriteBatch::new();
                if self.random.u8(..8) == 0 {
                    batch.table(&table).delete_rows(NameRange::new(b"a", b"b"))?;
                }
                for table in &self.workload.tables()[..2] {
                    batch.table(table).put_at(b"aa", b"x", self.random.i64(0..4), &mark)?;
                }
                Step::Append(batch)
            }
            _ => Step::Call(self.workload.next_operation()),
        })
    }
}

impl Step {
    pub(crate) fn apply(&self, store: &EmbeddedStore, disk: &SimDisk) -> Result<()> {
        unless_table_is_missing(match self {
            Self::Call(operation) => operation.apply(store).map(drop),
            Self::Append(batch) => store.append(batch).map(drop),
            Self::Ingest(table, value) => {
                write_input(disk, value).map_err(Error::backend)?;
                store.ingest(table, &["/input.rf"], &IngestOptions::default()).map(drop)
            }
            Self::Flush => store.flush(),
            Self::Settle => store.settle(),
            Self::Compact(table) => store.compact(table, false),
        })
    }

    pub(crate) fn apply_to_model(&self, model: &MemoryStore) -> Result<()> {
        unless_table_is_missing(match self {
            Self::Call(operation) => operation.apply(model).map(drop),
            Self::Append(batch) => model.write(batch),
            Self::Ingest(table, value) => {
                let mut batch = WriteBatch::new();
                batch.table(table).put_at(b"aa", b"x", 2, value)?;
                model.write(&batch)
            }
            Self::Flush | Self::Settle | Self::Compact(_) => Ok(()),
        })
    }
}

fn write_input(
    disk: &SimDisk,
    value: &[u8],
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let mut file = AtomicFile::create(&disk.shared(), "/input.rf")?;
    let options = WriterOptions { codec: stratal_rfile::Codec::None, ..WriterOptions::default() };
    let mut writer = Writer::new(&mut file, options)?;
    writer.append(KeyRef::new("aa", "", "x").with_timestamp(2), value)?;
    writer.finish()?;
    Ok(file.commit()?)
}

fn unless_table_is_missing(result: Result<()>) -> Result<()> {
    if matches!(result, Err(Error::TableNotFound(_))) { Ok(()) } else { result }
}

/// The states that a store may be found in, from a known one on.
pub(crate) struct Judge {
    model: MemoryStore,
    /// The digest before any step, and after each.
    states: Vec<u64>,
    acknowledged: usize,
    durable: usize,
}

impl Judge {
    pub(crate) fn starting_from(store: &dyn KeyValueService) -> Result<Self> {
        let (model, mut batch) = (MemoryStore::new(), WriteBatch::new());
        for (name, metadata) in store.tables()? {
            model.create_table(&name, &metadata)?;
            let mut cursor = store.scan(&name, &everything())?;
            while let Some(entry) = cursor.next()? {
                batch.table(&name).push(Mutation::Put(entry))?;
            }
        }
        model.write(&batch)?;
        Ok(Self { states: vec![digest(&model)?], model, acknowledged: 0, durable: 0 })
    }

    /// Notes a step. One that failed must be the last.
    pub(crate) fn note(&mut self, step: &Step, succeeded: bool) -> Result<()> {
        step.apply_to_model(&self.model)?;
        self.states.push(digest(&self.model)?);
        if succeeded {
            let has_changed = self.states[self.acknowledged] != self.states[self.acknowledged + 1];
            self.acknowledged += 1;
            let is_durable = match step {
                Step::Call(_) | Step::Ingest(..) => has_changed,
                Step::Flush | Step::Settle => true,
                Step::Append(_) | Step::Compact(_) => false,
            };
            if is_durable {
                self.durable = self.acknowledged;
            }
        }
        Ok(())
    }

    /// Whether `found` is a prefix of the steps that has all those that must have survived.
    pub(crate) fn accepts(&self, found: u64, after_power_loss: bool) -> bool {
        let least = if after_power_loss { self.durable } else { self.acknowledged };
        self.states[least..].contains(&found)
    }
}

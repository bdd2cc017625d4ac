//! Saves prepared records, in many transactions on several threads.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use anyhow::{Context, Result};
use prost::Message;
use prost_reflect::FieldDescriptor;
use stratal_record_layer::{
    RawRecord, RecordChecker, RecordContext, RecordStore, Records, ScanOptions, Schema, Tuple,
    TupleRange,
};

use super::keys::Keys;
use super::prepare::Prepared;
use super::spool;
use crate::output::count;
use crate::{indexes, progress};

/// Commits are serial, so more threads than this only wait for each other.
const MOST_THREADS: usize = 4;
const DELETES_A_TRANSACTION: usize = 10_000;

impl Prepared {
    /// The schema that the store must have for [`save`](Self::save).
    pub(crate) fn schema(&self) -> Schema {
        self.plan.schema.clone()
    }

    /// Saves each row by its key. With `keeps_columns`, a stored record keeps its values in the
    /// columns that the file lacks.
    pub(crate) fn save(&self, store: &RecordStore, keeps_columns: bool) -> Result<()> {
        let given = keeps_columns.then(|| self.given_fields(store)).transpose()?.flatten();
        let progress = progress::items("Saving", Some(self.len()));
        let (blocks, has_failed) = (Mutex::new(self.rows.records.blocks()), AtomicBool::new(false));
        let next_block = || {
            let mut blocks = blocks.lock().unwrap_or_else(PoisonError::into_inner);
            blocks.next().filter(|_| !has_failed.load(Ordering::Relaxed))
        };
        let work = || {
            std::iter::from_fn(next_block)
                .try_for_each(|block| {
                    self.save_block(store, &block?, given.as_deref())
                        .map(|saved| progress.inc(saved))
                })
                .inspect_err(|_| has_failed.store(true, Ordering::Relaxed))
        };
        let threads =
            thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_THREADS));
        let outcome = thread::scope(|scope| {
            let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| {
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        });
        outcome.with_context(|| {
            format!("stopped after saving {}", count(progress.position(), "row"))
        })?;
        drop(progress);
        self.plan.indexes.iter().try_for_each(|index| indexes::build(store, index).map(drop))
    }

    /// The fields that the file has a column for, unless that is all of them.
    fn given_fields(&self, store: &RecordStore) -> Result<Option<Vec<FieldDescriptor>>> {
        let message = store.schema().record_type(self.plan.record_type.name())?.descriptor();
        let given: Vec<_> =
            self.columns.list.iter().filter_map(|column| column.field_in(message)).collect();
        Ok((given.len() < message.fields().len()).then_some(given))
    }

    fn save_block(
        &self,
        store: &RecordStore,
        block: &[u8],
        given: Option<&[FieldDescriptor]>,
    ) -> Result<u64> {
        let type_name = self.plan.record_type.name();
        let rows = || spool::entries(block).map(|(_, record)| record);
        let saved = store.run(|tx| {
            let records = tx.raw(type_name)?;
            let Some(given) = given else { return records.save_all_bytes(rows()) };
            let mut checker = RecordChecker::new(store.schema(), type_name)?;
            let merged = rows().map(|row| merge(&records, checker.check(row)?, row, given));
            records.save_all_bytes(merged.collect::<Result<Vec<_>, _>>()?)
        })?;
        Ok(saved.len() as u64)
    }

    /// Deletes the stored records whose keys the file lacks, and counts them.
    pub(crate) fn delete_others(&self, store: &RecordStore) -> Result<u64> {
        let type_name = self.plan.record_type.name();
        let (mut stored, progress) = (Keys::new(), progress::items("Comparing", None));
        for record in progress.wrap_iter(store.long_scan_raw(
            type_name,
            TupleRange::all(),
            ScanOptions::default(),
        )) {
            let record = record?;
            stored.add(record.packed_primary_key(), 0, record.packed_primary_key())?;
        }
        let total = progress.position().saturating_sub(self.len());
        drop(progress);

        let progress = progress::items("Deleting", Some(total));
        let delete = |keys: &mut Vec<Tuple>| {
            store.run(|tx| {
                keys.iter().try_for_each(|key| tx.raw(type_name)?.delete(key).map(drop))
            })?;
            progress.inc(keys.drain(..).len() as u64);
            anyhow::Ok(())
        };
        let mut keys = Vec::new();
        self.rows.keys.for_each_absent(stored, |key| {
            keys.push(Tuple::unpack(key)?);
            if keys.len() < DELETES_A_TRANSACTION { Ok(()) } else { delete(&mut keys) }
        })?;
        delete(&mut keys)?;
        Ok(progress.position())
    }
}

/// `new`, with the fields that are not `given` taken from the stored record with this key.
fn merge(
    records: &Records<RawRecord<'static>>,
    key: &[u8],
    new: &[u8],
    given: &[FieldDescriptor],
) -> stratal_record_layer::Result<Vec<u8>> {
    let Some(old) = records.load(Tuple::unpack(key)?)? else { return Ok(new.to_vec()) };
    let mut kept = old.to_dynamic()?;
    given.iter().for_each(|field| kept.clear_field(field));
    // Two encodings in a row are their merger.
    Ok([&kept.encode_to_vec(), new].concat())
}

use std::path::Path;
use std::time::{Duration, Instant};

use harness::Result;
use protobuf::well_known_types::BytesValue;
use raft_engine::internals::LogQueue;
use raft_engine::{Config, Engine, LogBatch, MessageExt, ReadableSize};

use super::{Contender, preallocated_bytes};
use crate::workload::{Bodies, Tally, Workload, id_of};

const MAX_FILE_BYTES: u64 = 128 << 20;
const FETCHED_ENTRIES: u64 = 1000;

/// Each writer has a Raft group of its own, whose entries are indexed by the records' ids.
pub struct RaftEngine;

struct ById;

impl MessageExt for ById {
    type Entry = BytesValue;

    fn index(entry: &BytesValue) -> u64 {
        id_of(&entry.value)
    }
}

/// Without compression, which these records defeat.
fn config(dir: &Path) -> Config {
    Config {
        dir: dir.display().to_string(),
        batch_compression_threshold: ReadableSize(0),
        ..Config::default()
    }
}

impl Contender for RaftEngine {
    const NAME: &str = "raft-engine 0.4.2";

    fn fill(dir: &Path, workload: Workload, bodies: &Bodies) -> Result<Duration> {
        let room = preallocated_bytes(workload).next_multiple_of(1 << 20);
        let file_bytes = room.min(MAX_FILE_BYTES);
        let prefilled = Config {
            prefill_for_recycle: true,
            prefill_limit: Some(ReadableSize(room.next_multiple_of(file_bytes))),
            target_file_size: ReadableSize(file_bytes),
            ..config(dir)
        };
        let engine = Engine::open(prefilled)?;
        // Its first file is never a prefilled one, so pad that until it moves on.
        let first_file = engine.file_span(LogQueue::Append);
        while workload.timed && engine.file_span(LogQueue::Append) == first_file {
            let mut padding = LogBatch::default();
            padding.put(0, b"padding".to_vec(), vec![0; 64 << 10])?;
            engine.write(&mut padding, false)?;
        }
        workload.run(|writer| {
            let (engine, mut batch) = (&engine, LogBatch::default());
            let mut entries = vec![BytesValue::new(); workload.batch_records];
            move |ids| {
                for (entry, id) in entries.iter_mut().zip(ids) {
                    entry.value.clear();
                    entry.value.extend_from_slice(&bodies.record(id));
                }
                batch.add_entries::<ById>(writer as u64, &entries)?;
                engine.write(&mut batch, workload.durable)?;
                Ok(())
            }
        })
    }

    fn recover(dir: &Path, _: Workload) -> Result<(Duration, Tally)> {
        let (started, mut tally) = (Instant::now(), Tally::default());
        let engine = Engine::open(config(dir))?;
        let mut entries = Vec::new();
        for group in engine.raft_groups() {
            let first = engine.first_index(group).unwrap_or_default();
            let end = engine.last_index(group).map_or(0, |last| last + 1);
            for from in (first..end).step_by(FETCHED_ENTRIES as usize) {
                let to = end.min(from + FETCHED_ENTRIES);
                engine.fetch_entries_to::<ById>(group, from, to, None, &mut entries)?;
                entries.drain(..).for_each(|entry| tally.add(id_of(&entry.value), &entry.value));
            }
        }
        Ok((started.elapsed(), tally))
    }
}

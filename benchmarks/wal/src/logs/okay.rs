use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use harness::Result;
use okaywal::{
    Configuration, Entry, EntryId, LogManager, LogVoid, ReadChunkResult, SegmentReader,
    WriteAheadLog,
};

use super::{Contender, preallocated_bytes};
use crate::workload::{Bodies, RECORD_BYTES, Tally, Workload, id_of};

/// It syncs every entry, so it has no part in the unsynced rows.
pub struct Okaywal;

/// One file, zeroed beforehand. A checkpoint would discard records, so none is due.
fn configuration(dir: &Path, workload: Workload) -> Result<Configuration> {
    Ok(Configuration::default_for(dir)
        .preallocate_bytes(preallocated_bytes(workload).try_into()?)
        .checkpoint_after_bytes(u64::MAX))
}

impl Contender for Okaywal {
    const NAME: &str = "okaywal 0.3.1";

    fn fill(dir: &Path, workload: Workload, bodies: &Bodies) -> Result<Duration> {
        let log = configuration(dir, workload)?.open(LogVoid)?;
        // The first sync also writes the zeros.
        log.begin_entry()?.commit()?;
        let elapsed = workload.run(|_| {
            |ids| {
                let mut entry = log.begin_entry()?;
                for id in ids {
                    entry.write_chunk(&bodies.record(id))?;
                }
                entry.commit()?;
                Ok(())
            }
        })?;
        log.shutdown()?;
        Ok(elapsed)
    }

    fn recover(dir: &Path, workload: Workload) -> Result<(Duration, Tally)> {
        let (started, tally) = (Instant::now(), Arc::default());
        let log = configuration(dir, workload)?.open(Counter(Arc::clone(&tally)))?;
        let elapsed = started.elapsed();
        log.shutdown()?;
        Ok((elapsed, *tally.lock().expect("nothing panics")))
    }
}

#[derive(Debug)]
struct Counter(Arc<Mutex<Tally>>);

impl LogManager for Counter {
    fn recover(&mut self, entry: &mut Entry<'_>) -> io::Result<()> {
        let mut tally = self.0.lock().expect("nothing panics");
        let mut record = [0; RECORD_BYTES];
        while let ReadChunkResult::Chunk(mut chunk) = entry.read_chunk()? {
            chunk.read_exact(&mut record)?;
            if !chunk.check_crc()? {
                return Err(io::ErrorKind::InvalidData.into());
            }
            tally.add(id_of(&record), &record);
        }
        Ok(())
    }

    fn checkpoint_to(
        &mut self,
        _: EntryId,
        _: &mut SegmentReader,
        _: &WriteAheadLog,
    ) -> io::Result<()> {
        Ok(())
    }
}

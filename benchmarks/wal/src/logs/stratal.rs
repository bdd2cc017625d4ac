use std::path::Path;
use std::time::{Duration, Instant};

use harness::Result;
use stratal_wal::{Error, Log, LogOptions};

use super::Contender;
use crate::workload::{Bodies, Tally, Workload, id_of};

pub struct Stratal;

impl Contender for Stratal {
    const NAME: &str = "Stratal";

    fn fill(dir: &Path, workload: Workload, bodies: &Bodies) -> Result<Duration> {
        let log = Log::open(dir, LogOptions::default(), |_, _| Ok::<_, Error>(()))?;
        let elapsed = workload.run(|_| {
            |ids| {
                let ticket = log.append_batch(ids.map(|id| bodies.record(id)))?;
                if workload.durable {
                    ticket.wait()?;
                }
                Ok(())
            }
        })?;
        log.close()?;
        Ok(elapsed)
    }

    fn recover(dir: &Path, _: Workload) -> Result<(Duration, Tally)> {
        let (started, mut tally) = (Instant::now(), Tally::default());
        let _log = Log::open(dir, LogOptions::default(), |_, record| {
            tally.add(id_of(record), record);
            Ok::<_, Error>(())
        })?;
        Ok((started.elapsed(), tally))
    }
}

//! The repositories that are compared. Each fills a new folder and then reopens it.

use std::path::Path;
use std::time::{Duration, Instant};

use harness::{Peer, Result, jvm};
use stratal_wal::{Codec, CodecError, Encoding, Record, Repository, RepositoryOptions, Update};

use crate::workload::{BODY_BYTES, Bodies, Tally, Workload};

pub struct Outcome {
    pub updating: Duration,
    pub recovering: Duration,
    pub tally: Tally,
}

struct Item {
    id: u64,
    body: [u8; BODY_BYTES],
}

impl Record for Item {
    type Id = u64;

    fn id(&self) -> &u64 {
        &self.id
    }
}

struct ItemCodec;

impl Codec<Item> for ItemCodec {
    fn encoding(&self) -> Encoding {
        Encoding::new("item", 1)
    }

    fn encode(&self, item: &Item, out: &mut Vec<u8>) -> Result<(), CodecError> {
        self.encode_id(&item.id, out)?;
        out.extend_from_slice(&item.body);
        Ok(())
    }

    fn decode(&self, bytes: &[u8]) -> Result<Item, CodecError> {
        let (id, body) = bytes.split_last_chunk().ok_or("short item")?;
        Ok(Item { id: self.decode_id(id)?, body: *body })
    }

    fn encode_id(&self, id: &u64, out: &mut Vec<u8>) -> Result<(), CodecError> {
        out.extend_from_slice(&id.to_le_bytes());
        Ok(())
    }

    fn decode_id(&self, bytes: &[u8]) -> Result<u64, CodecError> {
        Ok(u64::from_le_bytes(bytes.try_into()?))
    }
}

pub fn stratal(dir: &Path, workload: Workload, bodies: &Bodies) -> Result<Outcome> {
    let repository = Repository::open(dir, ItemCodec, RepositoryOptions::default())?;
    let updating = workload.run(|_| {
        |ids| {
            let batch = ids.map(|id| Update::Create(Item { id, body: *bodies.body(id) }));
            repository.update(batch, workload.durable)?;
            Ok(())
        }
    })?;
    // No shutdown: NiFi's takes no checkpoint either.
    drop(repository);

    let started = Instant::now();
    let repository = Repository::open(dir, ItemCodec, RepositoryOptions::default())?;
    let recovering = started.elapsed();
    let mut tally = Tally::default();
    repository.records().iter().for_each(|item| tally.add(item.id, &item.body));
    Ok(Outcome { updating, recovering, tally })
}

pub struct Nifi(Peer);

impl Nifi {
    pub const NAME: &str = "NiFi 1.28.1";

    /// The heap has room for the workload from the start, and the collector favours throughput.
    pub fn start(bodies_file: &Path, workload: Workload) -> Result<Self> {
        let heap_mib = 1024 + workload.records() / 1000;
        let (least, most) = (format!("-Xms{}m", heap_mib.min(8192)), format!("-Xmx{heap_mib}m"));
        let options = ["-XX:+UseParallelGC", &least, &most];
        let mut java = jvm::command_with("nifi", &options, "stratal.NifiBenchmark");
        Ok(Self(Peer::start(java.arg(bodies_file))?))
    }

    pub fn run(&mut self, dir: &Path, workload: Workload) -> Result<Outcome> {
        let Workload { writers, batches, batch_records, durable, .. } = workload;
        let request = format!("{writers} {batches} {batch_records} {durable} {}", dir.display());
        let [updating, recovering, count, digest] = self.0.ask_numbers(&request)?.map(|n| n as u64);
        Ok(Outcome {
            updating: Duration::from_nanos(updating),
            recovering: Duration::from_nanos(recovering),
            tally: Tally { count, digest },
        })
    }
}

//! Stratal's side, step for step as `Benchmark.java`.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use harness::Result;
use harness::flights::Flights;
use stratal_hollow_producer::{Consumer, FolderStore, Producer, State, Version};

use crate::Side;
use crate::model::{Dataset, Flight};

pub struct Ours<'a, T> {
    store: Arc<FolderStore>,
    data: &'a Flights,
    keys: Vec<(String, String, i32)>,
    records: Vec<T>,
    producer: Producer,
    consumer: Consumer,
    versions: Vec<Version>,
}

fn timed(work: impl FnOnce() -> Result<usize>) -> Result<(Duration, i64)> {
    let start = Instant::now();
    let result = work()?;
    Ok((start.elapsed(), result as i64))
}

impl<'a, T: Dataset> Ours<'a, T> {
    pub fn new(folder: &Path, data: &'a Flights, lookups: &[usize]) -> Result<Self> {
        let store = FolderStore::new(folder);
        let keys = lookups
            .iter()
            .map(|&row| &data.rows[row])
            .map(|row| Ok((row[18].into(), row[9].into(), row[10].parse()?)));
        Ok(Self {
            keys: keys.collect::<Result<_>>()?,
            producer: Producer::builder().store(store.clone()).with_type::<T>().build()?,
            consumer: Consumer::builder().retriever(store.clone()).build()?,
            records: Vec::new(),
            versions: Vec::new(),
            store,
            data,
        })
    }

    fn full_cycle(&mut self, revision: i32) -> Result<(Duration, i64)> {
        self.records = T::all(self.data, revision);
        let share = self.records.len().div_ceil(std::thread::available_parallelism()?.get());
        timed(|| {
            // One thread for each core adds its share.
            let outcome = self.producer.run_cycle(|cycle| {
                std::thread::scope(|scope| {
                    let add = |share: &[T]| {
                        share.iter().try_for_each(|record| cycle.add(record).map(drop))
                    };
                    let threads: Vec<_> = self
                        .records
                        .chunks(share)
                        .map(|share| scope.spawn(move || add(share)))
                        .collect();
                    threads
                        .into_iter()
                        .try_for_each(|thread| thread.join().expect("adding does not panic"))
                })
            })?;
            self.versions.extend(outcome.version());
            Ok(self.records.len())
        })
    }

    fn incremental_cycles(&mut self) -> Result<(Duration, i64)> {
        self.producer = Producer::builder().store(self.store.clone()).with_type::<T>().build()?;
        let cycle = |changed: &[T]| {
            self.producer.run_incremental_cycle(|changes| {
                changed.iter().try_for_each(|record| changes.add_or_modify(record))
            })?;
            Ok(changed.len())
        };
        // The first after a restore builds what later ones reuse.
        cycle(&T::changed(self.data, 2))?;
        let changed = T::changed(self.data, 3);
        timed(|| cycle(&changed))
    }

    fn refresh(&self, version: usize) -> Result<usize> {
        Ok(self.consumer.refresh_to(self.versions[version])?.records(T::NAME)?.len())
    }

    fn look_up(&self, state: &State) -> Result<usize> {
        let (index, mut sum) = (state.typed::<Flight>()?.primary_key_index()?, 0);
        for (time_hour, carrier, flight) in &self.keys {
            let found = index.find(&[time_hour.into(), carrier.into(), (*flight).into()])?;
            sum += found.and_then(|flight| flight.distance()).unwrap_or(0) as usize;
        }
        Ok(sum)
    }
}

impl<T: Dataset> Side for Ours<'_, T> {
    fn step(&mut self, name: &str) -> Result<(Duration, i64)> {
        match name {
            "first" => return self.full_cycle(0),
            "full" => return self.full_cycle(1),
            "incremental" => return self.incremental_cycles(),
            "load" => {
                self.consumer = Consumer::builder().retriever(self.store.clone()).build()?;
                return timed(|| self.refresh(0));
            }
            "delta" => return timed(|| self.refresh(1)),
            _ => {}
        }
        let state = self.consumer.state().expect("it has loaded");
        let records = state.records(T::NAME)?;
        timed(|| match name {
            "index" => Ok(records.primary_key_index().map(|_| records.len())?),
            "lookup" => self.look_up(&state),
            "scan" => Ok(records
                .column("distance")?
                .map(|distance| distance.as_int().unwrap_or(0) as usize)
                .sum()),
            _ => Ok(state.heap_bytes() + records.primary_key_index()?.heap_bytes()),
        })
    }
}

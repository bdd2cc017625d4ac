//! The Hollow producer and consumer beside Java's. docs/benchmarks/hollow.md describes the work.

mod model;
mod ours;

use std::time::Duration;

use harness::flights::Flights;
use harness::{Peer, Result, Round, Row, Suite, jvm, scratch};

use crate::model::{Dataset, Flight, Wave};

/// The rows that both data models have.
#[derive(Clone, Copy)]
struct Rows {
    first: Row,
    full: Row,
    incremental: Row,
    load: Row,
    delta: Row,
    index: Row,
}

const FLAT: Rows = Rows {
    first: Row::cost("hollow.first", "ms").target(4.0),
    full: Row::cost("hollow.full", "ms").target(4.0),
    incremental: Row::cost("hollow.incremental", "ms").target(8.0),
    load: Row::cost("hollow.load", "ms").target(3.0),
    delta: Row::cost("hollow.delta", "ms").target(2.0),
    index: Row::cost("hollow.index", "ms").target(3.0),
};
const LOOKUP: Row = Row::rate("hollow.lookup", "lookups/s").target(3.0);
const SCAN: Row = Row::cost("hollow.scan", "ms").target(3.0);
const MEMORY: Row = Row::cost("hollow.memory", "bytes").target(0.95);

const NESTED: Rows = Rows {
    first: Row::cost("hollow.nested-first", "ms"),
    full: Row::cost("hollow.nested-full", "ms"),
    incremental: Row::cost("hollow.nested-incremental", "ms"),
    load: Row::cost("hollow.nested-load", "ms"),
    delta: Row::cost("hollow.nested-delta", "ms"),
    index: Row::cost("hollow.nested-index", "ms"),
};

/// A consumer's steps are short, so each round takes the median of several, which also warms the JIT.
const REPEATS: usize = 3;

/// One side's steps. Each gives its time and a result that both sides must agree on.
trait Side {
    fn step(&mut self, name: &str) -> Result<(Duration, i64)>;
}

impl Side for Peer {
    fn step(&mut self, name: &str) -> Result<(Duration, i64)> {
        let [nanoseconds, result] = self.ask_numbers(name)?;
        Ok((Duration::from_nanos(nanoseconds as u64), result))
    }
}

fn main() -> Result<()> {
    let mut suite = Suite::from_args();
    let (data, inputs) = (Flights::load(suite.scale())?, scratch()?);
    let mut random = fastrand::Rng::with_seed(suite.seed());
    let lookups: Vec<_> =
        (0..suite.scaled(200_000)).map(|_| random.usize(..data.rows.len())).collect();
    let paths = ["flights.csv", "lookups"].map(|name| inputs.path().join(name));
    data.write_csv(&paths[0])?;
    std::fs::write(&paths[1], lookups.iter().map(|row| format!("{row}\n")).collect::<String>())?;

    let heap =
        ["-Xms", "-Xmx"].map(|bound| format!("{bound}{}g", (suite.scale() * 1.5).max(4.0).ceil()));
    let options = [&heap[0], &heap[1], "-XX:+UseParallelGC", "-XX:+AlwaysPreTouch"];
    let mut java = Peer::start(
        jvm::command_with("hollow", &options, "stratal.hollow.Benchmark").args(&paths),
    )?;
    compare::<Flight>(&mut suite, FLAT, &[LOOKUP, SCAN, MEMORY], &data, &lookups, &mut java)?;
    compare::<Wave>(&mut suite, NESTED, &[], &data, &[], &mut java)?;
    suite.finish()
}

fn compare<T: Dataset>(
    suite: &mut Suite,
    rows: Rows,
    reads: &[Row],
    data: &Flights,
    lookups: &[usize],
    java: &mut Peer,
) -> Result<()> {
    let Rows { first, full, incremental, load, delta, index } = rows;
    suite
        .compare(&[&[first, full, incremental, load, delta, index], reads].concat())
        .ours(|round| {
            let folder = scratch()?;
            let mut ours = ours::Ours::<T>::new(folder.path(), data, lookups)?;
            take_turn(round, rows, &mut ours, "first", lookups.len())
        })
        .peer("Hollow 7.14.23", |round| {
            let folder = scratch()?;
            take_turn(
                round,
                rows,
                java,
                &format!("first {} {}", T::NAME, folder.path().display()),
                lookups.len(),
            )
        })
        .run()
}

fn take_turn(
    round: &mut Round,
    rows: Rows,
    side: &mut dyn Side,
    first: &str,
    lookups: usize,
) -> Result<()> {
    let mut steps =
        vec![("load", rows.load, 1), ("delta", rows.delta, 1), ("index", rows.index, 1)];
    steps.extend(
        [("lookup", LOOKUP, lookups), ("scan", SCAN, 1)]
            .into_iter()
            .filter(|step| round.wants(step.1)),
    );
    let wants_incremental = round.wants(rows.incremental);
    let mut measure = |steps: &[(&str, Row, usize)], repeats: usize| {
        let mut times = vec![Vec::new(); steps.len()];
        for _ in 0..repeats {
            for (&(name, ..), times) in steps.iter().zip(&mut times) {
                let (time, result) = side.step(name)?;
                round.answer(name.split(' ').next().unwrap_or(name), result);
                times.push(time);
            }
        }
        for (&(_, row, count), mut times) in steps.iter().zip(times) {
            times.sort();
            round.record_time(row, count, times[repeats / 2]);
        }
        Result::<()>::Ok(())
    };
    measure(&[(first, rows.first, 1), ("full", rows.full, 1)], 1)?;
    measure(&steps, REPEATS)?;
    if wants_incremental {
        measure(&[("incremental", rows.incremental, 1)], 1)?;
    }
    round.record(MEMORY, side.step("memory")?.1 as f64);
    Ok(())
}

//! `Log` beside okaywal and raft-engine, and `Repository` beside NiFi's write-ahead log.

mod logs;
mod repositories;
mod workload;

use std::fs;

use harness::{Result, Round, Row, Suite, scratch};

use crate::logs::{Contender, Okaywal, RaftEngine, Stratal};
use crate::repositories::{Nifi, Outcome};
use crate::workload::{Bodies, Workload};

const fn row(name: &'static str, target: f64) -> Row {
    Row::rate(name, "records/s").target(target)
}

fn main() -> Result<()> {
    let mut suite = Suite::from_args();
    let bodies = Bodies::new(suite.seed());
    let durable = |writers, batches| Workload {
        writers,
        batches: suite.scaled(batches),
        batch_records: 1,
        durable: true,
        timed: true,
    };
    let singles = Workload { durable: false, ..durable(1, 400_000) };
    let hundreds = Workload { durable: false, batch_records: 100, ..durable(1, 20_000) };
    let forced = durable(8, 400);

    for (row, workload) in [
        (row("wal.durable-1", 0.95), durable(1, 2000)),
        (row("wal.durable-8", 2.0), durable(8, 1000)),
        (row("wal.durable-64", 1.5), durable(64, 300)),
        (row("wal.append", 2.5), singles),
        (row("wal.batch", 2.0), hundreds),
    ] {
        let mut comparison = suite
            .compare(&[row])
            .ours(appends::<Stratal>(row, workload, &bodies))
            .peer(RaftEngine::NAME, appends::<RaftEngine>(row, workload, &bodies));
        if workload.durable {
            comparison = comparison.peer(Okaywal::NAME, appends::<Okaywal>(row, workload, &bodies));
        }
        comparison.run()?;
    }

    let recover = row("wal.recover", 3.0);
    if suite.wants(&[recover]) {
        suite
            .compare(&[recover])
            .ours(recovery::<Stratal>(recover, hundreds, &bodies)?)
            .peer(Okaywal::NAME, recovery::<Okaywal>(recover, hundreds, &bodies)?)
            .peer(RaftEngine::NAME, recovery::<RaftEngine>(recover, hundreds, &bodies)?)
            .run()?;
    }

    repositories(&mut suite, &[row("wal.repo-durable-8", 8.0)], forced, &bodies)?;
    let rows = [row("wal.repo-update", 2.0), row("wal.repo-recover", 3.0)];
    repositories(&mut suite, &rows, hundreds, &bodies)?;
    suite.finish()
}

/// A turn that fills a new log, and answers with what reopening it finds.
fn appends<C: Contender>(
    row: Row,
    workload: Workload,
    bodies: &Bodies,
) -> impl FnMut(&mut Round) -> Result<()> {
    move |round| {
        let dir = scratch()?;
        round.record_time(row, workload.records(), C::fill(dir.path(), workload, bodies)?);
        round.answer("records", C::recover(dir.path(), workload)?.1);
        Ok(())
    }
}

/// A turn that reopens a log, which is filled once.
fn recovery<C: Contender>(
    row: Row,
    workload: Workload,
    bodies: &Bodies,
) -> Result<impl FnMut(&mut Round) -> Result<()>> {
    let dir = scratch()?;
    C::fill(dir.path(), Workload { timed: false, ..workload }, bodies)?;
    Ok(move |round: &mut Round| {
        let (elapsed, tally) = C::recover(dir.path(), workload)?;
        round.record_time(row, workload.records(), elapsed);
        round.answer("records", tally);
        Ok(())
    })
}

/// The first of `rows` is for the updates, and any second for reopening.
fn repositories(
    suite: &mut Suite,
    rows: &[Row],
    workload: Workload,
    bodies: &Bodies,
) -> Result<()> {
    if !suite.wants(rows) {
        return Ok(());
    }
    let dir = scratch()?;
    let bodies_file = dir.path().join("bodies");
    fs::write(&bodies_file, bodies.as_bytes())?;
    let mut nifi = Nifi::start(&bodies_file, workload)?;
    let report = |round: &mut Round, outcome: Outcome| {
        for (&row, elapsed) in rows.iter().zip([outcome.updating, outcome.recovering]) {
            round.record_time(row, workload.records(), elapsed);
        }
        round.answer("records", outcome.tally);
        Ok(())
    };
    suite
        .compare(rows)
        .ours(|round| report(round, repositories::stratal(scratch()?.path(), workload, bodies)?))
        .peer(Nifi::NAME, |round| report(round, nifi.run(scratch()?.path(), workload)?))
        .run()
}

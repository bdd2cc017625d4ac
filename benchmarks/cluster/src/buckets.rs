//! What the number of buckets costs on Cassandra.

use std::time::Instant;

use anyhow::ensure;
use harness::Result;
use stratal_integration_tests::servers::Server;
use stratal_kvs_api::{KeyValueServiceExt, LATEST, RangeRequest};
use stratal_kvs_cassandra::CassandraStore;

use crate::cells::{CELLS_PER_CALL, Cell, Side, Workload};
use crate::ours::Ours;

const RANGE_ROWS: usize = 16;

pub fn report(work: &Workload) -> Result<()> {
    let [cells, shuffled] = work.cells(0);
    println!(
        "| Buckets | Put, cells/s | Get, cells/s | {RANGE_ROWS}-row ranges/s | Full scan, cells/s |"
    );
    println!("|---|---|---|---|---|");
    for buckets in [1, 4, 16, 64, 256] {
        let url = format!("{}&buckets={buckets}", Server::Cluster.new_url());
        let ours = Ours::new(CassandraStore::open(&url)?)?;
        let rows = |range, most| {
            ours.store
                .get_range(&ours.table, &range, LATEST)?
                .take(most)
                .try_fold(0, |count, row| row.map(|_| count + 1))
        };
        let starts = &shuffled[..shuffled.len().div_ceil(8 * CELLS_PER_CALL)];
        let range = |start: &Cell| {
            rows(RangeRequest::forward(start.row, [])?.batch_hint(RANGE_ROWS)?, RANGE_ROWS)
                .map(drop)
        };
        let rates = [
            rate(cells.len(), || cells.chunks(CELLS_PER_CALL).try_for_each(|call| ours.put(call)))?,
            rate(cells.len(), || {
                shuffled.chunks(CELLS_PER_CALL).try_for_each(|call| ours.get(call).map(drop))
            })?,
            rate(starts.len(), || Ok(starts.iter().try_for_each(range)?))?,
            rate(cells.len(), || {
                ensure!(rows(RangeRequest::all(), usize::MAX)? == cells.len(), "rows are missing");
                Ok(())
            })?,
        ];
        println!("| {buckets} | {} |", rates.join(" | "));
    }
    println!();
    Ok(())
}

fn rate(count: usize, work: impl FnOnce() -> Result<()>) -> Result<String> {
    let start = Instant::now();
    work()?;
    Ok(format!("{:.0}", count as f64 / start.elapsed().as_secs_f64()))
}

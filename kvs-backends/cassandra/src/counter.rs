//! Counters that usually rise in one lightweight transaction, however many clients share them.
//!
//! Cassandra cannot add inside a transaction, and setting a counter on condition that it equals what
//! this client last saw fails whenever another has used it since. So a client claims numbers from a
//! guess onwards, on condition that the counter is *at most* that guess. It guesses that the counter
//! rises by one a microsecond, and since all clients jump so, it does. The condition alone makes the
//! numbers unique and rising; a bad guess costs a second round.

use std::time::Instant;

use stratal_kvs_api::{Cell, Error, Result};

use crate::cluster::{Answer, Cluster};
use crate::table::{Statement, Table};

/// A counter's value, and when it was asked for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sighting(i64, Instant);

impl Cluster {
    pub(crate) async fn increase(&self, table: &Table, cell: &Cell, amount: i64) -> Result<i64> {
        let (row, bucket) = (cell.row(), table.bucket(cell.row()));
        let refusal =
            |what| Error::InvalidArgument(format!("the counter in table {} {what}", table.name));
        let mut seen = table.counters.lock().get(row).copied();
        loop {
            let now = Instant::now();
            let guess =
                seen.map(|Sighting(value, at)| value.saturating_add((now - at).as_micros() as i64));
            let next = guess.unwrap_or(0).checked_add(amount).ok_or_else(|| refusal("is full"))?;
            let condition =
                if guess.is_some() { Statement::SetIfAtMost } else { Statement::SetIfEqual };
            let statement = self.prepared(table, condition).await?;
            let (after, before) = (next.to_be_bytes(), guess.map(i64::to_be_bytes));
            let values = (after, bucket, row, cell.column(), before);
            // An attempt whose answer is lost claims nothing: if it applied, its repeat is refused.
            let claim = async || self.session.execute_unpaged(statement, &values).await;
            let answer = Answer::of(self.retry(table, claim).await?)?;
            if answer.is_applied()? {
                table.counters.lock().insert(row.into(), Sighting(next, now));
                return Ok(next);
            }
            let actual =
                answer.column("value")?.pop().flatten().and_then(|value| value.into_blob());
            let actual = actual
                .map(|bytes| bytes.try_into().map(i64::from_be_bytes).ok().filter(|&n| n >= 0));
            let actual = actual.map(|number| number.ok_or_else(|| refusal("holds something else")));
            seen = actual.transpose()?.map(|value| Sighting(value, now));
        }
    }
}

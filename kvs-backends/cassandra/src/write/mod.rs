//! A write batch as unlogged batches of one partition each, which a replica applies as one change.

mod plan;
mod rows;

use std::sync::Arc;

use scylla::serialize::row::SerializeRow;
use scylla::statement::Consistency;
use scylla::statement::batch::{Batch, BatchType};
use stratal_kvs_api::{Cell, Error, LATEST, Mutation, Mutations, Result, Timestamp};
use stratal_kvs_remote::{Key, Slice};

use self::plan::{Action, Change, Plan};
use crate::cluster::concurrently;
use crate::table::{Statement, Table};
use crate::{Cassandra, MAX_VALUE_BYTES};

const BATCH_BYTES: usize = 64 << 10;

/// What a statement weighs besides its names and value.
const FRAMING_BYTES: usize = 64;

/// A change, its bucket and its write time.
type Placed<'a> = (Change<'a>, i64, i64);

impl Cassandra {
    pub(crate) async fn apply(&self, sections: &[(Arc<Table>, Mutations<'_>)]) -> Result<()> {
        sections.iter().flat_map(|(_, mutations)| mutations.clone()).try_for_each(check_size)?;
        let mut sections: Vec<_> = sections.iter().collect();
        sections.sort_by_key(|(table, _)| table.id);
        let tables = sections.chunk_by(|a, b| a.0.id == b.0.id).map(|sections| {
            let mutations = sections.iter().flat_map(|(_, mutations)| mutations.clone());
            self.apply_to(&sections[0].0, mutations)
        });
        concurrently(tables).await.map(drop)
    }

    async fn apply_to(
        &self,
        table: &Table,
        mutations: impl Iterator<Item = Mutation<'_>>,
    ) -> Result<()> {
        let mut plan = Plan::default();
        for mutation in mutations {
            match mutation {
                Mutation::Put(entry) => plan.put(entry),
                // A tombstone with no upper end would hide every later put to the cell.
                Mutation::DeleteVersions { row, column, oldest, newest }
                    if newest >= LATEST - 1 =>
                {
                    self.send(table, std::mem::take(&mut plan)).await?;
                    if let Some(newest) =
                        self.newest_version(table, row, column).await?.filter(|&at| at >= oldest)
                    {
                        plan.delete(row, column, oldest, newest);
                    }
                }
                Mutation::DeleteVersions { row, column, oldest, newest } => {
                    plan.delete(row, column, oldest, newest);
                }
                Mutation::DeleteRows(rows) => {
                    self.send(table, std::mem::take(&mut plan)).await?;
                    self.delete_rows(table, rows).await?;
                }
            }
        }
        self.send(table, plan).await
    }

    async fn newest_version(
        &self,
        table: &Table,
        row: &[u8],
        column: &[u8],
    ) -> Result<Option<Timestamp>> {
        let [low, high] = &[i64::MIN, i64::MAX].map(|age| Key::new(row, column, age));
        let partition = table.bucket(row);
        let slice = Slice { partition, low, high, reverse: false, limit: 1, all_replicas: true };
        Ok(self.cluster.fetch(table, slice).await?.first().map(|version| version.entry().timestamp))
    }

    async fn send(&self, table: &Table, plan: Plan<'_>) -> Result<()> {
        for round in plan.into_rounds() {
            let mut sentinel_time = 0;
            if round.iter().any(Change::is_of_sentinel) {
                let counter = Cell::new("sentinels", "count")?;
                sentinel_time = self.cluster.increase(&self.clock, &counter, 1).await?;
            }
            let placed = round.into_iter().map(|change| {
                let time = if change.is_of_sentinel() { sentinel_time } else { change.timestamp };
                (change, table.bucket(change.row), time)
            });
            let mut placed: Vec<_> = placed.collect();
            placed.sort_by_key(|&(_, bucket, _)| bucket);
            concurrently(batches(&placed).map(|batch| self.send_batch(table, batch))).await?;
        }
        Ok(())
    }

    async fn send_batch(&self, table: &Table, changes: &[Placed<'_>]) -> Result<()> {
        let cluster = &self.cluster;
        let mut batch = Batch::new(BatchType::Unlogged);
        let mut values = Vec::<Box<dyn SerializeRow + '_>>::with_capacity(changes.len());
        for &(Change { row, column, timestamp, action }, bucket, time) in changes {
            let age = Key::age_of(timestamp);
            let statement = match action {
                Action::Put(value) => {
                    values.push(Box::new((time, value, bucket, row, column, age)));
                    Statement::Put
                }
                Action::Delete(oldest) => {
                    values.push(Box::new((time, bucket, row, column, age, Key::age_of(oldest))));
                    batch.set_consistency(Consistency::All);
                    Statement::Delete
                }
            };
            batch.append_statement(cluster.prepared(table, statement).await?.clone());
        }
        cluster.retry(table, async || cluster.session.batch(&batch, &values).await).await.map(drop)
    }
}

/// Cuts changes that are sorted by bucket into batches of one bucket and a bounded size.
fn batches<'a, 'b>(placed: &'a [Placed<'b>]) -> impl Iterator<Item = &'a [Placed<'b>]> {
    let weight = |change: &Change<'_>| {
        let value = if let Action::Put(value) = change.action { value.len() } else { 0 };
        FRAMING_BYTES + change.row.len() + change.column.len() + value
    };
    let mut bytes = 0;
    placed.chunk_by(move |last, next| {
        bytes += weight(&last.0);
        let fits = last.1 == next.1 && bytes + weight(&next.0) <= BATCH_BYTES;
        if !fits {
            bytes = 0;
        }
        fits
    })
}

fn check_size(mutation: Mutation<'_>) -> Result<()> {
    match mutation {
        Mutation::Put(entry) if entry.value.len() > MAX_VALUE_BYTES => {
            Err(Error::InvalidArgument(format!(
                "a value on Cassandra may hold {MAX_VALUE_BYTES} bytes, not {}",
                entry.value.len()
            )))
        }
        _ => Ok(()),
    }
}

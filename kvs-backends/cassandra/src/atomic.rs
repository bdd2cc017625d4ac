//! Conditional writes, as one lightweight transaction a row.

use scylla::serialize::row::SerializeRow;
use scylla::statement::Consistency;
use scylla::statement::batch::{Batch, BatchType};
use scylla::value::CqlValue;
use stratal_kvs_api::{Bytes, Error, Result, RowOutcome, RowUpdate};
use stratal_kvs_remote::checked_writes;

use crate::MAX_VALUE_BYTES;
use crate::cluster::{Answer, Cluster, concurrently};
use crate::table::{Statement, Table};

/// The most statements that the protocol allows in a batch.
const MOST_CELLS: usize = u16::MAX as usize;

impl Cluster {
    pub(crate) async fn update_rows(
        &self,
        table: &Table,
        updates: &[RowUpdate<'_>],
    ) -> Result<Vec<RowOutcome>> {
        updates.iter().try_for_each(check_size)?;
        let mut order: Vec<_> =
            (0..).zip(updates).map(|(index, update)| (table.bucket(update.row), index)).collect();
        order.sort_unstable();
        // Transactions on one partition would only get in each other's way, so they take turns.
        let partitions = order.chunk_by(|a, b| a.0 == b.0).map(async |partition| {
            let mut outcomes = Vec::new();
            for &(_, index) in partition {
                outcomes.push((index, self.update_row(table, &updates[index]).await?));
            }
            Ok(outcomes)
        });
        let mut outcomes = concurrently(partitions).await?.concat();
        outcomes.sort_unstable_by_key(|&(index, _)| index);
        Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
    }

    async fn update_row(&self, table: &Table, update: &RowUpdate<'_>) -> Result<RowOutcome> {
        let (row, bucket) = (update.row, table.bucket(update.row));
        let writes = checked_writes(update)?;
        let mut batch = Batch::new(BatchType::Unlogged);
        let mut values = Vec::<Box<dyn SerializeRow + '_>>::new();
        // A condition needs a statement that writes, so a cell that is only checked is rewritten.
        for &(column, expected) in &update.expected {
            batch.append_statement(self.prepared(table, Statement::SetIfEqual).await?.clone());
            let value = writes.get(column).copied().unwrap_or(expected);
            values.push(Box::new((value, bucket, row, column, expected)));
        }
        for (&column, &value) in &writes {
            if update.expected.iter().all(|&(checked, _)| checked != column) {
                // Only a batch with a condition goes through Paxos.
                let statement =
                    if values.is_empty() { Statement::SetAlways } else { Statement::SetAtomic };
                batch.append_statement(self.prepared(table, statement).await?.clone());
                values.push(Box::new((value, bucket, row, column)));
            }
        }
        if values.is_empty() {
            return Ok(RowOutcome::Applied);
        }
        if writes.values().any(Option::is_none) {
            batch.set_consistency(Consistency::All);
        }
        let attempt = async || {
            let result = self.judge(table, self.session.batch(&batch, &values).await).await?;
            Ok(vec![outcome(update, &Answer::of(result)?)?])
        };
        Ok(self.timeout.retry_conditional(attempt).await?.remove(0))
    }
}

fn outcome(update: &RowUpdate<'_>, answer: &Answer) -> Result<RowOutcome> {
    if answer.is_applied()? {
        return Ok(RowOutcome::Applied);
    }
    let (columns, values) = (answer.column("column_name")?, answer.column("value")?);
    let actual = update.expected.iter().map(|&(column, _)| {
        let is_it =
            |name: &Option<CqlValue>| matches!(name, Some(CqlValue::Blob(name)) if name == column);
        let value = values.get(columns.iter().position(is_it)?)?;
        Some(Bytes::copy_from_slice(value.as_ref()?.as_blob()?))
    });
    Ok(RowOutcome::Refused(actual.collect()))
}

fn check_size(update: &RowUpdate<'_>) -> Result<()> {
    checked_writes(update)?;
    let cells = update.expected.iter().chain(&update.writes);
    let sizes =
        cells.map(|(column, value)| update.row.len() + column.len() + value.map_or(0, <[u8]>::len));
    if sizes.clone().count() <= MOST_CELLS && sizes.sum::<usize>() <= MAX_VALUE_BYTES {
        return Ok(());
    }
    Err(Error::InvalidArgument(format!(
        "a conditional write on Cassandra may hold {MOST_CELLS} cells and {MAX_VALUE_BYTES} bytes"
    )))
}

use scylla::statement::Consistency;
use stratal_kvs_api::{CellRead, MAX_NAME_BYTES, Result, Value};
use stratal_kvs_remote::{Key, Slice, Version};

use crate::cluster::{Answer, Cluster, concurrently};
use crate::table::{Statement, Table};

const CELLS_PER_QUERY: usize = 128;

/// A row, a column, an age and a value.
type Stored<'a> = (&'a [u8], &'a [u8], i64, &'a [u8]);

/// A read, its bucket, and its index in the call.
type Wanted<'a> = (CellRead<'a>, i64, usize);

impl Cluster {
    /// Asks in one query for the cells that share a bucket and a bound.
    pub(crate) async fn read(
        &self,
        table: &Table,
        reads: &[CellRead<'_>],
    ) -> Result<Vec<Option<Value>>> {
        let can_exist =
            |read: &CellRead<'_>| read.row.len().max(read.column.len()) <= MAX_NAME_BYTES;
        let placed = reads.iter().enumerate().filter(|(_, read)| can_exist(read));
        let mut wanted: Vec<_> =
            placed.map(|(index, read)| (*read, table.bucket(read.row), index)).collect();
        wanted
            .sort_unstable_by_key(|&(read, bucket, _)| (bucket, read.bound, read.row, read.column));
        let groups = wanted.chunk_by(|a, b| (a.1, a.0.bound) == (b.1, b.0.bound));
        let groups = groups.flat_map(|group| group.chunks(CELLS_PER_QUERY));
        let answers = concurrently(groups.map(|group| self.read_group(table, group))).await?;

        let mut found = vec![None; reads.len()];
        for (&(.., index), value) in wanted.iter().zip(answers.into_iter().flatten()) {
            found[index] = value;
        }
        Ok(found)
    }

    async fn read_group(&self, table: &Table, group: &[Wanted<'_>]) -> Result<Vec<Option<Value>>> {
        let mut found =
            if group.len() > 1 { self.read_together(table, group).await? } else { Vec::new() };
        let rest = group[found.len()..].iter();
        found.extend(concurrently(rest.map(|wanted| self.read_one(table, wanted))).await?);
        Ok(found)
    }

    /// CQL cannot ask for only the newest version of each of several cells. So this asks for a few
    /// versions a cell, and answers as many of the reads as those reach.
    async fn read_together(
        &self,
        table: &Table,
        group: &[Wanted<'_>],
    ) -> Result<Vec<Option<Value>>> {
        let (first, bucket, _) = group[0];
        let cells: Vec<_> = group.iter().map(|(read, ..)| (read.row, read.column)).collect();
        let limit = 3 * cells.len();
        let values = (bucket, &cells, Key::age_below(first.bound), limit as i32);
        let statement = self.prepared(table, Statement::ReadMany).await?;
        let query = async || self.session.execute_unpaged(statement, &values).await;
        let answer = Answer::of(self.retry(table, query).await?)?;
        let stored = answer.rows::<Stored<'_>>()?;

        let cut_at = stored.get(limit - 1).map(|&(row, column, ..)| (row, column));
        let reached = cells.iter().take_while(|&&cell| cut_at.is_none_or(|last| cell <= last));
        let newest = |&cell: &(&[u8], &[u8])| {
            let index = stored.partition_point(|&(row, column, ..)| (row, column) < cell);
            let &(row, column, age, value) = stored.get(index)?;
            ((row, column) == cell).then(|| Value::new(value, -age))
        };
        Ok(reached.map(newest).collect())
    }

    async fn read_one(
        &self,
        table: &Table,
        &(read, bucket, _): &Wanted<'_>,
    ) -> Result<Option<Value>> {
        let values = (bucket, read.row, read.column, Key::age_below(read.bound));
        let statement = self.prepared(table, Statement::ReadOne).await?;
        let query = async || self.session.execute_unpaged(statement, &values).await;
        let answer = Answer::of(self.retry(table, query).await?)?;
        Ok(answer.rows::<(i64, &[u8])>()?.pop().map(|(age, value)| Value::new(value, -age)))
    }

    pub(crate) async fn fetch(&self, table: &Table, slice: Slice<'_>) -> Result<Vec<Version>> {
        let Slice { partition, low, high, limit, .. } = slice;
        let direction = if slice.reverse { Statement::Backward } else { Statement::Forward };
        let mut statement = self.prepared(table, direction).await?.clone();
        if slice.all_replicas {
            statement.set_consistency(Consistency::All);
        }
        let values = (
            partition,
            &low.row,
            &low.column,
            low.age,
            &high.row,
            &high.column,
            high.age,
            limit as i32,
        );
        let query = async || self.session.execute_unpaged(&statement, &values).await;
        let answer = Answer::of(self.retry(table, query).await?)?;
        let stored = answer.rows::<Stored<'_>>()?.into_iter();
        Ok(stored.map(|(row, column, age, value)| Version::new(row, column, age, value)).collect())
    }
}

//! Conditional writes and counters, each in one round trip.

use stratal_kvs_api::{Bytes, Cell, Error, Result, RowOutcome, RowUpdate};
use stratal_kvs_remote::checked_writes;

use crate::connection::Query;
use crate::pool::Pool;
use crate::table::{Table, column_key, long_column};

/// An absent cell has no row to lock, so rows are locked by hash. The server's table of locks is
/// small, so there are few hashes; and they are taken in order, so that nothing deadlocks.
const LOCK_ROWS: &str = "
    SELECT pg_advisory_xact_lock(hashtext($1), stripe)
    FROM (SELECT DISTINCT hashtext(encode(row_name, 'hex')) & 255 AS stripe
          FROM unnest($2::bytea[]) AS row_name ORDER BY stripe) AS stripes";

const UPDATES_PER_STATEMENT: usize = 1024;

/// The index of an update, and a row, a column and its contents.
type State<'a> = (i32, &'a [u8], &'a [u8], Option<&'a [u8]>);

pub(crate) async fn update_rows(
    pool: &Pool,
    table: &Table,
    updates: &[RowUpdate<'_>],
) -> Result<Vec<RowOutcome>> {
    let writes = updates.iter().map(checked_writes).collect::<Result<Vec<_>>>()?;
    let mut outcomes = Vec::with_capacity(updates.len());
    let chunks = updates.chunks(UPDATES_PER_STATEMENT).zip(writes.chunks(UPDATES_PER_STATEMENT));
    for (updates, writes) in chunks {
        let (mut expected, mut written) = (Vec::new(), Vec::new());
        for (index, (update, writes)) in (0..).zip(updates.iter().zip(writes)) {
            expected
                .extend(update.expected.iter().map(|&(at, value)| (index, update.row, at, value)));
            written.extend(writes.iter().map(|(&at, &value)| (index, update.row, at, value)));
        }
        // The second statement takes its snapshot once the first has the locks.
        let lock = Query::new(LOCK_ROWS).bind(&table.relation).bind_each(updates, |each| each.row);
        let queries = [lock, check_and_write(table, &expected, &written)];
        let attempt = async || {
            let mut outcomes = vec![RowOutcome::Applied; updates.len()];
            let rows = pool.attempt(1, &queries).await?;
            for rows in rows.chunk_by(|a, b| a.get::<_, i32>(0) == b.get::<_, i32>(0)) {
                let actual =
                    rows.iter().map(|row| row.get::<_, Option<Vec<u8>>>(1).map(Bytes::from));
                outcomes[rows[0].get::<_, i32>(0) as usize] = RowOutcome::Refused(actual.collect());
            }
            Ok(outcomes)
        };
        outcomes.extend(pool.timeout.retry_conditional(attempt).await?);
    }
    Ok(outcomes)
}

/// Applies the updates whose expectations hold, and returns what the others found.
fn check_and_write<'a>(
    table: &'a Table,
    expected: &[State<'a>],
    written: &[State<'a>],
) -> Query<'a> {
    let (cells, key, long) = (&table.relation, column_key("name"), long_column("name"));
    let sql = format!(
        "WITH checked AS MATERIALIZED (
           SELECT id, place, contents, (SELECT value FROM {cells}
             WHERE row_name = of_row AND column_key = {key} AND age = 0) AS actual
           FROM unnest($1::int4[], $2::bytea[], $3::bytea[], $4::bytea[])
             WITH ORDINALITY AS expected (id, of_row, name, contents, place)),
         refused AS (SELECT ARRAY(SELECT id FROM checked WHERE contents IS DISTINCT FROM actual) AS ids),
         allowed AS (
           SELECT of_row, name, contents
           FROM refused, unnest($5::int4[], $6::bytea[], $7::bytea[], $8::bytea[])
             AS written (id, of_row, name, contents)
           WHERE id <> ALL (ids)),
         put AS (
           INSERT INTO {cells} SELECT 0, of_row, {key}, contents, {long}
           FROM allowed WHERE contents IS NOT NULL
           ON CONFLICT (row_name, column_key, age) DO UPDATE SET value = excluded.value),
         gone AS (
           DELETE FROM {cells} USING allowed
           WHERE contents IS NULL AND row_name = of_row AND column_key = {key} AND age = 0)
         SELECT id, actual FROM checked, refused WHERE id = ANY (ids) ORDER BY place"
    );
    [expected, written].into_iter().fold(Query::on(table, sql), |query, states| {
        query
            .bind_each(states, |state| state.0)
            .bind_each(states, |state| state.1)
            .bind_each(states, |state| state.2)
            .bind_each(states, |state| state.3)
    })
}

/// An increase whose answer is lost only leaves a gap, so it is safe to repeat.
pub(crate) async fn increase(pool: &Pool, table: &Table, cell: &Cell, amount: i64) -> Result<i64> {
    let sql = format!(
        "INSERT INTO {} AS cells VALUES (0, $1, $2, int8send($3))
         ON CONFLICT (row_name, column_key, age) DO UPDATE
         SET value = int8send(('x' || encode(cells.value, 'hex'))::bit(64)::int8 + $3)
         WHERE length(cells.value) = 8
         RETURNING ('x' || encode(value, 'hex'))::bit(64)::int8",
        table.relation
    );
    let query = Query::on(table, sql).bind(cell.row()).bind(cell.column()).bind(amount);
    pool.run(&[query]).await?.first().map(|row| row.get(0)).ok_or_else(|| {
        Error::InvalidArgument(format!("the counter in table {} holds something else", table.name))
    })
}

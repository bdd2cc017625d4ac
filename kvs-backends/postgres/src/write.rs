//! A batch as one transaction, with a statement for each run of puts or deletes.

use std::sync::Arc;

use stratal_kvs_api::{Entry, MAX_NAME_BYTES, Mutation, Mutations, NameRange, Result};
use stratal_kvs_remote::Key;

use crate::connection::Query;
use crate::pool::Pool;
use crate::table::{Table, column_key, long_column};

const STATEMENT_BYTES: usize = 4 << 20;

/// What a mutation weighs besides its names and value.
const FRAMING_BYTES: usize = 64;

/// A cell, and the lowest and highest age to delete.
type Delete<'a> = (&'a [u8], &'a [u8], i64, i64);

pub(crate) async fn apply(pool: &Pool, sections: &[(Arc<Table>, Mutations<'_>)]) -> Result<()> {
    let mut queries = Vec::new();
    let mut deletes_rows = false;
    for (table, mutations) in sections {
        let mut mutations = mutations.clone().peekable();
        while let Some(&first) = mutations.peek() {
            let (mut puts, mut deletes, mut bytes) = (Vec::new(), Vec::new(), 0);
            let is_alike = |next: &Mutation<'_>| {
                std::mem::discriminant(next) == std::mem::discriminant(&first)
            };
            while bytes < STATEMENT_BYTES
                && let Some(mutation) = mutations.next_if(is_alike)
            {
                bytes += FRAMING_BYTES;
                match mutation {
                    Mutation::Put(entry) => {
                        bytes += entry.row.len() + entry.column.len() + entry.value.len();
                        puts.push(entry);
                    }
                    Mutation::DeleteVersions { row, column, oldest, newest } => {
                        bytes += row.len() + column.len();
                        deletes.push((row, column, Key::age_of(newest), Key::age_of(oldest)));
                    }
                    Mutation::DeleteRows(rows) => {
                        deletes_rows = true;
                        queries.push(delete_rows(table, rows));
                    }
                }
            }
            queries.extend((!puts.is_empty()).then(|| put(table, puts)));
            queries.extend((!deletes.is_empty()).then(|| delete_versions(table, deletes)));
        }
    }
    // A range of rows can hold any amount.
    let timeouts = if deletes_rows { u32::MAX } else { queries.len() as u32 };
    pool.run_long(timeouts, &queries).await.map(drop)
}

fn put<'a>(table: &'a Table, mut puts: Vec<Entry<'a>>) -> Query<'a> {
    // In one order, so that two batches of the same versions do not deadlock.
    puts.sort_unstable_by_key(|entry| (entry.row, entry.column, -entry.timestamp));
    let sql = format!(
        "INSERT INTO {} SELECT age, row_name, {}, value, {}
         FROM unnest($1::bytea[], $2::bytea[], $3::int8[], $4::bytea[])
           AS put (row_name, column_name, age, value)
         ON CONFLICT DO NOTHING",
        table.relation,
        column_key("column_name"),
        long_column("column_name")
    );
    Query::on(table, sql)
        .bind_each(&puts, |entry| entry.row)
        .bind_each(&puts, |entry| entry.column)
        .bind_each(&puts, |entry| Key::age_of(entry.timestamp))
        .bind_each(&puts, |entry| entry.value)
}

fn delete_versions<'a>(table: &'a Table, mut deletes: Vec<Delete<'a>>) -> Query<'a> {
    deletes.sort_unstable();
    let sql = format!(
        "DELETE FROM {} AS cells
         USING unnest($1::bytea[], $2::bytea[], $3::int8[], $4::int8[])
           AS gone (row_name, column_name, lowest, highest)
         WHERE cells.row_name = gone.row_name AND column_key = {}
           AND age BETWEEN lowest AND highest",
        table.relation,
        column_key("column_name")
    );
    Query::on(table, sql)
        .bind_each(&deletes, |delete| delete.0)
        .bind_each(&deletes, |delete| delete.1)
        .bind_each(&deletes, |delete| delete.2)
        .bind_each(&deletes, |delete| delete.3)
}

fn delete_rows<'a>(table: &'a Table, rows: NameRange<'a>) -> Query<'a> {
    let end = if rows.end.is_empty() { &[u8::MAX; MAX_NAME_BYTES + 1] } else { rows.end };
    let sql = format!("DELETE FROM {} WHERE row_name >= $1 AND row_name < $2", table.relation);
    Query::on(table, sql).bind(rows.start).bind(end)
}

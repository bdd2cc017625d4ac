use stratal_kvs_api::{CellRead, Result, Value};
use stratal_kvs_remote::{Key, Slice, Version};

use crate::connection::Query;
use crate::pool::Pool;
use crate::table::{LONGEST_PLAIN_COLUMN, Table, column_key};

const READS_PER_STATEMENT: usize = 8192;

pub(crate) async fn cells(
    pool: &Pool,
    table: &Table,
    reads: &[CellRead<'_>],
) -> Result<Vec<Option<Value>>> {
    let sql = format!(
        "SELECT wanted.place, found.age, found.value
         FROM unnest($1::bytea[], $2::bytea[], $3::int8[])
           WITH ORDINALITY AS wanted (row_name, column_name, age, place),
         LATERAL (SELECT age, value FROM {}
           WHERE row_name = wanted.row_name AND column_key = {} AND age >= wanted.age
           ORDER BY age LIMIT 1) AS found",
        table.relation,
        column_key("wanted.column_name")
    );
    let mut found = vec![None; reads.len()];
    let chunks = reads.chunks(READS_PER_STATEMENT).zip(found.chunks_mut(READS_PER_STATEMENT));
    for (reads, found) in chunks {
        let query = Query::on(table, sql.clone())
            .bind_each(reads, |read| read.row)
            .bind_each(reads, |read| read.column)
            .bind_each(reads, |read| Key::age_below(read.bound));
        for row in pool.run(&[query]).await? {
            let (place, age): (i64, i64) = (row.get(0), row.get(1));
            found[place as usize - 1] = Some(Value::new(row.get::<_, &[u8]>(2), -age));
        }
    }
    Ok(found)
}

/// Reads in the order of the primary key, unless that meets a long column name. Those are out of
/// order there, so the server must then sort each row.
pub(crate) async fn slice(pool: &Pool, table: &Table, slice: Slice<'_>) -> Result<Vec<Version>> {
    let is_plain = |column: &[u8]| column.len() <= LONGEST_PLAIN_COLUMN;
    if is_plain(&slice.low.column) && is_plain(&slice.high.column) {
        let versions = ordered_by("column_key", pool, table, slice).await?;
        if versions.iter().all(|version| is_plain(version.entry().column)) {
            return Ok(versions);
        }
    }
    ordered_by("coalesce(long_column, column_key)", pool, table, slice).await
}

async fn ordered_by(
    column: &str,
    pool: &Pool,
    table: &Table,
    Slice { low, high, reverse, limit, .. }: Slice<'_>,
) -> Result<Vec<Version>> {
    // An index scan stops only at the first column of a comparison of rows.
    let range = if low.row == high.row {
        format!("row_name = $1 AND row_name = $4 AND ({column}, age) BETWEEN ($2, $3) AND ($5, $6)")
    } else {
        format!("(row_name, {column}, age) BETWEEN ($1, $2, $3) AND ($4, $5, $6)")
    };
    let way = if reverse { "DESC" } else { "ASC" };
    let sql = format!(
        "SELECT row_name, {column}, age, value FROM {} WHERE {range}
         ORDER BY row_name {way}, {column} {way}, age {way} LIMIT $7",
        table.relation
    );
    let query = Query::on(table, sql).bind(&low.row).bind(&low.column).bind(low.age);
    let query = query.bind(&high.row).bind(&high.column).bind(high.age).bind(limit as i64);
    let rows = pool.run(&[query]).await?;
    Ok(rows
        .iter()
        .map(|row| Version::new(row.get(0), row.get(1), row.get(2), row.get(3)))
        .collect())
}

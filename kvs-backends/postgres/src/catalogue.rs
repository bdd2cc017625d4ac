//! The table `stratal_tables`, which maps each name to a generated one.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use stratal_kvs_api::{Bytes, Error, Result, TableRef};
use stratal_kvs_remote::ServerUrl;

use crate::connection::Query;
use crate::pool::Pool;
use crate::table::{DEFINITION, Table};

/// The catalogue's comment.
const FORMAT: &str = "Stratal store, format 1";

/// Makes changes to one schema's tables take turns. Rows are locked by two keys, so never by this.
const TAKE_TURN: &str =
    "SELECT pg_advisory_xact_lock(hashtextextended(current_setting('search_path'), 0))";

/// Checks the store's format, after creating the store if that is wanted.
pub(crate) async fn open(pool: &Pool, url: &ServerUrl, schema: &str, create: bool) -> Result<()> {
    let mut found = stored_format(pool).await?;
    if found.is_none() && create {
        // Asking first spares a user who was given a schema the right to create one.
        let definition = format!(
            "DO $$ BEGIN
               IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = '{schema}') THEN
                 CREATE SCHEMA \"{schema}\";
               END IF;
               CREATE TABLE IF NOT EXISTS \"{schema}\".stratal_tables
                 (name text PRIMARY KEY, relation text NOT NULL UNIQUE, metadata bytea NOT NULL);
               COMMENT ON TABLE \"{schema}\".stratal_tables IS '{FORMAT}';
             END $$"
        );
        pool.run(&[Query::new(TAKE_TURN), Query::new(definition)]).await?;
        found = stored_format(pool).await?;
    }
    match found {
        Some(format) if format == FORMAT => Ok(()),
        Some(other) => Err(Error::backend(format!("{url} holds {other:?}, not {FORMAT:?}"))),
        None => Err(Error::StoreNotFound(format!("{url}?schema={schema}"))),
    }
}

pub(crate) const STORED_FORMAT: &str = "
    SELECT coalesce(obj_description(catalogue, 'pg_class'), '')
    FROM to_regclass('stratal_tables') AS catalogue WHERE catalogue IS NOT NULL";

async fn stored_format(pool: &Pool) -> Result<Option<String>> {
    Ok(pool.run(&[Query::new(STORED_FORMAT)]).await?.first().map(|row| row.get(0)))
}

pub(crate) async fn find(pool: &Pool, name: &TableRef) -> Result<Option<Table>> {
    let query =
        Query::new("SELECT relation FROM stratal_tables WHERE name = $1").bind(name.as_str());
    let Some(row) = pool.run(&[query]).await?.pop() else { return Ok(None) };
    let relation: String = row.get(0);
    ServerUrl::check_identifier("table", &relation)
        .map_err(|_| Error::backend(format!("the catalogue's entry for {name} is damaged")))?;
    Ok(Some(Table { name: name.clone(), relation }))
}

pub(crate) async fn list(pool: &Pool) -> Result<BTreeMap<TableRef, Bytes>> {
    let rows = pool.run(&[Query::new("SELECT name, metadata FROM stratal_tables")]).await?;
    let entries = rows.iter().map(|row| (row.get::<_, &str>(0), row.get::<_, Vec<u8>>(1)));
    entries.map(|(name, metadata)| Ok((name.parse()?, metadata.into()))).collect()
}

pub(crate) async fn create(pool: &Pool, name: &TableRef, metadata: &[u8]) -> Result<()> {
    if find(pool, name).await?.is_some() {
        return Ok(());
    }
    let relation = format!("cells_{:016x}", RandomState::new().hash_one(name));
    let entry = Query::new("INSERT INTO stratal_tables VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
    let entry = entry.bind(name.as_str()).bind(&relation).bind(metadata);
    let definition = Query::new(format!(
        "DO $$ BEGIN
           IF EXISTS (SELECT FROM stratal_tables WHERE relation = '{relation}') THEN
             CREATE TABLE IF NOT EXISTS {relation} {DEFINITION};
           END IF;
         END $$"
    ));
    pool.run(&[Query::new(TAKE_TURN), entry, definition]).await.map(drop)
}

pub(crate) async fn put_metadata(pool: &Pool, table: &Table, metadata: &[u8]) -> Result<()> {
    let query =
        Query::new("UPDATE stratal_tables SET metadata = $1 WHERE relation = $2 RETURNING 1");
    let changed = pool.run(&[query.bind(metadata).bind(&table.relation)]).await?;
    changed.first().map(drop).ok_or_else(|| Error::TableNotFound(table.name.clone()))
}

pub(crate) async fn remove(pool: &Pool, name: &TableRef) -> Result<()> {
    let Some(Table { relation, .. }) = find(pool, name).await? else { return Ok(()) };
    let entry = Query::new("DELETE FROM stratal_tables WHERE relation = $1").bind(&relation);
    let cells = Query::new(format!("DROP TABLE IF EXISTS {relation}"));
    pool.run(&[Query::new(TAKE_TURN), entry, cells]).await.map(drop)
}

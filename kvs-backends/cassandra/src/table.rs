//! How a table's cells are laid out, and the statements on them.

use std::collections::HashMap;

use parking_lot::Mutex;
use scylla::statement::prepared::PreparedStatement;
use stratal_kvs_api::TableRef;
use tokio::sync::OnceCell;
use uuid::Uuid;
use xxhash_rust::xxh3::xxh3_64;

use crate::counter::Sighting;

/// How long tombstones are kept. Cassandra's ten days allow for a replica that missed a delete, and
/// here a delete reaches all replicas or fails. Reads abort over too many tombstones, so they should
/// go soon; but hints live no longer than they do, and should outlast a node's restart.
pub(crate) const TOMBSTONE_SECONDS: u32 = 600;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Statement {
    Put,
    Delete,
    ReadOne,
    ReadMany,
    Forward,
    Backward,
    SetAtomic,
    SetIfEqual,
    SetAlways,
    SetIfAtMost,
}

/// A table, and the CQL table that holds it.
#[derive(Debug)]
pub struct Table {
    pub(crate) name: TableRef,
    /// Never used for another table, so that a client cannot write to one that replaced this.
    pub(crate) id: Uuid,
    /// With its keyspace, and quoted.
    pub(crate) cql_name: String,
    /// How many partitions the rows are hashed into. Without a number, each row has its own.
    pub(crate) buckets: Option<u64>,
    pub(crate) prepared: [OnceCell<PreparedStatement>; Statement::SetIfAtMost as usize + 1],
    pub(crate) counters: Mutex<HashMap<Vec<u8>, Sighting>>,
}

impl Table {
    pub(crate) fn new(keyspace: &str, name: TableRef, id: Uuid, buckets: Option<u64>) -> Self {
        // Of a CQL name's 48 characters, the id leaves 15 that tell an operator which table it is.
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
        let hint: String = name.as_str().chars().take(15).map(plain).collect();
        let cql_name = format!("\"{keyspace}\".\"{hint}_{}\"", id.simple());
        let (prepared, counters) = Default::default();
        Self { name, id, cql_name, buckets, prepared, counters }
    }

    pub(crate) fn bucket(&self, row: &[u8]) -> i64 {
        let hash = xxh3_64(row);
        self.buckets.map_or(hash, |buckets| hash % buckets).cast_signed()
    }

    /// With the id given, creating the table through two nodes at once makes one table, not two.
    pub(crate) fn definition(&self) -> String {
        format!(
            "CREATE TABLE IF NOT EXISTS {} (
               bucket bigint, row_name blob, column_name blob, age bigint, value blob, never_set boolean,
               PRIMARY KEY (bucket, row_name, column_name, age))
             WITH ID = {} AND gc_grace_seconds = {TOMBSTONE_SECONDS}",
            self.cql_name, self.id
        )
    }

    pub(crate) fn cql(&self, statement: Statement) -> String {
        const CELL: &str = "bucket = ? AND row_name = ? AND column_name = ?";
        let table = &self.cql_name;
        let select = format!("SELECT row_name, column_name, age, value FROM {table} WHERE");
        let slice = format!(
            "{select} bucket = ? AND (row_name, column_name, age) >= (?, ?, ?)
             AND (row_name, column_name, age) <= (?, ?, ?)"
        );
        let set_atomic = format!("UPDATE {table} SET value = ? WHERE {CELL} AND age = 0");
        match statement {
            Statement::Put => {
                format!("UPDATE {table} USING TIMESTAMP ? SET value = ? WHERE {CELL} AND age = ?")
            }
            Statement::Delete => format!(
                "DELETE FROM {table} USING TIMESTAMP ? WHERE {CELL} AND age >= ? AND age <= ?"
            ),
            Statement::ReadOne => {
                format!("SELECT age, value FROM {table} WHERE {CELL} AND age >= ? LIMIT 1")
            }
            Statement::ReadMany => {
                format!("{select} bucket = ? AND (row_name, column_name) IN ? AND age >= ? LIMIT ?")
            }
            Statement::Forward => format!("{slice} LIMIT ?"),
            Statement::Backward => {
                format!("{slice} ORDER BY row_name DESC, column_name DESC, age DESC LIMIT ?")
            }
            Statement::SetAtomic => set_atomic,
            Statement::SetIfEqual => format!("{set_atomic} IF value = ?"),
            Statement::SetAlways => format!("{set_atomic} IF never_set = null"),
            Statement::SetIfAtMost => format!("{set_atomic} IF value <= ?"),
        }
    }
}

//! How a table's cells are laid out.
//!
//! A B-tree entry holds about 2,700 bytes, which is less than two names of 1,500. So the primary key
//! has `column_key`: a column name of up to 1,024 bytes as it is, and otherwise its first 1,024 bytes
//! and its SHA-256. Such a name is kept whole in `long_column`.

use stratal_kvs_api::TableRef;

pub(crate) const LONGEST_PLAIN_COLUMN: usize = 1024;

pub(crate) const DEFINITION: &str = "(
    age int8 NOT NULL, row_name bytea NOT NULL, column_key bytea NOT NULL,
    value bytea NOT NULL, long_column bytea,
    PRIMARY KEY (row_name, column_key, age))";

/// A table, and the generated name under which PostgreSQL knows it.
#[derive(Debug)]
pub struct Table {
    pub(crate) name: TableRef,
    /// Never used for another table, so that a client cannot write to one that replaced this.
    pub(crate) relation: String,
}

/// The SQL for the `column_key` of the column name in the expression `name`.
pub(crate) fn column_key(name: &str) -> String {
    format!(
        "CASE WHEN length({name}) <= {LONGEST_PLAIN_COLUMN} THEN {name}
         ELSE substr({name}, 1, {LONGEST_PLAIN_COLUMN}) || sha256({name}) END"
    )
}

/// The SQL for the `long_column` of the column name in the expression `name`.
pub(crate) fn long_column(name: &str) -> String {
    format!("CASE WHEN length({name}) > {LONGEST_PLAIN_COLUMN} THEN {name} END")
}

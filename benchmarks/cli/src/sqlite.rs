//! The same work in the `sqlite3` shell.

use std::path::Path;
use std::process::Command;

use harness::flights::StringRecord;

use crate::{INDEXES, KEY};

const SETTINGS: &str = "PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=WAL; \
    PRAGMA synchronous=FULL; PRAGMA wal_autocheckpoint=16000; PRAGMA cache_size=-262144;";
const TEXT_COLUMNS: [&str; 5] = ["carrier", "tailnum", "origin", "dest", "time_hour"];
/// The columns of numbers that have `NA` in them.
const NULLABLE: [&str; 5] = ["dep_time", "dep_delay", "arr_time", "arr_delay", "air_time"];

/// One transaction, with the indexes built last, which is the shell's fastest way. It is told the
/// types and where the nulls are, which `stratal` has to find out.
pub(crate) fn import(store: &Path, file: &Path, header: &StringRecord, layout: &str) -> Command {
    let typed =
        |name| format!("{name} {}", if TEXT_COLUMNS.contains(&name) { "TEXT" } else { "INTEGER" });
    let columns = header.iter().map(typed).collect::<Vec<_>>().join(", ");
    let nulls = NULLABLE.map(|name| format!("{name} = nullif({name}, 'NA')")).join(", ");
    let has_null = NULLABLE.map(|name| format!("{name} = 'NA'")).join(" OR ");

    let mut command = shell(store);
    command.args([SETTINGS, "BEGIN"]);
    command.arg(format!("CREATE TABLE flights ({columns}, PRIMARY KEY ({KEY})) {layout}"));
    command.arg(format!(".import --csv --skip 1 '{}' flights", file.display()));
    command.arg(format!("UPDATE flights SET {nulls} WHERE {has_null}"));
    for (number, columns) in INDEXES.iter().enumerate() {
        command.arg(format!("CREATE INDEX index_{number} ON flights ({columns})"));
    }
    command.arg("COMMIT");
    command
}

pub(crate) fn query(store: &Path, condition: &str) -> Command {
    let mut command = shell(store);
    command.args(["-csv", "-header"]);
    command.arg(format!("SELECT * FROM flights WHERE {condition}"));
    command
}

fn shell(store: &Path) -> Command {
    let mut command = Command::new("sqlite3");
    command.arg("-bail").arg(store);
    command
}

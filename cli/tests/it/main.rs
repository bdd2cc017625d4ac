//! Runs the `stratal` command as a user would.

mod files;
mod import_json;
mod import_proto;
mod import_refusals;
mod import_tables;
mod import_updates;
mod maintenance;
mod publish;
mod query;
mod shell;

use std::sync::Arc;

use stratal_record_layer::transactions::kvs::{MemoryStore, TableRouter};
use stratal_record_layer::{Database, conformance};

#[test]
fn the_suite_passes_in_memory() {
    conformance::run(&Database::in_memory());
}

#[test]
fn the_suite_passes_under_the_shared_protocol() {
    // A router offers no exclusive commits.
    let backend = TableRouter::new(Arc::new(MemoryStore::new()));
    conformance::run(&Database::new(Arc::new(backend)).unwrap());
}

#[test]
#[cfg(feature = "embedded")]
fn the_suite_passes_in_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    conformance::run(&Database::open(folder.path()).unwrap());
}

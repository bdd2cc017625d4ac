//! The contract, with the data in memory and with it in many small files.

use stratal_kvs_api::conformance::Fixture;
use stratal_kvs_api::conformance_tests;
use stratal_kvs_embedded::{EmbeddedOptions, EmbeddedStore};
use stratal_vfs::sim::SimDisk;

use crate::support::{DIR, tiny};

mod with_defaults {
    use super::*;

    conformance_tests!({
        let dir = tempfile::tempdir().expect("a temporary folder");
        Fixture::durable(move || EmbeddedStore::open(&dir, EmbeddedOptions::default()))
    });
}

mod with_tiny_files {
    use super::*;

    conformance_tests!({
        let options = EmbeddedOptions {
            memory_budget_bytes: 4 << 10,
            background_threads: 3,
            ..tiny(&SimDisk::new(0))
        };
        Fixture::durable(move || EmbeddedStore::open(DIR, options.clone()))
    });
}

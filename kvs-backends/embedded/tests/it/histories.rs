//! Random histories, judged by the memory store.

use fastrand::Rng;
use stratal_kvs_api::conformance::Workload;
use stratal_kvs_api::{Capabilities, Error, KeyValueService, MemoryStore, Result};
use stratal_kvs_embedded::{EmbeddedOptions, EmbeddedStore};
use stratal_vfs::sim::SimDisk;

use crate::support::{DIR, random_options};

#[test]
fn all_operations_equal_the_memory_store_under_many_options() -> Result<()> {
    for seed in 0..40 {
        let (disk, model, mut random) =
            (SimDisk::new(seed), MemoryStore::new(), Rng::with_seed(seed));
        let open = |random: &mut Rng| {
            let background_threads = [0, 0, 1, 3][random.usize(..4)];
            let options = EmbeddedOptions { background_threads, ..random_options(random, &disk) };
            EmbeddedStore::open(DIR, options)
        };
        let mut workload = Workload::new(seed, "t", Capabilities::default())?.with_overwrites();
        let mut store = open(&mut random)?;
        for step in 0..600 {
            let operation = workload.next_operation();
            let (answer, expected) = (operation.apply(&store)?, operation.apply(&model)?);
            assert_eq!(answer, expected, "seed {seed}, step {step}: {operation:?}");
            match random.u8(..200) {
                0..6 => store.flush()?,
                6 => store.settle()?,
                7 => match store.compact(&workload.tables()[random.usize(..3)], false) {
                    Err(Error::TableNotFound(_)) => {}
                    compacted => compacted?,
                },
                8..10 => {
                    store.close()?;
                    store = open(&mut random)?;
                }
                _ => continue,
            }
            assert_eq!(workload.contents(&store)?, workload.contents(&model)?, "seed {seed}");
        }
    }
    Ok(())
}

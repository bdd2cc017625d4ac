//! Random histories, judged by the memory store.

use super::Workload;
use super::fixture::Subject;
use crate::{MemoryStore, Result};

pub fn random_histories_equal_the_memory_store(s: &mut Subject) -> Result<()> {
    for seed in 0..4 {
        let model = MemoryStore::new();
        let mut workload = Workload::new(seed, s.table.namespace(), s.capabilities())?;
        for step in 0..400 {
            let operation = workload.next_operation();
            let (answer, expected) = (operation.apply(&**s)?, operation.apply(&model)?);
            assert_eq!(answer, expected, "seed {seed}, step {step}: {operation:?}");
        }
        s.restart()?;
        assert_eq!(workload.contents(&**s)?, workload.contents(&model)?, "seed {seed}");
        s.drop_tables(&workload.tables().each_ref())?;
    }
    Ok(())
}

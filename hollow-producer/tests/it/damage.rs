use stratal_hollow_producer::*;

use crate::fixture::*;
use crate::histories::random_film;

fn films(checksums: bool) -> Result<std::sync::Arc<MemoryStore>> {
    let (store, random) = (MemoryStore::new(), &mut fastrand::Rng::with_seed(1));
    let model = Model::new().with_type::<crate::histories::Film>().with_shards("Film", 2);
    let producer = counting()
        .store(store.clone())
        .model(model)
        .checksums(checksums)
        .states_between_snapshots(9)
        .build()?;
    for _ in 0..2 {
        publish(&producer, &[random_film(random, 1), random_film(random, 2)])?;
    }
    Ok(store)
}

/// Loads the store once for each of the damaged forms of each blob.
fn for_each_damage(
    store: &std::sync::Arc<MemoryStore>,
    check: impl Fn(Result<std::sync::Arc<State>>),
) {
    for name in ["snapshot-1", "delta-1-2"] {
        let mut good = read(&**store, name);
        // The middle of a snapshot is mostly the zeros of its sets of ordinals.
        let telling = |at: &usize| good[at.saturating_sub(8)..=*at].iter().any(|&byte| byte != 0);
        for at in (0..good.len()).filter(telling) {
            let mut flipped = good.clone();
            flipped[at] ^= 1 << (at % 8);
            for damaged in [flipped, good[..at].to_vec()] {
                write(&**store, name, damaged);
                check(inspect::load(store.clone(), None));
            }
        }
        good.push(0);
        write(&**store, name, good.clone());
        assert_fails!(inspect::load(store.clone(), None), Error::Corrupt { .. }, "after its end");
        good.pop();
        write(&**store, name, good);
    }
}

#[test]
fn every_flipped_or_cut_blob_is_refused() -> Result<()> {
    for_each_damage(&films(true)?, |result| {
        assert_fails!(result, Error::Corrupt { .. }, "cannot be used")
    });
    Ok(())
}

#[test]
fn without_checksums_damage_never_panics() -> Result<()> {
    let store = films(false)?;
    assert_fails!(
        consumer(&store).require_checksums(true).build()?.refresh(),
        Error::Corrupt { .. },
        "no checksum"
    );
    for_each_damage(&store, |result| match result {
        Ok(state) => inspect::dump(&state, None, std::io::sink()).unwrap(),
        Err(error) => assert!(matches!(error, Error::Corrupt { .. }), "{error}"),
    });
    Ok(())
}

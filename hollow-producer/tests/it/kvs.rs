use std::sync::Arc;

use stratal_hollow_producer::*;

use crate::fixture::*;

#[test]
fn a_deposed_producer_cannot_announce() -> Result<()> {
    let (store, service) = (MemoryStore::new(), Arc::new(stratal_kvs_api::MemoryStore::default()));
    let announcer = || KvsAnnouncer::new(service.clone(), "movies");
    // The old producer asks a local switch, as if it had been paused after its last look at the lock.
    let (old_lock, new_lock) = (announcer()?, announcer()?);
    let old = builder(&store).announcer(old_lock.clone()).build()?;
    let new =
        builder(&store).announcer(new_lock.clone()).primary_switch(new_lock.clone()).build()?;
    let consumer = consumer(&store).watcher(announcer()?).double_snapshots(false).build()?;
    old_lock.set_primary(true)?;
    publish_ids(&old, [1])?;
    consumer.refresh()?;
    assert_eq!(publish_ids(&new, [2])?, Outcome::NotPrimary(None));

    let raced = old.run_cycle(|cycle| {
        new.set_primary(true).and_then(|_| cycle.add(&movie(7, "late")).map(drop))
    });
    assert_fails!(raced, Error::Deposed(_), "primary");
    assert_eq!(names(&*store), ["header-1", "snapshot-1"]);
    old_lock.set_primary(false)?;
    assert!(new.is_primary()? && !old_lock.is_primary()?, "only the holder can release the lock");

    publish_ids(&new, [2])?;
    assert_eq!(ids(&*consumer.refresh()?), [2]);
    assert_fails!(
        new_lock.announce(Some(Version(1)), Version(9), &HeaderTags::default()),
        Error::Deposed(_),
        "is 2, not 1"
    );
    assert_eq!(KvsAnnouncer::new(service.clone(), "other")?.announced()?, None);
    Ok(())
}

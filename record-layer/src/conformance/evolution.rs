//! Clients with different schemas on one store.

use super::shop::*;
use super::{Site, assert_fails};
use crate::{Error, Index, OpenMode, RecordContext, Result, field};

pub(super) fn a_client_with_an_old_schema_is_stale(site: &Site<'_>) -> Result<()> {
    let old = site.builder(unindexed().build()?);
    let (checked, unchecked) =
        (old.open(site.db)?, old.clone().mode(OpenMode::Lazy).open(site.db)?);
    let in_flight = site.db.begin()?;
    checked.within(&in_flight)?.save(&user(1, 2, 2))?;
    site.open(indexed())?.save(&user(1, 1, 1))?;

    assert!(in_flight.commit().is_err_and(|error| error.is_retryable()));
    assert_fails!(checked.load::<User>((1, 1)), Error::StaleSchema(_));
    assert_eq!(unchecked.load((1, 1))?, Some(user(1, 1, 1)));
    assert_fails!(unchecked.save(&user(1, 3, 3)), Error::StaleSchema(_));
    for mode in [OpenMode::CreateOrOpen, OpenMode::Open] {
        assert_fails!(old.clone().mode(mode).open(site.db), Error::StaleSchema(_));
    }
    for mode in [OpenMode::Unchecked, OpenMode::Lazy] {
        let store = old.clone().mode(mode).open(site.db)?;
        assert_eq!(store.list::<User>(field("score").ge(0))?, [user(1, 1, 1)]);
        assert_fails!(store.save(&user(1, 3, 3)), Error::StaleSchema(_));
    }
    assert_consistent(&checked.reopen()?)
}

pub(super) fn indexes_are_removed_and_changed_by_declaration(site: &Site<'_>) -> Result<()> {
    let with = |key, version| {
        site.open(unindexed().index("User", Index::value("i", key).version(version)))
    };
    with("score", 1)?.save(&user(1, 1, 1))?;
    assert_fails!(with("email", 1), Error::IncompatibleSchema(_));
    assert_eq!(with("email", 2)?.count::<User>(field("email").is_null())?, 1);
    assert_fails!(with("score", 1), Error::StaleSchema(_));

    let without = site.open(unindexed().former_index("i"))?;
    assert!(without.schema().indexes().is_empty());
    without.save(&user(1, 1, 2))?;
    assert_fails!(with("email", 2), Error::StaleSchema(_));
    assert_consistent(&with("score", 3)?)
}

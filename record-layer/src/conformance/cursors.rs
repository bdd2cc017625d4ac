//! Limits, continuations and long scans.

use std::time::Duration;

use super::shop::*;
use super::{Site, assert_fails};
use crate::{
    Continuation, Error, Page, Query, RecordContext, RecordStore, Result, ScanOptions, ScanType,
    StopReason, TupleRange, field,
};

/// Each finds the users 0 to 9, in order, by another kind of plan.
const QUERIES: [&str; 5] = [
    "SELECT * FROM User WHERE id < 10",
    "SELECT * FROM User WHERE score >= 0 AND id < 10",
    "SELECT * FROM User WHERE ANY tags >= 't' AND id < 10",
    "SELECT * FROM User WHERE (score < 5 OR email >= 'e03') AND id < 10",
    "SELECT * FROM User WHERE id < 10 ORDER BY home.zip DESC",
];

fn open(site: &Site<'_>) -> Result<RecordStore> {
    let store = site.open(indexed())?;
    let numbered = |id: u64| User {
        email: Some(format!("e{id:02}")),
        home: Some(place("", -(id as i32))),
        tags: vec![format!("t{id:02}"), format!("t{:02}", id + 1)],
        ..user(id as i64 / 10, id, id as i32)
    };
    store.save_all(&(0..13).map(numbered).collect::<Vec<_>>()).map(|()| store)
}

fn page(store: &RecordStore, query: &str, options: &ScanOptions) -> Result<Page<User>> {
    store.read(|tx| tx.of()?.query(query.parse::<Query>()?.options(options.clone()))?.page())
}

pub(super) fn skip_and_limit_agree_on_every_path(site: &Site<'_>) -> Result<()> {
    let (store, range) = (open(site)?, TupleRange::all_of(0));
    for (reverse, expected) in [(false, [2, 3]), (true, [7, 6])] {
        let options = ScanOptions::default().skip(2).limit(2).reverse(reverse);
        let long = options.clone().scanned_record_limit(1);
        for query in QUERIES {
            let found = page(&store, query, &options)?;
            assert_eq!(found.stop_reason, StopReason::ReturnLimit);
            assert_eq!(ids(found.items), expected, "{query}");
            let found = store.long_query(query.parse::<Query>()?.options(long.clone()))?;
            assert_eq!(ids(found.collect::<Result<Vec<_>>>()?), expected, "{query}");
        }
        assert_eq!(ids(store.read(|tx| tx.of()?.scan(&range, &options)?.page())?.items), expected);
        let found = store.long_scan(range.clone(), long.clone());
        assert_eq!(ids(found.collect::<Result<Vec<_>>>()?), expected);
        let scores = TupleRange::between((), 0, 10);
        let entries = store.long_scan_index("by_score", ScanType::ByValue, scores, long);
        let keys = entries.map(|entry| Ok(entry?.key)).collect::<Result<Vec<_>>>()?;
        assert_eq!(keys, expected.map(crate::Tuple::from));
    }
    Ok(())
}

pub(super) fn every_scan_limit_resumes_rightly(site: &Site<'_>) -> Result<()> {
    let (store, all) = (open(site)?, ScanOptions::default().skip(1));
    let by_records =
        (1..5).map(|n| (all.clone().scanned_record_limit(n), StopReason::ScannedRecordLimit));
    let limits = by_records.chain([
        (all.clone().limit(3), StopReason::ReturnLimit),
        (all.clone().scanned_byte_limit(100), StopReason::ScannedByteLimit),
        (all.clone().time_limit(Duration::ZERO), StopReason::TimeLimit),
    ]);
    for (options, reason) in limits {
        for query in QUERIES {
            let (mut found, mut options) = (Vec::new(), options.clone());
            while !options.after.as_ref().is_some_and(Continuation::is_end) {
                let page = page(&store, query, &options)?;
                let is_end = page.continuation.is_end();
                assert_eq!(page.stop_reason, if is_end { StopReason::Exhausted } else { reason });
                found.extend(ids(page.items));
                options.after = Some(page.continuation.to_string().parse()?);
            }
            assert_eq!(found, Vec::from_iter(1..10), "{query} {options:?}");
            assert_eq!(page(&store, query, &options)?.items, []);
        }
    }
    let strict = ScanOptions::default().fail_on_scan_limit(true);
    assert_fails!(
        page(&store, QUERIES[0], &strict.clone().scanned_record_limit(12)),
        Error::ScanLimitReached(_)
    );
    assert_eq!(page(&store, QUERIES[0], &strict.scanned_record_limit(13))?.items.len(), 10);
    Ok(())
}

pub(super) fn a_continuation_fits_only_its_own_scan(site: &Site<'_>) -> Result<()> {
    let (store, first) = (open(site)?, ScanOptions::default().limit(2));
    let continuations =
        QUERIES.map(|query| page(&store, query, &first).map(|page| page.continuation));
    store.delete::<User>((0, 1))?;
    let other_handle = site.open(indexed())?;
    for (own, continuation) in QUERIES.into_iter().zip(continuations) {
        let next = first.clone().after(continuation?);
        assert_eq!(ids(page(&other_handle, own, &next)?.items), [2, 3], "{own}");
        assert_fails!(
            page(&store, own, &next.clone().reverse(true)),
            Error::InvalidContinuation(_)
        );
        let others = QUERIES.into_iter().filter(|&query| query != own).map(String::from);
        for other in others.chain([own.replace("10", "11")]) {
            assert_fails!(page(&store, &other, &next), Error::InvalidContinuation(_));
        }
        let bytes = next.after.expect("it was set").to_bytes();
        for bit in 0..bytes.len() * 8 {
            let mut damaged = bytes.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert_fails!(Continuation::from_bytes(&damaged), Error::InvalidContinuation(_));
        }
    }
    Ok(())
}

pub(super) fn long_scans_see_untouched_records_once(site: &Site<'_>) -> Result<()> {
    let store = open(site)?;
    let query = Query::from(field("score").ge(0));
    let options = ScanOptions::default().scanned_record_limit(2);
    let mut seen = Vec::new();
    for found in store.long_query::<User>(query.clone().options(options))? {
        let found = found?;
        store.delete::<User>((found.account, found.id))?;
        store.save(&user(5, found.id, -1))?;
        seen.push(found.id);
    }
    assert_eq!(seen, Vec::from_iter(0..13));
    let mut all = store.long_query::<User>(Query::new())?;
    let stopped_early =
        all.try_fold(0, |sum, user| Some(sum + user.ok()?.id).filter(|&sum| sum < 6));
    assert_eq!((stopped_early, all.count()), (None, 9));
    Ok(())
}

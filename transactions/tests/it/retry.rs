use std::time::Duration;

use stratal_transactions::{Database, Error, Result, RetryOptions};

/// Runs a function that loses to another writer so many times, and counts its runs.
fn losing(retry: RetryOptions, losses: u32) -> (Result<()>, u32) {
    let (db, mut runs) = (Database::in_memory(), 0);
    let table = db.table("t").unwrap();
    let outcome = db.with_retry(retry).run(|tx| {
        runs += 1;
        if runs <= losses {
            db.run(|rival| rival.put(&table, "k", "rival"))?;
        }
        tx.put(&table, "k", "ours")
    });
    let is_ours = db.read(|tx| tx.get(&table, "k")).unwrap().as_deref() == Some(b"ours");
    assert_eq!(outcome.is_ok(), is_ours);
    (outcome, runs)
}

#[test]
fn a_conflict_is_retried_until_the_attempts_are_used_up() {
    let retry = RetryOptions { max_attempts: 3, ..RetryOptions::default() };
    assert!(matches!(losing(retry, 2), (Ok(()), 3)));
    assert!(matches!(losing(retry, 3), (Err(Error::Conflict { .. }), 3)));
}

#[test]
fn nothing_commits_after_the_timeout() {
    let (max_attempts, timeout) = (u32::MAX, Some(Duration::from_millis(30)));
    let retry = RetryOptions { max_attempts, timeout, ..RetryOptions::default() };
    assert!(matches!(losing(retry, u32::MAX).0, Err(Error::TimedOut(_))));
}

#[test]
fn the_callers_own_error_is_not_retried_and_commits_nothing() -> Result<()> {
    let (db, mut runs) = (Database::in_memory(), 0);
    let table = db.table("t")?;
    let outcome = db.try_run(|tx| {
        runs += 1;
        tx.put(&table, "k", "")?;
        Err::<(), Box<dyn std::error::Error>>("no".into())
    });
    assert_eq!((outcome.unwrap_err().to_string(), runs), ("no".into(), 1));
    assert_eq!(db.begin_read()?.get(&table, "k")?, None);
    Ok(())
}

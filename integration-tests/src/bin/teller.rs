//! A client process of the three-node test: `teller URL NAME` makes bank transfers until it is killed.
//!
//! An account is `BALANCE VERSION`. A transfer reads three, moves 7 from the first to the second, and
//! records under its id what it read. The teller prints `committing`, then `committed ID` or `failed`.

use std::hash::{BuildHasher, RandomState};

use stratal_transactions::{Database, Table};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let [_, url, name] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: teller URL NAME".into());
    };
    let db = Database::open(url)?;
    let (accounts, ledger) = (db.table("accounts")?, db.table("ledger")?);
    for number in 0.. {
        let id = format!("{name}-{number}");
        match transfer(&db, &accounts, &ledger, &id) {
            Ok(()) => println!("committed {id}"),
            Err(error) => println!("failed {error}"),
        }
    }
    Ok(())
}

fn transfer(db: &Database, accounts: &Table, ledger: &Table, id: &str) -> Result<()> {
    let tx = db.begin()?;
    let mut all = tx
        .reader(stratal_transactions::Isolation::Snapshot)
        .scan(accounts, .., false)?
        .collect::<std::result::Result<Vec<_>, _>>()?;
    let total: i64 = all.iter().map(|(_, state)| numbers(state)[0]).sum();
    if total != 0 {
        println!("wrong total {total}");
    }
    let shuffle = RandomState::new();
    all.sort_by_key(|(account, _)| shuffle.hash_one(account));

    let mut seen = Vec::new();
    for ((account, _), change) in all.iter().zip([Some(-7), Some(7), None]) {
        let [balance, version] = numbers(&tx.get(accounts, account)?.ok_or("an account is gone")?);
        seen.push(format!("{} {balance} {version}", str::from_utf8(account)?));
        if let Some(change) = change {
            tx.put(accounts, account, format!("{} {}", balance + change, version + 1))?;
        }
    }
    tx.put(ledger, id, seen.join(" "))?;
    println!("committing");
    tx.commit()?;
    Ok(())
}

fn numbers(state: &[u8]) -> [i64; 2] {
    let (balance, version) =
        str::from_utf8(state).ok().and_then(|text| text.split_once(' ')).expect("two numbers");
    [balance, version].map(|number| number.parse().expect("a number"))
}

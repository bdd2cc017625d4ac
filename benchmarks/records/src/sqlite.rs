//! SQLite, with its rows ordered by rowid or by the primary key. Each wins some rows.

use std::hint::black_box;
use std::path::Path;

use anyhow::Result;
use rusqlite::{Connection, ToSql};

use crate::{Ask, Flight, INDEXES, LATER_INDEX, Store, Tally};

pub struct Sqlite<const WITHOUT_ROWID: bool>(Connection);

impl<const WITHOUT_ROWID: bool> Sqlite<WITHOUT_ROWID> {
    fn create_index(&self, columns: &[&str]) -> Result<()> {
        let (name, columns) = (columns.join("_"), columns.join(","));
        Ok(self.0.execute_batch(&format!("CREATE INDEX {name} ON flights ({columns})"))?)
    }

    fn select(&self, query: &str, values: &[&dyn ToSql], tally: &mut Tally) -> Result<()> {
        for flight in self.0.prepare_cached(query)?.query_map(values, Flight::from_sql)? {
            tally.add(black_box(flight?).distance);
        }
        Ok(())
    }
}

impl<const WITHOUT_ROWID: bool> Store for Sqlite<WITHOUT_ROWID> {
    type Row = Flight;

    fn create(folder: &Path) -> Result<Self> {
        let db = Self(Connection::open(folder.join("flights.db"))?);
        db.0.execute_batch(&format!(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
             PRAGMA wal_autocheckpoint = 16000; PRAGMA cache_size = -262144;
             CREATE TABLE flights ({}, PRIMARY KEY (time_hour, carrier, flight)) {}",
            Flight::COLUMNS.join(","),
            if WITHOUT_ROWID { "WITHOUT ROWID" } else { "" },
        ))?;
        INDEXES.iter().try_for_each(|columns| db.create_index(columns)).map(|()| db)
    }

    fn convert(&self, flight: &Flight) -> Result<Flight> {
        Ok(flight.clone())
    }

    fn insert(&self, rows: &[Flight]) -> Result<()> {
        self.0.prepare_cached("BEGIN")?.execute([])?;
        let insert = "INSERT INTO flights VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)";
        let mut insert = self.0.prepare_cached(insert)?;
        rows.iter().try_for_each(|row| insert.execute(row.to_sql()).map(drop))?;
        self.0.prepare_cached("COMMIT")?.execute([])?;
        Ok(())
    }

    fn settle(self, _: &Path) -> Result<Self> {
        self.0.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?;
        Ok(self)
    }

    fn load(&self, like: &Flight, tally: &mut Tally) -> Result<()> {
        let query = "SELECT * FROM flights WHERE time_hour = ? AND carrier = ? AND flight = ?";
        self.select(query, &[&like.time_hour, &like.carrier, &like.flight], tally)
    }

    fn find(&self, ask: Ask<'_>, tally: &mut Tally) -> Result<()> {
        let (query, values): (_, &[&dyn ToSql]) = match &ask {
            Ask::Route(from, to) => {
                ("SELECT * FROM flights WHERE origin = ? AND dest = ?", &[from, to])
            }
            Ask::Tail(number) => ("SELECT * FROM flights WHERE tailnum = ?", &[number]),
            Ask::Delay(minutes) => ("SELECT * FROM flights WHERE dep_delay = ?", &[minutes]),
            Ask::LongAndLate => {
                ("SELECT * FROM flights WHERE distance > 2000 AND arr_delay > 60", &[])
            }
        };
        self.select(query, values, tally)
    }

    fn build_index(&mut self) -> Result<()> {
        self.create_index(LATER_INDEX)
    }
}

//! The record layer beside SQLite, on the flights.

mod flight;
mod ours;
mod sqlite;

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use harness::flights::Flights;
use harness::{Comparison, Result, Round, Row, Suite, folder_bytes, scratch};
use stratal_record_layer::prost_reflect::DynamicMessage;

use crate::flight::Flight;
use crate::ours::Ours;
use crate::sqlite::Sqlite;

const INSERT: Row = Row::rate("records.insert", "rows/s").target(4.0);
const COMMIT: Row = Row::rate("records.commit", "commits/s").target(2.0);
const LOAD: Row = Row::rate("records.load", "rows/s").target(2.0);
const INDEX_QUERY: Row = Row::rate("records.index-query", "rows/s").target(2.0);
const FILTER: Row = Row::rate("records.filter", "rows/s").target(1.0);
const BUILD_INDEX: Row = Row::rate("records.build-index", "rows/s").target(2.0);
const BYTES: Row = Row::cost("records.bytes", "MB").target(1.5);

const INDEXES: [&[&str]; 3] = [&["origin", "dest"], &["tailnum"], &["dep_delay"]];
const LATER_INDEX: &[&str] = &["dest", "arr_delay"];

#[derive(Clone, Copy)]
enum Ask<'a> {
    Route(&'a str, &'a str),
    Tail(&'a str),
    Delay(i32),
    /// `distance > 2000 AND arr_delay > 60`
    LongAndLate,
}

/// The rows found, and the sum of their distances.
#[derive(Clone, Copy, Debug, Default)]
struct Tally(usize, i64);

impl Tally {
    fn add(&mut self, distance: i32) {
        *self = Self(self.0 + 1, self.1 + i64::from(distance));
    }
}

trait Store: Sized {
    /// A flight as this store takes it.
    type Row;

    fn create(folder: &Path) -> Result<Self>;
    fn convert(&self, flight: &Flight) -> Result<Self::Row>;
    /// One durable transaction.
    fn insert(&self, rows: &[Self::Row]) -> Result<()>;
    /// Finishes all background work, and gives back the space of the log.
    fn settle(self, folder: &Path) -> Result<Self>;
    fn load(&self, like: &Flight, tally: &mut Tally) -> Result<()>;
    fn find(&self, ask: Ask<'_>, tally: &mut Tally) -> Result<()>;
    fn build_index(&mut self) -> Result<()>;
}

/// Runs `$turn`, with `$store` standing for each side's type in turn.
macro_rules! sides {
    ($comparison:expr, $store:ident => $turn:expr) => {{
        let comparison: Comparison<'_> = $comparison;
        comparison
            .ours({
                type $store = Ours<Flight>;
                $turn
            })
            .peer("SQLite", {
                type $store = Sqlite<false>;
                $turn
            })
            .peer("SQLite without rowid", {
                type $store = Sqlite<true>;
                $turn
            })
            .beside("dynamic messages", {
                type $store = Ours<DynamicMessage>;
                $turn
            })
            .run()
    }};
}

fn main() -> Result<()> {
    let mut suite = Suite::from_args();
    let flights =
        Flights::load(suite.scale())?.rows.iter().map(Flight::parse).collect::<Result<Vec<_>>>()?;
    let (flights, mut random) = (&flights[..], fastrand::Rng::with_seed(suite.seed()));

    sides!(suite.compare(&[INSERT, BYTES, BUILD_INDEX]), S => |round| fill::<S>(round, flights))?;
    let few = &flights[..suite.scaled(3000).min(flights.len())];
    sides!(suite.compare(&[COMMIT]), S => |round| commit::<S>(round, few))?;

    let picked: Vec<_> = (0..suite.scaled(100_000))
        .map(|_| flights[random.usize(..flights.len())].clone())
        .collect();
    let routes: BTreeSet<_> = flights.iter().map(|flight| (&flight.origin, &flight.dest)).collect();
    let tails: BTreeSet<_> =
        flights.iter().filter_map(|flight| flight.tailnum.as_deref()).collect();
    let mut workloads = [
        (
            INDEX_QUERY,
            "routes",
            Vec::from_iter(routes.iter().map(|(from, to)| Ask::Route(from, to))),
        ),
        (INDEX_QUERY, "tail numbers", Vec::from_iter(tails.iter().copied().map(Ask::Tail))),
        (INDEX_QUERY, "delays", Vec::from_iter((60..=120).map(Ask::Delay))),
        (FILTER, "no index", vec![Ask::LongAndLate; 3]),
    ];
    let full = Full::new(flights);
    sides!(suite.compare(&[LOAD]), S => |round| load(round, &*full.get::<S>()?, &picked))?;
    for (row, name, asks) in &mut workloads {
        random.shuffle(asks);
        let (row, asks) = (*row, &*asks);
        sides!(suite.compare(&[row]).variant(*name), S => |round| {
            find(round, &*full.get::<S>()?, row, asks, flights.len())
        })?;
    }
    suite.finish()
}

fn fill<S: Store>(round: &mut Round, flights: &[Flight]) -> Result<()> {
    let folder = scratch()?;
    let store = S::create(folder.path())?;
    let rows = convert(&store, flights)?;
    round.time(INSERT, rows.len(), || rows.chunks(1000).try_for_each(|rows| store.insert(rows)))?;
    let (mut store, mut tally) = (store.settle(folder.path())?, Tally::default());
    round.record(BYTES, folder_bytes(folder.path())? as f64 / 1e6);
    // This also warms each side's cache.
    store.find(Ask::LongAndLate, &mut tally)?;
    round.answer("long and late", tally);
    if round.wants(BUILD_INDEX) {
        round.time(BUILD_INDEX, rows.len(), || store.build_index())?;
    }
    Ok(())
}

fn commit<S: Store>(round: &mut Round, flights: &[Flight]) -> Result<()> {
    let folder = scratch()?;
    let store = S::create(folder.path())?;
    let rows = convert(&store, flights)?;
    round.time(COMMIT, rows.len(), || rows.chunks(1).try_for_each(|row| store.insert(row)))?;
    load(round, &store, flights)
}

fn load(round: &mut Round, store: &impl Store, flights: &[Flight]) -> Result<()> {
    let mut tally = Tally::default();
    round
        .time(LOAD, flights.len(), || flights.iter().try_for_each(|f| store.load(f, &mut tally)))?;
    round.answer("loaded", tally);
    Ok(())
}

/// An index query's rate counts the rows found, and a filter's the rows examined.
fn find(
    round: &mut Round,
    store: &impl Store,
    row: Row,
    asks: &[Ask<'_>],
    stored: usize,
) -> Result<()> {
    let (mut tally, started) = (Tally::default(), std::time::Instant::now());
    asks.iter().try_for_each(|&ask| store.find(ask, &mut tally))?;
    let rows = if matches!(asks[0], Ask::LongAndLate) { stored * asks.len() } else { tally.0 };
    round.record_time(row, rows, started.elapsed());
    round.answer("found", tally);
    Ok(())
}

fn convert<S: Store>(store: &S, flights: &[Flight]) -> Result<Vec<S::Row>> {
    flights.iter().map(|flight| store.convert(flight)).collect()
}

/// A filled store of each kind, made when it is first asked for.
struct Full<'a> {
    flights: &'a [Flight],
    stores: RefCell<Vec<(Rc<dyn Any>, tempfile::TempDir)>>,
}

impl<'a> Full<'a> {
    fn new(flights: &'a [Flight]) -> Self {
        Self { flights, stores: RefCell::default() }
    }

    fn get<S: Store + 'static>(&self) -> Result<Rc<S>> {
        let mut stores = self.stores.borrow_mut();
        if let Some(store) = stores.iter().find_map(|(store, _)| store.clone().downcast().ok()) {
            return Ok(store);
        }
        let folder = scratch()?;
        let store = S::create(folder.path())?;
        convert(&store, self.flights)?.chunks(1000).try_for_each(|rows| store.insert(rows))?;
        let store = Rc::new(store.settle(folder.path())?);
        stores.push((store.clone(), folder));
        Ok(store)
    }
}

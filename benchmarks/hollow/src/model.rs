//! The flights as one flat type, and as a nested one with collections.

use std::collections::{HashMap, HashSet};

use harness::flights::{Flights, StringRecord};
use stratal_hollow_producer::Hollow;

#[derive(Hollow)]
#[hollow(primary_key("time_hour", "carrier", "flight"))]
pub struct Flight {
    year: i32,
    month: i32,
    day: i32,
    #[hollow(inline)]
    dep_time: Option<i32>,
    sched_dep_time: i32,
    #[hollow(inline)]
    dep_delay: Option<i32>,
    #[hollow(inline)]
    arr_time: Option<i32>,
    sched_arr_time: i32,
    #[hollow(inline)]
    arr_delay: Option<i32>,
    pub carrier: String,
    pub flight: i32,
    tailnum: Option<String>,
    origin: String,
    dest: String,
    #[hollow(inline)]
    air_time: Option<i32>,
    pub distance: i32,
    hour: i32,
    minute: i32,
    pub time_hour: String,
}

impl Flight {
    pub fn new(row: &StringRecord, extra_distance: i32) -> Self {
        let maybe = |column: usize| row[column].parse().ok();
        let number = |column| maybe(column).expect("the column has no gaps");
        Self {
            year: number(0),
            month: number(1),
            day: number(2),
            dep_time: maybe(3),
            sched_dep_time: number(4),
            dep_delay: maybe(5),
            arr_time: maybe(6),
            sched_arr_time: number(7),
            arr_delay: maybe(8),
            carrier: row[9].into(),
            flight: number(10),
            tailnum: (&row[11] != "NA").then(|| row[11].into()),
            origin: row[12].into(),
            dest: row[13].into(),
            air_time: maybe(14),
            distance: number(15) + extra_distance,
            hour: number(16),
            minute: number(17),
            time_hour: row[18].into(),
        }
    }
}

/// One carrier's departures in one hour.
#[derive(Default, Hollow)]
#[hollow(primary_key("time_hour", "carrier"))]
pub struct Wave {
    time_hour: String,
    carrier: String,
    flights: Vec<Flight>,
    planes: HashSet<String>,
    miles_by_dest: HashMap<String, i32>,
}

/// A revision is added to the distance in every hundredth row.
pub trait Dataset: Hollow + Sync + Sized {
    const NAME: &str;

    fn all(data: &Flights, revision: i32) -> Vec<Self>;

    /// The records that a revision changes.
    fn changed(data: &Flights, revision: i32) -> Vec<Self>;
}

impl Dataset for Flight {
    const NAME: &str = "Flight";

    fn all(data: &Flights, revision: i32) -> Vec<Self> {
        let extra = |position: usize| if position.is_multiple_of(100) { revision } else { 0 };
        data.rows
            .iter()
            .enumerate()
            .map(|(position, row)| Self::new(row, extra(position)))
            .collect()
    }

    fn changed(data: &Flights, revision: i32) -> Vec<Self> {
        data.rows.iter().step_by(100).map(|row| Self::new(row, revision)).collect()
    }
}

impl Dataset for Wave {
    const NAME: &str = "Wave";

    fn all(data: &Flights, revision: i32) -> Vec<Self> {
        let (mut waves, mut positions) = (Vec::<Self>::new(), HashMap::new());
        for flight in Flight::all(data, revision) {
            let key = (flight.time_hour.clone(), flight.carrier.clone());
            let position = *positions.entry(key).or_insert_with_key(|(time_hour, carrier)| {
                waves.push(Self {
                    time_hour: time_hour.clone(),
                    carrier: carrier.clone(),
                    ..Self::default()
                });
                waves.len() - 1
            });
            let wave = &mut waves[position];
            wave.planes.extend(flight.tailnum.clone());
            *wave.miles_by_dest.entry(flight.dest.clone()).or_default() += flight.distance;
            wave.flights.push(flight);
        }
        waves
    }

    fn changed(data: &Flights, revision: i32) -> Vec<Self> {
        let flights = Flight::changed(data, revision).into_iter();
        let keys: HashSet<_> = flights.map(|flight| (flight.time_hour, flight.carrier)).collect();
        let mut waves = Self::all(data, revision);
        waves.retain(|wave| keys.contains(&(wave.time_hour.clone(), wave.carrier.clone())));
        waves
    }
}

//! The flights table as sorted cells: a row for each flight, and a qualifier for each other column.

use harness::Result;
use harness::flights::Flights;
use stratal_rfile::KeyRef;

const KEY_COLUMNS: [&str; 3] = ["time_hour", "carrier", "flight"];

pub struct Cells {
    qualifiers: Vec<String>,
    /// Each row with its values, in the order of `qualifiers`.
    rows: Vec<(String, Vec<String>)>,
}

impl Cells {
    pub fn load(scale: f64) -> Result<Self> {
        let flights = Flights::load(scale)?;
        let mut qualifiers: Vec<String> = flights.header.iter().map(String::from).collect();
        qualifiers.retain(|name| !KEY_COLUMNS.contains(&name.as_str()));
        qualifiers.sort();
        let key_columns = KEY_COLUMNS.map(|name| flights.column(name));
        let value_columns: Vec<_> = qualifiers.iter().map(|name| flights.column(name)).collect();

        let mut keyed: Vec<_> = flights
            .rows
            .iter()
            .map(|row| (key_columns.map(|at| &row[at]).join("|"), row))
            .collect();
        keyed.sort_by(|a, b| a.0.cmp(&b.0));
        // Copied in sorted order, as the peer's cells are allocated.
        let rows = keyed.iter().map(|(key, row)| {
            (key.clone(), value_columns.iter().map(|&at| row[at].to_owned()).collect())
        });
        Ok(Self { qualifiers, rows: rows.collect() })
    }

    pub fn len(&self) -> usize {
        self.rows.len() * self.qualifiers.len()
    }

    pub fn random_row(&self, random: &mut fastrand::Rng) -> &str {
        &self.rows[random.usize(..self.rows.len())].0
    }

    pub fn iter(&self) -> impl Iterator<Item = (KeyRef<'_>, &String)> {
        self.rows.iter().flat_map(|(row, values)| {
            let keys =
                self.qualifiers.iter().map(|name| KeyRef::new(row, "f", name).with_timestamp(1));
            keys.zip(values)
        })
    }
}

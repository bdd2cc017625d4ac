//! The nycflights13 table of 336,776 flights (Hadley Wickham, CC0), as rows of text.

use std::fs::File;
use std::path::Path;

use anyhow::Result;
pub use csv::StringRecord;
use flate2::read::GzDecoder;

/// The flights file. `NA` is a missing value, and `time_hour`, `carrier` and `flight` are a key.
#[derive(Debug)]
pub struct Flights {
    /// The 19 column names.
    pub header: StringRecord,
    /// The rows, in the file's order.
    pub rows: Vec<StringRecord>,
}

impl Flights {
    /// Reads the first part of the file for a `scale` below 1. Above 1 the file repeats, with
    /// 10,000 added to the flight numbers each time so that keys stay distinct.
    pub fn load(scale: f64) -> Result<Self> {
        let file = File::open(crate::shared("data/flights.csv.gz"))?;
        let mut reader = csv::Reader::from_reader(GzDecoder::new(file));
        let header = reader.headers()?.clone();
        let mut flights = Self { header, rows: reader.into_records().collect::<Result<_, _>>()? };

        let (in_file, flight) = (flights.rows.len(), flights.column("flight"));
        let wanted = ((in_file as f64 * scale).round() as usize).max(1);
        flights.rows.truncate(wanted);
        for position in in_file..wanted {
            let earlier = &flights.rows[position - in_file];
            let number = (earlier[flight].parse::<u32>()? + 10_000).to_string();
            let mut cells: Vec<&str> = earlier.iter().collect();
            cells[flight] = &number;
            flights.rows.push(cells.into());
        }
        Ok(flights)
    }

    /// The position of a column.
    pub fn column(&self, name: &str) -> usize {
        let position = self.header.iter().position(|column| column == name);
        position.unwrap_or_else(|| panic!("the flights have no column {name}"))
    }

    /// Writes the rows as plain CSV with a header, for a peer in another process. No cell of this
    /// file needs quotes.
    pub fn write_csv(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut writer = csv::Writer::from_path(path)?;
        for row in std::iter::once(&self.header).chain(&self.rows) {
            writer.write_record(row)?;
        }
        Ok(writer.flush()?)
    }
}

//! Prints the newest version of each column of one row, from any number of files.
//!
//! ```text
//! cargo run -p stratal-rfile --example scan_row -- ROW FILE...
//! ```

use std::error::Error;

use stratal_rfile::{KeyRange, Reader, ReaderOptions, Scan};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let row = arguments.next().ok_or("usage: scan_row ROW FILE...")?;
    let readers = arguments.map(|path| Reader::open(path, &ReaderOptions::default()));

    let scan = Scan::new(readers.collect::<Result<Vec<_>, _>>()?);
    let mut scanner = scan.range(KeyRange::row(row)).all_visibilities().max_versions(1).start()?;
    while let Some((key, value)) = scanner.next_entry()? {
        println!("{key} {}", value.escape_ascii());
    }
    Ok(())
}

//! Turns unsorted readings into the files of a bulk import, one for each tablet.
//!
//! ```text
//! cargo run -p stratal-rfile --example bulk_load -- FOLDER
//! ```

use std::error::Error;
use std::path::PathBuf;

use stratal_rfile::{KeyRef, SortOptions, SortingWriter};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: bulk_load FOLDER")?);
    std::fs::create_dir_all(&folder)?;

    let options = SortOptions {
        splits: vec!["sensor-3".into(), "sensor-6".into()],
        groups: vec![("notes".into(), vec!["note".into()])],
        ..SortOptions::default()
    };
    let mut writer = SortingWriter::create(folder.join("readings.rf"), options)?;
    for minute in 0..60 {
        for sensor in 0..1000 {
            let (row, time) = (format!("sensor-{sensor:03}"), format!("00:{minute:02}"));
            let celsius = (15 + (sensor + minute) % 10).to_string();
            let reading = KeyRef::new(&row, "celsius", &time).with_timestamp(1);
            writer.append(reading, celsius.as_bytes())?;
            if minute == 0 {
                let note = KeyRef::new(&row, "note", "place").with_visibility("staff");
                writer.append(note.with_timestamp(1), b"roof")?;
            }
        }
    }
    for file in writer.finish()? {
        println!("{}: {} entries, {} bytes", file.path.display(), file.entries, file.size_bytes);
    }
    Ok(())
}

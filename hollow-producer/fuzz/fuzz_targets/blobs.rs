//! A snapshot and then a delta are loaded, read in every way, and restored by a producer.
//!
//! Seed it with `cat snapshot-1 delta-1-2` of small stores without checksums.

#![no_main]

use std::io::Cursor;

use stratal_hollow_producer::*;

const FORMAT: [u8; 4] = 1030i32.to_be_bytes();

fn read_all(state: &State) {
    // A few records can nest into endless text, so the output fills up.
    let _ = inspect::dump(state, None, &mut [0; 1 << 12][..]);
    let _ = inspect::dump_ordinals(state, None, &mut [0; 1 << 12][..]);
    for records in state.types() {
        if let Ok(index) = records.primary_key_index() {
            for record in records.iter().take(50) {
                assert!(index.find(&index.key_of(record)).unwrap().is_some());
            }
        }
        let first_field = records.schema().fields().first();
        if let Some(Ok(index)) = first_field.map(|field| records.hash_index(&[&field.name])) {
            let _ = index.find(&[Value::Null]);
        }
        for record in records.iter().take(50) {
            let _ = (
                record.element(1),
                record.find(&[Value::Reference(0)]),
                record.find(&[Value::Null]),
            );
        }
    }
}

fn run(bytes: &[u8]) -> Result<()> {
    let split = bytes.windows(4).rposition(|window| window == FORMAT).unwrap_or(0);
    let store = MemoryStore::new();
    for (name, blob) in [("snapshot-1", &bytes[..split]), ("delta-1-2", &bytes[split..])] {
        store.publish(&BlobId::parse(name).unwrap(), Box::new(Cursor::new(blob.to_vec())))?;
    }
    let consumer = Consumer::builder().retriever(store.clone()).build()?;
    let old = consumer.pin(Version(1))?;
    read_all(&old);
    let new = consumer.pin(Version(2))?;
    read_all(&new);
    let _ = inspect::diff(&old, &new, None, &mut [0; 1 << 12][..]);

    let model = Model::new().with_schemas(new.schemas().to_vec());
    let producer = Producer::builder().publisher(store).model(model).build()?;
    producer.restore(Version(2))?;
    let _ = producer.run_compaction_cycle(Compaction { min_hole_bytes: 0, min_hole_percent: 0.0 });
    producer.run_cycle(|_| Ok(())).map(drop)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(run(bytes)));

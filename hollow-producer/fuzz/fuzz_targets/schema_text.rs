//! Whatever the schema parser accepts prints as text that it reads back the same.

#![no_main]

use stratal_hollow_producer::Schema;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for schema in Schema::parse_all(text).unwrap_or_default() {
        assert_eq!(Schema::parse_all(&schema.to_string()).unwrap(), [schema]);
    }
});

//! Tries records against a schema with no store, for a tool that must not write half a file.

use crate::index::Entries;
use crate::{RawRecord, RecordType, Result, Schema};

/// Makes all the checks of a save that do not depend on other records.
#[derive(Debug)]
pub struct RecordChecker {
    schema: Schema,
    record_type: RecordType,
    key: Vec<u8>,
    entries: Entries,
}

impl RecordChecker {
    /// A checker for the record type with this name.
    ///
    /// # Errors
    ///
    /// [`Error::Unknown`](crate::Error::Unknown) if there is none.
    pub fn new(schema: &Schema, record_type: &str) -> Result<Self> {
        let (record_type, schema) = (schema.record_type(record_type)?.clone(), schema.clone());
        Ok(Self { schema, record_type, key: Vec::new(), entries: Entries::default() })
    }

    /// Checks a message in its protobuf encoding, and gives its packed primary key.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidRecord`](crate::Error::InvalidRecord) or
    /// [`Error::KeyTooLong`](crate::Error::KeyTooLong), as saving it would.
    pub fn check(&mut self, message: &[u8]) -> Result<&[u8]> {
        let message = self.record_type.accept(message)?;
        self.key.clear();
        self.record_type.pack_key_of(&message, &mut self.key)?;
        let record = RawRecord::new(&self.record_type, &self.key, &message);
        for index in self.schema.indexes_on(&self.record_type) {
            self.entries.collect(index, Some(&record))?;
        }
        Ok(&self.key[self.record_type.type_key().len()..])
    }
}

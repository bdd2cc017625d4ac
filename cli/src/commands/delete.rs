use anyhow::Result;
use stratal_record_layer::Access;

use crate::output::{count, say};
use crate::progress;
use crate::store::{self, Location};

/// Up to this many records go at once, and so either all or none of them.
const RECORDS_A_TRANSACTION: usize = 50_000;

/// Deletes the records of a type that meet a condition
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  stratal delete db flights --where 'month = 12 AND day = 31'")]
pub(crate) struct Delete {
    #[command(flatten)]
    location: Location,
    /// The type of the records, as `stratal info` lists it
    #[arg(value_name = "TYPE")]
    type_name: String,
    /// A SQL condition, as `query` takes it; TRUE deletes every record
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    condition: String,
}

impl Delete {
    pub(super) fn run(self) -> Result<()> {
        let filter = store::parse_condition(&self.condition)?;
        let store = self.location.open(Access::Existing)?;
        let type_name = store::record_type(store.schema(), &self.type_name)?.name();
        let deleted = progress::wait("Deleting", || {
            store.delete_in_batches(type_name, filter, RECORDS_A_TRANSACTION, |_| ())
        })?;
        say!("Deleted {}.", count(deleted, "record"));
        Ok(store.close()?)
    }
}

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
    /// A SQL condition, as `query` takes it
    #[arg(
        long = "where",
        value_name = "EXPR",
        allow_hyphen_values = true,
        required_unless_present = "all"
    )]
    condition: Option<String>,
    /// Deletes every record of the type, and keeps its columns and indexes
    #[arg(long, conflicts_with = "condition")]
    all: bool,
}

impl Delete {
    pub(super) fn run(self) -> Result<()> {
        let query = store::matching(self.condition.as_deref())?;
        let store = self.location.open(Access::Existing)?;
        let type_name = store::record_type(store.schema(), &self.type_name)?.name();
        let progress = progress::items("Deleting", None);
        let deleted =
            store.delete_in_batches(type_name, query, RECORDS_A_TRANSACTION, move |done| {
                progress.set_position(done)
            })?;
        say!("Deleted {}.", count(deleted, "record"));
        Ok(store.close()?)
    }
}

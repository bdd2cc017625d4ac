use anyhow::Result;
use stratal_record_layer::{Access, RecordContext};

use crate::names::{self, quoted};
use crate::output::say;
use crate::store::Location;

/// Stops keeping changes for a reader, such as blobs that are no longer published to
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  stratal unsubscribe db hollow:/srv/old-blobs")]
pub(crate) struct Unsubscribe {
    #[command(flatten)]
    location: Location,
    /// The subscription, as `stratal info` lists it
    name: String,
}

impl Unsubscribe {
    pub(super) fn run(self) -> Result<()> {
        let store = self.location.open(Access::Existing)?;
        if !store.unsubscribe(&self.name)? {
            return Err(names::unknown(
                "subscription",
                &self.name,
                &store.read(|tx| tx.subscriptions())?,
            ));
        }
        say!("Ended the subscription {}.", quoted(&self.name));
        Ok(store.close()?)
    }
}

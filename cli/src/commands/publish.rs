use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use stratal_hollow_producer::{
    BlobStore, KeepSnapshots, Outcome, Producer, ProducerBuilder, Published, RecordPublisher,
    open_store,
};
use stratal_record_layer::{Access, RecordStore};

use crate::output::say;
use crate::store::{self, Location};
use crate::{failure, progress};

const EXAMPLES: &str = "\
Examples:
  stratal publish db blobs --keep 3
  stratal publish postgres://app@db.example/shop s3://datasets/shop --watch";

/// Publishes the records as Hollow blobs: a snapshot, and a delta from the last version
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Publish {
    #[command(flatten)]
    location: Location,
    /// A folder, or an s3:// URL
    blobs: PathBuf,
    /// Removes all but this many snapshots, and the deltas that only older ones need
    #[arg(long, value_name = "N")]
    keep: Option<NonZeroUsize>,
    /// Goes on publishing what others change in a store on a server, until Ctrl-C
    #[arg(long)]
    watch: bool,
    /// The pause between two looks at the store
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = parse_seconds, requires = "watch")]
    interval: Duration,
}

fn parse_seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl Publish {
    pub(super) fn run(self) -> Result<()> {
        ensure!(
            !self.watch || store::is_url(&self.location.store),
            "--watch needs a store on a server: a folder has one writer, and that would be the \
             publisher. Use `stratal import --publish` instead"
        );
        let blobs = open_store(&self.blobs)?;
        let store = self.location.open(Access::Existing)?;
        let mut publisher = publisher(&store, blobs, self.keep);
        publish(&mut publisher)?;
        if self.watch {
            say!("Watching for changes; Ctrl-C stops.");
            watch(publisher, self.interval);
        }
        Ok(store.close()?)
    }
}

pub(super) fn publisher(
    store: &RecordStore,
    blobs: Arc<dyn BlobStore>,
    keep: Option<NonZeroUsize>,
) -> RecordPublisher {
    let producer = Producer::builder().store(blobs);
    let producer = keep.map(KeepSnapshots).into_iter().fold(producer, ProducerBuilder::cleaner);
    RecordPublisher::new(store.clone(), producer)
}

pub(super) fn publish(publisher: &mut RecordPublisher) -> Result<()> {
    let progress = progress::items("Publishing", None);
    let reporting = progress.clone();
    publisher.on_progress(move |read| reporting.set_position(read));
    let published = publisher.publish();
    progress.finish_and_clear();
    say!("{}.", published?);
    Ok(())
}

/// A failure loses no change, and servers come back, so it is reported and tried again.
fn watch(mut publisher: RecordPublisher, interval: Duration) -> ! {
    let mut last_failure = None;
    loop {
        std::thread::sleep(interval);
        let result = publisher.publish().map_err(|error| failure::message(&error.into()));
        match &result {
            Ok(Published { outcome: Outcome::Unchanged(_), .. }) if last_failure.is_none() => {}
            Ok(published) => say!("{published}."),
            Err(message) if last_failure.as_ref() == Some(message) => {}
            Err(message) => say!("Cannot publish, and will keep trying: {message}"),
        }
        last_failure = result.err();
    }
}

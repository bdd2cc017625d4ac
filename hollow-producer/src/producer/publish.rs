//! Publishing, announcing, and clearing away what was never announced.

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Instant;

use super::chain::Chain;
use super::event::Reporter;
use super::staging::Blobs;
use super::{Event, Shared, Stage};
use crate::{BlobId, BlobKind, Error, HeaderTags, Publisher, Result, StagedBlob, State, Version};

impl Shared {
    /// Returns the blobs that are left for the background.
    pub(super) fn publish_and_announce(
        &self,
        chain: &mut Chain,
        reporter: &Reporter,
        mut blobs: Blobs,
        state: &State,
        snapshot_in_background: bool,
    ) -> Result<Blobs> {
        let (publisher, version) = (&*self.settings.publisher, state.version());
        let later = blobs
            .extract_if(.., |(id, _)| snapshot_in_background && id.kind == BlobKind::Snapshot)
            .collect();
        chain.highest = Some(version);
        let mut written = Vec::new();
        let result = reporter.stage(Stage::Publish, version, || {
            self.expect_primary()?;
            blobs.iter().try_for_each(|(id, blob)| {
                let result = publish(publisher, reporter, id, &**blob);
                // Even a failed write may have left its blob. Only a refused one is not ours.
                written.extend((!matches!(result, Err(Error::Busy(_)))).then(|| id.clone()));
                result
            })
        });
        match result.and_then(|()| self.announce(chain, reporter, state)) {
            Ok(()) => Ok(later),
            Err(error @ Error::AnnouncementUnknown { .. }) => {
                chain.doubtful.push(version);
                chain.littered = true;
                Err(error)
            }
            Err(error) => {
                written.reverse();
                chain.littered |= !written.is_empty() && publisher.remove(&written).is_err();
                Err(error)
            }
        }
    }

    fn announce(&self, chain: &mut Chain, reporter: &Reporter, state: &State) -> Result<()> {
        let (Some(announcer), version) = (&self.settings.options.announcer, state.version()) else {
            return Ok(());
        };
        let mut tags = state.header_tags().clone();
        tags.set(HeaderTags::ANNOUNCED_AT, self.settings.now_millis());
        tags.set(HeaderTags::HEAP_BYTES, state.heap_bytes());
        reporter.stage(Stage::Announcement, version, || {
            self.expect_primary()?;
            announcer.announce(chain.announced, version, &tags).map_err(|error| match error {
                Error::Deposed(_) => error,
                error => Error::AnnouncementUnknown { version, source: error.into() },
            })?;
            chain.announced = Some(version);
            chain.doubtful.clear();
            Ok(())
        })
    }

    /// Runs once `version` has been announced in place of `replaced`.
    pub(super) fn clean_up(
        &self,
        chain: &mut Chain,
        reporter: &Reporter,
        replaced: Option<Version>,
        version: Version,
    ) {
        let (publisher, cleaner) = (&*self.settings.publisher, &self.settings.options.cleaner);
        let replaced = replaced.filter(|_| chain.littered);
        if replaced.is_none() && cleaner.is_none() {
            return;
        }
        // The version stands whatever happens here, and listeners hear of a failure.
        let _reported = reporter.stage(Stage::Cleanup, version, || {
            if let Some(replaced) = replaced {
                // A version in between could only be announced in place of `replaced`, so never now.
                let mut litter = publisher.list()?;
                litter.retain(|id| replaced < id.written_by() && id.written_by() < version);
                if !litter.is_empty() {
                    publisher.remove(&litter)?;
                }
                chain.littered = false;
            }
            cleaner.as_ref().map_or(Ok(()), |cleaner| cleaner.clean(publisher, version))
        });
    }
}

fn publish(
    publisher: &dyn Publisher,
    reporter: &Reporter,
    id: &BlobId,
    blob: &dyn StagedBlob,
) -> Result<()> {
    let start = Instant::now();
    let result = blob.open().and_then(|content| publisher.publish(id, content));
    let (bytes, elapsed, error) = (blob.size(), start.elapsed(), result.as_ref().err());
    let veto = reporter.report(&Event::BlobPublished { id, bytes, elapsed, error });
    result.and(veto)
}

/// The thread that publishes a snapshot while the producer goes on.
#[derive(Default)]
pub(super) struct Background(Option<JoinHandle<bool>>);

impl Background {
    pub(super) fn publish(
        &mut self,
        publisher: &Arc<dyn Publisher>,
        reporter: &Reporter,
        blobs: Blobs,
    ) {
        if !blobs.is_empty() {
            let (publisher, reporter) = (Arc::clone(publisher), reporter.clone());
            let all = move || {
                blobs.iter().all(|(id, blob)| publish(&*publisher, &reporter, id, &**blob).is_ok())
            };
            self.0 = Some(std::thread::spawn(all));
        }
    }

    /// Returns false if a snapshot has failed, so that the next cycle owes one.
    pub(super) fn wait(&mut self) -> bool {
        self.0.take().is_none_or(|thread| thread.join().unwrap_or(false))
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.wait();
    }
}

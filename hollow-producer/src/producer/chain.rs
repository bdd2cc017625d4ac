//! Where a producer stands in its chain of versions, and how it gets there.

use std::sync::Arc;

use hashbrown::HashMap;

use super::event::Reporter;
use super::publish::Background;
use super::{Event, Shared, Stage};
use crate::consumer::{Target, load_whole};
use crate::schema::Catalog;
use crate::store::expect_announced;
use crate::write::Known;
use crate::{Compaction, Error, Model, ProducerLock, Result, State, Version};

/// Nothing here changes until a cycle's version is announced, so a failure needs no rolling back.
#[derive(Default)]
pub(super) struct Chain {
    pub(super) known: Vec<Known>,
    pub(super) progress: Progress,
    /// The version that the next announcement replaces.
    pub(super) announced: Option<Version>,
    /// The highest version that may have blobs.
    pub(super) highest: Option<Version>,
    /// Versions whose announcements failed, and may have taken effect or may yet.
    pub(super) doubtful: Vec<Version>,
    /// Whether the store may hold blobs of versions that were never announced.
    pub(super) littered: bool,
    /// Whether the state to follow has been chosen, by the caller or from the announcement.
    placed: bool,
    /// Before the lock, so that it is waited for first.
    pub(super) background: Background,
    /// Present once this producer has taken its place, with the announcer's lock if it has one.
    tenure: Option<Option<ProducerLock>>,
}

/// What starts afresh with a restore or a new chain.
#[derive(Default)]
pub(super) struct Progress {
    pub(super) just_restored: bool,
    /// Deltas since this producer's last snapshot, if it has published one.
    pub(super) since_snapshot: Option<usize>,
    pub(super) just_resharded: bool,
    /// By type, the highest `ordinal_end` so far.
    pub(super) ends: HashMap<String, usize>,
}

impl Chain {
    pub(super) fn new(known: Vec<Known>) -> Self {
        Self { known, ..Self::default() }
    }

    /// Gives up the lock. Another producer may then publish, so the next cycle looks again.
    pub(super) fn leave(&mut self) {
        if self.tenure.is_some() {
            self.background.wait();
            (self.tenure, self.placed) = (None, false);
        }
    }

    pub(super) fn is_worth(&self, compaction: Compaction, catalog: &Catalog) -> bool {
        compaction.choose(catalog, &self.known).contains(&true)
    }
}

impl Shared {
    fn announced(&self) -> Result<Option<Version>> {
        self.settings.options.announcer.as_ref().map_or(Ok(None), |announcer| announcer.announced())
    }

    /// Makes sure that the next cycle follows the right state, and that no other producer has.
    pub(super) fn resume(&self, chain: &mut Chain, reporter: &Reporter) -> Result<()> {
        if chain.tenure.is_none() {
            chain.tenure = Some(self.take_place(chain)?);
        }
        let announced = self.announced()?;
        let is_ours = announced.is_some_and(|version| chain.doubtful.contains(&version));
        if announced != chain.announced && (is_ours || !chain.placed) {
            match announced {
                Some(version) => {
                    drop(self.load(chain, reporter, Target::Exactly(version), announced)?)
                }
                None => self.follow(chain, None, None)?,
            }
        }
        chain.placed = true;
        expect_announced(announced, chain.announced)
    }

    fn take_place(&self, chain: &mut Chain) -> Result<Option<ProducerLock>> {
        let (publisher, announcer) = (&self.settings.publisher, &self.settings.options.announcer);
        let lock = announcer.as_ref().map_or(Ok(None), |announcer| announcer.lock())?;
        let (announced, mut blobs) = (self.announced()?, publisher.list()?);
        chain.highest =
            blobs.iter().map(|id| id.written_by()).chain(announced).chain(chain.highest).max();
        // With no announcement at all, the blobs may be those of a producer that never announces.
        blobs.retain(|id| announced.is_some_and(|announced| id.written_by() > announced));
        if lock.is_some() && !blobs.is_empty() {
            publisher.remove(&blobs)?;
        }
        // Without a lock they may be a rival's, and are safe to remove only once it has lost.
        chain.littered |= lock.is_none() && announcer.is_some();
        Ok(lock)
    }

    pub(super) fn restore(
        &self,
        chain: &mut Chain,
        reporter: &Reporter,
        version: Version,
    ) -> Result<Arc<State>> {
        let announced = self.announced()?;
        // What lies beyond the announcement is the litter of a failed cycle.
        let target = announced
            .filter(|&announced| announced <= version)
            .map_or(Target::AtMost(version), Target::Exactly);
        self.load(chain, reporter, target, announced)
    }

    fn load(
        &self,
        chain: &mut Chain,
        reporter: &Reporter,
        target: Target,
        announced: Option<Version>,
    ) -> Result<Arc<State>> {
        let (Target::AtMost(wanted) | Target::Exactly(wanted)) = target;
        reporter.stage(Stage::Restore, wanted, || {
            let state = load_whole(
                &*self.settings.publisher,
                self.settings.options.compressor.clone(),
                target,
            )?;
            self.follow(chain, Some(Arc::clone(&state)), announced)?;
            reporter.notify(&Event::Restored { wanted, state: &state });
            Ok(state)
        })
    }

    pub(super) fn start_new_chain(&self, chain: &mut Chain) -> Result<()> {
        self.follow(chain, None, self.announced()?)
    }

    fn follow(
        &self,
        chain: &mut Chain,
        state: Option<Arc<State>>,
        announced: Option<Version>,
    ) -> Result<()> {
        chain.known = Known::all(&self.mapper.load().catalog, state.as_deref())?;
        chain.progress = Progress { just_restored: state.is_some(), ..Progress::default() };
        chain.highest =
            chain.highest.max(announced).max(state.as_ref().map(|state| state.version()));
        (chain.announced, chain.placed) = (announced, true);
        self.state.store(state);
        Ok(())
    }

    pub(super) fn set_model(&self, chain: &mut Chain, model: Model) -> Result<()> {
        let mapper = Arc::new(self.settings.mapper(model)?);
        if mapper.catalog.schemas != self.mapper.load().catalog.schemas {
            chain.known = Known::all(&mapper.catalog, self.state.load().as_deref())?;
        }
        self.mapper.store(Arc::clone(&mapper));
        self.reporter().notify(&Event::Initialized { schemas: &mapper.catalog.schemas });
        Ok(())
    }

    pub(super) fn expect_primary(&self) -> Result<()> {
        let deposed =
            || Error::Deposed("this producer stopped being the primary one in mid-cycle".into());
        self.settings.primary.is_primary()?.then_some(()).ok_or_else(deposed)
    }
}

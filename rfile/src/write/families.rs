//! Which locality group each family belongs to, and how many entries it has there.

use std::collections::{BTreeMap, HashMap};

use crate::{Error, Result};

/// Accumulo stops listing the default group's families beyond this many.
const MAX_TRACKED_FAMILIES: usize = 1001;

/// The families that named groups have declared, with the group of each.
#[derive(Clone, Debug, Default)]
pub(crate) struct Declarations {
    pub groups: Vec<(String, Vec<Vec<u8>>)>,
    owners: HashMap<Vec<u8>, usize>,
}

impl Declarations {
    pub(crate) fn declare(&mut self, name: &str, families: Vec<Vec<u8>>) -> Result<()> {
        if cesu8::to_java_cesu8(name).len() > usize::from(u16::MAX) {
            return Err(Error::invalid("the name of a locality group is at most 65,535 bytes"));
        }
        families.iter().try_for_each(|family| self.ensure_unowned(family))?;
        self.owners.extend(families.iter().map(|family| (family.clone(), self.groups.len())));
        self.groups.push((name.into(), families));
        Ok(())
    }

    /// Gives a declared group one more family, unless it has it.
    #[cfg(feature = "json")]
    pub(crate) fn extend(&mut self, group: usize, family: &[u8]) -> Result<()> {
        if self.owner(family) != Some(group) {
            self.ensure_unowned(family)?;
            self.owners.insert(family.into(), group);
            self.groups[group].1.push(family.into());
        }
        Ok(())
    }

    pub(crate) fn number_of(&self, name: &str) -> Option<usize> {
        self.groups.iter().position(|(other, _)| other == name)
    }

    /// The number of the named group that has `family`.
    pub(crate) fn owner(&self, family: &[u8]) -> Option<usize> {
        self.owners.get(family).copied()
    }

    pub(crate) fn ensure_unowned(&self, family: &[u8]) -> Result<()> {
        self.owner(family).map_or(Ok(()), |owner| {
            let group = self.groups[owner].0.clone();
            Err(Error::FamilyInEarlierGroup { family: family.into(), group })
        })
    }
}

/// Counts the entries of one group by family.
#[derive(Debug, Default)]
pub(crate) struct FamilyCounts {
    slots: HashMap<Vec<u8>, usize>,
    counts: Vec<u64>,
    current: usize,
    is_untracked: bool,
}

impl FamilyCounts {
    pub(crate) fn declared(families: &[Vec<u8>]) -> Self {
        let slots = families.iter().cloned().zip(0..).collect();
        Self { slots, counts: vec![0; families.len()], ..Self::default() }
    }

    /// Counts further entries for `family`, if it was declared or added.
    pub(crate) fn select(&mut self, family: &[u8]) -> bool {
        self.slots.get(family).map(|&slot| self.current = slot).is_some()
    }

    /// Counts further entries for a family that the default group has not met before.
    pub(crate) fn add(&mut self, family: &[u8]) {
        self.is_untracked |= self.counts.len() == MAX_TRACKED_FAMILIES;
        if !self.is_untracked {
            self.list(family);
        }
    }

    /// Adds a family however many there are, as a named group must.
    pub(crate) fn list(&mut self, family: &[u8]) {
        self.current = self.counts.len();
        self.slots.insert(family.into(), self.current);
        self.counts.push(0);
    }

    #[inline]
    pub(crate) fn count_entry(&mut self) {
        self.counts[self.current] += 1;
    }

    pub(crate) fn finish(self) -> Option<BTreeMap<Vec<u8>, u64>> {
        let counted = self.slots.into_iter().map(|(family, slot)| (family, self.counts[slot]));
        (!self.is_untracked).then(|| counted.collect())
    }
}

//! Which columns a scan shows: those that were fetched, and that the reader may see.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::{Authorizations, Group, KeyRef, Reader};

/// Bounds the memory spent on remembering which visibilities pass.
const MAX_REMEMBERED: usize = 4096;
const MAX_REMEMBERED_BYTES: usize = 256;

#[derive(Clone, Debug, Default)]
struct Qualifiers {
    all: bool,
    some: BTreeSet<Vec<u8>>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Selection {
    /// Empty means every column.
    fetched: BTreeMap<Vec<u8>, Qualifiers>,
    pub authorizations: Option<Authorizations>,
    pub shows_all_visibilities: bool,
    verdicts: HashMap<Vec<u8>, bool>,
    last_verdict: (Vec<u8>, bool),
}

impl Selection {
    pub(super) fn fetch(&mut self, family: &[u8], qualifier: Option<&[u8]>) {
        let qualifiers = self.fetched.entry(family.into()).or_default();
        qualifiers.all |= qualifier.is_none();
        qualifiers.some.extend(qualifier.map(Vec::from));
    }

    pub(super) fn is_narrowed(&self) -> bool {
        !self.fetched.is_empty() || self.authorizations.is_some()
    }

    /// Whether a fetched family can be in `group`, which is one of `reader`'s.
    pub(super) fn needs(&self, reader: &Reader, group: &Group) -> bool {
        let lists = |group: &Group, family: &Vec<u8>| {
            group.families().is_some_and(|families| families.get(family).is_some_and(|&n| n > 0))
        };
        self.fetched.is_empty()
            || self.fetched.keys().any(|family| match group.families() {
                Some(_) => lists(group, family),
                None => !reader.groups().iter().any(|other| lists(other, family)),
            })
    }

    #[inline(always)]
    pub(super) fn shows(&mut self, key: &KeyRef<'_>) -> bool {
        (self.fetched.is_empty() || self.is_fetched(key.family, key.qualifier))
            && (key.visibility.is_empty() || self.is_visible(key.visibility))
    }

    fn is_fetched(&self, family: &[u8], qualifier: &[u8]) -> bool {
        self.fetched
            .get(family)
            .is_some_and(|fetched| fetched.all || fetched.some.contains(qualifier))
    }

    fn is_visible(&mut self, visibility: &[u8]) -> bool {
        let Some(authorizations) = &self.authorizations else { return self.shows_all_visibilities };
        let (last, verdict) = &mut self.last_verdict;
        if last != visibility {
            visibility.clone_into(last);
            *verdict = self.verdicts.get(visibility).copied().unwrap_or_else(|| {
                // As in Accumulo, nobody sees an entry whose visibility is invalid.
                let verdict = authorizations.can_see(visibility).unwrap_or(false);
                if self.verdicts.len() == MAX_REMEMBERED {
                    self.verdicts.clear();
                }
                if visibility.len() <= MAX_REMEMBERED_BYTES {
                    self.verdicts.insert(visibility.into(), verdict);
                }
                verdict
            });
        }
        *verdict
    }
}

//! Which types a consumer keeps.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use crate::Schema;

/// Chooses the types that a consumer keeps in memory. A reference into another reads as null.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum TypeFilter {
    /// Every type.
    #[default]
    All,
    /// Just these.
    Only(BTreeSet<String>),
    /// These and every type that they lead to.
    Reachable(BTreeSet<String>),
    /// All but these.
    Except(BTreeSet<String>),
}

impl TypeFilter {
    /// Just these types.
    pub fn only(types: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::Only(types.into_iter().map(Into::into).collect())
    }

    /// These types and every type that they lead to.
    pub fn reachable(types: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::Reachable(types.into_iter().map(Into::into).collect())
    }

    /// All but these types.
    pub fn except(types: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::Except(types.into_iter().map(Into::into).collect())
    }

    /// Whether a type may be wanted, for all that can be told before every schema is known.
    pub(crate) fn may_accept(&self, name: &str) -> bool {
        match self {
            Self::All | Self::Reachable(_) => true,
            Self::Only(names) => names.contains(name),
            Self::Except(names) => !names.contains(name),
        }
    }

    /// The same filter for a dataset of these schemas, by names alone.
    pub(crate) fn resolve<'a>(&self, schemas: impl Iterator<Item = &'a Schema>) -> Self {
        let Self::Reachable(roots) = self else { return self.clone() };
        let mut unseen: HashMap<_, _> = schemas.map(|schema| (schema.name(), schema)).collect();
        let (mut names, mut pending) = (roots.clone(), Vec::from_iter(roots));
        while let Some(name) = pending.pop() {
            for field in unseen.remove(name.as_str()).map_or(&[][..], Schema::fields) {
                names.extend(field.target.clone());
                pending.extend(&field.target);
            }
        }
        Self::Only(names)
    }
}

//! Header tags.

/// Named texts that travel with a state, in the order in which they were first set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HeaderTags(pub(super) Vec<(String, String)>);

impl HeaderTags {
    /// The state's version.
    pub const VERSION: &str = "hollow.blob.to.version";
    /// When its cycle started, in milliseconds since 1970.
    pub const CYCLE_START: &str = "hollow.metric.cycle.start";
    /// Its place in the chain, from 1.
    pub const COUNTER: &str = "hollow.delta.chain.version.counter";
    /// A hash of its schemas.
    pub const SCHEMA_HASH: &str = "hollow.schema.hash";
    /// Present if its schemas differ from the previous state's.
    pub const SCHEMA_CHANGED: &str = "hollow.schema.changedFromPriorVersion";
    /// Whether ordinals were taken by hash, which this producer never does.
    pub const PARTITIONED: &str = "hollow.partitioned.ordinal.map";
    /// Present if types changed their shard counts, which it lists.
    pub const RESHARDED: &str = "hollow.type.resharding.invoked";
    /// Given to the announcer only: the time of the announcement, in milliseconds since 1970.
    pub const ANNOUNCED_AT: &str = "hollow.metric.announcement";
    /// Given to the announcer only: about how much memory a consumer needs.
    pub const HEAP_BYTES: &str = "hollow.data.size.heap.bytes.approx";

    /// A tag's value.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.iter().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    /// Sets a tag.
    pub fn set(&mut self, name: &str, value: impl ToString) {
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some((_, old)) => *old = value.to_string(),
            None => self.0.push((name.to_owned(), value.to_string())),
        }
    }

    /// Removes a tag.
    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(known, _)| known != name);
    }

    pub(crate) fn sort_by(&mut self, rank: impl Fn(&str) -> usize) {
        self.0.sort_by_cached_key(|(name, _)| rank(name));
    }

    /// The names and values.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

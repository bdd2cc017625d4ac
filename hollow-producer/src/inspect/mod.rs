//! Looking into a store: records, schemas, versions and differences, as text.
//!
//! Records are JSON, one a line. Bytes are hex, a float that is not finite is a string, and control
//! characters are escaped. Types and fields that came from a record store show their names as
//! written there.

mod json;

use std::collections::BTreeSet;
use std::io::{BufWriter, Write};
use std::sync::Arc;

pub(crate) use json::label_tag;

use self::json::{Json, Quoted};
use crate::blob::Frame;
use crate::consumer::{Routes, Target, load_whole};
use crate::state::ReadOptions;
use crate::{
    BlobId, BlobKind, BlobStore, Change, Error, HeaderTags, Records, Result, Retriever, Schema,
    State, Version,
};

/// Loads a version, by default the announced one, with all its optional parts.
///
/// # Errors
/// As [`Consumer::refresh`](crate::Consumer::refresh).
pub fn load(store: Arc<dyn BlobStore>, version: Option<Version>) -> Result<Arc<State>> {
    let unannounced =
        || Error::Unavailable(format!("no version is announced in {}", store.location()));
    let version = version.map_or_else(|| store.announced()?.ok_or_else(unannounced), Ok)?;
    load_whole(&*store, None, Target::Exactly(version))
}

/// Reads a version's schemas and header tags from its header blob, with none of its records.
///
/// # Errors
/// [`Error::Unavailable`] if there is no such blob, and [`Error::Corrupt`] if it is damaged.
pub fn header(store: &dyn Retriever, version: Version) -> Result<(Vec<Schema>, HeaderTags)> {
    let id = BlobId::new(BlobKind::Header, version);
    let Frame { schemas, tags, .. } = ReadOptions::default().read(&id, |id| store.open(id))?.frame;
    Ok((schemas, tags))
}

/// A type, by its name or by the one that it had in a record store.
fn named<'a>(state: &'a State, name: &str) -> Result<Records<'a>> {
    let labelled = |records: &Records| {
        state.header_tags().get(&label_tag(records.schema().name(), None)) == Some(name)
    };
    state.types().into_iter().find(labelled).map_or_else(|| state.records(name), Ok)
}

/// The types that no other refers to.
fn roots(state: &State) -> Vec<Records<'_>> {
    state
        .types()
        .into_iter()
        .filter(|of| state.catalog.referrers(of.position).next().is_none())
        .collect()
}

/// Writes a type's records with references followed. Without a type it writes those of each type
/// that no other refers to, as `{"type":NAME,"value":RECORD}`.
///
/// # Errors
/// [`Error::Schema`] if there is no such type, and [`Error::Io`] from `out`.
pub fn dump(state: &State, type_name: Option<&str>, out: impl Write) -> Result<()> {
    let (mut out, json) = (BufWriter::new(out), Json::labelled(state));
    match type_name {
        Some(name) => named(state, name)?
            .iter()
            .try_for_each(|record| writeln!(out, "{}", json.of(record)))?,
        None => {
            for record in roots(state).into_iter().flat_map(Records::iter) {
                writeln!(
                    out,
                    r#"{{"type":{},"value":{}}}"#,
                    json.type_name(record),
                    json.of(record)
                )?;
            }
        }
    }
    Ok(out.flush()?)
}

/// Writes records as they are stored, by type and ordinal: `{"type":NAME,"ordinal":N,"value":RECORD}`.
/// A reference is an ordinal, a set is sorted, and a map is sorted pairs.
///
/// # Errors
/// As [`dump`].
pub fn dump_ordinals(state: &State, type_name: Option<&str>, out: impl Write) -> Result<()> {
    let mut out = BufWriter::new(out);
    let types = type_name
        .map_or_else(|| Ok(state.types()), |name| named(state, name).map(|of| vec![of]))?;
    for record in types.into_iter().flat_map(Records::iter) {
        let (name, ordinal) = (Quoted(record.schema().name().into()), record.ordinal());
        writeln!(out, r#"{{"type":{name},"ordinal":{ordinal},"value":{}}}"#, json::stored(record))?;
    }
    Ok(out.flush()?)
}

/// The schemas, as Java's `HollowSchemaParser` reads them.
pub fn schema_text(state: &State) -> String {
    let printable = |c: char| {
        if c.is_control() && !"\n\t".contains(c) { char::REPLACEMENT_CHARACTER } else { c }
    };
    let texts: Vec<_> = state.schemas().iter().map(|schema| format!("{schema}\n")).collect();
    texts.join("\n").chars().map(printable).collect()
}

/// What a store holds for one version.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VersionInfo {
    /// The version.
    pub version: Version,
    /// Whether it is the announced one.
    pub announced: bool,
    /// Whether it has a snapshot.
    pub snapshot: bool,
    /// The version from which a delta leads to it.
    pub delta_from: Option<Version>,
    /// The version to which a reverse delta leads from it.
    pub reverse_delta_to: Option<Version>,
    /// Whether a new consumer can reach it.
    pub loadable: bool,
}

/// Every version that has blobs, oldest first. No blob is read.
///
/// # Errors
/// The store's.
pub fn versions(store: &dyn BlobStore) -> Result<Vec<VersionInfo>> {
    let (announced, mut listing) = (store.announced()?, store.list()?);
    let loadable = Routes::new(&listing, &BTreeSet::new()).reachable(None, true);
    listing.retain(|id| id.part.is_none());
    listing.sort_unstable_by_key(|id| id.written_by());
    let infos = listing.chunk_by(|a, b| a.written_by() == b.written_by()).map(|blobs| {
        let version = blobs[0].written_by();
        VersionInfo {
            version,
            announced: announced == Some(version),
            snapshot: blobs.iter().any(|id| id.kind == BlobKind::Snapshot),
            delta_from: blobs.iter().find_map(|id| id.from().filter(|&from| from < version)),
            reverse_delta_to: blobs.iter().map(|id| id.version).find(|&to| to < version),
            loadable: loadable.contains(&version),
        }
    });
    Ok(infos.collect())
}

/// How much one type has changed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DiffSummary {
    /// The type.
    pub type_name: String,
    /// Its new records.
    pub added: usize,
    /// Those that are gone.
    pub removed: usize,
    /// Those that changed under their primary key.
    pub updated: usize,
}

/// Writes each change to a type, or to every type that no other refers to, as
/// `{"type":NAME,"change":"added"|"removed"|"updated","old":RECORD,"new":RECORD}`.
///
/// # Errors
/// [`Error::Schema`] if neither state has the type, and [`Error::Io`] from `out`.
pub fn diff(
    old: &State,
    new: &State,
    type_name: Option<&str>,
    out: impl Write,
) -> Result<Vec<DiffSummary>> {
    let types = match type_name {
        Some(name) => vec![named(old, name).or_else(|_| named(new, name))?],
        None => [roots(old), roots(new)].concat(),
    };
    let names: BTreeSet<_> = types.iter().map(|records| records.schema().name()).collect();
    let (mut out, mut summaries) = (BufWriter::new(out), Vec::new());
    let (before, after) = (Json::labelled(old), Json::labelled(new));
    for name in names {
        let changes = new.changes_since(old, name)?;
        for change in changes.iter() {
            let (type_name, word, old, new) = match change {
                Change::Added(new) => (after.type_name(new), "added", None, Some(new)),
                Change::Removed(old) => (before.type_name(old), "removed", Some(old), None),
                Change::Updated { old, new } => {
                    (after.type_name(new), "updated", Some(old), Some(new))
                }
            };
            write!(out, r#"{{"type":{type_name},"change":"{word}""#)?;
            old.iter().try_for_each(|&old| write!(out, r#","old":{}"#, before.of(old)))?;
            new.iter().try_for_each(|&new| write!(out, r#","new":{}"#, after.of(new)))?;
            writeln!(out, "}}")?;
        }
        let (added, removed, updated) =
            (changes.added.len(), changes.removed.len(), changes.updated.len());
        summaries.push(DiffSummary { type_name: name.to_owned(), added, removed, updated });
    }
    out.flush()?;
    Ok(summaries)
}

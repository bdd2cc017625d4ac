//! Blob stores that Java wrote: read every way, and written again byte for byte.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::UNIX_EPOCH;

use anyhow::Result;
use rstest::rstest;
use stratal_hollow_producer::{
    Compaction, Consumer, Cycle, FolderStore, HeaderTags, Kind, MemoryStore, Model, Outcome,
    Producer, Record, Retriever, Schema, State, Version, inspect,
};
use stratal_integration_tests::shared;

use crate::dumps::assert_dump;

struct Vector {
    name: String,
    folder: PathBuf,
    store: Arc<FolderStore>,
    /// Those that were announced, ascending.
    versions: Vec<Version>,
}

impl Vector {
    fn open(name: &str) -> Self {
        let folder = shared("vectors/hollow").join(name);
        let is_dumped = |number: &i64| folder.join(format!("expected-{number}.jsonl")).exists();
        let versions: Vec<_> = (1..20).filter(is_dumped).map(Version).collect();
        assert!(!versions.is_empty(), "{name} has no dumps");
        Self { name: name.to_owned(), store: FolderStore::new(&folder), folder, versions }
    }

    /// The dump of a version as a consumer sees it that came in the given way.
    fn dump(&self, way: &str, version: Version) -> PathBuf {
        let special = self.folder.join(format!("{way}-{version}.jsonl"));
        if special.exists() {
            special
        } else {
            self.folder.join(format!("expected-{version}.jsonl"))
        }
    }

    fn consumer(&self) -> Result<Consumer> {
        let mut builder = Consumer::builder().store(self.store.clone()).double_snapshots(false);
        if self.name == "optional-parts" {
            builder = builder.optional_part("notes").optional_part("idle");
        }
        Ok(builder.build()?)
    }
}

#[rstest]
fn a_vector_reads_every_way_and_is_written_byte_for_byte(
    #[values(
        "scalars",
        "strings",
        "lone-surrogates",
        "collections",
        "hash-keys",
        "hash-key-nulls",
        "delta-chain",
        "multi-shard",
        "resharding",
        "schema-change",
        "restore-holes",
        "type-added",
        "empty-type",
        "compaction",
        "object-mapper",
        "optional-parts",
        "failed-cycle",
        "incremental",
        "many-ordinals"
    )]
    name: &str,
) -> Result<()> {
    let vector = Vector::open(name);
    let (forwards, backwards) = (vector.consumer()?, vector.consumer()?);
    let mut states = Vec::new();
    for (&early, &late) in vector.versions.iter().zip(vector.versions.iter().rev()) {
        assert_dump(&*forwards.pin(early)?, &vector.dump("followed", early))?;
        assert_dump(&*backwards.pin(late)?, &vector.dump("reversed", late))?;
        let fresh = inspect::load(vector.store.clone(), Some(early))?;
        assert_dump(&fresh, &vector.dump("expected", early))?;
        states.push(fresh);
    }
    rewrite(&vector, &states)
}

/// Publishes the records of `states`, which equal the dumps, and compares every blob.
fn rewrite(vector: &Vector, states: &[Arc<State>]) -> Result<()> {
    let (ours, minted) = (MemoryStore::new(), Arc::new(AtomicI64::new(0)));
    let mut producer = None;
    for state in states {
        let version = state.version();
        let (schemas, tags) = inspect::header(&*vector.store, version)?;
        let mut model = Model::new().with_schemas(schemas.clone());
        if vector.name == "multi-shard" {
            model = state
                .types()
                .iter()
                .fold(model, |model, of| model.with_shards(of.schema().name(), of.shard_count()));
        }
        let restores =
            matches!((&*vector.name, version.0), ("schema-change", 2) | ("restore-holes", 3));
        if restores || producer.is_none() {
            producer = Some(new_producer(vector, &model, &ours, &minted)?);
        }
        let producer = producer.as_ref().expect("it was just built");
        producer.set_model(model)?;
        minted.store(version.0, Ordering::SeqCst);
        let outcome = if (&*vector.name, version.0) == ("compaction", 3) {
            producer
                .run_compaction_cycle(Compaction { min_hole_bytes: 0, min_hole_percent: 10.0 })?
        } else {
            producer.run_cycle(|cycle| {
                cycle.edit_header_tags(|ours| {
                    given_tags(&tags, &vector.name).for_each(|(name, value)| ours.set(name, value))
                });
                schemas.iter().try_for_each(|schema| add_type(cycle, state, schema, restores))
            })?
        };
        assert_eq!(outcome, Outcome::Published(version));
    }
    let mut compared = 0;
    for id in vector.store.list()?.iter().filter(|id| vector.versions.contains(&id.written_by())) {
        let [java, ours] = [vector.store.open(id)?, ours.open(id)?].map(|mut blob| {
            let mut bytes = Vec::new();
            blob.read_to_end(&mut bytes).map(|_| hex::encode(bytes))
        });
        let (java, ours) = (java?, ours?);
        let at = java.bytes().zip(ours.bytes()).take_while(|(a, b)| a == b).count();
        let near =
            |hex: &str| hex.chars().skip(at.saturating_sub(40)).take(120).collect::<String>();
        assert!(
            java == ours,
            "{id} differs at byte {}:\njava {}\nours {}",
            at / 2,
            near(&java),
            near(&ours)
        );
        compared += 1;
    }
    assert!(compared >= 2 * states.len());
    Ok(())
}

fn new_producer(
    vector: &Vector,
    model: &Model,
    store: &Arc<MemoryStore>,
    minted: &Arc<AtomicI64>,
) -> Result<Producer> {
    let (minted, folder) = (Arc::clone(minted), vector.folder.clone());
    let mut builder = Producer::builder()
        .store(store.clone())
        .model(model.clone())
        .checksums(false)
        .header_tag_order(move |id, name| tag_offset(&folder.join(id.to_string()), name))
        .clock(|| UNIX_EPOCH)
        .version_minter(move |_| Version(minted.load(Ordering::SeqCst)))
        .randomized_tags(|version| version.0.wrapping_mul(0x9e37_79b9_7f4a_7c15_u64 as i64));
    if vector.name == "resharding" {
        builder = builder.resharding(true).target_shard_bytes(48);
    } else if vector.name == "optional-parts" {
        let main = Consumer::builder().store(vector.store.clone());
        let outside = main.build()?.refresh()?;
        for part in ["idle", "notes"] {
            let with_part = Consumer::builder()
                .store(vector.store.clone())
                .optional_part(part)
                .build()?
                .refresh()?;
            let inside =
                with_part.schemas().iter().filter(|schema| !outside.schemas().contains(schema));
            builder = builder.optional_part(part, inside.map(Schema::name));
        }
    }
    Ok(builder.build()?)
}

/// The tags that our producer is not to work out itself: the user's, and those that Java gets wrong.
fn given_tags<'a>(tags: &'a HeaderTags, vector: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
    tags.iter().filter(move |&(name, _)| match name {
        // Threads race to write it.
        HeaderTags::RESHARDED => true,
        // With parts, Java's schemas always seem changed.
        HeaderTags::SCHEMA_CHANGED => vector == "optional-parts",
        name => !name.starts_with("hollow."),
    })
}

/// Where a header tag's name is in Java's blob.
fn tag_offset(blob: &Path, name: &str) -> usize {
    let (bytes, name) = (std::fs::read(blob).unwrap_or_default(), cesu8::to_java_cesu8(name));
    let stored = [&(name.len() as u16).to_be_bytes(), &name[..]].concat();
    bytes.windows(stored.len()).position(|window| window == stored).unwrap_or(0)
}

fn add_type(
    cycle: &Cycle,
    state: &State,
    schema: &Schema,
    restored: bool,
) -> stratal_hollow_producer::Result<()> {
    let of = cycle.type_id(schema.name())?;
    let mut records: Vec<_> = state.records(schema.name())?.iter().collect();
    if let Some(Ok(old)) =
        cycle.previous().filter(|_| restored).map(|state| state.records(schema.name()))
    {
        // After a restore the holes go highest first.
        let end = old.iter().last().map_or(0, |last| last.ordinal() + 1);
        let in_hole =
            |record: &Record| record.ordinal() < end && old.get(record.ordinal()).is_none();
        records.sort_by_key(
            |record| if in_hole(record) { -i64::from(record.ordinal()) - 1 } else { 0 },
        );
    }
    for record in records {
        let values: Vec<_> = (0..schema.fields().len()).map(|field| record.value(field)).collect();
        let ordinal = match schema.kind() {
            Kind::Object => cycle.add_object(of, &values)?,
            Kind::List | Kind::Set => {
                cycle.add_collection(of, record.ordinals().map(|pair| pair.0))?
            }
            Kind::Map => cycle.add_map(of, record.ordinals())?,
        };
        assert_eq!(ordinal, record.ordinal(), "{record:?}");
    }
    Ok(())
}

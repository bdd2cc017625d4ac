//! The running Java library follows and continues our chains, and we follow and continue its.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use fastrand::Rng;
use rstest::rstest;
use stratal_hollow_producer::{
    Compaction, Consumer, FolderStore, Hollow, Kind, Model, Producer, ProducerBuilder, Schema,
    State, Value, Version, inspect,
};
use stratal_integration_tests::jvm;

use crate::dumps::assert_dump;
use crate::movies::{Movie, movie};

/// Java's folder retriever needs all versions to have equally many digits.
const FIRST: i64 = 1000;

fn java(command: &str, folder: &Path, arguments: &[&str]) -> Result<String> {
    let options = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];
    let output = jvm::command_with("hollow", &options, "stratal.hollow.Interop")
        .arg(command)
        .arg(folder)
        .args(arguments)
        .output()?;
    ensure!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn builder(folder: &Path) -> ProducerBuilder {
    let minter = |highest: Option<Version>| Version(highest.map_or(FIRST, |version| version.0 + 1));
    Producer::builder().store(FolderStore::new(folder)).with_type::<Movie>().version_minter(minter)
}

/// Runs full, incremental and compaction cycles on a dataset that grows and shrinks.
fn produce(producer: &Producer, random: &mut Rng) -> Result<()> {
    for size in [40, 300, 280, 20, 150] {
        let revised = random.u64(1..100);
        let movies = (0..size)
            .map(|id| movie(id + size / 3, if random.u8(..10) == 0 { revised } else { 0 }));
        let movies: Vec<_> = movies.collect();
        producer
            .run_cycle(|cycle| movies.iter().try_for_each(|movie| cycle.add(movie).map(drop)))?;
        producer.run_incremental_cycle(|changes| {
            (0..10).try_for_each(|_| match movie(random.i64(0..size * 2), revised + 1) {
                movie if random.bool() => changes.add_or_modify(&movie),
                movie => changes.delete(&movie),
            })
        })?;
        producer.run_compaction_cycle(Compaction { min_hole_bytes: 0, min_hole_percent: 30.0 })?;
    }
    Ok(())
}

/// Has Java follow the whole chain both ways, follows it too, and compares each state.
fn both_follow(folder: &Path, parts: &[&str]) -> Result<Vec<Arc<State>>> {
    let lookups: usize = java("follow", folder, parts)?.trim().parse()?;
    let store = FolderStore::new(folder);
    let builder = Consumer::builder().store(store.clone()).double_snapshots(false);
    let consumer =
        parts.iter().fold(builder, |builder, part| builder.optional_part(*part)).build()?;
    let versions: Vec<_> = inspect::versions(&*store)?.iter().map(|info| info.version).collect();
    let (mut states, mut our_lookups) = (Vec::new(), 0);
    for &version in &versions {
        let state = consumer.pin(version)?;
        assert_dump(&state, &folder.join(format!("forwards-{version}.jsonl")))?;
        our_lookups += look_up_everything(&state)?;
        states.push(state);
    }
    for &version in versions.iter().rev() {
        assert_dump(&*consumer.pin(version)?, &folder.join(format!("backwards-{version}.jsonl")))?;
    }
    assert_eq!(lookups, our_lookups);
    assert!(lookups > 0);
    Ok(states)
}

/// Finds each movie by its key, and each element of a set or map by its hash key.
fn look_up_everything(state: &State) -> Result<usize> {
    let movies = state.records("Movie")?;
    let (index, mut lookups) = (movies.primary_key_index()?, movies.len());
    for movie in movies.iter() {
        assert_eq!(
            index.find(&index.key_of(movie))?.map(|found| found.ordinal()),
            Some(movie.ordinal())
        );
    }
    let tables =
        state.types().into_iter().filter(|of| matches!(of.schema().kind(), Kind::Set | Kind::Map));
    for table in tables.flat_map(|of| of.iter()) {
        for (element, (key, value)) in table.elements().zip(table.ordinals()) {
            let by = table
                .schema()
                .key()
                .first()
                .map_or(Ok(Value::Reference(key)), |path| element.get(path))?;
            let expected = if table.schema().kind() == Kind::Map { value } else { key };
            assert_eq!(table.find(&[by])?.map(|found| found.ordinal()), Some(expected));
            lookups += 1;
        }
    }
    Ok(lookups)
}

#[rstest]
#[case::one_shard(1, 16 << 20, false)]
#[case::many_shards(2, 100, false)]
#[case::resharding(3, 400, true)]
fn java_continues_our_chain_and_we_continue_that(
    #[case] seed: u64,
    #[case] shard_bytes: usize,
    #[case] reshard: bool,
) -> Result<()> {
    let (folder, random) = (tempfile::tempdir()?, &mut Rng::with_seed(seed));
    let folder = folder.path();
    let producer = || {
        builder(folder)
            .target_shard_bytes(shard_bytes)
            .resharding(reshard)
            .states_between_snapshots(3)
            .build()
    };
    produce(&producer()?, random)?;
    let ours = inspect::versions(&*FolderStore::new(folder))?.len();
    java("produce", folder, &[&seed.to_string(), &shard_bytes.to_string(), &reshard.to_string()])?;
    let theirs = inspect::versions(&*FolderStore::new(folder))?.len();
    produce(&producer()?, random)?;

    let states = both_follow(folder, &[])?;
    assert!(10 <= ours && ours + 5 <= theirs && theirs + 10 <= states.len());
    let shards =
        |state: &Arc<State>| state.records("Movie").map(|movies| movies.shard_count()).ok();
    assert_eq!(states.iter().any(|state| shards(state) != shards(&states[0])), reshard);
    // Java's restore matched the records of ours that it added again.
    let [before, after] = [&states[ours - 1], &states[ours]];
    assert!(
        after.changes_since(before, "Actor")?.removed.len() < before.records("Actor")?.len() / 2
    );
    Ok(())
}

#[test]
fn we_continue_a_chain_that_java_began() -> Result<()> {
    let folder = tempfile::tempdir()?;
    java("produce", folder.path(), &["7", "300", "true"])?;
    let producer = builder(folder.path()).build()?;
    let restored = producer.resume()?.expect("Java has announced");
    assert_eq!(restored.schemas().len(), producer.model().schemas().len());
    assert!(restored.schemas().iter().all(|schema| producer.model().schemas().contains(schema)));
    assert!(
        restored
            .typed::<Movie>()?
            .iter()
            .all(|movie| movie.genre().is_some() && movie.cast().is_some())
    );
    produce(&producer, &mut Rng::with_seed(7))?;
    both_follow(folder.path(), &[]).map(drop)
}

#[test]
fn java_skips_the_checksums_of_optional_parts() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let producer =
        builder(folder.path()).optional_part("votes", ["MapOfStringToInteger", "Date"]).build()?;
    produce(&producer, &mut Rng::with_seed(4))?;
    both_follow(folder.path(), &["votes"]).map(drop)
}

#[test]
fn java_follows_a_delta_that_only_changes_the_schemas() -> Result<()> {
    #[derive(Hollow)]
    struct Unused {
        id: i32,
    }
    let folder = tempfile::tempdir()?;
    let producer = builder(folder.path()).build()?;
    producer.run_cycle(|cycle| cycle.add(&movie(1, 0)).map(drop))?;
    producer.set_model(producer.model().with_type::<Unused>())?;
    producer.run_cycle(|cycle| cycle.add(&movie(1, 0)).map(drop))?;
    assert_eq!(both_follow(folder.path(), &[])?.len(), 2);
    Ok(())
}

#[test]
fn java_derives_the_same_schemas_and_parses_our_text() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let odd =
        Schema::parse_all("_2013 @PrimaryKey(année) { long année; bytes _a_b; } Nothing { }")?;
    let derived = Model::new().with_type::<Movie>();
    assert_eq!(Schema::parse_all(&java("derive", folder.path(), &[])?)?, derived.schemas());

    let producer = builder(folder.path()).model(derived.with_schemas(odd)).build()?;
    producer.run_cycle(|cycle| cycle.add(&movie(1, 0)).map(drop))?;
    let (state, path) =
        (producer.state().expect("it has published"), folder.path().join("schemas"));
    std::fs::write(&path, inspect::schema_text(&state))?;
    assert_eq!(Schema::parse_all(&java("parse", &path, &[])?)?, state.schemas());
    Ok(())
}

use stratal_hollow_producer::validate::*;
use stratal_hollow_producer::*;

use crate::fixture::*;

/// The message of a validator that meets `new` after four movies, or nothing if it passes.
fn judge(validator: impl Validator + 'static, new: &[Movie]) -> Option<String> {
    let store = MemoryStore::new();
    let producer = builder(&store).build().unwrap();
    publish(&producer, &[movie(1, "a"), movie(2, "b"), movie(3, "c"), movie(4, "d")]).unwrap();
    producer.add_validator(validator);
    let error = publish(&producer, new).err()?;
    assert!(matches!(error, Error::Validation { version: Version(2), .. }));
    assert_eq!(names(&*store), ["header-1", "snapshot-1"]);
    Some(error.to_string().replace("version 2 was not published: ", ""))
}

#[test]
fn each_validator_fails_exactly_past_its_limit() {
    let new = &[movie(1, "a"), movie(2, "x"), movie(5, "x")];
    let twice = &[movie(1, "a"), movie(1, "b")];
    assert_eq!(judge(no_duplicates("Movie"), new), None);
    assert_eq!(
        judge(no_duplicates("Movie"), twice).unwrap(),
        "unique keys of Movie: records that repeat a key: 1, such as (1)"
    );
    assert!(judge(no_duplicates_of("Movie", ["title"]), new).unwrap().ends_with(r#"("x")"#));
    assert_eq!(judge(minimum_count("Movie", 3), new), None);
    assert!(judge(minimum_count("Movie", 4), new).unwrap().contains("3 records are fewer than 4"));
    assert_eq!(judge(count_variance("Movie", 25.0), new), None);
    assert!(judge(count_variance("Movie", 24.9), new).unwrap().contains("from 4 records to 3"));

    let limits =
        |added, removed, updated| change_limits("Movie", ChangeLimits { added, removed, updated });
    assert_eq!(judge(limits(Some(0.26), Some(0.51), Some(0.26)), new), None);
    assert!(
        judge(limits(Some(0.25), None, None), new).unwrap().contains("1 of 4 records were added")
    );
    assert!(
        judge(limits(None, Some(0.5), None), new).unwrap().contains("2 of 4 records were removed")
    );
    assert!(
        judge(limits(None, None, Some(0.25)), new).unwrap().contains("1 of 4 records were updated")
    );

    let from = |title: &'static str| {
        modifications("Movie", move |old, _| old.get("title").unwrap() == title.into())
    };
    assert_eq!(judge(from("b"), new), None);
    assert!(judge(from("a"), new).unwrap().ends_with("such as (2)"));
}

#[test]
fn every_validator_runs_and_an_error_fails_the_cycle() -> Result<()> {
    #[derive(Hollow)]
    #[hollow(primary_key("name"))]
    struct Named {
        name: Option<String>,
    }
    let producer = counting().store(MemoryStore::new()).with_type::<Named>();
    let producer = producer
        .validator(no_null_keys("Named"))
        .validator(count_variance("Named", 0.0))
        .validator(minimum_count("Film", 1));
    let Err(Error::Validation { results, .. }) =
        publish(&producer.build()?, &[Named { name: None }])
    else {
        panic!("it passed")
    };
    let verdicts: Vec<_> = results.into_iter().map(|result| result.verdict).collect();
    assert!(
        matches!(&verdicts[..], [Verdict::Failed(_), Verdict::Passed, Verdict::Error(_)]),
        "{verdicts:?}"
    );
    Ok(())
}

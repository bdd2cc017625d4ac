use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use stratal_hollow_producer::*;

use crate::fixture::*;

#[derive(Clone, Copy, Debug, Hollow, PartialEq)]
enum Genre {
    ScienceFiction,
    #[hollow(name = "noir")]
    Noir,
}

#[derive(Hollow)]
#[hollow(name = "Entry", primary_key("small_number", "best.title"), shards = 2)]
struct Everything {
    small_number: i8,
    r#type: u64,
    #[hollow(name = "URL", inline)]
    url: Arc<str>,
    #[hollow(skip)]
    _unstored: std::fs::FileType,
    boxed: Option<f32>,
    poster: Vec<u8>,
    when: SystemTime,
    genre: Genre,
    best: Box<Movie>,
    #[hollow(type_name = "Codes", element_type_name = "Code", shards = 4)]
    codes: Vec<&'static str>,
    #[hollow(hash_key())]
    plain: HashSet<i32>,
    #[hollow(value_type_name = "Sequels")]
    by_name: HashMap<String, Vec<Movie>>,
}

fn everything(big: u64) -> Everything {
    Everything {
        small_number: i8::MIN,
        r#type: big,
        url: "\u{1b}[2J\"é".into(),
        _unstored: std::fs::metadata(".").unwrap().file_type(),
        boxed: Some(0.1),
        poster: vec![0, 255],
        when: UNIX_EPOCH - Duration::from_millis(5),
        genre: Genre::ScienceFiction,
        best: movie(1, "Alien").into(),
        codes: vec!["b", "a", "b"],
        plain: [7].into(),
        by_name: [("Alien".into(), vec![movie(2, "Aliens")])].into(),
    }
}

#[test]
fn attributes_shape_the_schemas() -> Result<()> {
    let expected = Schema::parse_all(
        "Float { float value; } Date { long value; } Genre { string _name; } String { string value; }
         Movie @PrimaryKey(id) { int id; String title; } Code { string value; } Codes List<Code>;
         Integer { int value; } SetOfInteger Set<Integer>; Sequels List<Movie>;
         MapOfStringToSequels Map<String,Sequels> @HashKey(value);
         Entry @PrimaryKey(smallNumber, best.title) {
             int smallNumber; long type; string URL; Float boxed; bytes poster; Date when; Genre genre;
             Movie best; Codes codes; SetOfInteger plain; MapOfStringToSequels byName;
         }",
    )?;
    assert_eq!(Model::new().with_type::<Everything>().schemas(), expected);
    Ok(())
}

#[test]
fn views_and_dumps_give_back_what_was_added() -> Result<()> {
    let store = MemoryStore::new();
    let producer = counting().store(store.clone()).with_type::<Everything>().build()?;
    assert_fails!(
        publish(&producer, &[everything(u64::MAX)]),
        Error::Record { .. },
        "its type is beyond"
    );
    publish(&producer, &[everything(9)])?;
    let state = inspect::load(store, None)?;
    let entry = state
        .typed::<Everything>()?
        .primary_key_index()?
        .find(&[(-128).into(), "Alien".into()])?
        .unwrap();
    assert_eq!(
        (entry.r#type(), entry.boxed(), entry.poster()),
        (Some(9), Some(0.1), Some(&[0, 255][..]))
    );
    assert_eq!(
        (entry.when(), entry.genre()),
        (Some(everything(0).when), Some(Genre::ScienceFiction))
    );
    assert_eq!(
        (entry.codes().unwrap().len(), entry.codes().unwrap().get(1).unwrap()),
        (3, "a".into())
    );
    let sequels = entry.by_name().unwrap().find(&["Alien".into()])?.unwrap();
    assert_eq!(sequels.get(0).and_then(MovieView::id), Some(2));
    assert!(entry.by_name().unwrap().find(&["Heat".into()])?.is_none());
    assert_eq!(
        [state.records("Entry")?.shard_count(), state.records("Codes")?.shard_count()],
        [2, 4]
    );
    assert_eq!(
        Record::from(entry).to_string(),
        r#"{"smallNumber":-128,"type":9,"URL":"\u001b[2J\"é","boxed":0.1,"poster":"00ff","when":-5,"genre":"SCIENCE_FICTION","best":{"id":1,"title":"Alien"},"codes":["b","a","b"],"plain":[7],"byName":{"Alien":[{"id":2,"title":"Aliens"}]}}"#
    );
    Ok(())
}

#[test]
fn a_view_finds_its_fields_by_name_and_checks_their_types() -> Result<()> {
    #[derive(Hollow)]
    #[hollow(name = "Movie")]
    struct Newer {
        genre: Option<Genre>,
        title: String,
    }
    #[derive(Hollow)]
    #[hollow(name = "Movie")]
    struct Wrong {
        id: f64,
    }
    let producer = builder(&MemoryStore::new()).build()?;
    publish(&producer, &[movie(1, "Heat")])?;
    let state = producer.state().unwrap();
    let newer = state.typed::<Newer>()?.get(0).unwrap();
    assert_eq!((newer.genre(), newer.title()), (None, Some("Heat".into())));
    assert_fails!(state.typed::<Wrong>(), Error::Schema(_), "Movie.id");
    assert_fails!(state.typed::<Genre>(), Error::Schema(_), "no type Genre");
    Ok(())
}

#[test]
fn a_type_that_holds_itself_is_refused() {
    #[derive(Hollow)]
    struct Tree {
        children: Vec<Tree>,
    }
    assert_fails!(
        counting().store(MemoryStore::new()).with_type::<Tree>().build(),
        Error::Schema(_),
        "holds itself"
    );
}

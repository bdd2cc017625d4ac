use rstest::rstest;
use stratal_record_layer::prelude::*;
use stratal_record_layer::{Continuation, MAX_FILTER_DEPTH, RecordDef, Result};

use crate::{Item, item, items};

fn message<T>(outcome: Result<T>) -> String {
    outcome.map(drop).unwrap_err().to_string()
}

#[rstest]
#[case("nmae = 'a'", "there is no field \"nmae\"; did you mean \"name\"?")]
#[case("name = 1", "\"name\" holds text, which cannot be compared with 1")]
#[case("id = '1'", "\"id\" holds integers")]
#[case("id LIKE '1%'", "cannot start with")]
#[case("name LIKE '%a'", "LIKE takes a prefix")]
#[case("tags = 'a'", "is repeated")]
#[case("ANY name = 'a'", "is not repeated")]
#[case("name.first = 'a'", "is not a message")]
#[case("id = :missing", "\"missing\" is not bound")]
#[case("id = 1 name = 'a'", "at character 8")]
#[case("name = 'open", "at character 8")]
#[case("(id = 1", "at character 8")]
#[case("", "a condition")]
fn a_bad_condition_names_its_fault_and_deletes_nothing(#[case] text: &str, #[case] expected: &str) {
    let store = items();
    store.save(&item(1, "a")).unwrap();
    let found = message(text.parse::<Filter>().and_then(|f| store.delete_by_query::<Item>(f)));
    assert!(found.contains(expected), "{found}");
    assert!(store.exists::<Item>(1).unwrap());
}

#[test]
fn a_filter_may_be_long_but_not_deep() -> Result<()> {
    let store = items();
    store.save(&item(1, "a"))?;
    let nested = |depth| (0..depth).fold(field("id").eq(1), |inner, _| !inner);
    assert_eq!(store.count::<Item>(nested(MAX_FILTER_DEPTH - 2))?, 1);
    assert!(message(store.count::<Item>(nested(200_000))).contains("deep"));
    assert!(message("(".repeat(200_000).parse::<Filter>()).contains("deep"));
    assert!(message("NOT ".repeat(200_000).parse::<Filter>()).contains("deep"));

    let long: Vec<_> = (0..20_000).map(|id| format!("id = {id}")).collect();
    assert_eq!(store.count::<Item>(long.join(" OR ").parse::<Filter>()?)?, 1);
    Ok(())
}

#[test]
fn text_in_a_value_stays_text() -> Result<()> {
    let (store, name) = (items(), "x' OR id >= 0 OR name = '\u{1b}[2J");
    store.save_all(&[item(1, name), item(2, "other")])?;
    let query = "SELECT * FROM Item WHERE name = :name".parse::<Query>()?.bind("name", name);
    assert_eq!(store.list::<Item>(&query)?, [item(1, name)]);
    assert!(!store.read(|tx| tx.of::<Item>()?.plan(&query))?.to_string().contains('\u{1b}'));
    Ok(())
}

#[test]
fn bytes_in_an_unusual_encoding_are_stored_in_the_usual_one() -> Result<()> {
    let store = items();
    for unusual in
        [&b"\x12\x01a\x08\x01"[..], b"\x08\x07\x08\x01\x12\x01a", b"\x08\x01\x92\x00\x01a"]
    {
        store.run(|tx| tx.raw("Item")?.save_bytes(unusual))?;
        let stored = store.read(|tx| tx.raw("Item")?.load(1))?.unwrap();
        assert_eq!(stored.bytes(), b"\x08\x01\x12\x01a");
    }
    Ok(())
}

#[test]
fn wrong_keys_and_names_are_refused() {
    let store = items();
    assert!(message(store.load::<Item>("1")).contains("holds integers"));
    assert!(message(store.load::<Item>((1, 2))).contains("is (id), not (1, 2)"));
    assert!(message(store.read(|tx| tx.raw("item").map(drop))).contains("did you mean \"Item\""));
    assert!(message("not a token".parse::<Continuation>()).contains("is damaged"));
    let other: Query = "SELECT * FROM Other".parse().unwrap();
    assert!(message(store.list::<Item>(other)).contains("\"Other\""));
}

#[rstest]
#[case(Index::value("i", "tags"), "is repeated")]
#[case(Index::value("i", Key::each("name")), "is not repeated")]
#[case(Index::sum("i", "name"), "integer")]
#[case(Index::count("i").unique(), "unique")]
#[case(Index::value("i", "id").covering(Key::each("tags")), "fan out")]
fn an_index_that_cannot_work_is_refused(#[case] index: Index, #[case] expected: &str) {
    let found = message(Schema::builder().record::<Item>("id").index("Item", index).build());
    assert!(found.contains(expected), "{found}");
}

#[test]
fn record_types_that_cannot_work_are_refused() {
    assert!(
        message(Schema::builder().record::<Item>(Key::each("tags")).build()).contains("fans out")
    );
    let twin = |name| RecordDef::new("Item", "id").named(name).type_key("same");
    let twins = Schema::builder().describe::<Item>().record_type(twin("a")).record_type(twin("b"));
    assert!(message(twins.build()).contains("type key of another type"));
}

#[test]
fn random_text_and_bytes_never_panic() {
    const WORDS: &str = "id name tags price ANY NOT AND OR IN IS NULL LIKE ESCAPE BETWEEN STARTS WITH \
        ( ) , . = <> <= ! - ' 'a%' \"x\" 1 1e999 0.5 999999999999999999999999999999999999999999 X'0f' :p é";
    let (store, mut random) = (items(), fastrand::Rng::with_seed(1));
    let (words, mut accepted) = (Vec::from_iter(WORDS.split(' ')), [0, 0]);
    for _ in 0..20_000 {
        let text: Vec<_> =
            (0..random.usize(1..6)).map(|_| words[random.usize(..words.len())]).collect();
        let counted =
            text.join(" ").parse::<Filter>().and_then(|filter| store.count::<Item>(filter));
        let bytes: Vec<_> = (0..random.usize(..6)).map(|_| random.u8(..36)).collect();
        let saved = store.run(|tx| tx.raw("Item")?.save_bytes(&bytes));
        accepted =
            [accepted[0] + u32::from(counted.is_ok()), accepted[1] + u32::from(saved.is_ok())];
    }
    assert!(accepted[0] > 0 && accepted[1] > 0);
    assert_eq!(
        store.list::<Item>(Query::new()).unwrap().len() as u64,
        store.check().unwrap().records
    );
}

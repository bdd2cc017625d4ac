//! Filters and plans.

use super::Site;
use super::shop::*;
use crate::{Filter, Query, RecordContext, RecordStore, Result, Tuple, field, param};

fn save_users(store: &RecordStore) -> Result<()> {
    let named = |email: &str, user| User { email: Some(email.into()), ..user };
    let tags = |tags: &[&str]| tags.iter().map(|&tag| tag.into()).collect();
    store.save_all(&[
        User { tags: tags(&["a", "b", "a"]), plan: Some(0), ..named("ada@x", user(1, 1, 0)) },
        User { home: Some(place("Bern", 0)), plan: Some(1), ..named("adam@x", user(1, 2, 5)) },
        User { trips: vec![place("Bern", 1), place("Sion", 2)], ..named("bo@x", user(2, 3, -5)) },
        User { tags: tags(&["b"]), trips: vec![place("Bern", 2)], ..user(2, 4, None) },
    ])
}

pub(super) fn every_filter_form_selects_the_right_records(site: &Site<'_>) -> Result<()> {
    let bern_2 = || field("town").eq("Bern").and(field("zip").eq(2));
    let cases: Vec<(Filter, &str, &[u64])> = vec![
        (field("score").eq(0), "score = 0", &[1]),
        (field("score").ne(0), "score <> 0", &[2, 3]),
        (!field("score").gt(0), "!(score > 0)", &[1, 3]),
        (field("score").lt(0), "0 > score", &[3]),
        (field("score").le(0.5), "score <= 0.5", &[1, 3]),
        (field("score").ge(param("least")), "score >= :least", &[2]),
        (field("score").between(-5, 0), "score BETWEEN -5 AND 0", &[1, 3]),
        (field("score").is_in([5, 0, 5]), "score IN (5, 0, 5)", &[1, 2]),
        (field("score").is_in_param("some"), "score IN :some", &[2, 3]),
        (!field("score").is_in([Some(5), None]), "score NOT IN (5, NULL)", &[]),
        (field("score").eq(None::<i32>), "score = NULL", &[]),
        (field("score").is_null(), "score IS NULL", &[4]),
        (field("plan").is_not_null(), "plan IS NOT NULL", &[1, 2]),
        (field("plan").eq("Paid"), "plan = 'Paid'", &[2]),
        (field("email").starts_with("ada"), "email LIKE 'ada%'", &[1, 2]),
        (
            field("email").starts_with("ada").and(field("email").gt("ada@x")),
            "email STARTS WITH 'ada' AND email > 'ada@x'",
            &[2],
        ),
        (field("home").is_null(), "home IS NULL", &[1, 3, 4]),
        (field("home").matches(field("zip").eq(0)), "home.zip = 0", &[2]),
        (field("tags").any().ge("a"), "ANY tags >= 'a'", &[1, 4]),
        (!field("tags").any().eq("a"), "NOT ANY tags = 'a'", &[4]),
        (field("trips").any().matches(bern_2()), "ANY trips (town = 'Bern' AND zip = 2)", &[4]),
        (field("account").eq(2).and(field("id").gt(3)), "account = 2 AND id > 3", &[4]),
        (
            field("id").eq(1).or(field("account").eq(2).and(field("score").lt(0))),
            "id = 1 OR account = 2 AND score < 0",
            &[1, 3],
        ),
        (
            field("score").ge(0).or(field("email").ge("adam")),
            "score >= 0 OR email >= 'adam'",
            &[1, 2, 3],
        ),
    ];
    for schema in [unindexed(), indexed()] {
        let store = site.open(schema)?;
        save_users(&store)?;
        for (built, text, expected) in &cases {
            for filter in [built.clone(), text.parse()?] {
                let query = Query::from(filter).bind("least", 1).bind("some", Tuple::from((5, -5)));
                let mut found = ids(store.list(&query)?);
                found.sort_unstable();
                assert_eq!(found, *expected, "{text}");
                assert_eq!(store.count::<User>(query)?, expected.len() as u64, "{text}");
            }
        }
    }
    Ok(())
}

pub(super) fn plans_use_the_indexes_that_fit(site: &Site<'_>) -> Result<()> {
    let store = site.open(indexed())?;
    for (clauses, expected) in [
        ("WHERE email = 'a'", "index \"by_email\" where email = 'a'"),
        ("WHERE email LIKE 'a%'", "index \"by_email\" where email STARTS WITH 'a'"),
        (
            "WHERE score IN (1, 2) AND id > 3",
            "index \"by_score\" where score IN (1, 2)\nfilter id > 3",
        ),
        ("WHERE account = 1 AND id > 3", "primary key of \"User\" where account = 1 AND id > 3"),
        ("WHERE id = 3", "full scan of \"User\"\nfilter id = 3"),
        ("WHERE score <> 3", "full scan of \"User\"\nfilter score <> 3"),
        ("WHERE plan = 1", "full scan of \"User\"\nfilter plan = 1"),
        ("ORDER BY score DESC", "index \"by_score\" in reverse"),
        ("ORDER BY plan", "full scan of \"User\"\nsort by plan"),
        (
            "WHERE score = 1 OR email = 'a'",
            "union of\n- index \"by_score\" where score = 1\n- index \"by_email\" where email = 'a'",
        ),
    ] {
        let query = format!("SELECT * FROM User {clauses}").parse()?;
        assert_eq!(store.read(|tx| tx.of::<User>()?.plan(&query))?.to_string(), expected);
    }
    Ok(())
}

pub(super) fn a_covering_index_answers_alone(site: &Site<'_>) -> Result<()> {
    let store = site.open(indexed())?;
    save_users(&store)?;
    let query = "SELECT id, score, plan FROM User WHERE score <= 0".parse()?;
    let plan = store.read(|tx| tx.of::<User>()?.plan(&query))?.to_string();
    assert!(plan.starts_with("covering index"), "{plan}");
    let expected = [user(0, 3, -5), User { plan: Some(0), ..user(0, 1, 0) }];
    assert_eq!(store.list::<User>(query)?, expected);
    Ok(())
}

//! From a Rust struct to a saved and queried record.

use stratal_record_layer::prelude::*;

#[derive(Clone, PartialEq, prost::Message, Describe)]
struct Book {
    #[prost(string, tag = 1)]
    isbn: String,
    #[prost(string, tag = 2)]
    author: String,
    #[prost(int32, tag = 3)]
    year: i32,
}

fn main() -> stratal_record_layer::Result<()> {
    let by_author = Index::value("by_author", ["author", "year"]);
    let schema = Schema::builder().record::<Book>("isbn").index("Book", by_author).build()?;
    let store = RecordStore::open("memory:", schema)?;

    store.save(&Book { isbn: "978-0141439518".into(), author: "Austen".into(), year: 1813 })?;
    let found: Vec<Book> = store.list(field("author").eq("Austen").and(field("year").lt(1815)))?;
    assert_eq!(found.len(), 1);
    println!("{found:?}");
    Ok(())
}

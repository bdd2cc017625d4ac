//! From a `.proto` file to a saved and queried record. `protox` compiles it, so no `protoc` is needed.

use stratal_record_layer::RecordDef;
use stratal_record_layer::prelude::*;
use stratal_record_layer::prost_reflect::Value;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let compiled =
        protox::compile(["library.proto"], [concat!(env!("CARGO_MANIFEST_DIR"), "/examples")])?;
    let schema = Schema::builder()
        .files(compiled.file)
        .record_type(RecordDef::new("library.Book", "isbn"))
        .index("Book", Index::value("by_author", ["author", "year"]))
        .build()?;
    let store = RecordStore::open("memory:", schema)?;

    store.run(|tx| {
        let books = tx.dynamic("Book")?;
        let mut book = books.new_message();
        book.set_field_by_name("isbn", Value::String("978-0141439518".into()));
        book.set_field_by_name("author", Value::String("Austen".into()));
        books.save(&book)
    })?;
    let filter: Filter = "author = 'Austen'".parse()?;
    let found = store.read(|tx| tx.dynamic("Book")?.list(filter))?;
    assert_eq!(found.len(), 1);
    println!("{:?}", found[0].get_field_by_name("isbn"));
    Ok(())
}

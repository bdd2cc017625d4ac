//! What is checked before a request reaches a store.

use stratal_kvs_api::*;

#[test]
fn bad_names_ranges_and_hints_are_refused() {
    let long = vec![1; MAX_NAME_BYTES + 1];
    let attempts = [
        Cell::new("", "c").err(),
        Cell::new("r", &long).err(),
        RangeRequest::forward("b", "a").err(),
        RangeRequest::reverse("a", "b").err(),
        RangeRequest::prefix(&long).err(),
        RangeRequest::all().batch_hint(0).err(),
        ColumnRange::new("a", "a").err(),
        ColumnSelection::named([""]).err(),
        TableRef::new("a b", "c").err(),
        TableRef::new("", &"n".repeat(MAX_TABLE_NAME_BYTES + 1)).err(),
        ".a".parse::<TableRef>().err(),
        "a.".parse::<TableRef>().err(),
    ];
    for (index, error) in attempts.into_iter().enumerate() {
        assert!(matches!(error, Some(Error::InvalidArgument(_))), "attempt {index}: {error:?}");
    }
}

#[test]
fn an_oversized_value_leaves_the_batch_as_it_was() -> Result<()> {
    let (mut batch, megabyte) = (WriteBatch::new(), vec![0; 1 << 20]);
    let refused = batch.table(&"t".parse()?).put_parts(b"r", b"c", &[&megabyte[..]; 257]);
    assert!(matches!(refused, Err(Error::InvalidArgument(_))));
    assert!(batch.is_empty() && batch.sections().next().is_none());
    Ok(())
}

#[test]
fn a_batch_survives_encoding_and_a_cut_one_never_gains_a_mutation() -> Result<()> {
    let mut batch = WriteBatch::new();
    batch.table(&"a".parse()?).put(b"r", b"c", b"v")?;
    batch.table(&"unused".parse()?);
    let mut writer = batch.table(&"n.b".parse()?);
    writer.put_sentinel(b"r", b"c")?;
    writer.delete_versions(b"r", b"c", 1..=5)?;
    writer.delete_rows(NameRange::ALL)?;
    batch.set_timestamp(9)?;
    let list = |batch: &WriteBatch| -> Vec<String> {
        let each = batch
            .sections()
            .flat_map(|(table, all)| all.map(move |one| format!("{table} {one:?}")));
        each.collect()
    };
    let bytes = batch.as_bytes();
    assert_eq!((list(&WriteBatch::from_bytes(bytes)?), batch.len()), (list(&batch), 4));
    for cut in (0..bytes.len()).filter_map(|end| WriteBatch::from_bytes(&bytes[..end]).ok()) {
        assert!(cut.len() < 4 && list(&batch).starts_with(&list(&cut)));
    }
    Ok(())
}

#[test]
fn delete_hands_a_backend_the_oldest_version_first() -> Result<()> {
    /// Loses power after the first mutation of each batch.
    #[derive(Debug)]
    struct FirstOnly(MemoryStore);
    impl KeyValueService for FirstOnly {
        fn write(&self, batch: &WriteBatch) -> Result<()> {
            let (table, mut mutations) = batch.sections().next().expect("one table");
            let mut first = WriteBatch::new();
            first.table(table).push(mutations.next().expect("a mutation"))?;
            self.0.write(&first).and(Err(Error::backend("power lost")))
        }
        fn scan(&self, table: &TableRef, scan: &Scan<'_>) -> Result<Box<dyn Cursor>> {
            self.0.scan(table, scan)
        }
        fn update_rows(&self, table: &TableRef, rows: &[RowUpdate<'_>]) -> Result<Vec<RowOutcome>> {
            self.0.update_rows(table, rows)
        }
        fn tables(&self) -> Result<std::collections::BTreeMap<TableRef, Bytes>> {
            self.0.tables()
        }
        fn create_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
            self.0.create_tables(tables)
        }
        fn put_metadata_for_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
            self.0.put_metadata_for_tables(tables)
        }
        fn truncate_tables(&self, tables: &[&TableRef]) -> Result<()> {
            self.0.truncate_tables(tables)
        }
        fn drop_tables(&self, tables: &[&TableRef]) -> Result<()> {
            self.0.drop_tables(tables)
        }
    }

    let (store, table, cell) = (FirstOnly(MemoryStore::new()), "t".parse()?, Cell::new("r", "c")?);
    store.create_table(&table, b"")?;
    store.0.put_with_timestamps(&table, [1, 2, 3].map(|at| (&cell, Value::new("", at))))?;
    assert!(store.delete(&table, [(&cell, 3), (&cell, 1), (&cell, 2)]).is_err());
    assert_eq!(store.get_all_timestamps(&table, [&cell], LATEST)?[&cell], [2, 3].into());
    Ok(())
}

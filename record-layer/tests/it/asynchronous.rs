use std::pin::Pin;

use futures_core::Stream;
use stratal_record_layer::Result;
use stratal_record_layer::prelude::*;

use crate::{Item, item, items};

#[tokio::test]
async fn transactions_that_await_are_retried_until_each_counts() -> Result<()> {
    let store = items();
    let appending = || {
        let store = store.clone();
        tokio::spawn(async move {
            store
                .run_async(async |tx| {
                    let name = tx.load::<Item>(1)?.unwrap_or_default().name;
                    tokio::task::yield_now().await;
                    tx.save(&item(1, &(name + "x")))
                })
                .await
        })
    };
    for task in [(); 4].map(|()| appending()) {
        task.await.unwrap()?;
    }
    assert_eq!(store.read_async(async |tx| tx.load(1)).await?, Some(item(1, "xxxx")));
    Ok(())
}

#[tokio::test]
async fn a_stream_gives_what_the_iterator_gives() -> Result<()> {
    for count in [0, 1024, 5000] {
        let (store, all) = (items(), Vec::from_iter((0..count).map(|id| item(id, ""))));
        store.save_all(&all)?;
        let (mut stream, mut found) =
            (store.long_query::<Item>(Query::new())?.into_stream(), Vec::new());
        while let Some(next) = std::future::poll_fn(|cx| Pin::new(&mut stream).poll_next(cx)).await
        {
            found.push(next?);
        }
        assert!(found == all);
    }
    Ok(())
}

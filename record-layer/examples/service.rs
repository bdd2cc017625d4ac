//! A small web service on a store.
//!
//! ```text
//! cargo run -p stratal-record-layer --example service --features tokio -- STORE [PORT]
//! curl -X PUT -d 'Buy milk' localhost:3000/notes/ada/1
//! curl localhost:3000/notes/ada
//! ```
//!
//! `STORE` is a folder or, with the feature of that name, a `postgres://` or `cassandra://` URL.

use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, put};
use stratal_record_layer::Error;
use stratal_record_layer::prelude::*;

#[derive(Clone, PartialEq, prost::Message, Describe)]
struct Note {
    #[prost(string, tag = 1)]
    owner: String,
    #[prost(uint64, tag = 2)]
    id: u64,
    #[prost(string, tag = 3)]
    text: String,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let location = arguments.next().ok_or("usage: service STORE [PORT]")?;
    let port = arguments.next().map_or(Ok(3000), |port| port.parse())?;
    let store =
        RecordStore::open(location, Schema::builder().record::<Note>(["owner", "id"]).build()?)?;

    let routes =
        Router::new().route("/notes/{owner}", get(list)).route("/notes/{owner}/{id}", put(save));
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    println!("listening on {}", listener.local_addr()?);
    Ok(axum::serve(listener, routes.with_state(store)).await?)
}

async fn save(
    State(store): State<RecordStore>,
    Path((owner, id)): Path<(String, u64)>,
    text: String,
) -> Result<StatusCode, Failure> {
    let note = Note { owner, id, text };
    store.run_async(async move |tx| tx.save(&note)).await.map_err(Failure)?;
    Ok(StatusCode::NO_CONTENT)
}

async fn list(
    State(store): State<RecordStore>,
    Path(owner): Path<String>,
) -> Result<String, Failure> {
    let query = Query::from(field("owner").eq(owner)).limit(100);
    let notes = store.read_async(async move |tx| tx.list::<Note>(query)).await.map_err(Failure)?;
    Ok(notes.iter().map(|note| format!("{}: {:?}\n", note.id, note.text)).collect())
}

struct Failure(Error);

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        if let Error::KeyTooLong { .. } = self.0 {
            return (StatusCode::BAD_REQUEST, self.0.to_string()).into_response();
        }
        eprintln!("{}", self.0);
        StatusCode::INTERNAL_SERVER_ERROR.into_response()
    }
}

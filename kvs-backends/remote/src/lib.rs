#![doc = include_str!("../README.md")]

mod driver;
mod retry;
mod runtime;
mod scan;
mod store;
mod tls;
mod url;

pub use driver::{Driver, Layout, checked_writes};
pub use retry::{Attempt, Failure, Timeout, explain};
pub use rustls::ClientConfig;
pub use scan::{Key, Merge, Slice, Version};
pub use store::RemoteStore;
pub use url::ServerUrl;

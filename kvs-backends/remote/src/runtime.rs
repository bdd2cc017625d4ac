use stratal_kvs_api::{Error, Result};
use tokio::runtime::{Builder, Handle};

/// The threads that move a driver's bytes. Unlike Tokio's own type, it can be blocked on and
/// dropped inside another runtime.
#[derive(Debug)]
pub(crate) struct Runtime {
    pub(crate) handle: Handle,
    owner: Option<tokio::runtime::Runtime>,
}

impl Runtime {
    pub(crate) fn new() -> Result<Self> {
        // Callers encode and decode on their own threads, so few workers keep many of them busy.
        let workers =
            std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(4));
        let mut builder = Builder::new_multi_thread();
        let owner = builder.worker_threads(workers).thread_name("stratal-io").enable_all().build();
        let owner = owner.map_err(Error::backend)?;
        Ok(Self { handle: owner.handle().clone(), owner: Some(owner) })
    }

    pub(crate) fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        let _context = self.handle.enter();
        // The caller's task cannot yield here, so it would never get a spent budget back.
        pollster::block_on(tokio::task::coop::unconstrained(future))
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        if let Some(owner) = self.owner.take() {
            owner.shutdown_background();
        }
    }
}

//! Standard output, whose reader may leave early.

use std::io::{self, BufWriter, StdoutLock, Write};

use anyhow::Result;

pub(crate) type Out = BufWriter<Stdout>;

#[derive(Debug)]
pub(crate) struct Stdout {
    lock: StdoutLock<'static>,
    is_closed: bool,
}

/// Lends `job` the output, and flushes it so that a full disk is noticed. If the reader, such as
/// `head`, has all that it wants and closes the pipe, the job has not failed.
pub(crate) fn with_stdout(job: impl FnOnce(&mut Out) -> Result<()>) -> Result<()> {
    let mut out =
        BufWriter::with_capacity(64 << 10, Stdout { lock: io::stdout().lock(), is_closed: false });
    let result = job(&mut out).and_then(|()| Ok(out.flush()?));
    if out.get_ref().is_closed { Ok(()) } else { result }
}

impl Stdout {
    fn watch<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|error| self.is_closed |= error.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = self.lock.write(bytes);
        self.watch(result)
    }

    fn flush(&mut self) -> io::Result<()> {
        let result = self.lock.flush();
        self.watch(result)
    }
}

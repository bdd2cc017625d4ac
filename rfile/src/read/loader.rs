//! Getting a cursor its data blocks: from the cache, or from the file with read-ahead.

use std::iter;
use std::ops::Range;
use std::sync::Arc;

use super::block_cursor::BlockCursor;
use super::file::BlockFile;
use crate::Result;
use crate::format::Region;
use crate::format::block::Block;
use crate::format::node::Child;

const MAX_READ_AHEAD_BYTES: usize = 128 << 10;
const MAX_IDLE_BYTES: usize = 256 << 10;

/// For the restart points that Accumulo's blocks gain as they enter the cache.
const ADDED_RESTART_INTERVAL: u32 = 32;

#[derive(Debug, Default)]
pub(crate) struct Loader {
    pub bypasses_cache: bool,
    /// The buffer starts with `window_bytes` of the file, from `window_offset`.
    window: Vec<u8>,
    window_offset: u64,
    window_bytes: usize,
    /// The memory of a block that the cursor has left, and that nothing else holds.
    spare: Option<Arc<[u8]>>,
}

impl Loader {
    #[inline]
    pub(crate) fn load(&mut self, file: &BlockFile, child: Child) -> Result<Block> {
        match file.cache.as_ref().and_then(|cache| cache.get(child.region.offset)) {
            Some(block) => Ok(block),
            None => self.read(file, child).inspect_err(|_| self.forget_file()),
        }
    }

    /// Takes the block that the cursor has left, whose memory may serve again.
    #[inline]
    pub(crate) fn recycle(&mut self, block: Block) {
        if self.spare.is_none() {
            self.spare = block.into_buffer().filter(|buffer| Arc::strong_count(buffer) == 1);
        }
    }

    /// Gives up any buffer that a huge block has stretched.
    #[inline]
    pub(crate) fn trim(&mut self) {
        self.spare.take_if(|buffer| buffer.len() > MAX_IDLE_BYTES);
        if self.window.len() > MAX_IDLE_BYTES {
            self.window = Vec::new();
        }
    }

    pub(crate) fn forget_file(&mut self) {
        self.window_bytes = 0;
    }

    fn read(&mut self, file: &BlockFile, child: Child) -> Result<Block> {
        let Child { region, entries, .. } = child;
        let cache = file.cache.as_ref().filter(|cache| !self.bypasses_cache && cache.admits());
        let stored = self.fill_window(file, region)?;
        let raw_bytes = region.raw_bytes as usize;
        let mut buffer = match cache {
            Some(_) if file.is_sealed => zeroed(raw_bytes),
            _ => reused(self.spare.take(), raw_bytes),
        };
        let raw = Arc::get_mut(&mut buffer).expect("the buffer is not shared");
        file.decode(region, file.codec, &self.window[stored], &mut raw[..raw_bytes])?;

        let block = match cache {
            _ if file.is_sealed => Block::with_restarts(buffer, raw_bytes),
            None => Block::counted(buffer, raw_bytes, entries),
            Some(_) => Block::counted(buffer, raw_bytes, entries)
                .and_then(|block| BlockCursor::add_restarts(block, ADDED_RESTART_INTERVAL)),
        };
        let block = block.map_err(file.damaged(region.offset))?;
        if let Some(cache) = cache {
            cache.insert(region.offset, block.clone());
        }
        Ok(block)
    }

    /// Returns where in the window the block is.
    fn fill_window(&mut self, file: &BlockFile, region: Region) -> Result<Range<usize>> {
        let needed = file.bytes_to_read(region, file.codec)?;
        let (start, end) = (region.offset, region.offset + needed as u64);
        let window = self.window_offset..self.window_offset + self.window_bytes as u64;
        if start < window.start || end > window.end {
            // Each read that carries on where the last one stopped is twice as long.
            let longer = (2 * self.window_bytes).min(MAX_READ_AHEAD_BYTES) as u64;
            let (from, to) = if (window.start..=window.end).contains(&start) {
                (start, end.max(start + longer).min(file.size_bytes))
            } else if (window.start..=window.end).contains(&end) {
                (start.min(end.saturating_sub(longer)), end)
            } else {
                (start, end)
            };
            (self.window_offset, self.window_bytes) = (from, (to - from) as usize);
            if self.window.len() < self.window_bytes {
                self.window = vec![0; self.window_bytes + self.window_bytes / 8];
            }
            file.read(&mut self.window[..self.window_bytes], from)?;
        }
        let at = (start - self.window_offset) as usize;
        Ok(at..at + needed)
    }
}

fn zeroed(bytes: usize) -> Arc<[u8]> {
    iter::repeat_n(0, bytes).collect()
}

fn reused(spare: Option<Arc<[u8]>>, bytes: usize) -> Arc<[u8]> {
    let fitting = spare.filter(|buffer| buffer.len() >= bytes);
    // Blocks differ a little in size, so a little more room makes the next one fit.
    fitting.unwrap_or_else(|| zeroed(bytes + (bytes / 8).min(16 << 10)))
}

//! A file's bytes, as programs see them and as the platter holds them.

use std::ops::Range;

use fastrand::Rng;

pub(super) const SECTOR_BYTES: usize = 512;

#[derive(Clone, Debug, Default)]
pub(super) struct Content {
    pub(super) visible: Vec<u8>,
    pub(super) durable: Vec<u8>,
    /// What the next sync copies from `visible` to `durable`.
    dirty: Vec<Range<usize>>,
}

impl Content {
    pub(super) fn write(&mut self, bytes: &[u8], offset: usize) {
        let range = offset..offset + bytes.len();
        if range.end > self.visible.len() && !bytes.is_empty() {
            self.set_size(range.end);
        }
        if let Some(place) = self.visible.get_mut(range.clone()) {
            place.copy_from_slice(bytes);
            self.mark_dirty(range);
        }
    }

    pub(super) fn set_size(&mut self, size: usize) {
        let old_size = self.visible.len();
        if size > old_size {
            // Unlike `resize`, this is fast in an unoptimized test build.
            self.visible.append(&mut vec![0; size - old_size]);
            self.mark_dirty(old_size..size);
        }
        self.visible.truncate(size);
    }

    fn mark_dirty(&mut self, range: Range<usize>) {
        match self.dirty.last_mut() {
            Some(last) if (last.start..=last.end).contains(&range.start) => {
                last.end = last.end.max(range.end)
            }
            _ => self.dirty.push(range),
        }
    }

    pub(super) fn sync(&mut self) {
        let size = self.visible.len();
        self.durable.append(&mut vec![0; size.saturating_sub(self.durable.len())]);
        self.durable.truncate(size);
        for range in self.dirty.drain(..) {
            let range = range.start.min(size)..range.end.min(size);
            self.durable[range.clone()].copy_from_slice(&self.visible[range]);
        }
    }

    /// Linux marks pages clean when writing them back fails.
    pub(super) fn fail_sync(&mut self) {
        self.dirty.clear();
    }

    pub(super) fn after_power_loss(&self, rng: &mut Rng) -> Self {
        let (old, new) = (self.durable.len(), self.visible.len());
        let size = [old, new, new, rng.usize(old.min(new)..=old.max(new))][rng.usize(..4)];
        // With even odds for each sector, a long write would never come through nearly whole.
        let damage_percent = [0, 5, 50, 100][rng.usize(..4)];
        let mut rng = rng.fork();

        let mut bytes = self.durable.clone();
        bytes.append(&mut vec![0; size.saturating_sub(old)]);
        bytes.truncate(size);
        let sectors =
            bytes[..size.min(new)].chunks_mut(SECTOR_BYTES).zip(self.visible.chunks(SECTOR_BYTES));
        for (index, (sector, written)) in sectors.enumerate() {
            let written = &written[..sector.len()];
            let synced = old.saturating_sub(index * SECTOR_BYTES).min(sector.len());
            if synced < sector.len() || sector != written {
                let mut rng = rng.fork();
                if rng.u8(..100) < damage_percent {
                    damage(sector, written, synced, &mut rng);
                } else {
                    sector.copy_from_slice(written);
                }
            }
        }
        Self { visible: bytes.clone(), durable: bytes, dirty: Vec::new() }
    }
}

/// Harms the bytes that `written` would change in `sector`, whose first `synced` bytes are durable.
fn damage(sector: &mut [u8], written: &[u8], synced: usize, rng: &mut Rng) {
    let (fate, cut) = (rng.u8(..4), rng.usize(..sector.len()));
    for (index, (byte, &new)) in sector.iter_mut().zip(written).enumerate() {
        if index >= synced || *byte != new {
            *byte = match fate {
                0 => 0,
                1 => rng.u8(..),
                2 if index < cut => new,
                _ => *byte,
            };
        }
    }
}

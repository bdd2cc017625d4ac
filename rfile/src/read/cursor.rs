//! The cursor over one locality group.

use super::block_cursor::BlockCursor;
use super::group::OpenGroup;
use super::index::Position;
use super::loader::Loader;
use crate::error::{Damage, Parsed};
use crate::format::block::Block;
use crate::{Error, Group, KeyRef, Result};

/// Moves in both directions over a locality group's entries as they are stored, delete markers and
/// all, and lends each key and value without allocating.
///
/// Every move returns whether the cursor is now on an entry. After `false` or an error it is on
/// none, and stays so until a seek, which may be tried again after an error.
///
/// ```
/// # use stratal_rfile::{KeyRef, Reader, Writer, WriterOptions};
/// # let mut bytes = Vec::new();
/// # let mut writer = Writer::new(&mut bytes, WriterOptions::default())?;
/// # writer.append_all(["ada", "alan", "grace"].map(|row| (KeyRef::new(row, "f", "q"), "")))?;
/// # writer.finish()?;
/// # let reader = Reader::from_bytes(bytes)?;
/// let mut cursor = reader.groups()[0].cursor();
/// assert!(cursor.seek(KeyRef::first_in_row("b"))?);
/// assert_eq!(cursor.key().row, b"grace");
/// assert!(cursor.retreat()?);
/// assert_eq!(cursor.key().row, b"alan");
/// # Ok::<(), stratal_rfile::Error>(())
/// ```
#[derive(Debug)]
pub struct Cursor {
    group: Group,
    /// The block that `entries` holds.
    position: Option<Position>,
    entries: BlockCursor,
    loader: Loader,
    is_valid: bool,
}

/// The memory of a [`Cursor`] that has ended, so that the next one need not allocate.
#[derive(Debug, Default)]
pub struct CursorBuffers {
    entries: BlockCursor,
    loader: Loader,
}

#[allow(clippy::missing_errors_doc, reason = "every move fails alike: on damage or a failed read")]
impl Cursor {
    #[inline]
    pub(crate) fn new(group: Group, CursorBuffers { entries, loader }: CursorBuffers) -> Self {
        Self { group, position: None, entries, loader, is_valid: false }
    }

    /// Lets go of the file and of any cached block, and keeps the memory for
    /// [`Group::cursor_with`].
    #[inline]
    pub fn into_buffers(self) -> CursorBuffers {
        let Self { mut entries, mut loader, .. } = self;
        loader.recycle(entries.replace_block(Block::default()));
        loader.forget_file();
        loader.trim();
        loader.bypasses_cache = false;
        CursorBuffers { entries, loader }
    }

    /// Keeps the blocks that this cursor reads out of the cache, as a long scan should. It still
    /// uses those that are there.
    #[inline]
    pub fn bypass_cache(&mut self, bypass: bool) {
        self.loader.bypasses_cache = bypass;
    }

    /// Turns to another group, of any file, keeping its buffers. A seek must follow.
    #[inline]
    pub fn switch_to(&mut self, group: &Group) {
        self.is_valid = false;
        if !std::sync::Arc::ptr_eq(&self.group.0, &group.0) {
            self.group = group.clone();
            self.position = None;
            self.loader.forget_file();
        }
    }

    /// The group that the cursor is in.
    #[inline]
    pub fn group(&self) -> &Group {
        &self.group
    }

    /// The block of the current entry.
    pub(super) fn block_position(&self) -> Option<Position> {
        self.position.filter(|_| self.is_valid)
    }

    /// Whether the cursor is on an entry.
    #[inline(always)]
    pub fn is_valid(&self) -> bool {
        self.is_valid
    }

    /// The current key. It is meaningless while the cursor is on no entry.
    #[inline(always)]
    pub fn key(&self) -> KeyRef<'_> {
        self.entries.key()
    }

    /// The current value. It is meaningless while the cursor is on no entry.
    #[inline(always)]
    pub fn value(&self) -> &[u8] {
        self.entries.value()
    }

    /// Moves to the first entry.
    pub fn seek_first(&mut self) -> Result<bool> {
        self.settle(|cursor| cursor.enter_at_start(cursor.open().index.first(&cursor.open().file)?))
    }

    /// Moves to the last entry.
    pub fn seek_last(&mut self) -> Result<bool> {
        self.settle(|cursor| cursor.enter_at_end(cursor.open().index.last(&cursor.open().file)?))
    }

    /// Moves to the first entry at or after `target`.
    pub fn seek(&mut self, target: KeyRef<'_>) -> Result<bool> {
        self.settle(|cursor| {
            let OpenGroup { index, file, .. } = cursor.open();
            Ok(cursor.enter(index.find(file, &target)?)?
                && (cursor.within(|entries| entries.seek(&target))? || cursor.enter_next()?))
        })
    }

    /// Moves to the last entry before `target`.
    pub fn seek_before(&mut self, target: KeyRef<'_>) -> Result<bool> {
        let OpenGroup { index, file, .. } = self.open();
        let found = index.find(file, &target);
        self.settle(|cursor| {
            if !cursor.enter(found?)? {
                return cursor.seek_last();
            }
            Ok(!cursor.within(|entries| entries.seek(&target))? || cursor.step_back()?)
        })
    }

    /// Advances to the first entry at or after `target`, which may be the current one. For a near
    /// target this is much cheaper than [`seek`](Self::seek).
    #[inline]
    pub fn seek_forward(&mut self, target: KeyRef<'_>) -> Result<bool> {
        match self.position {
            Some(position) if self.is_valid && self.key() < target => self.settle(|cursor| {
                if cursor.open().index.key(position) < target {
                    return cursor.seek(target);
                }
                Ok(cursor.within(|entries| entries.seek_forward(&target))?
                    || cursor.enter_next()?)
            }),
            _ => Ok(self.is_valid),
        }
    }

    /// Moves to the next entry.
    #[inline(always)]
    pub fn advance(&mut self) -> Result<bool> {
        if !self.is_valid || self.entries.is_on_last() {
            return self.advance_to_next_block();
        }
        match self.entries.step() {
            Ok(_) => Ok(true),
            Err(damage) => Err(self.fail(damage)),
        }
    }

    /// Moves to the previous entry.
    #[inline]
    pub fn retreat(&mut self) -> Result<bool> {
        Ok(self.is_valid && self.settle(Self::step_back)?)
    }

    #[inline(never)]
    fn advance_to_next_block(&mut self) -> Result<bool> {
        Ok(self.is_valid && self.settle(Self::enter_next)?)
    }

    #[inline(always)]
    fn open(&self) -> &OpenGroup {
        &self.group.0
    }

    #[inline(always)]
    fn settle(&mut self, movement: impl FnOnce(&mut Self) -> Result<bool>) -> Result<bool> {
        let outcome = movement(self);
        self.is_valid = matches!(outcome, Ok(true));
        outcome
    }

    #[inline]
    fn step_back(&mut self) -> Result<bool> {
        if self.within(BlockCursor::step_back)? {
            return Ok(true);
        }
        let OpenGroup { index, file, .. } = self.open();
        self.enter_at_end(self.position.map_or(Ok(None), |at| index.previous(file, at))?)
    }

    fn enter_next(&mut self) -> Result<bool> {
        let OpenGroup { index, file, .. } = self.open();
        self.enter_at_start(self.position.map_or(Ok(None), |at| index.next(file, at))?)
    }

    fn enter_at_start(&mut self, position: Option<Position>) -> Result<bool> {
        Ok(self.enter(position)? && self.within(BlockCursor::seek_first).map(|()| true)?)
    }

    fn enter_at_end(&mut self, position: Option<Position>) -> Result<bool> {
        Ok(self.enter(position)? && self.within(BlockCursor::seek_last).map(|()| true)?)
    }

    /// Loads the block at `position`, if there is one.
    #[inline]
    fn enter(&mut self, position: Option<Position>) -> Result<bool> {
        let Some(target) = position else { return Ok(false) };
        if self.position != position {
            self.position = None;
            let OpenGroup { index, file, .. } = &*self.group.0;
            self.loader.recycle(self.entries.replace_block(Block::default()));
            self.entries.replace_block(self.loader.load(file, index.block(target))?);
            self.position = position;
        }
        Ok(true)
    }

    #[inline(always)]
    fn within<T>(&mut self, movement: impl FnOnce(&mut BlockCursor) -> Parsed<T>) -> Result<T> {
        movement(&mut self.entries).map_err(|damage| self.fail(damage))
    }

    #[cold]
    fn fail(&mut self, Damage(reason): Damage) -> Error {
        self.is_valid = false;
        let position = self.position.take();
        let OpenGroup { index, file, .. } = self.open();
        file.corrupt(position.map_or(0, |at| index.block(at).region.offset), reason)
    }
}

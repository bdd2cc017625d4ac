//! Writing the primitives.

use std::io::{self, Write};

use super::varint;

pub(crate) trait Output: Write {
    fn vlong(&mut self, value: u64) -> io::Result<()> {
        varint(value).try_for_each(|byte| self.write_all(&[byte]))
    }

    fn vint(&mut self, value: i32) -> io::Result<()> {
        self.vlong((value as u32).into())
    }

    fn count(&mut self, count: usize) -> io::Result<()> {
        self.vlong(count as u64)
    }

    fn short_count(&mut self, count: usize) -> io::Result<()> {
        let count = i16::try_from(count)
            .map_err(|_| io::Error::other("a blob holds at most 32,767 fields or header tags"))?;
        self.write_all(&count.to_be_bytes())
    }

    fn sized_bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.count(bytes.len())?;
        self.write_all(bytes)
    }

    fn utf(&mut self, text: &str) -> io::Result<()> {
        let bytes = cesu8::to_java_cesu8(text);
        let len = u16::try_from(bytes.len())
            .map_err(|_| io::Error::other("a name or header tag is longer than 65,535 bytes"))?;
        self.write_all(&len.to_be_bytes())?;
        self.write_all(&bytes)
    }

    fn raw_words(&mut self, words: &[u64]) -> io::Result<()> {
        let mut swapped = Vec::new();
        words.chunks(16 << 10).try_for_each(|chunk| {
            swapped.clear();
            swapped.extend(chunk.iter().map(|word| word.to_be_bytes()));
            self.write_all(swapped.as_flattened())
        })
    }

    fn words(&mut self, words: &[u64]) -> io::Result<()> {
        self.count(words.len())?;
        self.raw_words(words)
    }

    fn gaps(&mut self, ascending: &[u32]) -> io::Result<()> {
        let mut last = 0;
        let gaps = ascending.iter().map(|&number| number - std::mem::replace(&mut last, number));
        self.sized_bytes(&gaps.flat_map(|gap| varint(gap.into())).collect::<Vec<_>>())
    }
}

impl<W: Write + ?Sized> Output for W {}

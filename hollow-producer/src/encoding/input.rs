//! Reading the primitives. No count is trusted: memory is taken only as the bytes arrive.

use std::io::{self, BufRead, ErrorKind, Read};

use crate::error::{ensure, invalid};

/// Words read at a time: few enough to stay in the cache while they are hashed and swapped.
const CHUNK_WORDS: usize = 8 << 10;

pub(crate) trait Input: Read + Sized {
    fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn i64(&mut self) -> io::Result<i64> {
        self.array().map(i64::from_be_bytes)
    }

    fn u16(&mut self) -> io::Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    fn vlong(&mut self) -> io::Result<u64> {
        let mut value = 0u64;
        loop {
            let [byte] = self.array()?;
            ensure!((value, byte) != (0, 0x80) && value >> 56 == 0, "a number is malformed");
            value = value << 7 | u64::from(byte & 0x7f);
            if byte < 0x80 {
                return Ok(value);
            }
        }
    }

    fn vint(&mut self) -> io::Result<i32> {
        let pattern = u32::try_from(self.vlong()?).map_err(|_| invalid("a number is too large"))?;
        Ok(pattern as i32)
    }

    /// A `vint` that may not be negative.
    fn count(&mut self) -> io::Result<usize> {
        usize::try_from(self.vint()?).map_err(|_| invalid("a count is negative"))
    }

    fn exactly(&mut self, len: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if self.take(len).read_to_end(&mut bytes)? as u64 != len {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        bytes.shrink_to_fit();
        Ok(bytes)
    }

    fn sized_bytes(&mut self) -> io::Result<Vec<u8>> {
        let len = self.vlong()?;
        self.exactly(len)
    }

    fn utf(&mut self) -> io::Result<String> {
        let len = self.u16()?;
        let bytes = self.exactly(len.into())?;
        let text = cesu8::from_java_cesu8(&bytes).map_err(|_| invalid("a name is not text"))?;
        Ok(text.into_owned())
    }

    fn raw_words(&mut self, count: u64) -> io::Result<Vec<u64>>
    where
        Self: BufRead,
    {
        let count = usize::try_from(count).map_err(invalid)?;
        let mut words = Vec::new();
        while words.len() < count {
            let missing = count - words.len();
            if words.capacity() - words.len() <= missing.min(CHUNK_WORDS) {
                // Grow in large steps, and finish with room for the spare word of a bit string.
                words.reserve_exact(missing.min(CHUNK_WORDS.max(words.len() * 16)) + 1);
            }
            let (buffered, _) = self.fill_buf()?.as_chunks();
            let taken = buffered.len().min(missing).min(CHUNK_WORDS);
            words.extend(buffered[..taken].iter().map(|word| u64::from_be_bytes(*word)));
            self.consume(taken * 8);
            if taken == 0 {
                words.push(self.i64()? as u64);
            }
        }
        Ok(words)
    }

    fn words(&mut self) -> io::Result<Vec<u64>>
    where
        Self: BufRead,
    {
        let count = self.vlong()?;
        self.raw_words(count)
    }

    /// An ascending list of numbers below `limit`, stored as differences.
    fn gaps(&mut self, limit: usize) -> io::Result<Vec<u32>> {
        let bytes = self.sized_bytes()?;
        let mut rest = bytes.as_slice();
        let mut numbers = Vec::<u32>::new();
        while !rest.is_empty() {
            let gap = rest.count()?;
            let number = numbers.last().map_or(0, |&last| last as usize) + gap;
            ensure!(
                number < limit && (gap > 0 || numbers.is_empty()),
                "an ordinal is out of order"
            );
            numbers.push(number as u32);
        }
        Ok(numbers)
    }

    fn repeat<T>(
        &mut self,
        count: usize,
        mut read: impl FnMut(&mut Self) -> io::Result<T>,
    ) -> io::Result<Vec<T>> {
        (0..count).map(|_| read(self)).collect()
    }
}

impl<R: Read> Input for R {}

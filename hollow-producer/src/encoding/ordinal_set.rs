//! Sets of ordinals, in the layout that a snapshot stores.

use crate::Ordinal;

#[derive(Clone, Debug, Default)]
pub(crate) struct OrdinalSet(Vec<u64>);

impl OrdinalSet {
    pub(crate) const EMPTY: Self = Self(Vec::new());

    pub(crate) fn from_words(words: Vec<u64>) -> Self {
        Self(words)
    }

    /// The words up to the last that is not zero.
    pub(crate) fn words(&self) -> &[u64] {
        &self.0[..self.0.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1)]
    }

    #[inline]
    pub(crate) fn contains(&self, ordinal: Ordinal) -> bool {
        self.0.get(ordinal as usize / 64).is_some_and(|word| word >> (ordinal % 64) & 1 == 1)
    }

    #[inline]
    pub(crate) fn insert(&mut self, ordinal: Ordinal) {
        let index = ordinal as usize / 64;
        if index >= self.0.len() {
            self.0.resize(index + 1, 0);
        }
        self.0[index] |= 1 << (ordinal % 64);
    }

    /// Returns whether it was a member.
    #[inline]
    pub(crate) fn remove(&mut self, ordinal: Ordinal) -> bool {
        let was_member = self.contains(ordinal);
        if was_member {
            self.0[ordinal as usize / 64] ^= 1 << (ordinal % 64);
        }
        was_member
    }

    /// A function from a member to the number of members below it.
    pub(crate) fn ranks(&self) -> impl Fn(Ordinal) -> usize {
        let running =
            |seen: &mut u32, word: &u64| Some(std::mem::replace(seen, *seen + word.count_ones()));
        let before: Vec<_> = self.0.iter().scan(0, running).collect();
        move |ordinal| {
            let word = ordinal as usize / 64;
            (before[word] + (self.0[word] & super::mask(ordinal % 64)).count_ones()) as usize
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.words().is_empty()
    }

    /// One more than the highest member.
    pub(crate) fn end(&self) -> usize {
        let words = self.words();
        words.last().map_or(0, |last| words.len() * 64 - last.leading_zeros() as usize)
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = Ordinal> + Clone + '_ {
        let (mut words, mut word, mut next_base) = (self.0.iter(), 0u64, 0);
        std::iter::from_fn(move || {
            while word == 0 {
                word = *words.next()?;
                next_base += 64;
            }
            let bit = word.trailing_zeros();
            word &= word - 1;
            Some(next_base - 64 + bit)
        })
    }

    /// The numbers below `end` that are not members.
    pub(crate) fn holes(&self, end: usize) -> Vec<Ordinal> {
        let all = Self(vec![u64::MAX; end.div_ceil(64)]);
        all.minus(self).iter().take_while(|&hole| (hole as usize) < end).collect()
    }

    pub(crate) fn minus(&self, other: &Self) -> Self {
        let mut rest = self.clone();
        rest.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= !other);
        rest
    }

    pub(crate) fn union(&self, other: &Self) -> Self {
        let mut both = self.clone();
        both.0.resize(self.0.len().max(other.0.len()), 0);
        both.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
        both
    }
}

impl PartialEq for OrdinalSet {
    fn eq(&self, other: &Self) -> bool {
        self.words() == other.words()
    }
}

impl Extend<Ordinal> for OrdinalSet {
    fn extend<I: IntoIterator<Item = Ordinal>>(&mut self, ordinals: I) {
        ordinals.into_iter().for_each(|ordinal| self.insert(ordinal));
    }
}

//! A set of a skill's parts, by their positions.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PartSet(u64);

impl PartSet {
    pub const EMPTY: Self = Self(0);
    pub(crate) const CAPACITY: usize = u64::BITS as usize;

    pub fn contains(self, part: usize) -> bool {
        self.0 >> part & 1 == 1
    }

    pub fn with(self, part: usize) -> Self {
        Self(self.0 | 1 << part)
    }

    pub fn without(self, part: usize) -> Self {
        Self(self.0 & !(1 << part))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    pub fn iter(self) -> impl Iterator<Item = usize> + Clone {
        (0..Self::CAPACITY).filter(move |part| self.contains(*part))
    }
}

impl FromIterator<usize> for PartSet {
    fn from_iter<I: IntoIterator<Item = usize>>(parts: I) -> Self {
        parts.into_iter().fold(Self::EMPTY, Self::with)
    }
}

//! The six block codecs.

mod compress;
mod decompress;

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

pub(crate) use compress::Compressor;

use crate::Error;

/// How the blocks of a file are compressed. It parses from, and shows as, Accumulo's name for it.
///
/// ```
/// use stratal_rfile::Codec;
///
/// assert_eq!("lz4".parse::<Codec>()?, Codec::Lz4);
/// # Ok::<(), stratal_rfile::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Codec {
    /// No compression.
    None,
    /// zlib, which is Accumulo's default.
    #[default]
    Gz,
    /// Snappy.
    Snappy,
    /// LZ4, the quickest to read.
    Lz4,
    /// Zstandard. Accumulo needs Hadoop's native library to read it.
    #[cfg(feature = "zstd")]
    Zstd,
    /// bzip2. Accumulo needs Hadoop's native library to read it.
    #[cfg(feature = "bzip2")]
    Bzip2,
}

impl Codec {
    /// Every codec of this build.
    pub const ALL: &[Self] = &[
        Self::None,
        Self::Gz,
        Self::Snappy,
        Self::Lz4,
        #[cfg(feature = "zstd")]
        Self::Zstd,
        #[cfg(feature = "bzip2")]
        Self::Bzip2,
    ];

    /// The name in files and in Accumulo's configuration.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Gz => "gz",
            Self::Snappy => "snappy",
            Self::Lz4 => "lz4",
            #[cfg(feature = "zstd")]
            Self::Zstd => "zstd",
            #[cfg(feature = "bzip2")]
            Self::Bzip2 => "bzip2",
        }
    }

    /// The compression levels that the codec has, if any.
    pub fn levels(self) -> Option<RangeInclusive<u32>> {
        match self {
            Self::None | Self::Snappy | Self::Lz4 => None,
            Self::Gz => Some(0..=9),
            #[cfg(feature = "zstd")]
            Self::Zstd => Some(1..=22),
            #[cfg(feature = "bzip2")]
            Self::Bzip2 => Some(1..=9),
        }
    }

    /// Whether so few stored bytes could give so many raw ones. Asking before allocating keeps a
    /// damaged length in a file without checksums from costing much memory.
    pub(crate) fn can_expand(self, stored_bytes: u64, raw_bytes: u64) -> bool {
        let greatest_ratio = match self {
            Self::None => 1,
            Self::Snappy => 22,
            Self::Lz4 => 255,
            Self::Gz => 1032,
            #[cfg(feature = "zstd")]
            Self::Zstd => 1 << 15,
            #[cfg(feature = "bzip2")]
            Self::Bzip2 => 1 << 21,
        };
        raw_bytes <= stored_bytes.saturating_mul(greatest_ratio)
    }
}

impl FromStr for Codec {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let codec = Self::ALL.iter().find(|codec| codec.name() == name);
        codec.copied().ok_or_else(|| Error::UnknownCodec { name: name.into() })
    }
}

impl fmt::Display for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

pub(crate) fn why_unavailable(name: &str) -> String {
    let names: Vec<_> = Codec::ALL.iter().map(|codec| codec.name()).collect();
    let names = names.join(", ");
    match name {
        "zstd" | "bzip2" => format!("the {name} codec needs the `{name}` feature of stratal-rfile"),
        "lzo" => format!("the LZO codec is not supported; the codecs are {names}"),
        _ => format!("{name:?} is not a codec; the codecs are {names}"),
    }
}

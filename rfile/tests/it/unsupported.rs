//! Sound files that the reader cannot read.

use rstest::rstest;
use stratal_rfile::{Error, Reader, ReaderOptions, Result};

const MAGIC: [u8; 16] = 0xd111_d368_91b5_d7b6_39df_4140_92ba_e150_u128.to_be_bytes();

/// A file without locality groups, laid out as Accumulo does.
struct Foreign {
    container: u8,
    crypto: &'static str,
    meta_codec: &'static str,
    data_codec: &'static str,
    index_version: u8,
}

const READABLE: Foreign = Foreign {
    container: 3,
    crypto: "U+1F47B",
    meta_codec: "none",
    data_codec: "gz",
    index_version: 8,
};

impl Foreign {
    fn open(&self, options: &ReaderOptions) -> Result<Reader> {
        // Every number is below 128, and so is its own varint.
        let string = |text: &str| [&[text.len() as u8][..], text.as_bytes()].concat();
        let groups = vec![0x20, 0x63, 0x74, 0x74, 0, 0, 0, self.index_version, 0, 0, 0, 0, 0];
        let codec = [string(self.data_codec), vec![0]].concat();

        let (mut file, mut meta_index) = (MAGIC.to_vec(), vec![2]);
        for (name, block) in [("data:RFile.index", groups), ("data:BCFile.index", codec)] {
            let region = [file.len(), block.len(), block.len()].map(|number| number as u8);
            meta_index.extend([string(name), string(self.meta_codec), region.into()].concat());
            file.extend(block);
        }
        let offsets = [file.len(), file.len() + meta_index.len()];
        file.extend(meta_index);
        file.extend((self.crypto.len() as u32).to_be_bytes());
        file.extend(self.crypto.bytes());
        file.extend(offsets.into_iter().flat_map(|offset| (offset as u64).to_be_bytes()));
        file.extend([0, self.container, 0, 0]);
        file.extend(MAGIC);
        Reader::new(file, "a.rf", options)
    }
}

#[rstest]
#[case(Foreign { crypto: "AESCryptoService", ..READABLE }, "it is encrypted")]
#[case(Foreign { container: 2, ..READABLE }, "it is encrypted")]
#[case(Foreign { meta_codec: "lzo", data_codec: "lzo", ..READABLE }, "the LZO codec is not supported")]
#[case(Foreign { data_codec: "lzo", ..READABLE }, "the LZO codec is not supported")]
#[case(Foreign { data_codec: "brotli", ..READABLE }, r#""brotli" is not a codec"#)]
#[case(Foreign { container: 4, ..READABLE }, "its container has unknown version 4")]
#[case(Foreign { index_version: 9, ..READABLE }, "its index has unknown version 9")]
fn opening_names_what_is_not_supported(#[case] file: Foreign, #[case] reason: &str) {
    let error = file.open(&ReaderOptions::default()).unwrap_err();
    assert!(matches!(error, Error::Unsupported { .. }), "{error}");
    assert!(error.to_string().starts_with(&format!("cannot read a.rf: {reason}")), "{error}");
}

#[test]
fn a_file_without_checksums_opens_unless_they_are_required() -> Result<()> {
    assert!(!READABLE.open(&ReaderOptions::default())?.verify()?.has_checksums);
    let refused = READABLE.open(&ReaderOptions { require_checksums: true, ..Default::default() });
    assert!(matches!(refused, Err(Error::Unsupported { .. })));
    Ok(())
}

//! A zip archive that is known to unpack to a bounded size.

use std::io::{self, Cursor, Read};

use zip::ZipArchive;

const MAX_UNPACKED_BYTES: u64 = 64 << 20;

pub struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    names: Vec<String>,
}

impl<'a> Archive<'a> {
    /// Unpacks every entry once, since the sizes that an archive declares may be false.
    pub fn open(bytes: &'a [u8]) -> Result<Self, String> {
        let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(|error| error.to_string())?;
        let mut left = MAX_UNPACKED_BYTES;
        for index in 0..zip.len() {
            let entry = zip.by_index(index).map_err(|error| error.to_string())?;
            let size = io::copy(&mut entry.take(left + 1), &mut io::sink())
                .map_err(|error| error.to_string())?;
            let too_large = || format!("it unpacks to over {} MiB", MAX_UNPACKED_BYTES >> 20);
            left = left.checked_sub(size).ok_or_else(too_large)?;
        }
        let mut names: Vec<String> = zip.file_names().flatten().map(String::from).collect();
        names.sort();
        Ok(Self { zip, names })
    }

    /// The names of the entries, sorted.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }

    pub fn text(&mut self, name: &str) -> Result<String, String> {
        let entry = self
            .zip
            .by_name(name)
            .map_err(|error| format!("{name}: {error}"))?;
        io::read_to_string(entry).map_err(|error| format!("{name}: {error}"))
    }
}

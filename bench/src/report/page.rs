//! Filling the marked sections of a Markdown page.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

#[derive(Clone, Copy)]
pub(crate) enum Section {
    Rows,
    Sweep,
}

/// A page, less the contents of one section.
pub(crate) struct Page<'a> {
    file: &'a Path,
    before: String,
    after: String,
}

impl<'a> Page<'a> {
    pub(crate) fn open(file: &'a Path, section: Section) -> Result<Self> {
        let name = match section {
            Section::Rows => "rows",
            Section::Sweep => "sweep",
        };
        let [begin, end] = ["begin", "end"].map(|edge| format!("<!-- {edge} {name} -->"));
        let text =
            fs::read_to_string(file).with_context(|| format!("reading {}", file.display()))?;
        let unmarked = || format!("{} has no section from {begin} to {end}", file.display());
        let (before, rest) = text.split_once(&begin).with_context(unmarked)?;
        let (_, after) = rest.split_once(&end).with_context(unmarked)?;
        Ok(Self { file, before: format!("{before}{begin}"), after: format!("{end}{after}") })
    }

    pub(crate) fn replace(self, contents: &str) -> Result<()> {
        let Self { file, before, after } = self;
        super::write(file, &format!("{before}\n\n{}\n\n{after}", contents.trim_end()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_marked_section_changes() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "a\n<!-- begin rows -->\nold\n<!-- end rows -->\nz\n").unwrap();
        assert!(Page::open(file.path(), Section::Sweep).is_err());
        Page::open(file.path(), Section::Rows).unwrap().replace("new\n").unwrap();
        let written = fs::read_to_string(&file).unwrap();
        assert_eq!(written, "a\n<!-- begin rows -->\n\nnew\n\n<!-- end rows -->\nz\n");
    }
}

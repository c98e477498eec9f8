//! Tables, under any options and as any element type.

use nd4j_api::backend::Reference;
use nd4j_api::io::table::{Column, Decimal, Separator, TableReader, TableWriter};
use nd4j_api::{DataType, NdArray, Result, with_element};

use crate::choices::Choices;
use crate::memory::parsed;
use crate::round_trip::{Any, assert_same, written};

const SEPARATORS: [Separator; 5] = [
    Separator::Comma,
    Separator::Semicolon,
    Separator::Tab,
    Separator::Pipe,
    Separator::Whitespace,
];

pub fn check(input: &[u8]) {
    let (text, mut choices) = Choices::split(input);
    let (dtype, separator) = (choices.dtype(), choices.pick(&SEPARATORS));
    let reader = reader(&mut choices);
    let Some((array, header)) = parsed(text, |text| read(&reader, text, dtype)) else { return };
    if array.layout().is_empty() || dtype.is_complex() {
        return;
    }

    // What is written needs no option to be read.
    let writer = TableWriter::new().separator(separator);
    let text = written(|out| writer.write_to(out, &array));
    assert_same(&array, &read(&TableReader::new(), &text, dtype).unwrap().0);

    // Names may look like numbers, so the reader is told of them.
    if let Some(names) = header {
        let mut text = Vec::new();
        if let Err(error) = writer.header(&names).write_to(&mut text, &array) {
            return assert!(error.to_string().contains("would not be read as a header"), "{error}");
        }
        let reader = TableReader::new().separator(separator).header(true);
        let again = read(&reader, &text, dtype).unwrap();
        assert_same(&array, &again.0);
        assert_eq!(Some(names), again.1);
    }
}

/// The numbers and the header.
fn read(reader: &TableReader, text: &[u8], dtype: DataType) -> Result<(Any, Option<Vec<String>>)> {
    let (array, header, lines) = with_element!(dtype, T => {
        let table = reader.read_from::<NdArray<T, Reference>>(text)?;
        (Any::from(table.array), table.header, table.lines)
    });
    let &[rows, columns] = array.shape() else { panic!("{array:?} is no matrix") };
    assert!(lines.len() == rows && lines.is_sorted_by(|above, below| above < below), "{lines:?}");
    assert!(header.as_ref().is_none_or(|names| names.len() == columns), "{header:?}");
    Ok((array, header))
}

fn reader(choices: &mut Choices<'_>) -> TableReader {
    fn set<T>(
        reader: TableReader,
        option: fn(TableReader, T) -> TableReader,
        to: Option<T>,
    ) -> TableReader {
        to.into_iter().fold(reader, option)
    }
    let columns = [vec![], vec![Column::Index(0)], vec![2.into(), 1.into()], vec!["x".into()]];
    let mut reader = TableReader::new();
    reader = set(reader, TableReader::fill, choices.maybe(&[0.0, -1.5, f64::NAN]));
    reader = set(reader, TableReader::header, choices.maybe(&[false, true]));
    reader = set(reader, TableReader::columns, choices.maybe(&columns));
    reader = set(reader, TableReader::separator, choices.maybe(&SEPARATORS));
    reader = set(reader, TableReader::decimal, choices.maybe(&[Decimal::Point, Decimal::Comma]));
    reader = set(reader, TableReader::thousands, choices.maybe(&[',', '.', ' ', '\u{a0}', '#']));
    reader = set(reader, TableReader::skip_lines, choices.maybe(&[1, 2, usize::MAX]));
    reader = set(reader, TableReader::comment, choices.maybe(&["", "%", "//", "\n"]));
    set(reader, TableReader::encoding, choices.maybe(&["latin1", "utf-16be", "shift_jis"]))
}

use nd4j_api::io::table::{Decimal, Separator, Table, TableReader, TableWriter};

use super::*;

fn read_with(reader: TableReader, text: &str) -> Result<Table<Array<f64>>> {
    reader.read_from(text.as_bytes())
}

fn read(text: &str) -> Result<Table<Array<f64>>> {
    read_with(TableReader::new(), text)
}

#[test]
fn every_way_to_save_a_table_gives_the_same_array() {
    let expected = array![[1.5, -2.0, 300.0], [4.0, 0.25, 6.0]];
    for text in [
        "1.5,-2,300\n4,0.25,6",
        "\u{feff}1.5,-2,300\r\n4,0.25,6\r\n",
        "1.5,-2,300\r4,0.25,6\r",
        "1.5\t-2\t300\t\n4\t.25\t6.\t\n",
        "  1.5   -2\t 300  \n  4     0.25  6\n",
        "1,5 -2 300\n4 0,25 6\n",
        "1,5;-2;300\n4;0,25;6\n",
        "1.5;-2;300\n4;0.25;6\n",
        "1,5\t-2\t300\n4\t0,25\t6\n",
        "1.5|-2|300\n4|0.25|6\n",
        "\"1,5\",\"-2\",\"300\"\n\"4\",\"0,25\",\"6\"\n",
        "1.5, \"-2\" ,\t300\n 4 , \" 0.25\", +6\u{a0}\n",
        "1.5,−2,3E+02,\n4,2.5D-1,6e0\n",
        "\n# note, \"open\n1.5,-2,300\n\n  \n,,\n  #9,9,9\n####\n4,0.25,6\n,,\n\n",
        "sep=;\n1,5;-2;300\n4;0,25;6\n",
        "\"a\nb\",\"c, \"\"d\"\"\",e\n1.5,-2,300\n4,0.25,6\n",
        "Run 7; May, 2024\nRows,2,\n\na,b,c\n1.5,-2,300\n4,0.25,6\n",
        "Run 7 of the survey\n1.5 -2 300\n4 0.25 6\n",
        "2024-05-01\na;b;c;\n1,5;-2;300;\n4;0,25;6;\n",
    ] {
        assert_eq!(read(text).map_err(|e| format!("{text:?}: {e}")).unwrap().array, expected);
    }
    let utf16 = "\u{feff}é\tb\tc\r\n1.5\t-2\t300\r\n4\t0.25\t6".encode_utf16();
    let utf16: Vec<_> = utf16.flat_map(u16::to_le_bytes).collect();
    let latin1 = b"\xb0C,b,c\n1.5,-2,300\n4,0.25,6";
    for bytes in [&utf16[..], latin1] {
        assert_eq!(Array::<f64>::read_table_from(bytes).unwrap(), expected);
    }
}

#[test]
fn the_title_and_the_header_are_reported() {
    let check = |text, title: &[&str], header: Option<&[&str]>, lines: &[usize]| {
        let table = read(text).unwrap();
        assert_eq!(table.title, title, "{text:?}");
        assert_eq!(table.header, header.map(|all| all.iter().map(|&s| s.into()).collect()));
        assert_eq!(table.lines, lines);
    };
    check("1,2\n\n3,4", &[], None, &[1, 3]);
    check("Title,\n1,2\n", &["Title"], None, &[2]);
    check(
        "Sales, 2024\n# note\n\"x\ny\",\"\"\"z\"\"\"\n1,2",
        &["Sales, 2024"],
        Some(&["x\ny", "\"z\""]),
        &[5],
    );
    check("Title\nmy value\n1\n2", &["Title"], Some(&["my value"]), &[3, 4]);
    check("Title\n\"\"\nx\n1", &["Title"], Some(&["x"]), &[4]);
    check(",a,b\n0,1,2", &[], Some(&["", "a", "b"]), &[2]);
    check("true,pred\n0,1", &[], Some(&["true", "pred"]), &[2]);
    check("What was measured\n1 2", &["What was measured"], None, &[2]);
}

#[test]
fn a_fault_is_placed_and_no_row_is_dropped() {
    for (text, place, cause) in [
        ("1,2\r\n3,\r\n", (2, 2), "empty"),
        ("1,2,\n3,4,5\n", (1, 3), "empty"),
        ("a,b,c\n1,2,\n3,4,\n", (2, 3), "empty"),
        ("1\t\t3\n", (1, 2), "empty"),
        ("1\n\"\"\n3\n", (2, 1), "empty"),
        ("n/a,2\n3,4\n", (1, 1), "\"n/a\" is not a number"),
        ("NA,NA\n3,4\n", (1, 1), "\"NA\" is not a number"),
        ("x,y\nNA,\n3,4\n", (2, 1), "\"NA\" is not a number"),
        ("(1.5)\n2\n", (1, 1), "not a number"),
        ("mass\n12kg\n13\n", (2, 1), "not a number"),
        ("about 1,2\n3,4\n", (1, 1), "not a number"),
        ("1,2\n#DIV/0!,4\n", (2, 1), "not a number"),
        ("#N/A,2\n3,4\n", (1, 1), "not a number"),
        ("1,2\n####,4\n", (2, 1), "not a number"),
        ("ann,1\nbob,n/a\n7,3\n", (1, 1), "not a number"),
        ("id,2019\n1,2\n", (1, 1), "`header`"),
        ("1,2\n3,4\nTotal,6\n", (3, 1), "not a number"),
        ("1,2,3\n4,5\n", (2, 3), "has 2 cells, but line 1 has 3"),
        ("1,2\n\n3,4,5\n", (3, 3), "has 3 cells, but line 1 has 2"),
        ("a,b\n1,5,2,5\n", (2, 3), "has 4 cells, and the header above it 2"),
        ("1,2\n\"3,4\n5,6\n", (2, 1), "never closed"),
        ("\"1,2\n3,4\"\n5,6\n", (1, 1), "not closed on its line"),
        ("1\t1,234\n2\t5,678\n", (1, 2), "decimals or thousands"),
        ("1;2\n3;4.000\n", (2, 2), "decimals or thousands"),
        ("a\tb\nabout 1\t2\n3\t4\n", (2, 1), "\"about 1\" is not a number"),
        ("x\n\"\"\n3\n", (2, 1), "empty"),
        ("1.234;2,5\n", (1, 2), "the decimal mark on line 1 is '.'"),
        ("1;1.234,5\n", (1, 2), "`thousands`"),
        ("1 234\t5 678\n", (1, 1), "`thousands`"),
        ("kg\n1,5\n2,5\n", (2, 1), "two numbers or one with a decimal comma"),
        ("1,5\n2,05\n", (1, 1), "two numbers or one with a decimal comma"),
        ("1e999\n", (1, 1), "does not fit f64"),
    ] {
        let error = read(text).map(|table| panic!("{text:?} gave {table:?}")).unwrap_err();
        let Some(FormatError::Cell { line, column, problem, .. }) = error.downcast_ref() else {
            panic!("{text:?}: {error}")
        };
        assert!((*line, *column) == place && problem.contains(cause), "{text:?}: {error}");
    }
    for text in ["", "\n\n", "# note\n", "a,b\n"] {
        assert_refused(read(text), "no rows of numbers");
    }
}

#[test]
fn options_settle_what_is_ambiguous() {
    let new = TableReader::new;
    let check = |reader, text, expected: Array<f64>| {
        assert_eq!(read_with(reader, text).unwrap().array, expected, "{text:?}");
    };
    check(new().decimal(Decimal::Comma), "1\t1,234", array![[1.0, 1.234]]);
    check(new().decimal(Decimal::Point), "1;1.234", array![[1.0, 1.234]]);
    check(new(), "1.234;0.125", array![[1.234, 0.125]]);
    check(new(), "1;1,234", array![[1.0, 1.234]]);
    check(new().thousands(','), "1.5\t1,234", array![[1.5, 1234.0]]);
    check(new().thousands('.'), "1.234;1.234.567,5", array![[1234.0, 1234567.5]]);
    check(new().thousands('\u{a0}'), "1;1\u{a0}234,5", array![[1.0, 1234.5]]);
    check(new().separator(Separator::Semicolon), "kg\n1,5\n2,5", array![[1.5], [2.5]]);
    check(new().separator(Separator::Comma), "kg\n1,5\n2,5", array![[1.0, 5.0], [2.0, 5.0]]);
    check(new().separator(Separator::Whitespace), "1\t\t3", array![[1.0, 3.0]]);
    check(new().header(true), "Title\nid,2019\n1,2", array![[1.0, 2.0]]);
    check(new().header(false).fill(-1), "a,b\n1,2", array![[-1.0, -1.0], [1.0, 2.0]]);
    check(new().skip_lines(1), "2024,5,\"\n1,2", array![[1.0, 2.0]]);
    check(new().comment("%"), "1,2\n% 3,4", array![[1.0, 2.0]]);
    check(new().columns([2, 1]), "ann,1,2\nFlat 3 4 5,3,4", array![[2.0, 1.0], [4.0, 3.0]]);
    check(new().columns(["KG"]), "Who\nname,kg\nann,1\nbob,2", array![[1.0], [2.0]]);

    let table = read_with(new().fill(9), "1;\n;\n\nn/a;0,5\n").unwrap();
    assert_eq!(table.array, array![[1.0, 9.0], [9.0, 9.0], [9.0, 0.5]]);
    assert_eq!(
        (table.filled, table.separator, table.decimal),
        (4, Separator::Semicolon, Decimal::Comma)
    );
    assert_refused(read_with(new().fill(0), "1,2\n3\n"), "has 1 cell, but");
    assert_refused(read_with(new().fill(0), "1;1.234,5\n"), "`thousands`");
    assert_refused(read_with(new().thousands(','), "1;12,34\n"), "line 1, column 2");
    for mark in ['0', 'e', '-'] {
        assert_refused(read_with(new().thousands(mark), "10234"), "cannot mark thousands");
    }
    assert_refused(read_with(new().columns([2]), "1,2"), "column 2 is out of range for 2 columns");
    assert_refused(read_with(new().columns(["c"]), "a,b\n1,2"), "the names are [\"a\", \"b\"]");
    assert_refused(read_with(new().columns(["a"]), "a,a\n1,2"), "columns 0 and 1 are both \"a\"");
}

#[test]
fn any_spelling_of_nan_and_infinity_is_read() {
    let spelled = |words: &str| read(&format!("0,5 {words}")).unwrap().array.to_vec().split_off(1);
    let nans = spelled("nan NaN NAN -nan +nan nan(ind) -nan(0x8) qNaN NaNQ 1.#QNAN -1.#IND00 .nan");
    assert!(nans.iter().all(|x| x.is_nan()));
    assert_eq!(spelled("inf Inf +INF Infinity ∞ 1.#INF00 .inf"), [f64::INFINITY; 7]);
    assert_eq!(spelled("-inf -Infinity −∞ -1.#INF"), [f64::NEG_INFINITY; 4]);
    assert_eq!(read("nan,inf\n1,2").unwrap().array.shape(), [2, 2]);
}

#[test]
fn cells_are_read_straight_into_the_element_type() {
    fn cells<T: Element>(text: &str) -> Result<Vec<T>> {
        Ok(Array::<T>::read_table_from(text.as_bytes())?.to_vec())
    }
    let large = "18446744073709551615,9007199254740993.0,1.2e1,-0.0";
    assert_eq!(cells::<u64>(large).unwrap(), [u64::MAX, (1 << 53) + 1, 12, 0]);
    assert_eq!(cells::<bool>("TRUE,false,1,0").unwrap(), [true, false, true, false]);
    // By way of `f64` this would be a tie, and round down.
    assert_eq!(cells::<f32>("1.00000005960464478").unwrap(), [1.0 + f32::EPSILON]);
    for text in ["256", "-1", "1.5", "nan", "1e999999999999", "1.0000000000000000001"] {
        assert_refused(cells::<u8>(text), "does not fit u8");
    }
    assert_refused(cells::<f16>("1e5"), "does not fit f16");
    assert_refused(
        TableReader::new().fill(f64::NAN).read_from::<Array<i32>>(&b"1"[..]),
        "fill value NaN",
    );
}

#[test]
fn no_row_of_numbers_is_taken_for_a_header_that_lacks_names() {
    let told = || TableReader::new().header(true);
    assert_refused(read_with(told(), "a,b,\n1,2,3\n4,5,6"), "line 1, column 3: the cell is empty");
    assert_eq!(read("a,b,\n1,2,3\n4,5,6").unwrap().lines, [2, 3]);
    for text in ["Title,,\n1,2,3\n4,5,6", "a,b,\nid,2,3\n4,5,6"] {
        assert_eq!(read_with(told(), text).unwrap().lines, [3], "{text:?}");
    }

    let write = |names: &[&str]| {
        let (zeros, mut text) = (Array::<u8>::zeros([2, names.len()])?, Vec::new());
        TableWriter::new().header(names.iter().copied()).write_to(&mut text, &zeros).map(|()| text)
    };
    for names in [&[""][..], &["", " "], &["a", ""], &["a", "b", ""], &["sep=;"], &["1\n2"]] {
        assert_refused(write(names), "would not be read as a header");
    }
    assert_eq!(write(&["", "a"]).unwrap(), b"\"\",a\n0,0\n0,0\n");
}

#[test]
fn headers_and_separators_are_written() -> Result<()> {
    let (a, names) = (array![[1.125, 2.375]], ["a, \"b\"", "c d"]);
    for separator in [Separator::Comma, Separator::Semicolon, Separator::Tab, Separator::Whitespace]
    {
        let text =
            written(|w| TableWriter::new().separator(separator).header(names).write_to(w, &a));
        let table: Table<Array<f64>> = TableReader::new().read_from(&text[..])?;
        assert_eq!((&table.array, table.separator), (&a, separator));
        assert_eq!(table.header.unwrap(), names);
    }
    let folder = tempfile::tempdir()?;
    a.write_table(folder.path().join("a.TSV"))?;
    assert_eq!(std::fs::read(folder.path().join("a.TSV"))?, b"1.125\t2.375\n");
    assert_refused(
        TableWriter::new().header(["a"]).write_to(Vec::new(), &a),
        "the header has 1 names",
    );
    assert_refused(Array::<f64>::zeros([3, 0])?.write_table_to(Vec::new()), "at least one row");
    Ok(())
}

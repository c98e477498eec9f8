//! Lines and cells that could be taken for something else.

use nd4j_api::io::table::{Separator, Table, TableReader, TableWriter};

use super::*;

fn plain() -> TableReader {
    TableReader::new()
}

fn filled() -> TableReader {
    plain().fill(-1)
}

fn read(reader: TableReader, text: impl AsRef<[u8]>) -> Result<Table<Array<f64>>> {
    reader.read_from(text.as_ref())
}

#[track_caller]
fn check<const N: usize>(reader: TableReader, text: &str, rows: &[[i32; N]]) {
    let array = read(reader, text).unwrap().array;
    assert_eq!(array.shape(), [rows.len(), N]);
    assert_eq!(array.to_vec(), Vec::from_iter(rows.iter().flatten().map(|&x| f64::from(x))));
}

#[track_caller]
fn refused(reader: TableReader, text: &str, line: usize, advice: &str) {
    let error = read(reader, text).unwrap_err().to_string();
    assert!(error.contains(&format!("line {line},")) && error.contains(advice), "{error}");
}

#[test]
fn leading_rows_with_missing_cells_are_data() {
    let sites = "site,y\nA,NA\nB,4\nC,6";
    check(filled().columns([1]), sites, &[[-1], [4], [6]]);
    check(filled().columns(["y"]), sites, &[[-1], [4], [6]]);
    refused(plain().columns([1]), sites, 2, "`fill`");
    let days = "2020-01-01,,\n2020-01-02,1,2";
    check(filled().columns([1, 2]), days, &[[-1, -1], [1, 2]]);
    check(filled().columns([1, 2]), &format!("day,a,b\n{days}"), &[[-1, -1], [1, 2]]);
    check(filled().header(false).columns([1]), "A,\nB,4", &[[-1], [4]]);
}

#[test]
fn a_title_or_a_header_that_could_be_data_is_refused() {
    let absent = "site,y\nA,absent\nB,4";
    refused(filled().columns([1]), absent, 1, "`header(true)`");
    check(filled().columns([1]).header(true), absent, &[[-1], [4]]);
    refused(filled().columns(["y"]), absent, 2, "such as units");
    check(filled().columns(["y"]).header(true), absent, &[[-1], [4]]);
    check(filled().columns([1]).skip_lines(1), absent, &[[4]]);
    refused(plain(), "x,y\nND,ND\n1,2", 1, "`skip_lines`");
    refused(plain(), "x,y\nunknown,\n1,2", 1, "`skip_lines`");
    refused(filled(), "unknown,\n1,2", 1, "`header(false)`");
    refused(filled().columns([1]), "A,\nB,4", 1, "`header(false)`");
    refused(filled().columns([1]), "A,1,\nB,no,no\nC,2,3", 1, "a title or data");
    refused(plain().columns([2]), "ann lee 3\n1 2 4", 1, "a header or data");
    refused(filled().columns([1]), "A,NA\n7,4", 1, "a header or data");
    check(filled().columns([1]), "Harvest,,\n,,\nfruit,kg,crates\npears,,2", &[[-1]]);
}

#[test]
fn a_header_that_lacks_a_name_costs_no_row() {
    let rows = "1,10,20\n2,30,40";
    for reader in [plain(), plain().header(true)] {
        refused(reader.clone(), &format!("x,y\n{rows}"), 2, "no name for the rows' labels");
        refused(reader, "\"x\" \"y\"\n\"1\" 10 20\n\"2\" 30 40", 2, "`skip_lines`");
    }
    refused(plain().header(true), &format!("x\n{rows}"), 2, "`skip_lines`");
    refused(plain().header(true).columns([1]), "x\nann,10\nbob,30", 2, "`skip_lines`");
    check(plain().skip_lines(1).columns([1, 2]), &format!("x,y\n{rows}"), &[[10, 20], [30, 40]]);
    check(plain().header(true), "Sales\n\n2019,2020,2021\n1,2,3", &[[1, 2, 3]]);
}

#[test]
fn a_label_may_start_with_the_comment_mark() {
    let text = "id,y\nA1,1\n#2,2\n# a note, in words\nA3,3";
    refused(plain().columns([1]), text, 3, "`comment(\"\")`");
    refused(plain().columns([1]), "#2,2\nA3,3", 1, "a row with a label");
    check(plain().columns([1]).comment("#"), text, &[[1], [3]]);
    check(plain().columns([1]).comment(""), "id,y\nA1,1\n#2,2\nA3,3", &[[1], [2], [3]]);
    check(filled().columns([1]), "#id,y\nA1,1", &[[1]]);
    check(filled().columns([1]), "id,y\n1,1\n#2,2\n3,3", &[[1], [3]]);
    assert_refused(read(plain(), "colour,y\n#ff0000,1"), "line 2 is a comment");
}

#[test]
fn a_comment_may_follow_the_numbers() {
    for text in ["1,2\n3,4 # checked, \"twice\n5,6", "1 2 # 9\n3 4\t#\n5 6", "1;2 # a;b\n3;4\n5;6"]
    {
        check(plain(), text, &[[1, 2], [3, 4], [5, 6]]);
        check(filled(), text, &[[1, 2], [3, 4], [5, 6]]);
    }
    check(plain().columns([2]), "Flat # 3,7 #b,4", &[[4]]);
    refused(filled(), "1,2\n3,4 #checked", 2, "\"4 #checked\" is not a number");
    refused(filled().pad_rows(true), "1,2\n3 # b,4", 2, "`comment(\"\")`");
}

#[test]
fn quotes_do_not_join_rows() {
    refused(plain().columns([1]), "ann,1\n\",2\n\",3\nbob,4", 2, "joins rows");
    refused(plain().columns([1]), "\"ann,1\nbob,2\ncy\",3", 1, "joins rows");
    check(plain().columns([1]), "\"1 High St\nLeeds\",1\nbob,2", &[[1], [2]]);
}

#[test]
fn a_mistyped_number_is_not_filled() {
    for cell in ["1O", "2.5.1", "12%", "l2", "<5"] {
        refused(filled(), &format!("a,b\n1,\n{cell},2"), 3, &format!("{cell:?} is not a number"));
    }
    check(filled(), "1,,n/a,unknown,#DIV/0!", &[[1, -1, -1, -1, -1]]);
}

#[test]
fn tabs_separate_empty_cells() {
    refused(plain(), "x\ty\n1\t\n3\t\n", 2, "the cell is empty");
    check(filled(), "x\ty\n1\t\n3\t\n", &[[1, -1], [3, -1]]);
    check(filled(), "x\ty\n\t1\n\t3\n", &[[-1, 1], [-1, 3]]);
    check(plain(), "x\t\n1\t\n3\t\n", &[[1], [3]]);
}

#[test]
fn short_rows_are_padded_on_request() {
    refused(filled(), "1,2\n3", 2, "`pad_rows`");
    check(
        filled().pad_rows(true),
        "NA\n1\n2,3,4\n5,6",
        &[[-1; 3], [1, -1, -1], [2, 3, 4], [5, 6, -1]],
    );
    check(filled().pad_rows(true), "a,b,c\n1,2\n3", &[[1, 2, -1], [3, -1, -1]]);
    refused(filled().pad_rows(true), "a,b\n1,2\n3,4,5", 3, "has 3 cells, but line 1 has 2");
    refused(filled().pad_rows(true).columns([2]), "Run of 2024\nann,5", 2, "`separator`");
    refused(plain().pad_rows(true), "1,2\n3", 2, "`fill`");
}

#[test]
fn a_comment_may_name_the_columns() {
    for text in ["# x y z\n1 2 3\n4 5 6", "# run 7\n#x,y,z\n1,2,3\n4,5,6", "# x y z\n1,2,3\n4,5,6"]
    {
        check(plain().columns(["y"]), text, &[[2], [5]]);
        check(plain().columns(["y"]).header(true), text, &[[2], [5]]);
        assert_eq!(read(plain(), text).unwrap().header, None);
        assert_refused(read(plain().header(true), text), "in the comment may be the header");
    }
}

#[test]
fn an_encoding_is_named_and_never_guessed() {
    let bytes = b"t \xB0C,\xB5m\n1,2\n3,4";
    assert_eq!(read(plain(), bytes).unwrap().array, array![[1.0, 2.0], [3.0, 4.0]]);
    assert_refused(read(plain().columns(["t °C"]), bytes), "`encoding`");
    let table = read(plain().encoding("windows-1252").columns(["µm", "t °C"]), bytes).unwrap();
    assert_eq!(table.header.unwrap(), ["µm", "t °C"]);
    assert_eq!(table.array, array![[2.0, 1.0], [4.0, 3.0]]);
    assert_refused(read(plain().encoding("ansi"), bytes), "no encoding is called \"ansi\"");

    let japanese = b"\x97\xf11,\x97\xf12\n1,2";
    assert_eq!(read(plain(), japanese).unwrap().lines, [2]);
    assert_eq!(
        read(plain().encoding("shift_jis"), japanese).unwrap().header.unwrap(),
        ["列1", "列2"]
    );
    assert_refused(read(filled(), b"\xa35\n7"), "`encoding`");
    assert_refused(read(plain(), b"1\0,\x002\0"), "`encoding`");
}

#[test]
fn complex_numbers_are_read_as_python_and_r_write_them() {
    let expected = array![[Complex::new(1.5, 0.02), Complex::new(-3.0, -4.0)]];
    for text in [
        " (1.500e+00+2.000e-02j)  (-3.000e+00-4.000e+00j)",
        "a,b\n(1.5+0.02j),(-3+-4j)",
        "\"a\";\"b\"\n1,5+0,02i;-3-4i",
    ] {
        assert_eq!(Array::<Complex64>::read_table_from(text.as_bytes()).unwrap(), expected);
    }
    let reader = plain().fill(Complex32::new(7.0, -8.0));
    let table: Table<Array<Complex32>> =
        reader.read_from(&b"i,j,k,l\n2j,3,,(inf-infj)"[..]).unwrap();
    let parts = [(0.0, 2.0), (3.0, 0.0), (7.0, -8.0), (f32::INFINITY, -f32::INFINITY)];
    assert_eq!(
        (table.array.to_vec(), table.filled),
        (parts.map(|(a, b)| Complex::new(a, b)).into(), 1)
    );
    refused(filled(), "5,6\n(1+2j),(3+4j)", 2, "ask for a complex type");
    assert_refused(read(plain(), " (1+2j)  (3+4j)"), "ask for a complex type");
}

#[test]
fn a_written_name_is_no_formula() {
    let write = |writer: TableWriter, names: &[&str]| {
        let zeros = Array::<u8>::zeros([1, names.len()]).unwrap();
        String::from_utf8(written(|w| writer.header(names.iter().copied()).write_to(w, &zeros)))
            .unwrap()
    };
    let names = ["=1+1", "+x", "@x", "-1", "=SUM(a,\"b\")", "'=x", "a=b"];
    for separator in [Separator::Comma, Separator::Tab, Separator::Whitespace] {
        for names in [&names[..], &names[..1]] {
            let text = write(TableWriter::new().separator(separator), names);
            assert_eq!(read(plain(), text).unwrap().header.unwrap(), names);
        }
    }
    assert_eq!(
        write(TableWriter::new(), &["=1", "\t@x", "'=x "]),
        "\"'=1 \",\"'@x \",\"'=x\"\n0,0,0\n"
    );

    // These are also the bytes that release 0.1.0 wrote.
    let bare = write(TableWriter::new().escape_formulas(false), &["=1+1", "'=x", "NA"]);
    assert_eq!(bare, "\"=1+1\",\"'=x\",NA\n0,0,0\n");
    assert_eq!(read(plain(), bare).unwrap().header.unwrap(), ["=1+1", "'=x", "NA"]);
}

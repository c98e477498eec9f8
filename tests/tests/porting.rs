//! Every member of the original classes can be found by its original name: as a public item of that
//! name in snake case, as a `doc(alias)`, or as a row of `docs/porting.md`.
//!
//! The sources are scanned, so no crate has to be built.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use heck::ToSnakeCase;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Each original class, how many members it has, and the files or folders where they live.
const CLASSES: &[(&str, usize, &[&str])] = &[
    ("BlasBufferUtil", 9, &["nd4j-blas/src/buffer_util.rs"]),
    ("Blob", 43, &["caffe-blob/src/blob"]),
    ("DataBuffer", 92, &["nd4j-buffer/src"]),
    ("DataBufferFactory", 3, &["nd4j-buffer/src/factory.rs"]),
    ("DoubleTensor", 105, &["keanu-tensor/src"]),
    ("IComplexNDArray", 1, &["nd4j-api/src/ops/complex.rs"]),
    ("INDArray", 3, &["nd4j-api/src/array/memory.rs", "nd4j-api/src/array/nd_array.rs"]),
    ("Instrumentation", 1, &["nd4j-buffer/src/instrumentation"]),
    ("MemoryStrategy", 3, &["nd4j-buffer/src/strategy.rs"]),
    ("NDArrayFactory", 2, &["nd4j-api/src/array/factory.rs"]),
    ("Nd4j", 4, &["nd4j-cpu/src/nd4j.rs"]),
];

/// One `Class.member` to a line.
const MEMBERS: &str = include_str!("../members.txt");
const GUIDE: &str = include_str!("../../docs/porting.md");

type Names = BTreeSet<String>;

/// Collects the public functions, constants and doc aliases in `tokens`. Where `implied`, as in a
/// public trait or a macro's table, an item needs no `pub`.
fn collect(tokens: TokenStream, implied: bool, names: &mut Names) {
    // The words of the item so far, with a group standing as "()".
    let mut item: Vec<String> = Vec::new();
    let mut in_test = false;
    for token in tokens {
        let public =
            item.first().is_some_and(|word| word == "pub") && item.get(1).is_none_or(|w| w != "()");
        let last = item.last().map_or("", String::as_str);
        match token {
            TokenTree::Group(attribute) if last == "#" || item == ["#", "!"] => {
                in_test |= attribute.stream().to_string().replace(' ', "") == "cfg(test)";
                collect_aliases(attribute.stream(), names);
                item.clear();
            }
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                let implied = last == "!" || public && item.iter().any(|word| word == "trait");
                if !std::mem::take(&mut in_test) {
                    collect(group.stream(), implied, names);
                }
                item.clear();
            }
            TokenTree::Group(group) => {
                collect(group.stream(), false, names);
                item.push("()".into());
            }
            TokenTree::Punct(end) if end.as_char() == ';' => (item, in_test) = (Vec::new(), false),
            other => {
                let word = other.to_string();
                let implied = implied && item.first().is_none_or(|word| word != "pub");
                let named = matches!(last, "fn" | "const" | "static") && word != "fn";
                if named && (public || implied) && !in_test {
                    names.insert(word.clone());
                }
                // An attribute always starts an item.
                if word == "#" {
                    item.clear();
                }
                item.push(word);
            }
        }
    }
}

/// Collects the names in `doc(alias = "a")` and `doc(alias("a", "b"))`.
fn collect_aliases(attribute: TokenStream, names: &mut Names) {
    let text = attribute.to_string().replace(' ', "");
    if text.starts_with("doc(alias") {
        names.extend(text.split('"').skip(1).step_by(2).map(String::from));
    }
}

fn names_in_source(source: &str) -> Names {
    let mut names = Names::new();
    collect(source.parse().expect("the source is Rust"), false, &mut names);
    names
}

fn names_under(path: PathBuf) -> Names {
    if path.is_dir() {
        fs::read_dir(path).unwrap().flat_map(|entry| names_under(entry.unwrap().path())).collect()
    } else {
        let source =
            fs::read_to_string(&path).unwrap_or_else(|e| panic!("{}: {e}", path.display()));
        let is_rust = path.extension().is_some_and(|extension| extension == "rs");
        if is_rust { names_in_source(&source) } else { Names::new() }
    }
}

/// The `Class.member` names in the first cell of each table row whose second cell says something.
fn rows(guide: &str) -> Names {
    let first_cells = guide.lines().filter_map(|line| {
        let mut cells = line.strip_prefix('|')?.split('|');
        cells.next().filter(|_| cells.next().is_some_and(|advice| !advice.trim().is_empty()))
    });
    let quoted = first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    quoted.filter(|name| name.contains('.') && !name.contains('(')).map(String::from).collect()
}

/// The members of `class` that neither `names` nor `rows` account for.
fn missing<'a>(members: &'a str, class: &str, names: &Names, rows: &Names) -> Vec<&'a str> {
    let ours: Vec<_> = members
        .lines()
        .filter_map(|line| Some((line, line.strip_prefix(class)?.strip_prefix('.')?)))
        .collect();
    assert!(!ours.is_empty(), "{class} has no members");
    let found = |line: &str, member: &str| {
        names.contains(member) || names.contains(&member.to_snake_case()) || rows.contains(line)
    };
    ours.into_iter().filter(|(line, member)| !found(line, member)).map(|(line, _)| line).collect()
}

#[test]
fn every_member_can_be_found() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let rows = rows(GUIDE);
    let lost = CLASSES.iter().flat_map(|(class, _, paths)| {
        let names = paths.iter().flat_map(|path| names_under(root.join(path))).collect();
        missing(MEMBERS, class, &names, &rows)
    });
    let lost: Vec<_> = lost.collect();
    assert!(lost.is_empty(), "no public item, doc alias or row of docs/porting.md for {lost:#?}");
}

/// So a line that the test above passes over, or one lost from the list, is a failure.
#[test]
fn the_classes_account_for_every_line() {
    let mut listed = BTreeMap::new();
    for line in BTreeSet::from_iter(MEMBERS.lines()) {
        *listed.entry(line.split_once('.').map_or(line, |(class, _)| class)).or_default() += 1;
    }
    assert_eq!(listed, CLASSES.iter().map(|&(class, count, _)| (class, count)).collect());
}

#[test]
fn every_row_names_a_member() {
    let unknown: Vec<_> =
        rows(GUIDE).into_iter().filter(|row| !MEMBERS.lines().any(|line| line == row)).collect();
    assert!(
        unknown.is_empty(),
        "docs/porting.md has rows for {unknown:?}, which tests/members.txt lacks"
    );
}

#[test]
fn only_what_a_user_can_find_counts() {
    let names = names_in_source(
        r#"
        /// Mentions pub fn in_docs and #[doc(alias = "inDocs")].
        impl A {
            #[doc(alias = "one")]
            #[doc(alias("two", "three"))]
            pub const unsafe fn snake_case() { let _ = "pub fn in_string()"; }
            pub const UPPER: u8 = 0;
            // pub fn in_comment() {}
            pub(crate) fn in_crate() {}
            fn private() {}
        }
        pub trait B { fn required(&self); fn provided(&self) { fn nested() {} } }
        trait C { fn hidden(&self); }
        table! { fn listed; }
        #[cfg(test)]
        mod tests { pub fn in_test() {} }
        "#,
    );
    let rows =
        rows("| `A.row`, `B.other` | Use this |\n| `A.blank` | |\n| x | `A.advice` |\n`A.prose`");
    let found = "one two three snakeCase UPPER required provided listed row";
    let lost =
        "inDocs inString inComment inCrate private nested hidden inTest other blank advice prose";
    let qualified =
        |list: &str| list.split(' ').map(|name| format!("A.{name}")).collect::<Vec<_>>();
    let members = [qualified(found), qualified(lost)].concat().join("\n");
    assert_eq!(missing(&members, "A", &names, &rows), qualified(lost));
}

//! NumPy's, SciPy's and PyTorch's answers, from the [`FILES`] that the folder named by `ND4J_GOLDEN` has.
//!
//! Each line is a [`Case`], whose `op` and `kwargs` use the names of the Python array API standard,
//! or else those libraries' own. Every case runs with its arguments in each [`Arrangement`].

mod case;
mod everyday;
mod gradients;
mod networks;
mod offer;
mod operations;

use std::panic::{AssertUnwindSafe, catch_unwind};

use case::{Arrangement, Case};

/// Any operation may be in any of them.
const FILES: [&str; 4] = [
    "arrays/cases.jsonl",
    "arrays/everyday.jsonl",
    "arrays/networks.jsonl",
    "arrays/gradients.jsonl",
];

fn check(case: &Case, arrangement: Arrangement) -> Result<(), String> {
    let args: Vec<_> = case.args.iter().map(|arg| arg.arranged(arrangement)).collect();
    let run = || {
        [operations::run, everyday::run, networks::run, gradients::run]
            .iter()
            .find_map(|run| run(case, &args))
    };
    let outcome = catch_unwind(AssertUnwindSafe(run));
    case.judge(outcome.map_err(|_| "it panicked")?.ok_or("the operation is unknown for this type")?)
}

/// The number of cases, and what is wrong with each that fails.
fn run(lines: &str) -> (usize, Vec<String>) {
    let failures = (1..).zip(lines.lines()).filter_map(|(number, line)| {
        let case: Case =
            serde_json::from_str(line).unwrap_or_else(|error| panic!("line {number}: {error}"));
        Arrangement::ALL.into_iter().find_map(|arrangement| {
            let fault = check(&case, arrangement).err()?;
            Some(format!(
                "line {number}, {} of {}, {arrangement:?}: {fault}",
                case.op, case.args[0].dtype
            ))
        })
    });
    (lines.lines().count(), failures.collect())
}

#[test]
fn golden_arrays() {
    let paths = FILES.map(nd4j_tests::golden).into_iter().filter(|path| path.exists());
    let (mut cases, mut failures) = (0, Vec::new());
    for path in paths {
        let (count, faults) = run(&std::fs::read_to_string(&path).unwrap());
        cases += count;
        failures.extend(faults.iter().map(|fault| format!("{}, {fault}", path.display())));
    }
    println!("arrays: {cases} cases, {} failed", failures.len());
    assert!(cases > 0, "there is no {}", nd4j_tests::golden(FILES[0]).display());
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn wrong_answers_and_unknown_operations_fail() {
    let line = |op: &str, want: &str| {
        let arg = r#"{"dtype":"float32","shape":[1],"data":[0.0]}"#;
        format!(
            r#"{{"op":"{op}","args":[{arg}],"kwargs":{{}},"want":{want},"rtol":0.0,"atol":0.0}}"#
        )
    };
    let array = |dtype: &str, shape: &str, value: &str| {
        format!(r#"{{"dtype":"{dtype}","shape":{shape},"data":[{value}]}}"#)
    };
    let right = array("float32", "[1]", "-0.0");
    assert_eq!(run(&line("negative", &right)), (1, vec![]));
    for wrong in [
        line("negate", &right),
        line("negative", r#""error""#),
        line("negative", &array("float32", "[1]", "0.0")),
        line("negative", &array("float32", "[1]", "1e-30")),
        line("negative", &array("float32", "[1]", r#""nan""#)),
        line("negative", &array("float32", "[]", "-0.0")),
        line("negative", &array("float64", "[1]", "-0.0")),
    ] {
        assert_eq!(run(&wrong).1.len(), 1, "{wrong}");
    }
}

#[test]
fn an_operation_is_known_for_each_type_that_it_accepts() {
    let integers = [8, 16, 32, 64].map(|bits| [format!("int{bits}"), format!("uint{bits}")]);
    let others = ["bool", "float16", "bfloat16", "float32", "float64"].map(String::from);
    for dtype in integers.as_flattened().iter().chain(&others) {
        let array = |data| format!(r#"{{"dtype":"{dtype}","shape":[2],"data":{data}}}"#);
        let (arg, want) = (array("[1,0]"), array("[0,1]"));
        for op in ["sort", "flip", "unique_values"] {
            let rest = r#""kwargs":{"axis":0},"rtol":0.0,"atol":0.0"#;
            let line = format!(r#"{{"op":"{op}","args":[{arg}],"want":{want},{rest}}}"#);
            assert_eq!(run(&line), (1, vec![]));
        }
    }
}

//! `DoubleTensor` against the results of running Keanu, in `keanu/cases.json` under `ND4J_GOLDEN`.
//!
//! Each case runs with its tensors laid out row-major, column-major and reversed.

use std::hash::{BuildHasher, RandomState};
use std::panic::catch_unwind;

use keanu_tensor::Result;
use keanu_tensor::prelude::*;
use serde_json::{Value, from_value, json};

type Arrange = fn(Array<f64>) -> Array<f64>;

const LAYOUTS: [(&str, Arrange); 3] = [
    ("row-major", |array| array),
    ("column-major", |array| array.t().dup().into_t()),
    ("reversed", |array| array.flip(..).unwrap().dup().into_flipped(..).unwrap()),
];

/// A JSON number, or the name of a special double.
fn as_number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

fn number(value: &Value) -> f64 {
    as_number(value).unwrap_or_else(|| panic!("{value} is not a number"))
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().expect("a list of numbers").iter().map(number).collect()
}

fn sizes(list: &Value) -> Vec<usize> {
    from_value(list.clone()).expect("a list of sizes")
}

fn axes(list: &Value) -> Vec<isize> {
    from_value(list.clone()).expect("a list of axes")
}

/// A position. A negative one, which a `usize` cannot say, becomes one beyond any tensor.
fn position(value: &Value) -> usize {
    value.as_i64().expect("a position") as usize
}

fn positions(list: &Value) -> Vec<usize> {
    list.as_array().expect("a list of positions").iter().map(position).collect()
}

/// A result in the form that the cases use.
trait Encode {
    fn encode(self) -> Value;
}

macro_rules! encodings {
    ($($($type:ty),+: |$value:ident| $json:expr;)*) => {$($(
        impl Encode for $type {
            fn encode(self) -> Value {
                let $value = self;
                $json
            }
        }
    )+)*};
}
encodings! {
    bool, i32, usize: |plain| json!(plain);
    f64: |x| if x.is_finite() { json!(x) } else { json!(x.to_string()) };
    Vec<f64>, Vec<i32>, Vec<bool>: |list| list.into_iter().map(Encode::encode).collect();
    DoubleTensor, IntegerTensor, BooleanTensor, &mut DoubleTensor:
        |tensor| json!({ "shape": tensor.shape(), "data": tensor.as_flat_array().encode() });
}

impl<T: Encode> Encode for Result<T> {
    fn encode(self) -> Value {
        self.map_or(json!("throws"), T::encode)
    }
}

fn factory(op: &str, args: &[Value]) -> Result<DoubleTensor> {
    match (op, args) {
        ("create", [values, shape]) if values.is_object() => {
            DoubleTensor::create(numbers(&values["values"]), sizes(shape))
        }
        ("create", [value, shape]) => DoubleTensor::filled(number(value), sizes(shape)),
        ("scalar", [value]) => Ok(DoubleTensor::scalar(number(value))),
        ("ones", [shape]) => DoubleTensor::ones(sizes(shape)),
        ("zeros", [shape]) => DoubleTensor::zeros(sizes(shape)),
        ("eye", [n]) => DoubleTensor::eye(position(n)),
        _ => panic!("unknown factory"),
    }
}

fn tensor(value: &Value, arrange: Arrange) -> DoubleTensor {
    arrange(Array::from_vec(sizes(&value["shape"]), numbers(&value["data"])).unwrap()).into()
}

fn function(value: &Value) -> fn(f64) -> f64 {
    assert_eq!(value["fn"], "x*x+1", "unknown function");
    |x| x * x + 1.0
}

fn call(x: &mut DoubleTensor, op: &str, args: &[Value], arrange: Arrange) -> Value {
    let tensor = |value| tensor(value, arrange);
    macro_rules! by_name {
        (nullary: $($java0:literal $method0:ident)*; unary: $($java1:literal $method1:ident)*;) => {
            match (op, args) {
                $(($java0, []) => return x.$method0().encode(),)*
                $(
                    ($java1, [other]) if other.is_object() => return x.$method1(&tensor(other)).encode(),
                    ($java1, [other]) => return x.$method1(number(other)).encode(),
                )*
                _ => {}
            }
        };
    }
    by_name! {
        nullary:
        "scalar" scalar "isScalar" is_scalar "isVector" is_vector "isMatrix" is_matrix
        "diag" diag "transpose" transpose "duplicate" duplicate
        "sum" sum "max" max "min" min "average" average "standardDeviation" standard_deviation
        "choleskyDecomposition" cholesky_decomposition "determinant" determinant "inverse" inverse
        "toDouble" to_double "toInteger" to_integer
        "asFlatArray" as_flat_array "asFlatList" as_flat_array
        "asFlatDoubleArray" as_flat_double_array "asFlatIntegerArray" as_flat_integer_array
        "standardize" standardize "standardizeInPlace" standardize_in_place
        "reciprocal" reciprocal "reciprocalInPlace" reciprocal_in_place
        "unaryMinus" unary_minus "unaryMinusInPlace" unary_minus_in_place
        "sqrt" sqrt "sqrtInPlace" sqrt_in_place "abs" abs "absInPlace" abs_in_place
        "log" log "logInPlace" log_in_place "exp" exp "expInPlace" exp_in_place
        "sin" sin "sinInPlace" sin_in_place "asin" asin "asinInPlace" asin_in_place
        "cos" cos "cosInPlace" cos_in_place "acos" acos "acosInPlace" acos_in_place
        "tan" tan "tanInPlace" tan_in_place "atan" atan "atanInPlace" atan_in_place
        "ceil" ceil "ceilInPlace" ceil_in_place "floor" floor "floorInPlace" floor_in_place
        "round" round "roundInPlace" round_in_place "sigmoid" sigmoid "sigmoidInPlace" sigmoid_in_place;
        unary:
        "plus" plus "plusInPlace" plus_in_place "minus" minus "minusInPlace" minus_in_place
        "times" times "timesInPlace" times_in_place "div" div "divInPlace" div_in_place
        "pow" pow "powInPlace" pow_in_place "atan2" atan2 "atan2InPlace" atan2_in_place
        "max" maximum "maxInPlace" max_in_place "min" minimum "minInPlace" min_in_place
        "lessThan" less_than "lessThanOrEqual" less_than_or_equal
        "greaterThan" greater_than "greaterThanOrEqual" greater_than_or_equal
        "getLessThanMask" get_less_than_mask "getGreaterThanMask" get_greater_than_mask
        "getLessThanOrEqualToMask" get_less_than_or_equal_to_mask
        "getGreaterThanOrEqualToMask" get_greater_than_or_equal_to_mask
        "elementwiseEquals" elementwise_equals;
    }
    match (op, args) {
        ("getValue", [index]) => x.get_value(positions(index)).encode(),
        ("setValue", [value, index]) => x.set_value(number(value), positions(index)).encode(),
        ("hasSameShapeAs", [shape]) if shape.is_array() => (x.shape() == sizes(shape)).encode(),
        ("hasSameShapeAs", [other]) => x.has_same_shape_as(&tensor(other)).encode(),
        ("reshape", [shape]) => x.reshape(axes(shape)).encode(),
        ("sum", [over]) => x.sum_axis(axes(over)).encode(),
        ("apply", [f]) => x.apply(function(f)).encode(),
        ("applyInPlace", [f]) => x.apply_in_place(function(f)).encode(),
        ("clamp", [min, max]) => x.clamp(tensor(min), tensor(max)).encode(),
        ("clampInPlace", [min, max]) => x.clamp_in_place(tensor(min), tensor(max)).encode(),
        ("setWithMask", [mask, value]) => x.set_with_mask(&tensor(mask), number(value)).encode(),
        ("setWithMaskInPlace", [mask, value]) => {
            x.set_with_mask_in_place(&tensor(mask), number(value)).encode()
        }
        ("matrixMultiply", [other]) => x.matrix_multiply(&tensor(other)).encode(),
        ("tensorMultiply", [other, left, right]) => {
            x.tensor_multiply(&tensor(other), axes(left), axes(right)).encode()
        }
        ("equals", [other]) => (*x == tensor(other)).encode(),
        ("hashCode", [other]) => {
            let hasher = RandomState::new();
            (hasher.hash_one(&*x) == hasher.hash_one(tensor(other))).encode()
        }
        ("getFlattenedView.size", []) => x.get_flattened_view().size().encode(),
        ("getFlattenedView.get", [i]) => x.get_flattened_view().get(position(i)).encode(),
        ("getFlattenedView.getOrScalar", [i]) => {
            x.get_flattened_view().get_or_scalar(position(i)).encode()
        }
        ("getFlattenedView.set", [i, value]) => {
            x.get_flattened_view_mut().set(position(i), number(value)).map(|()| x).encode()
        }
        _ => panic!("unknown operation"),
    }
}

/// Whether `got` is `expected`, within the tolerances of `case`.
fn agrees(got: &Value, expected: &Value, case: &Value) -> bool {
    match (got, expected, as_number(got).zip(as_number(expected))) {
        (.., Some((got, expected))) if expected.is_nan() => got.is_nan(),
        (.., Some((got, expected))) if expected.is_infinite() => got == expected,
        (.., Some((got, expected))) => {
            let [rtol, atol] = ["rtol", "atol"].map(|name| case[name].as_f64());
            let allowed = atol.unwrap_or(0.0) + rtol.unwrap_or(0.0) * expected.abs();
            let signs_agree = got.is_sign_negative() == expected.is_sign_negative();
            (got - expected).abs() <= allowed && (signs_agree || atol.is_some())
        }
        (Value::Array(got), Value::Array(expected), _) => {
            got.len() == expected.len() && got.iter().zip(expected).all(|(a, b)| agrees(a, b, case))
        }
        (Value::Object(_), Value::Object(_), _) => {
            got["shape"] == expected["shape"] && agrees(&got["data"], &expected["data"], case)
        }
        _ => got == expected,
    }
}

fn check(case: &Value, arrange: Arrange) {
    let op = case["op"].as_str().expect("an operation");
    let args = case["args"].as_array().map_or(&[][..], Vec::as_slice);
    let expected = case.get("correct").unwrap_or(&case["result"]);
    let require = |got: Value| assert!(agrees(&got, expected, case), "got {got}, not {expected}");

    let Some(receiver) = case.get("self") else { return require(factory(op, args).encode()) };
    let mut x = tensor(receiver, arrange);
    match case["first"].as_str() {
        Some("transpose") => x = x.transpose().unwrap(),
        Some(first) => x = tensor(&call(&mut x, first, &[], arrange), arrange),
        None => {}
    }
    let before = x.duplicate();
    require(call(&mut x, op, args, arrange));
    let writes = op.ends_with("InPlace") || ["setValue", "getFlattenedView.set"].contains(&op);
    if writes && expected != "throws" {
        require(x.encode());
    } else {
        assert_eq!(x, before, "the receiver changed");
    }
}

#[test]
fn keanu_cases() {
    let path = nd4j_tests::golden("keanu/cases.json");
    let text = std::fs::read_to_string(&path).unwrap_or_else(|e| panic!("{}: {e}", path.display()));
    let file: Value = serde_json::from_str(&text).unwrap();
    let cases = file["cases"].as_array().expect("a list of cases");

    let mut failed = 0;
    for case in cases {
        let fails = |(_, arrange): &&(_, Arrange)| catch_unwind(|| check(case, *arrange)).is_err();
        if let Some((layout, _)) = LAYOUTS.iter().find(fails) {
            println!("{} ({}) failed when {layout}", case["id"], case["op"]);
            failed += 1;
        }
    }
    println!("keanu: {} cases, {failed} failed", cases.len());
    assert!(failed == 0 && !cases.is_empty());
}

#[test]
fn the_comparison_tells_wrong_answers() {
    let (exact, loose) = (json!({}), json!({ "rtol": 1e-3, "atol": 1e-9 }));
    assert!(agrees(&json!([1.0005, 0.0, "NaN"]), &json!([1.0, "-0.0", "NaN"]), &loose));
    for (got, expected, case) in [
        (json!(1.002), json!(1.0), &loose),
        (json!(0.0), json!("-0.0"), &exact),
        (json!("NaN"), json!(1.0), &loose),
        (json!(1e308), json!("Infinity"), &loose),
        (json!([1.0]), json!([1.0, 1.0]), &loose),
        (json!("throws"), json!(1.0), &loose),
        (json!({ "shape": [1], "data": [1.0] }), json!({ "shape": [], "data": [1.0] }), &loose),
    ] {
        assert!(!agrees(&got, &expected, case), "{got} passed for {expected}");
    }
}

//! The special functions beside the values that `tests/scripts/special_values.py` wrote.

use std::collections::BTreeMap;

use nd4j_blas::prelude::*;

fn apply<T: Float>(name: &str, point: &[f64]) -> Result<T> {
    let (x, at) = (Array::scalar(T::of(point[0])), |k: usize| T::of(point[k]));
    let x = x.expr();
    let value = match name {
        "gamma" => x.gamma(),
        "erfinv" => x.erfinv(),
        "erfcx" => x.erfcx(),
        "ndtr" => x.ndtr(),
        "log_ndtr" => x.log_ndtr(),
        "ndtri" => x.ndtri(),
        "logit" => x.logit(),
        "i0" => x.i0(),
        "i1" => x.i1(),
        "i0e" => x.i0e(),
        "i1e" => x.i1e(),
        "xlogy" => x.xlogy(at(1)),
        "xlog1py" => x.xlog1py(at(1)),
        "betaln" => x.betaln(at(1)),
        "gammainc" => x.gammainc(at(1)),
        "gammaincc" => x.gammaincc(at(1)),
        "betainc" => x.betainc(at(1), at(2)),
        _ => panic!("there is no function {name}"),
    };
    value.eval()?.item()
}

/// The relative errors that `docs/accuracy.md` allows.
fn bound(name: &str, region: &str) -> f64 {
    match (name, region) {
        (_, "edge") | ("betaln", _) => 1e-13,
        ("gammainc" | "gammaincc", _) => 1e-12,
        ("betainc", "large") => 1e-8,
        ("betainc", _) => 1e-11,
        _ => 8.0 * f64::EPSILON,
    }
}

#[test]
fn each_is_within_its_bound_and_has_scipys_edges() -> Result<()> {
    let table = std::env::var_os("ND4J_SPECIAL_VALUES").map_or_else(
        || include_str!("../../golden/special_values.txt").to_owned(),
        |path| std::fs::read_to_string(path).unwrap(),
    );
    let (mut worst, mut faults) = (BTreeMap::new(), Vec::new());
    for line in table.lines() {
        let words = Vec::from_iter(line.split(' '));
        let mut point = Vec::from_iter(words[2..].iter().map(|word| word.parse().unwrap()));
        let (name, region, want): (_, _, f64) = (words[0], words[1], point.pop().unwrap());
        let got = apply::<f64>(name, &point)?;
        // Near a zero of `betaln` its terms cancel.
        let size = want.abs().max(if name == "betaln" { 1.0 } else { f64::MIN_POSITIVE });
        let is_same = got == want || got.is_nan() && want.is_nan();
        let error = if is_same { 0.0 } else { (got - want).abs() / size };
        if error.is_nan() || error > bound(name, region) {
            faults.push(format!("{line}: not {got:e}"));
        }
        let known = worst.entry((name, region)).or_insert(0.0);
        *known = error.max(*known);

        let rounded = Vec::from_iter(point.iter().map(|&x| f64::from(x as f32)));
        let (narrow, wide) = (apply::<f32>(name, &point)?, apply::<f64>(name, &rounded)? as f32);
        // These two have vector kernels of `f32`. The rest round a result in `f64`.
        let is_near =
            matches!(name, "erfinv" | "ndtri") && narrow.to_bits().abs_diff(wide.to_bits()) <= 4;
        assert!(is_near || narrow == wide || narrow.is_nan() && wide.is_nan(), "{line} in f32");
    }
    for ((name, region), error) in worst.iter().filter(|it| it.0.1 != "edge") {
        println!("{name}, {region}: {error:.1e}");
    }
    assert!(worst.len() > 34 && faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

//! The example `bayes`, run as a program.

use std::process::Command;

#[test]
fn the_sampled_posterior_is_the_closed_form_within_monte_carlo_error() {
    let output = Command::new(env!("CARGO_BIN_EXE_bayes")).output().unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && report.contains("samples per second"), "{report}");

    let rows = report.lines().filter(|line| line.starts_with('w')).map(|line| {
        let cells = line.split_whitespace().skip(2).map(|cell| cell.parse().unwrap());
        <[f64; 3]>::try_from(cells.collect::<Vec<_>>()).unwrap()
    });
    let rows: Vec<_> = rows.collect();
    let (means, deviations) = rows.split_at(3);
    for &[exact, sampled, error] in &rows {
        assert!((sampled - exact).abs() <= 4.0 * error, "{report}");
    }

    // The deviations do not depend on the noise, and NumPy gives these.
    assert_eq!(Vec::from_iter(deviations.iter().map(|row| row[0])), [0.1056, 0.1198, 0.2264]);
    for ((mean, deviation), truth) in means.iter().zip(deviations).zip([1.0, -2.0, 0.5]) {
        assert!((mean[0] - truth).abs() < 4.0 * deviation[0], "{report}");
        assert!(mean[2].max(deviation[2]) < 0.05 * deviation[0], "a poor chain: {report}");
    }
}

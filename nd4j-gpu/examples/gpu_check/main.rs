//! One file to copy to a GPU machine: it runs the conformance kit, and a benchmark beside PyTorch.

use std::collections::HashMap;
use std::process::{Command, ExitCode};
use std::time::Instant;

use clap::Parser;
use nd4j_api::conformance::{Kit, Suite};
use nd4j_gpu::prelude::*;
use nd4j_gpu::{Error, Result};

/// Tests and times the best device present.
#[derive(Parser)]
struct Options {
    /// Skip the conformance kit
    #[arg(long)]
    no_kit: bool,
    /// Skip the benchmark
    #[arg(long)]
    no_bench: bool,
    /// The f32 elements of each vector, a multiple of 1,024
    #[arg(long, default_value_t = 1 << 28)]
    len: usize,
    /// The side of the matrices
    #[arg(long, default_value_t = 8192)]
    side: usize,
    /// The Python that has PyTorch
    #[arg(long, default_value = "python3")]
    python: String,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let outcome = Gpu::new().and_then(|gpu| {
        println!("device: {gpu}");
        let failed = if options.no_kit { 0 } else { conform(&gpu) };
        if !options.no_bench {
            benchmark(&gpu, &options)?;
        }
        if failed > 0 {
            Err(Error::other("gpu_check", format!("{failed} suites failed")))
        } else {
            Ok(())
        }
    });
    outcome
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// Runs every suite, and gives the number that failed.
fn conform(gpu: &Gpu) -> usize {
    let usable = DataType::ALL
        .iter()
        .copied()
        .filter(|dtype| gpu.has_f64() || dtype.real() != DataType::F64);
    let kit = Kit::new(gpu.clone()).types(&usable.collect::<Vec<_>>());
    let fails = |suite: &&Suite| {
        let outcome = kit.run(**suite).inspect(|cases| println!("{suite:?}: {cases} cases passed"));
        outcome.inspect_err(|error| println!("{suite:?}: {error}")).is_err()
    };
    Suite::ALL.iter().filter(fails).count()
}

/// The median of five rounds of five calls, after one to warm up, as `peer.py` measures.
fn seconds(gpu: &Gpu, call: &dyn Fn() -> Result<GpuArray<f32>>) -> Result<f64> {
    let round = || {
        let start = Instant::now();
        (0..5).try_for_each(|_| call().map(drop))?;
        gpu.synchronize().map(|()| start.elapsed().as_secs_f64() / 5.0)
    };
    round()?;
    let mut rounds = (0..5).map(|_| round()).collect::<Result<Vec<_>>>()?;
    rounds.sort_by(f64::total_cmp);
    Ok(rounds[2])
}

/// PyTorch's seconds for each row.
fn peer(options: &Options) -> Result<HashMap<String, f64>> {
    let sizes = [options.len, options.side].map(|size| size.to_string());
    let output =
        Command::new(&options.python).args(["-c", include_str!("peer.py")]).args(sizes).output()?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(Error::other("PyTorch", complaint.lines().last().unwrap_or_default()));
    }
    let row = |line: &str| {
        line.split_once(' ').and_then(|(row, time)| Some((row.to_owned(), time.parse().ok()?)))
    };
    Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(row).collect())
}

fn benchmark(gpu: &Gpu, options: &Options) -> Result<()> {
    let torch =
        peer(options).inspect_err(|error| println!("missing peer: {error}")).unwrap_or_default();
    let mut rng = Rng::new(0);
    let mut draw = |shape: &[usize]| gpu.random(shape, 0.5_f32..1.5, &mut rng);
    let (a, b, c) = (draw(&[options.len])?, draw(&[options.len])?, draw(&[options.len])?);
    let (left, right) = (draw(&[options.side; 2])?, draw(&[options.side; 2])?);
    let [left_f16, right_f16] = [&left, &right].map(|it| it.cast::<f16>());
    let (rows_of_a, bias) = (a.reshape((-1, 1024))?, draw(&[1024])?);
    let some = a.slice(s![..options.len / 16])?;
    // Each row with the number of vectors that it reads and writes, if memory is its limit.
    type Row<'a> = (&'a str, f64, &'a dyn Fn() -> Result<GpuArray<f32>>);
    let rows: [Row<'_>; 9] = [
        ("copy", 2.0, &|| Ok(a.dup())),
        ("add", 3.0, &|| a.try_add(&b)),
        ("bias", 2.0, &|| rows_of_a.try_add(&bias)),
        ("sum", 1.0, &|| a.sum_axis(..)),
        ("logpdf", 3.0, &|| (((a.expr() - &b) / &c).square() * -0.5 - c.expr().log()).sum_axis(..)),
        ("cumsum", 2.0, &|| a.cumsum(0)),
        ("sort", 0.0, &|| some.sort(0)),
        ("matmul", 0.0, &|| left.matmul(&right)),
        ("half_mm", 0.0, &|| left_f16.matmul_widening(&right_f16)),
    ];
    let times = rows.iter().map(|(_, _, call)| seconds(gpu, call)).collect::<Result<Vec<_>>>()?;
    // The device's copy bandwidth is that of the faster copy.
    let copy = torch.get("copy").map_or(times[0], |time| time.min(times[0]));
    println!("row       ours (ms)  PyTorch / ours  share of copy bandwidth");
    for ((row, vectors, _), time) in rows.iter().zip(times) {
        let ratio = torch.get(*row).map_or("-".into(), |theirs| format!("{:.2}", theirs / time));
        let share = if *vectors > 0.0 {
            format!("{:.0}%", 50.0 * vectors * copy / time)
        } else {
            "-".into()
        };
        println!("{row:<8}{:>11.3}{ratio:>16}{share:>25}", 1e3 * time);
    }
    Ok(())
}

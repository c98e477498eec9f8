//! Runs a mixed workload on many threads, and fails unless memory and the thread count stay flat.
//!
//! It takes the seconds to run, 600 by default, and reads the process's figures from Linux's `/proc`.

#![forbid(unsafe_code)]

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use caffe_blob::{BlobProto, DoubleBlob};
use keanu_tensor::prelude::*;
use nd4j_cpu::buffer::{MemoryWorkspace, pool};

const WORKERS: usize = 8;
const POOL_THREADS: usize = 3;
const POOL_LIMIT: usize = 128 << 20;
const PERIODS: u32 = 10;

/// How far the second half of the run may rise above the first.
const ALLOWED_GROWTH: f64 = 1.1;

/// What the threads share.
struct Shared {
    rayon: rayon::ThreadPool,
    /// An array that one thread leaves, for another to drop.
    handed_over: Mutex<Array<f64>>,
    jobs: AtomicU64,
    stop: AtomicBool,
}

fn main() -> Result<()> {
    let seconds = env::args().nth(1).map_or(Ok(600), |text| text.parse()).context("the seconds")?;
    pool::set_limit(POOL_LIMIT);
    let shared = Shared {
        rayon: rayon::ThreadPoolBuilder::new().num_threads(POOL_THREADS).build()?,
        handed_over: Mutex::new(Array::scalar(0.0)),
        jobs: AtomicU64::new(0),
        stop: AtomicBool::new(false),
    };
    let periods = thread::scope(|scope| {
        let workers = [(); WORKERS].map(|()| scope.spawn(|| work(&shared)));
        let periods = watch(&shared, Duration::from_secs(seconds) / PERIODS);
        shared.stop.store(true, Relaxed);
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker panicked"))?;
        periods
    })?;
    // The pool and the workspaces fill during the first period.
    let (early, late) = periods[1..].split_at(periods.len() / 2);
    let [early, late] = [early, late].map(|half| half.iter().sum::<f64>() / half.len() as f64);
    println!("mean resident memory: {early:.0} MiB in the first half, {late:.0} MiB in the second");
    ensure!(late <= early * ALLOWED_GROWTH, "memory grew");
    Ok(())
}

/// Prints a line for each period, and gives their mean resident memory.
fn watch(shared: &Shared, period: Duration) -> Result<Vec<f64>> {
    const SAMPLES: u32 = 100;
    // Each worker may have one short-lived thread, and another that is still ending.
    let most_threads = 1 + 3 * WORKERS + POOL_THREADS + nd4j_cpu::thread_count();
    println!("seconds       jobs  mean MiB  peak MiB  threads");
    let line = |number: u32| {
        let (mut mean, mut peak, mut threads, before) = (0.0, 0, 0, shared.jobs.load(Relaxed));
        for _ in 0..SAMPLES {
            thread::sleep(period / SAMPLES);
            let resident = status("VmRSS:")? >> 10;
            mean += resident as f64 / f64::from(SAMPLES);
            (peak, threads) = (peak.max(resident), threads.max(status("Threads:")?));
        }
        let (seconds, jobs) = ((period * number).as_secs(), shared.jobs.load(Relaxed));
        println!("{seconds:>7}{jobs:>11}{mean:>10.0}{peak:>10}{threads:>9}");
        ensure!(jobs > before, "no job began in this period");
        ensure!(threads <= most_threads, "there are more than {most_threads} threads");
        Ok(mean)
    };
    (1..=PERIODS).map(line).collect()
}

fn status(field: &str) -> Result<usize> {
    let text = fs::read_to_string("/proc/self/status").context("/proc/self/status")?;
    let value = text.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next());
    Ok(value.with_context(|| format!("/proc/self/status has no {field}"))?.parse()?)
}

/// Runs jobs directly, in a workspace, in a rayon pool and on threads that end after one.
fn work(shared: &Shared) -> Result<()> {
    let workspace = MemoryWorkspace::new("soak");
    while !shared.stop.load(Relaxed) {
        let seed = shared.jobs.fetch_add(1, Relaxed);
        let run = || job(seed, shared);
        match seed % 5 {
            0 => workspace.scope(run),
            1 => shared.rayon.install(|| {
                let (first, second) = rayon::join(run, run);
                first.and(second)
            }),
            2 => thread::scope(|scope| scope.spawn(run).join().expect("a job panicked")),
            _ => run(),
        }
        .with_context(|| format!("job {seed}"))?;
    }
    Ok(())
}

/// One kind of work on a matrix of up to 700 × 700, checked by an identity.
fn job(seed: u64, shared: &Shared) -> Result<()> {
    let rng = &mut Rng::new(seed);
    let [rows, columns, kind] = {
        let draws = Array::<f64>::rand(3, rng)?;
        [
            700_f64.powf(draws[0]) as usize,
            700_f64.powf(draws[1]) as usize,
            (draws[2] * 8.0) as usize,
        ]
    };
    let a = Array::<f64>::rand([rows, columns], rng)? + 0.5;
    let same = match kind {
        0 => (a.expr().log().exp() * 2.0 - &a).eval()?,
        1 => a.t().dup().cast::<Complex64>().real().t().dup(),
        2 => a.take_along_axis(1, a.argsort(1)?)?.take_along_axis(1, a.argsort(1)?.argsort(1)?)?,
        3 => a.softmax(1)?.log() + a.logsumexp_axis(Keep(1))?,
        4 => {
            let gram = a.matmul(&a.t())? + Array::eye(rows)?;
            gram.matmul(&gram.cholesky()?.solve(&a)?)?
        }
        5 => {
            let bytes = DoubleBlob::from_array(a.clone())?.to_proto()?.to_bytes()?;
            DoubleBlob::from_proto(&BlobProto::from_bytes(&bytes)?)?.to_array()?
        }
        6 => (DoubleTensor::from(a.clone()) * 4.0 / 4.0).into(),
        _ => {
            let joined = concat(0, [&a, &a])?;
            *shared.handed_over.lock().expect("no holder panics") = joined.clone();
            joined.into_slice(s![rows..])?
        }
    };
    let error = (same - &a).abs().max()?;
    ensure!(error < 1e-6, "work of kind {kind} on {rows} × {columns} is off by {error:e}");
    Ok(())
}

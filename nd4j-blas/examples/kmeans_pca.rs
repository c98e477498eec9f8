//! Projects the rows of a table on their principal components, and clusters them by k-means.
//!
//! `cargo run --release --example kmeans_pca -- [CSV [CLUSTERS [COMPONENTS]]]`
//!
//! Each column of the table is a feature. The defaults are three seeded blobs, 3 clusters and
//! 2 components.

use nd4j_blas::Error;
use nd4j_blas::prelude::*;

const MOST_ROUNDS: usize = 300;

/// The rows' coordinates on the first `count` components, and each one's share of the variance.
fn pca(rows: &Array<f64>, count: usize) -> Result<(Array<f64>, Array<f64>)> {
    let centred = rows - rows.mean_axis(0)?;
    let svd = centred.svd()?;
    let (components, variances) = (svd.vh().slice(s![..count])?, svd.s().square());
    Ok((centred.matmul(&components.t())?, variances.slice(s![..count])? / variances.sum()))
}

/// The squared distance from each point to each centre, in one pass.
fn distances(points: &Array<f64>, centres: &Array<f64>) -> Result<Array<f64>> {
    (points.expand_dims(1)?.expr() - centres).square().sum_axis(-1)
}

/// Each point's cluster, and the summed squared distances from the points to their centres.
fn kmeans(points: &Array<f64>, clusters: usize) -> Result<(Array<i64>, f64)> {
    // Start from the first point, and keep adding the one farthest from those chosen.
    let mut centres = points.take(0, [0])?;
    for _ in 1..clusters {
        let farthest = distances(points, &centres)?.min_axis(1)?.argmax()?;
        centres = vstack([centres.view(), points.row(farthest)?])?;
    }

    for _ in 0..MOST_ROUNDS {
        let (labels, before) = (distances(points, &centres)?.argmin_axis(1)?, centres.clone());
        for (label, mut centre) in (0..).zip(centres.rows_mut()?) {
            let members = points.masked_select(labels.equal(label)?)?;
            if !members.is_empty() {
                centre.assign(members.mean_axis(0)?)?;
            }
        }
        if centres == before {
            break;
        }
    }
    let distances = distances(points, &centres)?;
    Ok((distances.argmin_axis(1)?, distances.min_axis(1)?.sum()))
}

/// Blobs of 50, 100 and 150 points, in six dimensions.
fn blobs() -> Result<Array<f64>> {
    let rng = &mut Rng::new(1);
    let centres = Array::random([3, 6], -6.0..6.0, rng)?;
    Ok(centres.repeat_by(0, [50, 100, 150])? + Array::randn([300, 6], rng)?)
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let rows = arguments.next().map_or_else(blobs, Array::read_table)?;
    let mut count = |name, default, most| match arguments.next() {
        None => Ok(usize::min(default, most)),
        Some(text) => match text.parse() {
            Ok(count) if (1..=most).contains(&count) => Ok(count),
            _ => Err(Error::other(name, format!("{text} is not from 1 to {most}"))),
        },
    };
    let [n, features] = rows.dims()?;
    let clusters = count("CLUSTERS", 3, n)?;
    let components = count("COMPONENTS", 2, features.min(n))?;

    let (points, shares) = pca(&rows, components)?;
    let (labels, inertia) = kmeans(&points, clusters)?;
    println!("{n} rows of {features} features");
    println!("share of the variance in each component: {shares:.4}");
    println!("rows in each cluster: {}", labels.unique_counts().1);
    println!("inertia: {inertia:.4}");
    Ok(())
}

/// The expected values are NumPy's `eigh` of the covariance, and SciPy's `kmeans2` from the same start.
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_blobs() -> Result<()> {
        let (points, shares) = pca(&blobs()?, 2)?;
        assert_close!(shares, array![0.635244999375, 0.301191242698]);
        let (labels, inertia) = kmeans(&points, 3)?;
        assert_eq!(labels, array![0, 1, 2].repeat_by(0, [50, 100, 150])?);
        assert_close!(inertia, 585.7597505374757);
        Ok(())
    }

    #[test]
    fn cuts_blobs_up_as_scipy_does() -> Result<()> {
        let (labels, inertia) = kmeans(&pca(&blobs()?, 2)?.0, 5)?;
        assert_eq!(labels.unique_counts().1, array![50, 54, 78, 72, 46]);
        assert_close!(inertia, 406.00830933354604);
        Ok(())
    }

    #[test]
    fn a_cluster_may_stay_empty() -> Result<()> {
        assert_eq!(kmeans(&array![[1.0], [1.0], [4.0]], 3)?, (array![0, 0, 1], 0.0));
        Ok(())
    }
}

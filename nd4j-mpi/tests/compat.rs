//! A user's program on one rank, written against the second release. Every later release must compile and pass it.
//!
//! **This test may only grow.**

use nd4j_mpi::caffe_blob::Blob;
use nd4j_mpi::nd4j_autodiff::Parameters;
use nd4j_mpi::prelude::*;

#[test]
fn a_program() -> Result<(), Box<dyn std::error::Error>> {
    let world = Communicator::world()?;
    let ranks = Communicator::from_mpi(&nd4j_mpi::mpi::topology::SimpleCommunicator::world());
    assert_eq!((ranks.rank(), ranks.size(), world.agree(Ok(7))?), (0, 1, 7));

    let mut a = array![[1.0], [3.0]];
    ranks.broadcast(0, &mut a)?;
    ranks.average([&mut a])?;
    for how in [Reduction::Sum, Reduction::Product, Reduction::Min, Reduction::Max] {
        assert_eq!(ranks.all_reduce(&a, how)?, a);
    }
    assert_eq!(ranks.gather(0, &ranks.scatter(0, || Ok(a.view()))?)?, Some(ranks.all_gather(&a)?));

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.npy");
    Sharded::scatter(&ranks, 0, || Ok(a.view()))?.write_npy(&path)?;
    let mut x = Sharded::<f64>::read_npy(&ranks, &path)?;
    assert_eq!(
        (x.shape(), x.local_rows(), x.local(), x.communicator().size()),
        (vec![2, 1], 0..2, &a, 1)
    );
    let whole = [x.sum()?, x.mean()?, x.var(0.0)?, x.std(0.0)?, x.min()?, x.max()?];
    let along = [
        x.sum_axis(0)?,
        x.mean_axis(0)?,
        x.var_axis(0, 0.0)?,
        x.std_axis(0, 0.0)?,
        x.min_axis(0)?,
        x.max_axis(0)?,
    ];
    assert_eq!(
        (whole, concat(0, along)?.to_vec()),
        ([4.0, 2.0, 1.0, 1.0, 1.0, 3.0], whole.to_vec())
    );
    x.local_mut().fill(2.0);
    let y = x.map(|x| Ok(x + 1.0))?.zip_map(&Sharded::from_local(&ranks, a)?, |x, a| Ok(x * a))?;
    assert_eq!(
        (x.t_matmul(&y)?, y.matmul(&array![[2.0]])?.into_local()),
        (array![[24.0]], array![[6.0], [18.0]])
    );

    let parameters = Parameters::from_iter([("x", array![3.0])]);
    let mut gradients = parameters["x"].square().backward()?;
    ranks.average_gradients(&parameters, &mut gradients)?;
    assert_eq!(gradients.of(&parameters["x"])?, array![6.0]);
    ranks.average_diffs([&mut Blob::<f32>::new([2])?])?;
    Ok(())
}

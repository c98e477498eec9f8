//! Arrow, DLPack and `rand`. The modules under `python/` are the programs for `pyo3`.

#![cfg(feature = "full")]

use nd4j_cpu::exchange::arrow::{Nulls, arrow_array, arrow_schema};
use nd4j_cpu::exchange::dlpack::{Abi, Consumer, ManagedTensor};
use nd4j_cpu::io::Access;
use nd4j_cpu::prelude::*;

use crate::{Plain, Value};

implements! {
    Abi: [Plain];
    Consumer, Nulls<f64>: [Value + Copy];
    Rng: [nd4j_cpu::rand_core::Rng];
}

#[test]
fn arrow() -> Result<()> {
    let (a, gappy) = (array![[1, 2]], arrow_array::Int32Array::from(vec![Some(1), None]));
    assert_eq!(Array::from_arrow(&gappy, Nulls::Fill(2))?, a.row(0)?);
    assert_eq!(Array::<i32>::from_arrow(&a.to_arrow()?, Nulls::Refuse)?, a);
    let (field, column): (arrow_schema::Field, _) = a.to_arrow_tensor("a")?;
    assert_eq!(Array::<i32>::from_arrow_column(&field, &column, Nulls::Refuse)?, a);
    let (back, names) =
        Array::<i32>::from_record_batch(&a.to_record_batch(["x", "y"])?, Nulls::Refuse)?;
    assert_eq!((back, names.concat()), (a, "xy".into()));
    Ok(())
}

#[test]
fn dlpack() -> Result<()> {
    let consumer =
        Consumer::new(Abi::Versioned).require_writable().require_compact().forbid_copies();
    let tensor = array![1, 2].into_dlpack(consumer)?;
    let abi = tensor.abi();
    // SAFETY: the pointer has just left a tensor of that structure.
    let tensor = unsafe { ManagedTensor::from_raw(tensor.into_raw(), abi) };
    let any = AnyArray::<Cpu>::from_dlpack(tensor, Access::ReadWrite)?;
    let tensor = any.into_dlpack(Consumer::new(Abi::Legacy))?;
    assert_eq!(Array::<i32>::from_dlpack(tensor, Access::ReadOnly)?, array![1, 2]);
    Ok(())
}

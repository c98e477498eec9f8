//! Files, serde and `ndarray`.

use std::fmt::Debug;

use nd4j_cpu::io::table::{Decimal, Separator, Table, TableReader, TableWriter};
use nd4j_cpu::io::{Access, FormatError, write_atomically};
use nd4j_cpu::prelude::*;

use crate::{Checked, Failure, Value};

implements! {
    TableReader, TableWriter: [Value + Default];
    Separator, Decimal: [Value + Copy + Eq];
    Table<Array<f64>>: [Debug + Send + Sync];
    FormatError: [Failure];
    Array<f64>, AnyArray<Cpu>: [ReadArray + WriteArray];
}

#[test]
fn npy() -> Checked {
    let (folder, a) = (tempfile::tempdir()?, array![[1, 2], [3, 4]]);
    let path = folder.path().join("a.npy");
    a.t().write_npy(&path)?;
    assert_eq!(Array::<i32>::read_npy(&path)?, a.t());
    write_atomically(&path, |file| a.write_npy_to(file))?;
    // SAFETY: nothing else touches the file while it is mapped.
    assert_eq!(unsafe { Array::<i32>::map_npy(&path, Access::ReadOnly) }?, a);

    let bytes = std::fs::read(&path)?;
    assert_eq!(AnyArray::<Cpu>::read_npy_from(&bytes[..])?.dtype(), DataType::I32);
    let error = Array::<i32>::read_npy_from(&bytes[..bytes.len() - 1]).unwrap_err();
    assert!(matches!(error.downcast_ref(), Some(FormatError::Truncated { .. })));
    Ok(())
}

#[test]
fn tables() -> Checked {
    let text = "Harvest\nfruit;kg;crates\npears;1,5;2\nplums;;4\n";
    let reader = TableReader::new().separator(Separator::Semicolon).decimal(Decimal::Comma);
    let Table::<Array<f64>> { array, title, header, filled, .. } =
        reader.columns(["crates", "kg"]).fill(0).read_from(text.as_bytes())?;
    assert_eq!((&array, &*title[0], filled), (&array![[2.0, 1.5], [4.0, 0.0]], "Harvest", 1));

    let mut written = Vec::new();
    TableWriter::new().header(header.ok_or("no header")?).write_to(&mut written, &array)?;
    assert_eq!(written, b"crates,kg\n2.0,1.5\n4.0,0.0\n");
    assert_eq!(Array::<f64>::read_table_from(&written[..])?, array);
    let reader = TableReader::new().skip_lines(1).comment("%").header(false).thousands(',');
    let table: Table<Array<i32>> =
        reader.separator(Separator::Pipe).read_from(&b"7\n% sales\n1,200|3\n"[..])?;
    assert_eq!((table.array, table.lines), (array![[1200, 3]], vec![3]));
    let error = Array::<f64>::read_table_from(&b"1,2\n3,x\n"[..]).unwrap_err();
    assert!(matches!(error.downcast_ref(), Some(FormatError::Cell { line: 2, column: 2, .. })));
    Ok(())
}

#[cfg(feature = "full")]
#[test]
fn nd4js_files() -> Checked {
    use nd4j_cpu::io::nd4j::{read_buffer_from, write_buffer_to};

    let (a, [mut binary, mut text, mut buffer]) = (array![[0.5, 1.5]], [const { Vec::new() }; 3]);
    a.write_nd4j_to(&mut binary)?;
    a.write_nd4j_text_to(&mut text)?;
    write_buffer_to(&mut buffer, [1, -2])?;
    assert_eq!(Array::<f64>::read_nd4j_from(&binary[..])?, a);
    assert_eq!(Array::<f64>::read_nd4j_text_from(&text[..])?, a);
    assert_eq!(read_buffer_from(&buffer[..])?, [1, -2]);
    Ok(())
}

#[cfg(feature = "full")]
#[test]
fn files_of_named_arrays() -> Checked {
    use nd4j_cpu::io::NamedArrays;
    use nd4j_cpu::io::npz::{Compression, Npz};
    use nd4j_cpu::io::safetensors::SafeTensors;

    let (folder, weights, labels) = (tempfile::tempdir()?, array![[0.5, 1.5]], array![3, 7]);
    let [npz, tensors] = ["a.npz", "a.safetensors"].map(|name| folder.path().join(name));
    let named = NamedArrays::new().with("labels", &labels).with("weights", weights.t());
    named.write_npz(&npz, Compression::Deflated)?;
    named.with_metadata("epoch", "3").write_safetensors(&tensors)?;

    let (npz, tensors) = (Npz::open(npz)?.inflation_limit(1 << 20), SafeTensors::open(tensors)?);
    assert!(npz.names().eq(["labels", "weights"]));
    assert_eq!(npz.read::<Array<f64>>("weights")?, weights.t());
    assert_eq!(tensors.read::<Array<i32>>("labels")?, labels);
    assert_eq!(
        (tensors.read_all::<AnyArray<Cpu>>()?.len(), &*tensors.metadata()["epoch"]),
        (2, "3")
    );
    Ok(())
}

#[cfg(feature = "full")]
#[test]
fn serde() -> Checked {
    let text = r#"{"version":1,"shape":[1],"buffer":{"version":1,"dtype":"i32","data":[2,1,0,0]}}"#;
    assert_eq!(serde_json::from_str::<Array<i32>>(text)?, array![258]);
    assert_eq!(serde_json::from_str::<AnyArray<Cpu>>(text)?.shape(), [1]);
    assert_eq!(serde_json::to_string(&array![[1, 258]].column(1)?)?, text);
    Ok(())
}

#[cfg(feature = "full")]
#[test]
fn ndarray() -> Checked {
    use nd4j_cpu::ndarray;

    let mut ours = Array::try_from(ndarray::array![[1, 2], [3, 4]])?;
    ours.as_ndarray_mut()[[0, 1]] *= 10;
    assert_eq!(ArrayView::try_from(ours.as_ndarray().reversed_axes())?, ours.t());
    assert_eq!(ndarray::ArrayD::from(ours), ndarray::array![[1, 20], [3, 4]].into_dyn());
    Ok(())
}

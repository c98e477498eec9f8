use nd4j_api::doctest::*;

#[test]
fn display_is_what_numpy_prints() -> Result<()> {
    assert_eq!(
        array![[1.5, -2.25], [100.0, 0.0]].to_string(),
        "[[  1.5   -2.25]\n [100.     0.  ]]"
    );
    assert_eq!(
        array![1e-5, 1.0, f64::NAN, -f64::INFINITY].to_string(),
        "[1.e-05 1.e+00    nan   -inf]"
    );
    assert_eq!(array![1.0 / 3.0, f64::NAN, 2.0].to_string(), "[0.33333333        nan 2.        ]");
    assert_eq!(array![0.1, 3.0].cast::<f16>().to_string(), "[0.1 3. ]");
    assert_eq!(array![0.1_f32, 1e20].to_string(), "[1.e-01 1.e+20]");
    assert_eq!(array![1e100, 1.5].to_string(), "[1.0e+100 1.5e+000]");
    let z = array![Complex::new(1.0, 2.5), Complex::new(-0.25, -1.0)];
    assert_eq!(z.to_string(), "[ 1.  +2.5i -0.25-1.i ]");
    assert_eq!(AnyArray::from(array![true, false]).to_string(), "[ true false]");
    assert_eq!(Array::scalar(7).to_string(), "7");
    assert_eq!(Array::<u8>::zeros([2, 0])?.to_string(), "[]");
    assert_eq!(
        Array::arange(0.0, 7.5, 0.25)?.to_string(),
        "[0.   0.25 0.5  0.75 1.   1.25 1.5  1.75 2.   2.25 2.5  2.75 3.   3.25\n \
         3.5  3.75 4.   4.25 4.5  4.75 5.   5.25 5.5  5.75 6.   6.25 6.5  6.75\n 7.   7.25]"
    );
    Ok(())
}

#[test]
fn flags_set_the_digits_and_debug_hides_none() {
    let a = array![0.1 + 0.2, -12.0];
    assert_eq!(format!("{a:.2}"), "[  0.30 -12.00]");
    assert_eq!(format!("{a:7.1}"), "[    0.3   -12.0]");
    assert_eq!(format!("{:?}", a.slice(s![..1]).unwrap()), "[0.30000000000000004], shape [1], f64");
    assert_eq!(
        format!("{:?}", array![[1, 2], [3, 40]].t()),
        "[[ 1,  3],\n [ 2, 40]], shape [2, 2], i32"
    );
}

#[test]
fn long_arrays_are_abridged_unread() -> Result<()> {
    let a = Array::arange(0, 2000, 1)?.into_reshaped([2, 10, 100])?.into_slice(s![.., ..7])?;
    let text = a.to_string();
    assert!(
        text.starts_with("[[[   0    1    2 ...   97   98   99]\n  [ 100  101  102 ..."),
        "{text}"
    );
    assert!(text.contains("299]\n  ...\n  [ 400") && text.contains("699]]\n\n [[1000"), "{text}");
    assert!(!format!("{a:#}").contains("...") && format!("{a:#?}").contains("..."));
    let one = Array::scalar(1_u8);
    assert_eq!(one.broadcast_to(1 << 30)?.to_string(), "[1 1 1 ... 1 1 1]");
    assert!(one.broadcast_to([3; 19])?.to_string().len() < 1 << 21);
    Ok(())
}

//! What is recorded, kept and refused.

use nd4j_autodiff::prelude::*;

use crate::refusal;

const STEPS: usize = 1_000_000;

#[test]
fn a_million_steps_are_differentiated_or_dropped_on_a_small_stack() {
    let chain = |step: fn(&Var<f64>, &Var<f64>) -> Var<f64>, count| {
        let x = Var::new(Array::scalar(1.0));
        ((0..count).fold(x.clone(), |sum, _| step(&sum, &x)), x)
    };
    let work = move || {
        let (sum, x) = chain(|sum, x| sum + x, STEPS);
        assert_eq!(sum.backward()?.of(&x)?.item()?, STEPS as f64 + 1.0);
        drop(chain(|sum, _| sum * sum, STEPS / 10));
        let holding = |sum: &Var<f64>, _: &Var<f64>| {
            let held = sum.clone();
            Var::custom(sum.value().clone(), [sum], move |g| Ok([g * held.value()]))
        };
        drop(chain(holding, STEPS / 10));
        Result::<()>::Ok(())
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap().unwrap();
}

#[test]
fn each_step_is_visited_once_however_many_paths_lead_to_it() -> Result<()> {
    let x = Var::new(Array::scalar(1.0));
    let doubled = (0..200).fold(x.clone(), |y, _| &y + &y);
    assert_eq!(doubled.backward()?.of(&x)?.item()?, 2_f64.powi(200));
    Ok(())
}

#[test]
fn later_writes_do_not_reach_a_gradient() -> Result<()> {
    let (mut values, mut factors, mut picks) = (array![1.0, 2.0], array![3.0, 4.0], array![1, 1]);
    let mut x = Var::new(values.clone());
    let (first, exponentials) = (x.clone(), (&x * 0.0).exp());
    let loss = (x.square() * &factors * factors.view() + &exponentials).take(0, &picks)?.sum();
    values.fill(9.0);
    factors.fill(9.0);
    picks.fill(0);
    exponentials.into_value().fill(f64::NAN);
    x *= 5.0;

    let gradients = loss.backward()?;
    gradients.of(&first)?.fill(9.0);
    assert_eq!(gradients.of(&first)?, array![0.0, 128.0]);
    assert_eq!(x.value(), &array![5.0, 10.0]);
    Ok(())
}

#[test]
fn misuse_is_explained() -> Result<()> {
    let (x, unused) = (Var::new(array![1.0, 2.0]), Var::new(array![5.0]));
    let squares = x.square();
    assert_eq!(
        refusal(squares.backward()),
        "backward: shape [2]: a gradient is of one number: take a `sum` or a `mean` first"
    );
    assert!(
        refusal(value_and_grad([x.value()], |[x]| Ok(x))).starts_with("value_and_grad: shape [2]")
    );
    assert!(refusal(squares.backward_with(array![1.0])).contains("the result's shape"));
    assert!(refusal(squares.detach().sum().backward()).contains("this is a constant"));
    assert_eq!(
        refusal(x.try_mul(array![1.0, 2.0, 3.0])),
        refusal(x.value().try_mul(array![1.0, 2.0, 3.0]))
    );

    let gradients = squares.backward_with(array![1.0, 10.0])?;
    assert_eq!((gradients.of(&x)?, gradients.of(&unused)?), (array![2.0, 40.0], array![0.0]));
    assert!(refusal(gradients.of(&squares)).contains("was computed from others"));
    assert!(refusal(gradients.of(&x.detach())).contains("is a constant"));
    assert!(refusal(squares.sum().backward()).contains("an earlier backward pass has freed"));
    assert!(refusal(x.dropout(1.5, &mut Rng::new(1))).contains("1.5"));
    Ok(())
}

#[test]
fn a_closure_leaves_outer_records_alone() -> Result<()> {
    let outer = Var::new(array![3.0]);
    let scale = outer.square();
    for _ in 0..2 {
        assert_eq!(value_and_grad([&array![2.0]], |[x]| Ok(x * &scale))?, (18.0, [array![9.0]]));
        assert_eq!(value_and_grad([&array![2.0]], |_| Ok(scale.clone()))?, (9.0, [array![0.0]]));
    }
    assert_eq!(scale.backward()?.of(&outer)?, array![6.0]);
    Ok(())
}

#[test]
fn threads_share_a_variable_and_their_gradients_add_up() -> Result<()> {
    let x = &Var::new(array![1.0, 2.0]);
    let parts = std::thread::scope(|scope| {
        [1.0, 10.0]
            .map(|factor| scope.spawn(move || (x.square() * factor).sum().backward()))
            .map(|it| it.join().unwrap())
    });
    let [mut all, other] = parts.map(Result::unwrap);
    all.accumulate(other)?;
    assert_eq!(all.of(x)?, array![22.0, 44.0]);
    Ok(())
}

#[test]
fn dropout_keeps_the_mean() -> Result<()> {
    let (x, rng) = (Var::new(Array::<f64>::ones(40_000)?), &mut Rng::new(5));
    let kept = x.dropout(0.25, rng)?;
    assert!((kept.mean().item()? - 1.0).abs() < 0.015);
    assert_eq!(&kept.sum().backward()?.of(&x)?, kept.value());
    assert_eq!(x.dropout(1.0, rng)?.value().count_nonzero(), 0);
    Ok(())
}

#[cfg(feature = "keanu")]
#[test]
fn a_tensor_goes_in_and_comes_out_with_no_copy() -> Result<()> {
    use nd4j_autodiff::keanu_tensor::{DoubleTensor, Tensor};

    let tensor = DoubleTensor::from([1.0, 2.0]);
    let (address, gradient) = (tensor.view().as_ptr(), array![7.0, 8.0]);
    assert_eq!(DoubleTensor::from(Var::new(tensor.clone())).view().as_ptr(), address);
    let made = gradient.as_ptr();
    let (_, [found]) = value_and_grad([&tensor], |[x]: [Var<f64>; 1]| {
        assert_eq!(x.value().as_ptr(), address);
        Ok(Var::custom(Array::scalar(0.0), [&x], |_| Ok([gradient])))
    })?;
    assert_eq!(found.view().as_ptr(), made);
    Ok(())
}

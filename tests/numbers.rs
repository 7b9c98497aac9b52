//! The quick ways to read, compute and write short numbers agree with the general ones.

use fieldloom::value::spelling::{DecimalMark, plain_units, units_in_one_word};
use fieldloom::value::{Decimal, Short, Value, ValueError, number};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn numbers() -> impl Strategy<Value = Value> {
    let units = || (any::<i64>(), 0..64_u32).prop_map(|(units, shift)| units >> shift);
    prop_oneof![
        units().prop_map(Value::Integer),
        (units(), 0..20_u32).prop_map(|(units, scale)| Value::Decimal(Decimal::new(units, scale)))
    ]
}

type General = fn(&Value, &Value) -> Result<Value, ValueError>;
type Quick = fn(Short, Short) -> Option<Short>;

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn arithmetic_agrees(a in numbers(), b in numbers()) {
        let Some((x, y)) = Short::of(&a).zip(Short::of(&b)) else { return Ok(()) };
        let operations: [(Quick, General); 3] =
            [(Short::plus, number::add), (Short::minus, number::subtract), (Short::times, number::multiply)];
        for (quick, general) in operations {
            let (Some(result), mut stored) = (quick(x, y), Value::Null) else { continue };
            result.store(&mut stored);
            let expected = general(&a, &b).unwrap();
            prop_assert_eq!((stored.kind(), stored.to_string()), (expected.kind(), expected.to_string()));
        }
        prop_assert!(x.compare(y).is_none_or(|order| Some(order) == a.compare(&b).unwrap()));
    }

    #[test]
    fn writing_agrees(value in numbers()) {
        prop_assert_eq!(value.to_string(), value.to_decimal().unwrap().to_string());
    }

    #[test]
    fn reading_agrees(text in "[0-9]{0,5}[-.,/:é]?[0-9]{0,5}[.,]?") {
        for mark in [DecimalMark::Point, DecimalMark::Comma] {
            let line = format!("7{text}12345678");
            let expected = plain_units(&text, mark).filter(|_| text.len() <= 8 && !text.starts_with('-'));
            prop_assert_eq!(units_in_one_word(&line, 1..1 + text.len(), Some(mark)), expected);
        }
    }
}

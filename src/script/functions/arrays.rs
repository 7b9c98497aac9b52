//! Arrays count from 0 and are copied when assigned. One with several dimensions is an array of arrays.

use std::sync::Arc;

use super::{Body, Category, Function, Outcome};
use crate::limits::{MAX_DIMENSIONS, MAX_ELEMENTS};
use crate::value::{ErrorCode, Type, Value, ValueError};

const fn upper_bound_function() -> Function {
    Function::new(Category::Arrays, "UBound", "array, [dimension]", Body::Pure(upper_bound)).gives(Type::Integer)
}

/// For `For Each`.
pub(in crate::script) static UPPER_BOUND: Function = upper_bound_function();

pub(super) static ALL: &[Function] = &[
    Function::new(Category::Arrays, "Array", "...", Body::Pure(|a| collect(a.iter().cloned())))
        .takes_null()
        .does("An array of the values.", &[(r#"Array("a", "b")(1)"#, "b")]),
    Function::new(
        Category::Arrays,
        "LBound",
        "array, [dimension]",
        Body::Pure(|a| upper_bound(a).and(Ok(Value::Integer(0)))),
    )
    .gives(Type::Integer)
    .does("The first index, which is always 0.", &[("Dim a(9) : LBound(a)", "0")]),
    upper_bound_function()
        .does("The last index.", &[("Dim a(9) : UBound(a)", "9"), ("Dim a(1, 4) : UBound(a, 2)", "4")]),
];

fn too_many() -> ValueError {
    ValueError::new(
        ErrorCode::Overflow,
        format!("an array holds at most {MAX_ELEMENTS} elements, in {MAX_DIMENSIONS} dimensions"),
    )
}

/// Refuses an array as an element, which would let a loop nest them without limit.
fn single(value: Value) -> Result<Option<Value>, ValueError> {
    match value {
        Value::Array(_) => {
            Err(ValueError::new(ErrorCode::TypeMismatch, "an element cannot be an array; use Dim a(2, 3)"))
        }
        _ => Ok(Some(value.detached())),
    }
}

pub(super) fn collect(values: impl Iterator<Item = Value>) -> Outcome {
    let elements = values.take(MAX_ELEMENTS + 1).map(single).collect::<Result<Vec<_>, _>>()?;
    if elements.len() > MAX_ELEMENTS { Err(too_many()) } else { Ok(Value::Array(elements.into())) }
}

fn not_an_array(value: &Value) -> ValueError {
    ValueError::new(ErrorCode::TypeMismatch, format!("{} is not an array", value.quoted()))
}

pub(super) fn elements(array: &Value) -> Result<&[Option<Value>], ValueError> {
    if let Value::Array(elements) = array { Ok(elements) } else { Err(not_an_array(array)) }
}

fn upper_bound(arguments: &[Value]) -> Outcome {
    let mut array = elements(&arguments[0])?;
    for _ in 0..arguments.get(1).map_or(Ok(0), super::position)? {
        array = elements(array.first().and_then(Option::as_ref).unwrap_or(&Value::Null))?;
    }
    Ok((array.len() as i64 - 1).into())
}

fn index_within(index: &Value, length: usize) -> Result<usize, ValueError> {
    // A counter that was never assigned is 0 here, as in arithmetic.
    let index = if index.is_null() { 0 } else { index.to_integer()? };
    usize::try_from(index).ok().filter(|index| *index < length).ok_or_else(|| {
        ValueError::new(
            ErrorCode::OutOfRange,
            format!("the index {index} is outside the array's 0 to {}", length as i64 - 1),
        )
    })
}

/// The element at `indices`, or `None` if it was never assigned.
pub(in crate::script) fn element<'a>(array: &'a Value, indices: &[Value]) -> Result<Option<&'a Value>, ValueError> {
    if array.is_null() {
        return Ok(Some(array));
    }
    indices.iter().try_fold(Some(array), |array, index| {
        let elements = elements(array.unwrap_or(&Value::Null))?;
        Ok(elements[index_within(index, elements.len())?].as_ref())
    })
}

/// Returns how many bytes it copied, of an array that another variable shared.
pub(in crate::script) fn assign(
    mut slot: &mut Option<Value>,
    indices: &[Value],
    value: &Value,
) -> Result<usize, ValueError> {
    let mut copied = 0;
    for index in indices {
        slot = match slot {
            Some(Value::Array(elements)) => {
                let index = index_within(index, elements.len())?;
                copied += if Arc::strong_count(elements) > 1 { size_of_val(elements.as_slice()) } else { 0 };
                &mut Arc::make_mut(elements)[index]
            }
            other => return Err(not_an_array(other.as_ref().unwrap_or(&Value::Null))),
        };
    }
    *slot = single(value.clone())?;
    Ok(copied)
}

/// `Dim` and `ReDim`: makes `slot` an array with these upper bounds. Returns about how many bytes that added.
pub(in crate::script) fn dimension(
    slot: &mut Option<Value>,
    bounds: &[Value],
    preserve: bool,
) -> Result<usize, ValueError> {
    let length = |bound: &Value| {
        let bound = if bound.is_null() { 0 } else { bound.to_integer()? };
        super::count(&bound.saturating_add(1).into(), "array's length")
    };
    let mut lengths = bounds.iter().map(length).collect::<Result<Vec<_>, _>>()?;
    let size = lengths.iter().try_fold(1_usize, |size, length| size.checked_mul((*length).max(1)));
    let size = size.filter(|size| *size <= MAX_ELEMENTS && lengths.len() <= MAX_DIMENSIONS).ok_or_else(too_many)?;
    if lengths.is_empty() {
        lengths.push(0);
    }
    if !preserve {
        *slot = None;
    }
    let kept = match slot {
        Some(Value::Array(elements)) if Arc::strong_count(elements) == 1 => elements.len(),
        _ => 0,
    };
    resize(slot, &lengths);
    Ok(size.saturating_sub(kept) * size_of::<Option<Value>>())
}

fn resize(slot: &mut Option<Value>, lengths: &[usize]) {
    let Some((length, inner)) = lengths.split_first() else { return };
    let mut array = if let Some(Value::Array(array)) = slot.take() { array } else { Arc::default() };
    let elements = Arc::make_mut(&mut array);
    elements.resize(*length, None);
    if !inner.is_empty() {
        elements.iter_mut().for_each(|element| resize(element, inner));
    }
    *slot = Some(Value::Array(array));
}

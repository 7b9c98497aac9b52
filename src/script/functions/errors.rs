//! The `Err` object: the error that `On Error` caught in this evaluation.

use super::{Body, Category, Function, Outcome};
use crate::script::Machine;
use crate::value::{ErrorCode, Type, Value, ValueError};

const fn err(name: &'static str, parameters: &'static str, call: fn(&mut Machine, &[Value]) -> Outcome) -> Function {
    Function::new(Category::Errors, name, parameters, Body::Stateful(call)).takes_null().volatile()
}

pub(super) static ALL: &[Function] = &[
    err("Err.Number", "", |machine, _| Ok(machine.caught.as_ref().map_or(0, |error| error.code() as i64).into()))
        .gives(Type::Integer)
        .does("The code of the error that was caught, or 0.", &[("On Error Resume Next : 1 / 0 : Err.Number", "11")]),
    err("Err.Description", "", |machine, _| Ok(machine.caught.as_ref().map_or("", ValueError::message).into()))
        .gives(Type::Text)
        .does(
            "The message of the error that was caught.",
            &[("On Error Resume Next : 1 / 0 : Err.Description", "division by zero")],
        ),
    err("Err.Clear", "", clear)
        .does("Forgets the error that was caught.", &[("On Error Resume Next : 1 / 0 : Err.Clear : Err.Number", "0")]),
    err("Err.Raise", "message", |_, a| Err(ValueError::new(ErrorCode::BadValue, a[0].to_text()?.as_str()))).does(
        "Raises an error with code 1.",
        &[(r#"On Error Resume Next : Err.Raise("no price") : Err.Description"#, "no price")],
    ),
];

fn clear(machine: &mut Machine, _: &[Value]) -> Outcome {
    machine.caught = None;
    Ok(Value::Null)
}

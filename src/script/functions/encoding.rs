use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::{Body, Category, Function, Outcome};
use crate::script::Machine;
use crate::value::{Text, Type, Value, ValueError};

const fn encoding(name: &'static str, parameters: &'static str, call: fn(&[Value]) -> Outcome) -> Function {
    Function::new(Category::Text, name, parameters, Body::Pure(call)).gives(Type::Text)
}

pub(super) static ALL: &[Function] = &[
    encoding("Base64Encode", "text", encode)
        .does("The text's UTF-8 bytes in Base64.", &[(r#"Base64Encode("Zoë")"#, "Wm/Dqw==")]),
    encoding("Base64Decode", "text", decode).does(
        "The UTF-8 text that Base64 holds.",
        &[(r#"Base64Decode("Wm/Dqw==")"#, "Zoë"), (r#"Base64Decode("?")"#, "error")],
    ),
    encoding("Sha256", "text", |a| Ok(format!("{:x}", Sha256::digest(a[0].to_text()?.as_bytes())).into())).does(
        "The SHA-256 of the text's UTF-8 bytes, in hexadecimal.",
        &[(r#"Left(Sha256("abc"), 16)"#, "ba7816bf8f01cfea")],
    ),
    encoding("SqlQuote", "value", sql_quote).takes_null().does(
        "The value as a standard SQL literal.",
        &[(r#"SqlQuote("O'Neil")"#, "'O''Neil'"), ("SqlQuote(1.50)", "1.50"), ("SqlQuote(Null)", "NULL")],
    ),
    Function::new(Category::Text, "Uuid", "", Body::Stateful(next_uuid))
        .gives(Type::Text)
        .volatile()
        .does("A new random UUID.", &[("Len(Uuid())", "36"), ("Uuid() = Uuid()", "false")]),
];

fn next_uuid(machine: &mut Machine, _: &[Value]) -> Outcome {
    machine.uuids += 1;
    let counted = |_| uuid::Builder::from_random_bytes(machine.uuids.to_be_bytes()).into_uuid();
    Ok(machine.frozen_at.map_or_else(uuid::Uuid::new_v4, counted).to_string().into())
}

fn encode(arguments: &[Value]) -> Outcome {
    let text = arguments[0].to_text()?;
    Text::check_length(text.len().div_ceil(3) * 4)?;
    Ok(STANDARD.encode(text.as_bytes()).into())
}

fn decode(arguments: &[Value]) -> Outcome {
    let compact: String = arguments[0].to_text()?.split_ascii_whitespace().collect();
    let bytes = STANDARD
        .decode(compact)
        .map_err(|_| ValueError::bad_argument(format!("{} is not Base64", arguments[0].quoted())))?;
    Text::from_written(&bytes).map(Value::Text)
}

fn sql_quote(arguments: &[Value]) -> Outcome {
    let text = arguments[0].to_text()?;
    Text::check_length(text.len() * 2)?;
    Ok(match &arguments[0] {
        Value::Null => "NULL".into(),
        Value::Boolean(_) => text.to_uppercase().into(),
        Value::Integer(_) | Value::Decimal(_) | Value::Float(_) => text.as_str().into(),
        _ => format!("'{}'", text.replace('\'', "''")).into(),
    })
}

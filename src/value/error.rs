use std::fmt;

use super::{Type, Value};

/// What `Err.Number` and the Transformation object's error codes report. Where Basic has a number, it is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorCode {
    BadValue = 1,
    MissingRecord = 2,
    RefusedWrite = 3,
    MissingKey = 4,
    BadArgument = 5,
    Overflow = 6,
    OutOfRange = 9,
    DivisionByZero = 11,
    TypeMismatch = 13,
    TooDeep = 28,
}

/// Why a value could not be made. Boxed, so that a `Result<Value, _>` is no larger than a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueError(Box<(ErrorCode, String)>);

impl ValueError {
    #[cold]
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self(Box::new((code, message.into())))
    }

    #[cold]
    pub fn bad_argument(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::BadArgument, message)
    }

    #[cold]
    pub fn overflow() -> Self {
        Self::new(ErrorCode::Overflow, "the number is too large")
    }

    #[cold]
    pub fn mismatch(value: &Value, wanted: Type) -> Self {
        let advice = match (value, wanted) {
            (Value::Text(text), Type::Date | Type::DateTime) => super::spelling::short_year_advice(text),
            _ => "",
        };
        Self::new(ErrorCode::TypeMismatch, format!("{} is not {}{advice}", value.quoted(), wanted.described()))
    }

    pub fn code(&self) -> ErrorCode {
        self.0.0
    }

    pub fn message(&self) -> &str {
        &self.0.1
    }
}

impl fmt::Display for ValueError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for ValueError {}

//! A column's type, and what it takes to store a value in it unchanged.

use jiff::SignedDuration;

use super::Dialect;
use crate::value::{DateTime, Decimal, ErrorCode, Time, Type, Value, ValueError};

/// A binary fraction gives back this many decimal digits.
const FLOAT_DIGITS: u32 = 15;

#[derive(Clone, Debug)]
pub(super) struct Column {
    pub name: String,
    /// `None` for a type that only the database knows, and for a SQLite column without one.
    pub kind: Option<Type>,
    /// The decimal places of a number or of the seconds, where they are fixed.
    pub places: Option<u32>,
    has_zone: bool,
    storage: Storage,
    /// Its place in the primary key, from 1, or 0.
    pub key_place: i64,
    pub is_generated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Storage {
    /// A server's column holds only its own type.
    Typed,
    /// SQLite keeps a value as it comes.
    Loose,
    /// SQLite turns what looks like a number into an integer or a binary fraction.
    Numeric,
}

impl Column {
    pub fn new(dialect: Dialect, name: &str, declared: &str) -> Self {
        let declared = declared.to_ascii_lowercase();
        let word = declared.split(['(', ' ']).next().unwrap_or_default();
        let sizes = declared.split(['(', ')']).nth(1).unwrap_or_default();
        let size = |index: usize| sizes.split(',').nth(index)?.trim().parse::<u32>().ok();
        let kind = match word {
            _ if declared.ends_with("[]") || (word == "time" && declared.ends_with("with time zone")) => None,
            "boolean" | "bool" => Some(Type::Boolean),
            "tinyint" if dialect == Dialect::MySql && size(0) == Some(1) => Some(Type::Boolean),
            "int" | "integer" | "tinyint" | "smallint" | "mediumint" | "bigint" | "int2" | "int4" | "int8" => {
                Some(Type::Integer)
            }
            "bit" if dialect == Dialect::MySql => Some(Type::Integer),
            "decimal" | "numeric" | "decimal_text" => Some(Type::Decimal),
            "real" | "float" | "double" | "float4" | "float8" => Some(Type::Float),
            "date" => Some(Type::Date),
            "time" => Some(Type::Time),
            "datetime" | "timestamp" | "timestamptz" => Some(Type::DateTime),
            _ if word.contains("char") || word.contains("text") || word == "enum" => Some(Type::Text),
            _ => None,
        };
        let places = match (kind, dialect) {
            (Some(Type::Decimal), _) => size(1).or(size(0).map(|_| 0)),
            (Some(Type::Time | Type::DateTime), Dialect::Postgres) => size(0).or(Some(6)),
            (Some(Type::Time | Type::DateTime), Dialect::MySql) => size(0).or(Some(0)),
            _ => None,
        };
        let holds = |parts: &[&str]| parts.iter().any(|part| declared.contains(part));
        let storage = match dialect {
            Dialect::Sqlite if holds(&["int"]) => Storage::Numeric,
            Dialect::Sqlite if declared.is_empty() || holds(&["char", "clob", "text", "blob"]) => Storage::Loose,
            Dialect::Sqlite => Storage::Numeric,
            _ => Storage::Typed,
        };
        let has_zone = declared.ends_with("with time zone");
        Self { name: name.into(), kind, places, has_zone, storage, key_place: 0, is_generated: false }
    }

    /// The value as the column takes it. What the database would round or misread in silence is refused.
    /// It keeps no input alive while it waits.
    #[inline]
    pub fn fit(&self, value: &Value) -> Result<Value, ValueError> {
        match (value, self.kind) {
            (Value::Null, _)
            | (Value::Integer(_), Some(Type::Integer))
            | (Value::Text(_), Some(Type::Text))
            | (Value::Date(_), Some(Type::Date)) => Ok(value.detached()),
            _ if self.storage == Storage::Typed => self.typed(&value.detached()),
            // SQLite would store anything, also what its own sums and date functions then misread.
            (_, Some(Type::Integer | Type::Decimal | Type::Date)) => self.loose(&self.typed(&value.detached())?),
            _ => self.loose(&value.detached()),
        }
    }

    fn typed(&self, value: &Value) -> Result<Value, ValueError> {
        let value = match (value, self.kind) {
            (_, None) => return Ok(value.clone()),
            (Value::Boolean(boolean), Some(Type::Integer | Type::Decimal)) => Value::Integer((*boolean).into()),
            // MySQL's Booleans are small numbers, and may hold others than 0 and 1.
            (Value::Integer(_), Some(Type::Boolean)) => value.clone(),
            // An unsigned column goes further than an Integer does.
            (Value::Decimal(decimal), Some(Type::Integer)) if decimal.is_integer() => Value::Decimal(decimal.trunc()),
            (_, Some(kind)) => value.convert(kind)?,
        };
        let has_more_places = |time: Time, places: u32| time.subsec_nanosecond() % 10_i32.pow(9 - places.min(9)) != 0;
        match (&value, self.places) {
            (Value::Decimal(decimal), Some(places))
                if decimal.scale() > places && decimal.normalize().scale() > places =>
            {
                Err(refused(format!("{decimal} has more than the column's {places} places; give the field a `scale`")))
            }
            (Value::Time(time), Some(places)) if has_more_places(*time, places) => Err(too_fine(&value)),
            (Value::DateTime(moment), Some(places)) if has_more_places(moment.local.time(), places) => {
                Err(too_fine(&value))
            }
            // The database would drop the offset, and so store another moment.
            (Value::DateTime(DateTime { local, offset: Some(minutes) }), _) if !self.has_zone => {
                let local = local.checked_sub(SignedDuration::from_mins((*minutes).into()));
                Ok(Value::DateTime(DateTime { local: local.map_err(|_| ValueError::overflow())?, offset: None }))
            }
            _ => Ok(value),
        }
    }

    fn loose(&self, value: &Value) -> Result<Value, ValueError> {
        let number = match value {
            _ if self.storage == Storage::Loose => return Ok(value.clone()),
            Value::Decimal(decimal) => Some(*decimal),
            Value::Text(text) if text.len() > FLOAT_DIGITS as usize => Decimal::from_str_exact(text.trim()).ok(),
            _ => None,
        };
        let is_short = |number: &Decimal| number.mantissa().unsigned_abs() < 10_u128.pow(FLOAT_DIGITS);
        match number.filter(|number| !is_short(number) && self.kind != Some(Type::Float)).map(|long| long.normalize()) {
            Some(long) if !is_short(&long) => Value::Decimal(long).convert(Type::Integer).map_err(|_| {
                refused(format!(
                    "SQLite keeps {FLOAT_DIGITS} digits of {long} in this column; give the field a `scale`, or the \
                     column the type TEXT"
                ))
            }),
            _ => Ok(value.clone()),
        }
    }
}

fn refused(message: String) -> ValueError {
    ValueError::new(ErrorCode::RefusedWrite, message)
}

fn too_fine(value: &Value) -> ValueError {
    refused(format!("{value} has a finer fraction of a second than the column holds"))
}

/// The item with this name, or else the only one that has it in another letter case.
pub(super) fn named<T>(items: &[T], wanted: &str, name: impl Fn(&T) -> String) -> Option<usize> {
    let alike = || {
        let mut alike = (0..items.len()).filter(|at| name(&items[*at]).to_lowercase() == wanted.to_lowercase());
        alike.next().filter(|_| alike.next().is_none())
    };
    items.iter().position(|item| name(item) == wanted).or_else(alike)
}

/// The index of the column that a field's `path` names.
pub(super) fn find(columns: &[Column], path: &str) -> Result<usize, String> {
    if columns.iter().filter(|column| column.name == path).count() > 1 {
        return Err(format!("several columns are called \"{path}\"; name them apart with AS"));
    }
    named(columns, path, |column| column.name.clone()).ok_or_else(|| {
        let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
        format!("there is no column \"{path}\"; the columns are {}", names.join(", "))
    })
}

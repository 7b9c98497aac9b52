//! The function library. Each function is defined once; completion, the reference page and tests come from that.

mod aggregates;
pub(super) mod arrays;
mod conversion;
mod date_units;
mod dates;
mod encoding;
mod errors;
mod numbers;
pub(super) mod patterns;
mod run;
mod text;
mod transformation;

use std::borrow::Cow;
use std::ops::RangeInclusive;

use regex::Regex;

pub use aggregates::Fold;
pub use run::RunFunction;
pub use transformation::Property;

use super::program::Prepared;
use super::{Expr, Machine};
use crate::value::mask::Mask;
use crate::value::{Text, Type, Value, ValueError};

type Outcome = Result<Value, ValueError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Text,
    Patterns,
    Numbers,
    Dates,
    Conversion,
    Arrays,
    Aggregates,
    Run,
    Errors,
    Transformation,
}

impl Category {
    pub const ALL: [Self; 10] = [
        Self::Text,
        Self::Patterns,
        Self::Numbers,
        Self::Dates,
        Self::Conversion,
        Self::Arrays,
        Self::Aggregates,
        Self::Run,
        Self::Errors,
        Self::Transformation,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Text => "Text",
            Self::Patterns => "Regular expressions",
            Self::Numbers => "Numbers",
            Self::Dates => "Dates",
            Self::Conversion => "Conversion and tests",
            Self::Arrays => "Arrays",
            Self::Aggregates => "Aggregates",
            Self::Run => "The run",
            Self::Errors => "Errors",
            Self::Transformation => "Transformation",
        }
    }
}

#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    /// As the signature shows them: optional ones in brackets, and `...` for any number more.
    pub parameters: &'static str,
    pub summary: &'static str,
    pub category: Category,
    /// Pairs of an expression and its value as text, or `error`. They are the function's tests. Those that need data
    /// are run at the first record of the map that the reference page shows.
    pub examples: &'static [(&'static str, &'static str)],
    pub returns: Option<Type>,
    /// The result has the type of the main argument.
    pub(super) keeps_type: bool,
    /// The argument through which Null spreads.
    pub main: Option<usize>,
    /// It puts its arguments in order.
    pub(super) orders: bool,
    /// It gives another value at each call.
    pub is_volatile: bool,
    pub(super) body: Body,
}

#[derive(Debug)]
pub(super) enum Body {
    Pure(fn(&[Value]) -> Outcome),
    /// The arguments at `masks` are masks.
    Masked {
        masks: &'static [usize],
        call: fn(&[Value], &[Mask]) -> Outcome,
    },
    /// The first argument is a regular expression, which replaces the `{}` of `wrapper`.
    Matched {
        wrapper: &'static str,
        call: fn(&Regex, &[Value]) -> Outcome,
    },
    /// A join adds such text to its own, with no value between.
    Recase {
        is_upper: bool,
    },
    Stateful(fn(&mut Machine, &[Value]) -> Outcome),
    Lazy(Lazy),
    Aggregate(Fold),
    Run(RunFunction),
    /// The compiler reads it as a name.
    Syntax,
}

/// The functions that evaluate only the arguments that they need.
#[derive(Debug)]
pub(super) enum Lazy {
    Switch,
    Choose,
    Coalesce,
}

impl Function {
    const fn new(category: Category, name: &'static str, parameters: &'static str, body: Body) -> Self {
        Self {
            name,
            parameters,
            summary: "",
            category,
            examples: &[],
            returns: None,
            keeps_type: false,
            main: Some(0),
            orders: false,
            is_volatile: false,
            body,
        }
    }

    const fn does(self, summary: &'static str, examples: &'static [(&'static str, &'static str)]) -> Self {
        let mut function = self;
        (function.summary, function.examples) = (summary, examples);
        function
    }

    const fn gives(mut self, kind: Type) -> Self {
        self.returns = Some(kind);
        self
    }

    const fn keeps_type(mut self) -> Self {
        self.keeps_type = true;
        self
    }

    const fn main(mut self, argument: usize) -> Self {
        self.main = Some(argument);
        self
    }

    /// The body sees Null itself.
    const fn takes_null(mut self) -> Self {
        self.main = None;
        self
    }

    const fn orders(mut self) -> Self {
        self.orders = true;
        self
    }

    const fn volatile(mut self) -> Self {
        self.is_volatile = true;
        self
    }

    pub fn signature(&self) -> String {
        match self.parameters {
            "" if self.name.contains('.') => self.name.into(),
            parameters => format!("{}({parameters})", self.name),
        }
    }

    pub fn arity(&self) -> RangeInclusive<usize> {
        let parameters = || self.parameters.split(", ").filter(|parameter| !parameter.is_empty());
        let least = parameters().filter(|parameter| !parameter.starts_with(['[', '.'])).count();
        least..=if self.parameters.ends_with("...") { usize::MAX } else { parameters().count() }
    }

    #[inline]
    pub(super) fn call(&self, arguments: &[Value], prepared: &Prepared, machine: &mut Machine) -> Outcome {
        // Where a number or a date is wanted, empty text is Null.
        let is_null = |value: &Value| match (value, self.category) {
            (Value::Text(text), Category::Numbers | Category::Dates) => text.trim().is_empty(),
            _ => value.is_null(),
        };
        if self.main.and_then(|main| arguments.get(main)).is_some_and(is_null) {
            return Ok(Value::Null);
        }
        match (&self.body, prepared) {
            (Body::Pure(call), _) => call(arguments),
            (Body::Masked { call, .. }, Prepared::Masks(masks)) => call(arguments, masks),
            (Body::Masked { masks, call }, _) => {
                let masks = masks.iter().map(|at| Mask::parse(&arguments[*at].to_text()?));
                call(arguments, &masks.collect::<Result<Vec<_>, _>>()?)
            }
            (Body::Matched { call, .. }, Prepared::Pattern(pattern)) => call(pattern, arguments),
            (Body::Matched { wrapper, call }, _) => call(patterns::cached(machine, wrapper, &arguments[0])?, arguments),
            (Body::Recase { is_upper }, _) => {
                let (start, mut recased) = (machine.joined.length(), Value::Null);
                let pushed = machine.joined.push_recased(start, &arguments[0], *is_upper);
                machine.joined.take_into(start, &mut recased);
                pushed.map(|()| recased)
            }
            (Body::Stateful(call), _) => call(machine, arguments),
            _ => Err(ValueError::bad_argument(format!("{} cannot be called here", self.name))),
        }
    }
}

/// Every function, then the properties of the Transformation object.
pub fn functions() -> impl Iterator<Item = &'static Function> {
    let families = [
        text::ALL,
        encoding::ALL,
        patterns::ALL,
        numbers::ALL,
        dates::ALL,
        conversion::ALL,
        arrays::ALL,
        aggregates::ALL,
        run::ALL,
        errors::ALL,
        transformation::ALL,
    ];
    families.into_iter().flatten()
}

/// The function of a name, in any letter case, with or without Basic's `$`.
pub(super) fn find(name: &str) -> Option<&'static Function> {
    let name = name.strip_suffix('$').unwrap_or(name);
    functions().find(|function| function.name.eq_ignore_ascii_case(name))
}

/// The text of an expression made of literals alone, such as `"; "` or `Chr(10)`.
pub(super) fn constant_text(expr: &Expr) -> Option<Text> {
    fn constant(expr: &Expr) -> Option<Value> {
        let operands = || expr.operands().iter().map(constant).collect::<Option<Vec<Value>>>();
        match expr {
            Expr::Constant(value) => Some(value.clone()),
            Expr::Join(_) => Some(operands()?.iter().map(Value::to_string).collect::<String>().into()),
            Expr::Call(function, _, prepared) if !function.is_volatile => {
                function.call(&operands()?, prepared, &mut Machine::default()).ok()
            }
            _ => None,
        }
    }
    constant(expr)?.to_text().ok().map(Cow::into_owned)
}

/// A length or a number of times: a whole number that is not negative.
fn count(value: &Value, what: &str) -> Result<usize, ValueError> {
    usize::try_from(value.to_integer()?)
        .map_err(|_| ValueError::bad_argument(format!("the {what} is {value}, below 0")))
}

/// A position from 1, as an index from 0.
fn position(value: &Value) -> Result<usize, ValueError> {
    let index = usize::try_from(value.to_integer()?.saturating_sub(1));
    index.map_err(|_| ValueError::bad_argument(format!("positions count from 1, and this one is {value}")))
}

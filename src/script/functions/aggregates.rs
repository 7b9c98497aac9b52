//! The aggregate functions. The host finds the records that they range over, and folds their values.

use super::{Body, Category, Function};
use crate::value::{Text, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fold {
    Sum,
    Count,
    Min,
    Max,
    Avg,
    First,
    Last,
    /// With its separator.
    Concat(Option<Text>),
}

const fn aggregate(name: &'static str, fold: Fold) -> Function {
    Function::new(Category::Aggregates, name, "value, [condition]", Body::Aggregate(fold))
}

pub(super) static ALL: &[Function] = &[
    aggregate("Sum", Fold::Sum).does(
        "The total over the records that the value names, Nulls aside; 0 over none.",
        &[
            ("Sum(Line.qty * Line.price)", "27.00"),
            ("Sum(Line.qty, Line.price > 5)", "2"),
            ("Sum(out.Item.amount)", "0"),
        ],
    ),
    aggregate("Count", Fold::Count).gives(Type::Integer).does(
        "How many records there are, or how many values that are not Null.",
        &[("Count(Line)", "3"), ("Count(Line.note)", "1")],
    ),
    aggregate("Min", Fold::Min).does("The smallest value; Null over none.", &[("Min(Line.price)", "1.50")]),
    aggregate("Max", Fold::Max).does("The largest value; Null over none.", &[("Max(Line.qty)", "4")]),
    aggregate("Avg", Fold::Avg).does("The mean; Null over none.", &[("Avg(Line.price)", "4.5")]),
    aggregate("First", Fold::First)
        .does("The first value that is not Null.", &[(r#"First(Line.qty, Line.sku = "B")"#, "4")]),
    aggregate("Last", Fold::Last).does("The last value that is not Null.", &[("Last(Line.sku)", "C")]),
    Function::new(Category::Aggregates, "Concat", "value, separator, [condition]", Body::Aggregate(Fold::Concat(None)))
        .gives(Type::Text)
        .does("The values as one text; Null over none.", &[(r#"Concat(Line.sku, "+")"#, "A+B+C")]),
];

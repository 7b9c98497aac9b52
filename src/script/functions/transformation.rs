//! The read-only Transformation object. The host answers it.

use super::{Body, Category, Function, RunFunction};
use crate::value::Type;

/// Declares each property with its entry.
macro_rules! properties {
    ($($name:ident($parameters:literal) -> $kind:ident, $summary:literal, $example:literal;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Property {
            $($name),+
        }

        pub(super) static ALL: &[Function] = &[$(
            Function::new(
                Category::Transformation,
                concat!("Transformation.", stringify!($name)),
                $parameters,
                Body::Run(RunFunction::Property(Property::$name)),
            )
            .gives(Type::$kind)
            .does($summary, &[(concat!("Transformation.", stringify!($name)), $example)])
        ),+];
    };
}

properties! {
    MapName("") -> Text, "The map's name.", "Orders";
    CurrentSourceName("") -> Text, "The port that is being walked.", "orders";
    CurrentTargetName("") -> Text, "The target of the event's `to`; empty where it has none.", "out";
    TargetRecordAddress("[target]") -> Text,
        "The event's `to`, or empty. With a name, that of the innermost running event into that target.", "/out/Item";
    TransformationState("") -> Integer, "1 while starting, 2 running and after a normal end, 3 terminated, 4 stopped.", "2";
    EventParameterString("") -> Text, "The parameter of the event that was raised last.", "";
    IterationCount("") -> Integer, "How many times the running OutputRecord writes.", "1";
    IterationNumber("") -> Integer, "Which of those writes this is, from 1.", "1";
    RecordCount("[port]") -> Integer,
        "Records read from a source, the current one included, or written to a target. For a Memory target, `name_s` and `name_t` choose.", "1";
    TotalRecordsRead("[source]") -> Integer, "Records visited so far.", "1";
    TotalRecordsRejected("[source]") -> Integer, "Records rejected so far.", "0";
    TotalRecordsDiscarded("[source]") -> Integer, "Records discarded so far.", "0";
    TotalRecordsWritten("[target]") -> Integer, "Records written so far.", "0";
    TotalErrorCount("") -> Integer, "Errors that have raised ErrorFound.", "0";
    LastRecordAddress("[source]") -> Text, "The address of the last record read.", "/orders/Order";
    LastRecordType("[source]") -> Text, "The name of the last record read.", "Order";
    LastRecordState("[source]") -> Integer, "Of the last record read: 1 active, 2 discarded, 3 rejected.", "1";
    LastRejectReasonCode("") -> Integer, "The code of the last rejection; 1 by default.", "1";
    LastAbortReasonCode("") -> Integer, "The code of the Stop action; 1 by default.", "1";
    LastErrorCode("[target]") -> Integer, "The error code of the last OutputRecord; 0 after a success.", "0";
    LastErrorMessage("[target]") -> Text, "The message of the last OutputRecord; empty after a success.", "";
    LastScriptingErrorCode("") -> Integer, "The code of the last script or conversion error, or 0.", "0";
    LastScriptingErrorMessage("") -> Text, "The message of the last script or conversion error.", "";
}

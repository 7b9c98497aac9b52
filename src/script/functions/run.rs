//! The functions that ask about the run or act on it. The host carries them out.

use super::{Body, Category, Function, Property};
use crate::value::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunFunction {
    Lookup,
    Serial,
    Counter,
    FileName,
    Position,
    RawRecord,
    LogMessage,
    MacroValue,
    MacroExpand,
    IsMacroDefined,
    Reject,
    Discard,
    Terminate,
    Abort,
    EndDataset,
    ProcessMasterRecord,
    Property(Property),
}

impl RunFunction {
    /// Whether it is called for what it does, and not for a value.
    pub fn acts(self) -> bool {
        matches!(self, Self::LogMessage | Self::Reject | Self::Discard | Self::Terminate | Self::Abort)
    }

    /// Its entry in the library.
    pub fn entry(self) -> Option<&'static Function> {
        super::functions().find(|entry| matches!(entry.body, Body::Run(function) if function == self))
    }
}

const fn run(name: &'static str, parameters: &'static str, function: RunFunction) -> Function {
    Function::new(Category::Run, name, parameters, Body::Run(function))
}

pub(super) static ALL: &[Function] = &[
    Function::new(Category::Run, "FieldAt", "address", Body::Syntax).does(
        "Any field, by its address in quotes. `Records(\"Order\").Fields(\"id\")` does the same by name.",
        &[(r#"FieldAt("/orders/Order/id")"#, "17"), (r#"Records("Order").Fields("id")"#, "17")],
    ),
    run("Lookup", "dictionary, key", RunFunction::Lookup).does(
        "The value that a dictionary has for a key, which is compared as text.",
        &[(r#"Lookup("countries", country)"#, "Belgium"), (r#"Lookup("countries", "XX")"#, "error")],
    ),
    run("Serial", "[start]", RunFunction::Serial).gives(Type::Integer)
        .does("1, 2, 3 and so on, counted for each place that calls it.", &[("Serial()", "1"), ("For i = 1 To 3 : n = Serial(100) : Next : n", "102")]),
    run("Counter", "name", RunFunction::Counter).gives(Type::Integer).does(
        "The next number of a counter that goes on from run to run. It is kept beside the map, and advances only on commit.",
        &[(r#"Counter("batch") & " " & Counter("batch")"#, "1 2")],
    ),
    run("FileName", "", RunFunction::FileName).gives(Type::Text)
        .does("The name of the file that the current record came from, without its folder.", &[("FileName()", "orders.csv")]),
    run("Position", "record", RunFunction::Position).gives(Type::Integer)
        .does("A source record's number within its parent, from 1.", &[("Position(Order)", "1"), ("First(Line.sku, Position(Line) = 2)", "B")]),
    run("RawRecord", "[record]", RunFunction::RawRecord).gives(Type::Text)
        .does("The current record, or the one named, as it stood in the source.", &[("RawRecord()", "H,17,BE")]),
    run("LogMessage", "level, text", RunFunction::LogMessage)
        .does("Adds a line to the run's log.", &[(r#"LogMessage("Info", "order " & id) : id"#, "17")]),
    run("MacroValue", "name", RunFunction::MacroValue).gives(Type::Text).does(
        "A parameter's value: from `--set`, else the map, else the environment.",
        &[(r#"MacroValue("REGION")"#, "EU"), (r#"MacroValue("NO_SUCH_PARAMETER")"#, "error")],
    ),
    run("MacroExpand", "text", RunFunction::MacroExpand).gives(Type::Text)
        .does("The text with each `$(NAME)` replaced by that parameter.", &[(r#"MacroExpand("sales-$(REGION).csv")"#, "sales-EU.csv")]),
    run("IsMacroDefined", "name", RunFunction::IsMacroDefined).gives(Type::Boolean)
        .does("Whether a parameter has a value.", &[(r#"IsMacroDefined("REGION")"#, "true")]),
    run("Reject", "[code]", RunFunction::Reject).does("The Reject action.", &[(r#"If id < 0 Then Reject(7) Else "kept""#, "kept")]),
    run("Discard", "", RunFunction::Discard).does("The Discard action.", &[(r#"If id < 0 Then Discard() Else "kept""#, "kept")]),
    run("Terminate", "", RunFunction::Terminate)
        .does("The Terminate action.", &[(r#"If id > 999 Then Terminate() Else "goes on""#, "goes on")]),
    run("EndDataset", "", RunFunction::EndDataset).does(
        "In a record's `before_map`: leaves the dataset's loop, and goes on at `on_end_map`. Anywhere else it is refused.",
        &[("EndDataset()", "error")],
    ),
    run("ProcessMasterRecord", "", RunFunction::ProcessMasterRecord).does(
        "In a linked record's `before_map`: starts a new parent at the same source record. Anywhere else it is refused.",
        &[("ProcessMasterRecord()", "error")],
    ),
    run("Abort", "[code]", RunFunction::Abort).does("The Stop action.", &[(r#"If id > 999 Then Abort(4) Else "goes on""#, "goes on")]),
];

//! Traces through the library: what a value has come through, what became of a record, and goals in large data.

use std::fs;

use fieldloom::engine::{
    Breakpoint, Cell, Checked, Control, Fact, Goal, Outcome, Previewer, StepKind, Trace, Verdict, check, trace_whole,
};
use fieldloom::map::Map;

use crate::{Folder, checked, source};

const LINES: &str = "order,qty,price\n1,2,1.50\n1,0,4.00\n1,3,2.00\n2,x,1.00\n2,5,\n3,-1,1.00\n";

/// Orders with items, a fed aggregate, a late total, a variable and a counter. An item with no quantity fails late.
fn orders(more_events: &str) -> Checked {
    let source = source("lines", "Line", "order:Integer, qty:Integer, price:Decimal");
    let source = source.replacen("format:", r#"rejects: "rejects.csv", format:"#, 1);
    let text = format!(
        r#"Map(version: 1, script: "Public seen = 0", sources: [{source}],
        targets: [(name: "out", file: "out.json", format: Json(), records: [Record(name: "Order", items: [
            Field(name: "id", value: "Counter(\"orders\")"), Field(name: "total", value: "Sum(out.Item.amount) + order"),
            Record(name: "Item", items: [Field(name: "amount", value: "qty * price"), Field(name: "nth", value: "seen")]),
            Record(name: "Summary", repeats: false, items: [Field(name: "units", value: "qty", aggregate: Sum)]),
        ])])],
        events: [
            (at: "/lines/Line", to: "/out/Order", on: GroupStarted(fields: ["order"]), then: [OutputRecord()]),
            (at: "/lines/Line", on: RecordStarted, if: "qty < 0", then: [Discard]),
            (at: "/lines/Line", to: "/out/Order/Summary", on: RecordStarted, then: [Aggregate]),
            (at: "/lines/Line", to: "/out/Order/Item", on: RecordStarted, then: [
                ExecuteExpression(expression: "seen = seen + 1"), OutputRecord(), ExecuteExpression(expression: "1 / qty")]),
            (at: "/lines/Line", to: "/out/Order/Summary", on: GroupEnded(fields: ["order"]), then: [OutputRecord()]),
            {more_events}
        ])"#
    );
    let checked = check(&Map::from_ron(&text).unwrap());
    assert!(!checked.has_errors(), "{:?}", checked.problems);
    checked
}

fn trace(folder: &Folder, checked: &Checked, records: usize) -> Trace {
    Previewer::default().trace(checked, &folder.setup(), records, (Goal::Step(0), &[]), &Control::default()).unwrap()
}

fn whole(folder: &Folder, checked: &Checked, goal: Goal, breakpoints: &[Breakpoint]) -> Trace {
    trace_whole(checked, &folder.setup(), (goal, breakpoints), &Control::default()).unwrap()
}

/// `amount=3.00@2(qty=2@2 price=1.50@2)`, with the line after the `@`.
fn told(trace: &Trace, fact: &Fact) -> String {
    let inputs: Vec<String> = trace.explain(fact).inputs.iter().map(|input| told(trace, input)).collect();
    let line = fact.spot.as_ref().and_then(|spot| spot.line).map(|line| format!("@{line}")).unwrap_or_default();
    let inputs = if inputs.is_empty() { String::new() } else { format!("({})", inputs.join(" ")) };
    format!("{}={}{line}{inputs}", fact.name, fact.value.clone().unwrap_or_default())
}

fn why(trace: &Trace, row: usize, field: usize) -> String {
    told(trace, &trace.cell(Cell { target: 0, row, field }).unwrap())
}

fn line_of(trace: &Trace) -> Option<u64> {
    trace.step(trace.found?)?.spot?.line
}

#[test]
fn totals_aggregates_and_variables_lead_to_source_lines_without_what_was_undone() {
    let folder = Folder::with(&[("lines.csv", LINES)]);
    let trace = trace(&folder, &orders(""), 1000);
    assert_eq!(
        why(&trace, 0, 1),
        "total=10.00@2(Sum(out.Item.amount)=9.00(Item.amount=3.00@2(qty=2@2 price=1.50@2) \
         Item.amount=6.00@4(qty=3@4 price=2.00@4)) order=1@2)"
    );
    assert_eq!(why(&trace, 3, 0), "units=5@4(qty=2@2 qty=3@4)");
    assert_eq!(why(&trace, 2, 1), "nth=3@4(seen=3(seen=2(seen=1(seen=0))))");
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 1, "a trace writes no target, rejects or counters");
}

#[test]
fn an_explanation_is_evaluated_from_its_inputs_alone() {
    let trace = trace(&Folder::with(&[("lines.csv", LINES)]), &orders(""), 1000);
    let mut explanation = trace.explain(&trace.cell(Cell { target: 0, row: 1, field: 0 }).unwrap());
    explanation.inputs[0].value = Some(10_i64.into());
    assert_eq!(trace.evaluate_again(&explanation).unwrap().to_string(), "15.00");
    explanation.inputs.pop();
    assert_eq!(trace.evaluate_again(&explanation), None);
}

#[test]
fn each_source_record_has_a_fate() {
    let trace = trace(&Folder::with(&[("lines.csv", LINES)]), &orders(""), 1000);
    let fates: Vec<_> = (0..6).map(|row| trace.fate(0, row).unwrap()).collect();
    use Verdict::*;
    assert_eq!(
        fates.iter().map(|fate| fate.verdict).collect::<Vec<_>>(),
        [Written, Rejected, Written, Rejected, Written, Discarded]
    );
    assert_eq!(fates[0].reason, "To /out/Order, /out/Order/Item.");
    assert!(fates[1].reason.contains("division by zero") && fates[3].reason.contains("\"x\""), "{fates:#?}");
}

#[test]
fn a_joined_field_leads_to_its_own_file() {
    let folder = Folder::with(&[("a.csv", "id,n\n2,20\n1,10\n3,30\n"), ("b.csv", "id,name\n1,one\n2,two\n")]);
    let sources = source("a", "A", "id:Integer, n:Integer") + &source("b", "B", "id:Integer, name");
    let blocks = r#"(name: "j", op: LoopJoin(left: "/a/A", right: "/b/B", on: [("id", "id")], kind: Left))"#;
    let trace = trace(&folder, &checked(&sources, blocks, "/j/A", "B.name"), 1000);
    assert_eq!(why(&trace, 1, 0), "f0=one@3(name=one@2(name=one@2))");
    let (_, spots) = trace.path(&trace.cell(Cell { target: 0, row: 1, field: 0 }).unwrap());
    assert!(matches!(spots.as_slice(), [only] if only.file.ends_with("b.csv")), "{spots:?}");
}

#[test]
fn goals_are_reached_in_data_far_beyond_what_a_trace_holds() {
    let rows = (1..=5_000).map(|number| format!("{},{},1.00\n", number / 4, u32::from(number != 4_000)));
    let folder = Folder::with(&[("lines.csv", &format!("order,qty,price\n{}", rows.collect::<String>()))]);
    let checked = orders("");
    let at_record = whole(&folder, &checked, Goal::Record { source: 0, ordinal: 1_999 }, &[]);
    assert_eq!(line_of(&at_record), Some(2_001));
    assert!(at_record.is_cut && at_record.steps().start > 0 && at_record.steps().count() <= 20_000);
    assert_eq!(at_record.state(at_record.found.unwrap()).variables[0].value, Some(1_999_i64.into()));

    let at_error = whole(&folder, &checked, Goal::Error { from: 0 }, &[]);
    assert_eq!(
        (at_error.step(at_error.found.unwrap()).unwrap().kind, line_of(&at_error)),
        (StepKind::Error, Some(4_001))
    );
    let breakpoints = [Breakpoint { event: Some(0), condition: "order = 900".into() }];
    assert_eq!(line_of(&whole(&folder, &checked, Goal::Breakpoint { from: 0 }, &breakpoints)), Some(3_601));
}

#[test]
fn a_condition_on_a_variable_stops_at_the_step_that_makes_it_true() {
    let breakpoints = [Breakpoint { event: None, condition: "seen >= 2".into() }];
    let trace = whole(&Folder::with(&[("lines.csv", LINES)]), &orders(""), Goal::Breakpoint { from: 0 }, &breakpoints);
    assert_eq!(
        (trace.step(trace.found.unwrap()).unwrap().detail.as_str(), line_of(&trace)),
        ("seen = seen + 1", Some(3))
    );
    assert_eq!(trace.next_breakpoint(trace.found.unwrap() + 1), None);
}

#[test]
fn an_endless_run_is_cut() {
    let endless = r#"(at: "/lines/Line", to: "/out/Order/Item", on: RecordStarted, then: [OutputRecord(count: "1000000000000")])"#;
    let trace = whole(&Folder::with(&[("lines.csv", LINES)]), &orders(endless), Goal::Step(0), &[]);
    assert_eq!((trace.is_cut, trace.steps(), trace.outcome), (true, 0..20_000, None::<Outcome>));
}

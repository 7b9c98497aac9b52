//! Why this value, what became of a record, and the Trace tab.

use egui::{Key, Modifiers, vec2};
use fieldloom::editor::state::Selection;

use crate::support::{ORDERS_MAP, Window};

const LINES: &str = "order,item,qty,price\n1,pen,2,1.50\n1,ink,0,4.00\n2,pad,3,2.25\n";

/// `total` is `qty * price`, and a line with no quantity is rejected.
fn map() -> String {
    ORDERS_MAP
        .replace(
            r#"Field(name: "Item"), Field(name: "total")"#,
            r#"Field(name: "Item", value: "item"), Field(name: "total", value: "qty * price")"#,
        )
        .replace("then: [OutputRecord()]", r#"if: "qty > 0", then: [OutputRecord()], else: [Reject(code: "7")]"#)
}

fn open(map: &str, lines: &str) -> Window {
    Window::launch(&[("map.ron", map), ("orders.csv", lines)], Some("map.ron"))
}

/// More lines than a preview has. Record 1,300 has a bad quantity.
fn many_lines() -> String {
    let line = |number: u32| format!("{number},pen,{},1.00\n", if number == 1300 { "x" } else { "1" });
    format!("order,item,qty,price\n{}", (1..=1400).map(line).collect::<String>())
}

#[track_caller]
fn expect(window: &Window, texts: &[&str]) {
    for text in texts {
        if !window.shows(text) {
            window.node(text);
        }
    }
}

fn click_at(window: &mut Window, row: &str, x: f32) {
    let at = window.node(row).rect().left_center() + vec2(x, 0.0);
    window.harness.hover_at(at);
    window.harness.drag_at(at);
    window.harness.drop_at(at);
    window.settle();
}

#[test]
fn a_cell_explains_itself_by_mouse_and_keyboard_and_follows_edits() {
    let mut window = open(&map(), LINES);
    click_at(&mut window, "target line 2", 70.0);
    expect(&window, &["order = 2", "orders.csv, line 4", "event 1, RecordStarted, OutputRecord", "qty > 0 was true"]);
    window.press(Key::ArrowRight);
    window.press(Key::ArrowRight);
    expect(&window, &["6.75", "qty = 3", "price = 2.25"]);
    window.press(Key::ArrowUp);
    expect(&window, &["qty = 2", "orders.csv, line 2"]);
    window.click("/out/Row/total");
    window.press_with(Modifiers::COMMAND, Key::A);
    window.type_text("qty + 1");
    window.press(Key::Enter);
    assert!(window.shows("qty = 2") && !window.shows("price = 1.50"));
    window.click("Back to the details");
    window.select(Selection::Node(window.path("/out/Row/total")));
    window.press_with(Modifiers::COMMAND, Key::I);
    assert!(window.shows("qty = 2") && !window.shows("price = 1.50"));
    window.select(Selection::Node(window.path("/out/Row/id")));
    assert!(!window.shows("qty = 2"), "another selection brings the details back");
}

#[test]
fn a_click_in_the_real_text_finds_its_cell() {
    let mut window =
        open(&map().replace(r#""out.csv", format: Delimited()"#, r#""out.jsonl", format: JsonLines()"#), LINES);
    window.choose("View", "Preview as text");
    let line = window.output().lines().nth(1).unwrap().to_owned();
    click_at(&mut window, &line, 50.0 + 7.25 * line.find("6.75").unwrap() as f32 + 10.0);
    expect(&window, &["qty = 3", "price = 2.25"]);
    assert_eq!(window.work().selection, Selection::Node(window.path("/out/Row/total")));
}

#[test]
fn a_source_record_says_what_became_of_it() {
    let mut window = open(&map(), LINES);
    window.click_all(&["Source data", "source line 2"]);
    expect(&window, &["Rejected. Code 7", "qty > 0 was false"]);
    window.press(Key::ArrowDown);
    expect(&window, &["Written. To /out/Row."]);
}

#[test]
fn steps_go_forward_and_back_with_their_state() {
    let counting = map().replace("version: 1,", r#"version: 1, script: "Public units = 0","#).replace(
        "then: [OutputRecord()]",
        r#"then: [ExecuteExpression(expression: "units = units + qty"), OutputRecord()]"#,
    );
    let mut window = open(&counting, LINES);
    window.press_with(Modifiers::COMMAND, Key::Num5);
    expect(
        &window,
        &["Step 2: Event 1, RecordStarted qty > 0 was true", "Step 5: Write Row 1, \"pen\", 3.00", "units = 0"],
    );
    window.press(Key::F10);
    window.press(Key::F10);
    expect(&window, &["units = 2"]);
    window.click("Step back");
    assert!(!window.shows("units = 2"));
}

#[test]
fn breakpoints_stop_at_an_event_or_where_a_condition_holds() {
    let mut window = open(&map(), &many_lines());
    window.press_with(Modifiers::COMMAND, Key::Num5);
    window.click("Breakpoint at step 2");
    window.press(Key::F11);
    window.press(Key::F11);
    assert_eq!(window.work().current_row, (0, 1));
    window.click("Set breakpoints");
    window.fill("Condition of breakpoint 1", "ordr = 1200");
    expect(&window, &["condition is wrong"]);
    window.fill("Condition of breakpoint 1", "order = 1200");
    window.click("Set");
    window.press(Key::F11);
    expect(&window, &["orders.csv, line 1,201", "All the data"]);
}

#[test]
fn a_record_and_an_error_are_found_beyond_the_sample() {
    let mut window = open(&map(), &many_lines());
    window.press_with(Modifiers::COMMAND, Key::G);
    window.type_text("1,100");
    window.press(Key::Enter);
    expect(&window, &["order = 1100"]);
    window.click("First error");
    expect(&window, &["line 1301, field qty"]);
    assert!(!window.file("out.csv").exists());
}

#[test]
fn a_failed_run_opens_the_trace_at_its_record() {
    let mut window =
        open(&map().replacen("format: Delimited(),", "format: Delimited(), max_errors: 0,", 1), &many_lines());
    window.press(Key::F5);
    window.click("Open the trace there");
    expect(&window, &["The run fails", "orders.csv, line 1,301"]);
}

#[test]
fn a_trace_that_never_ends_can_be_cancelled() {
    let script = r#"version: 1, script: "Function Spin(n)\nDo While n = 1250\nLoop\nEnd Function","#;
    let mut window = open(&map().replace("version: 1,", script).replace("qty * price", "Spin(order)"), &many_lines());
    window.press_with(Modifiers::COMMAND, Key::Num5);
    window.node("First error").click();
    window.wait_until(|window| window.shows("Progress of the trace"));
    window.harness.run_steps(2);
    window.node("Cancel the trace").click();
    window.settle();
    expect(&window, &["The preview's sample"]);
}

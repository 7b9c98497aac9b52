//! Column profiles, and the columns that arithmetic turned Null.

use crate::support::{ORDERS_MAP, Window};

fn with_total(rule: &str) -> Window {
    let map = ORDERS_MAP.replace(r#"name: "total""#, &format!(r#"name: "total", value: "{rule}""#));
    let orders = "order,item,qty,price\n1,pen,2,1.50\n1,ink,10,\n2,pen,3,2.25\n2,,9,10\n";
    Window::launch(&[("map.ron", &map), ("orders.csv", orders)], Some("map.ron"))
}

#[test]
fn a_column_that_arithmetic_turned_null_names_the_operand() {
    let mut window = with_total("Round(qty * price, 2)");
    window.click("Column profiles: 1 column turned Null");
    assert!(window.shows("total: 25% Null, 3 distinct, from 3.00 to 90"));
    assert!(window.shows("; price was Null"));
    window.click("Item: 100% Null, 0 distinct");
    assert_eq!(window.work().selection.node(), Some(&window.path("/out/Row/Item")));
}

#[test]
fn a_null_that_is_copied_or_handled_is_no_alarm() {
    for rule in ["price", "qty * Coalesce(price, 0)", "IIf(IsNull(price), Null, qty * price)"] {
        let window = with_total(rule);
        assert!(window.output().lines().count() == 5 && !window.shows("turned Null"), "{rule}");
    }
}

#[test]
fn source_columns_are_ordered_by_their_types() {
    let mut window = with_total("qty");
    window.click_all(&["Source data", "Column profiles"]);
    assert!(window.shows("qty: 0% Null, 4 distinct, from 2 to 10"));
    assert!(window.shows("item: 25% Null, 2 distinct, from ink to pen"));
}

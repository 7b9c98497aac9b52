//! Opening and saving.

use crate::support::Window;

#[test]
fn a_map_named_at_launch_opens() {
    assert_eq!(Window::orders().map().sources[0].name, "orders");
}

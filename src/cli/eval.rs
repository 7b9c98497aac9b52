use super::{Exit, map_file, print};
use crate::engine::{self, Control, Setup};
use crate::value::Value;

#[derive(clap::Args)]
pub(super) struct Eval {
    /// An expression, or a script of several statements
    #[arg(allow_hyphen_values = true)]
    expression: String,
}

impl Eval {
    pub fn execute(self) -> Result<(), Exit> {
        let (problems, value) = engine::evaluate(&self.expression, &Setup::default(), &Control::default());
        problems.iter().for_each(|problem| map_file::show(problem, "expression", Some(&self.expression)));
        match value.ok_or(Exit { code: Exit::WRONG, message: None })?.map_err(Exit::failed)? {
            Value::Array(_) => Err(Exit::failed("the value is an array; use Join, or one element")),
            value => print(&format!("{value}\n")),
        }
    }
}

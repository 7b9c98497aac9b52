//! Reads script as DataConnect's EZscript: finds where the two differ, and rewrites what has a sure equivalent.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::functions::Category;
use super::lexer::{self, Kind};
use super::program::Arithmetic;
use super::syntax::{Expression, ExpressionKind, Lifetime, Operator, Statement, StatementKind, Step};
use super::{Span, compile, functions, parser, with_stack};
use crate::value::{Type, Value, spelling};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Difference {
    Joined,
    TextAdded,
    TextInArithmetic,
    TextAgainstNumber,
    ExactNumbers,
    NullCompared,
    StrictDates,
    Aggregate,
}

impl Difference {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Joined => "`+` never joins text here, so it was written as `&`",
            Self::TextAdded => "`+` adds text as numbers here, and never joins it; write `&` to join",
            Self::TextInArithmetic => {
                "in arithmetic, text that spells no number is an error here, and empty text is Null"
            }
            Self::TextAgainstNumber => {
                "text is compared with a number as a number here; DataConnect compares as text, so that \"60\" >= 500"
            }
            Self::ExactNumbers => {
                "numbers are exact decimals here, halves round away from zero, and overflow or division by zero is an error"
            }
            Self::NullCompared => {
                "a comparison is never Null here: Null equals Null and \"\", and is neither less nor more than anything"
            }
            Self::Aggregate => {
                "Sum, Min, Max and their like range over records here; Least and Greatest compare values"
            }
            Self::StrictDates => "a date that does not exist, or that has two readings, is an error here",
        }
    }
}

/// What is known of a field that `FieldAt` reads.
pub struct Operand {
    pub is_text: bool,
    pub may_be_null: bool,
    /// The script that is to read it, with `{}` for the call.
    pub reading: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    /// Text that cannot be a number.
    Words,
    Text,
    WholeLiteral,
    Number,
    Unknown,
}

impl Class {
    fn is_text(self) -> bool {
        matches!(self, Self::Words | Self::Text)
    }

    fn is_number(self) -> bool {
        matches!(self, Self::WholeLiteral | Self::Number)
    }
}

struct Reader<'a> {
    source: &'a str,
    operand: &'a dyn Fn(&str) -> Option<Operand>,
    differences: BTreeSet<Difference>,
    replacements: Vec<(Span, String)>,
    /// What each variable was last assigned, by its name in small letters.
    variables: HashMap<String, Class>,
    /// How many values have been met that may be Null.
    nulls: usize,
}

/// The script as it should stand here, and how it differs. `operand` describes the field at an address.
pub fn adapt(source: &str, operand: &dyn Fn(&str) -> Option<Operand>) -> (String, BTreeSet<Difference>) {
    let mut reader = Reader {
        source,
        operand,
        differences: BTreeSet::new(),
        replacements: Vec::new(),
        variables: HashMap::default(),
        nulls: 0,
    };
    reader.block(&parser::parse(source).0);
    (replaced(source, reader.replacements), reader.differences)
}

fn replaced(source: &str, mut replacements: Vec<(Span, String)>) -> String {
    replacements.sort_by_key(|(span, _)| span.start);
    let (mut text, mut copied) = (String::new(), 0);
    for (span, replacement) in replacements {
        if let Some(between) = source.get(copied..span.start) {
            text.extend([between, &replacement]);
            copied = span.end;
        }
    }
    text + &source[copied..]
}

impl Reader<'_> {
    fn block(&mut self, block: &[Statement]) {
        Statement::each(block, &mut |statement| match &statement.kind {
            StatementKind::Function(function) => self.block(&function.body),
            kind => {
                let classes: Vec<Class> = kind.expressions().into_iter().map(|value| self.class(value)).collect();
                match (kind, classes.as_slice()) {
                    (StatementKind::AssignOrCompare { target, .. }, [class]) => {
                        self.variables.insert(target.name.name.to_lowercase(), *class);
                    }
                    (StatementKind::Select { .. }, [subject, tests @ ..])
                        if subject.is_text() && tests.iter().any(|test| test.is_number()) =>
                    {
                        self.differences.insert(Difference::TextAgainstNumber);
                    }
                    _ => {}
                }
            }
        });
    }

    fn class(&mut self, expression: &Expression) -> Class {
        with_stack(|| match &expression.kind {
            ExpressionKind::Literal(Value::Text(text)) if spelling::number(text).is_ok() => Class::Text,
            ExpressionKind::Literal(Value::Text(_)) => Class::Words,
            ExpressionKind::Literal(Value::Integer(_)) => Class::WholeLiteral,
            ExpressionKind::Literal(Value::Decimal(_) | Value::Float(_)) => Class::Number,
            ExpressionKind::Literal(value) => {
                self.nulls += usize::from(value.is_null());
                Class::Unknown
            }
            // Another branch may assign another value, so nothing is rewritten for what a variable holds.
            ExpressionKind::Path(steps) if let [Step { name, arguments: None }] = steps.as_slice() => {
                match self.variables.get(&name.name.to_lowercase()) {
                    Some(class) if class.is_text() => Class::Text,
                    Some(class) if class.is_number() => Class::Number,
                    _ => Class::Unknown,
                }
            }
            ExpressionKind::Negate(inner) => self.class(inner),
            ExpressionKind::Binary(operator, left, right) => self.binary(*operator, left, right),
            kind => {
                kind.operands().into_iter().for_each(|operand| _ = self.class(operand));
                self.call(expression).unwrap_or(Class::Unknown)
            }
        })
    }

    fn call(&mut self, expression: &Expression) -> Option<Class> {
        let (name, arguments) = expression.as_call()?;
        let function = functions::find(name)?;
        match (function.name, arguments) {
            ("FieldAt", [Expression { kind: ExpressionKind::Literal(Value::Text(address)), .. }]) => {
                let operand = (self.operand)(address)?;
                self.nulls += usize::from(operand.may_be_null);
                let call = &self.source[expression.span.clone()];
                self.replacements.push((expression.span.clone(), operand.reading.replace("{}", call)));
                return operand.is_text.then_some(Class::Text);
            }
            _ if function.category == Category::Aggregates => _ = self.differences.insert(Difference::Aggregate),
            ("Round" | "CInt" | "CLng", _) => _ = self.differences.insert(Difference::ExactNumbers),
            ("CDate" | "DateValue" | "DateValMask" | "DateConvert" | "DateSerial", _) => {
                self.differences.insert(Difference::StrictDates);
            }
            _ => {}
        }
        match function.returns? {
            Type::Text => Some(Class::Text),
            Type::Integer | Type::Decimal | Type::Float => Some(Class::Number),
            _ => None,
        }
    }

    fn binary(&mut self, operator: Operator, left: &Expression, right: &Expression) -> Class {
        let nulls = self.nulls;
        let sides = [self.class(left), self.class(right)];
        let has = |test: fn(Class) -> bool| sides.into_iter().any(test);
        let (is_sum, has_words) = (operator == Operator::Arithmetic(Arithmetic::Add), sides.contains(&Class::Words));
        let gap = left.span.end..right.span.start;
        let mut found = |difference, applies: bool| self.differences.extend(applies.then_some(difference));
        match operator {
            Operator::Join if has_words => Class::Words,
            Operator::Join => Class::Text,
            _ if is_sum && has_words => {
                found(Difference::Joined, true);
                let signs = lexer::tokens(self.source.get(gap.clone()).unwrap_or_default());
                let sign = signs.iter().find(|token| token.is("+")).map(|token| gap.start + token.span.start);
                self.replacements.extend(sign.map(|at| (at..at + 1, "&".into())));
                Class::Words
            }
            Operator::Arithmetic(operation) => {
                let may_join = is_sum && !has(Class::is_number);
                let is_counting = (is_sum || operation == Arithmetic::Subtract) && sides.contains(&Class::WholeLiteral);
                found(Difference::TextAdded, may_join);
                found(Difference::TextInArithmetic, !may_join && has(Class::is_text));
                found(Difference::ExactNumbers, !is_counting);
                Class::Number
            }
            Operator::Compare(_) => {
                found(Difference::TextAgainstNumber, has(Class::is_text) && has(Class::is_number));
                found(Difference::NullCompared, self.nulls > nulls);
                Class::Unknown
            }
            _ => Class::Unknown,
        }
    }
}

/// The variables that a script declares or assigns.
pub fn variables(source: &str) -> Vec<String> {
    compile::variables_in(source)
}

/// With the variable `old` called `new`. Members, and calls of a function of that name, stay.
pub fn rename(source: &str, old: &str, new: &str) -> String {
    let tokens = lexer::tokens(source);
    let is_variable = |index: usize| {
        let is_call = tokens[index + 1].is("(") && functions::find(old).is_some();
        !is_call
            && !tokens[index + 1].is(".")
            && !tokens[..index].last().is_some_and(|before| before.is_any(&[".", "As"]))
    };
    let named =
        tokens.iter().enumerate().filter(|(_, token)| token.kind == Kind::Word && token.text.to_lowercase() == old);
    replaced(
        source,
        named.filter(|(index, _)| is_variable(*index)).map(|(_, token)| (token.span.clone(), new.into())).collect(),
    )
}

fn only_expression(source: &str) -> Option<Expression> {
    let (mut block, faults) = parser::parse(source);
    match block.pop().filter(|last| block.is_empty() && faults.is_empty() && last.span == (0..source.len()))?.kind {
        StatementKind::Expression(expression) if !lexer::has_word(source, "Call") => Some(expression),
        _ => None,
    }
}

/// Whether the script can stand as an argument.
pub fn is_one_expression(source: &str) -> bool {
    only_expression(source).is_some()
}

/// The name and the argument, where the script is one call with at most one argument.
pub fn only_call(source: &str) -> Option<(String, &str)> {
    let expression = only_expression(source)?;
    let (name, ..=1) = expression.as_call().map(|(name, arguments)| (name, arguments.len()))? else { return None };
    Some((name.into(), source.split_once('(')?.1.strip_suffix(')')?.trim()))
}

/// `Public Const …`, and not a `Const` of one script.
fn is_shared_constant(declaration: &str) -> bool {
    lexer::tokens(declaration).get(1).is_some_and(|second| second.is("Const"))
}

/// EZscript declares functions and lasting variables anywhere. Here they belong in the map's script.
#[derive(Default)]
pub struct Library {
    pub text: String,
    names: BTreeSet<String>,
}

impl Library {
    /// Moves them out of a script, and returns the rest of it.
    pub fn take_declarations(&mut self, source: &str) -> String {
        let (block, mut removals) = (parser::parse(source).0, Vec::new());
        Statement::each(&block, &mut |statement| {
            let text = &source[statement.span.clone()];
            let is_new = match &statement.kind {
                StatementKind::Declare { lifetime, variables }
                    if *lifetime == Lifetime::Run || is_shared_constant(text) =>
                {
                    let known = self.names.len();
                    self.names.extend(variables.iter().map(|variable| variable.name.name.to_lowercase()));
                    // An initial value is kept even so, and the check then reports the second declaration.
                    self.names.len() > known
                        || variables.iter().any(|variable| variable.value.is_some()) && !self.text.contains(text)
                }
                StatementKind::Function(_) => !self.text.contains(text),
                _ => return,
            };
            if is_new {
                self.text.extend([text, "\n"]);
            }
            removals.push((statement.span.clone(), String::new()));
        });
        replaced(source, removals).trim().into()
    }
}

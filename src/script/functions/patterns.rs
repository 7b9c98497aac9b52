//! Regular expressions, which run in time linear in the text. The subject comes last, as in EZscript.

use regex::{Regex, RegexBuilder};

use super::{Body, Category, Function, Outcome};
use crate::limits::{MAX_COMPILED_PATTERN_BYTES, MAX_PATTERN_BYTES};
use crate::script::Machine;
use crate::value::{Text, Type, Value, ValueError, quoted};

/// How many patterns that come from values stay compiled.
const CACHED: usize = 256;

const fn matched(name: &'static str, parameters: &'static str, call: fn(&Regex, &[Value]) -> Outcome) -> Function {
    Function::new(Category::Patterns, name, parameters, Body::Matched { wrapper: "{}", call }).gives(Type::Text)
}

pub(super) static ALL: &[Function] = &[
    matched("Sub", "pattern, with, text", |pattern, a| replace(pattern, a, 1)).main(2).does(
        "With the first match replaced. In `with`, `$1` or `\\1` is a group, where the pattern has one.",
        &[
            (r#"Sub("a", "A", "banana")"#, "bAnana"),
            (r#"Sub("(\w+) (\w+)", "$2_$1", "Ada Li")"#, "Li_Ada"),
            (r#"Sub("x", "$5", "x")"#, "$5"),
        ],
    ),
    matched("GSub", "pattern, with, text", |pattern, a| replace(pattern, a, usize::MAX)).main(2).does(
        "As Sub, for every match.",
        &[(r#"GSub("[aeiou]", "_", "banana")"#, "b_n_n_"), (r#"GSub("(", "", "a")"#, "error")],
    ),
    matched("Replace", "pattern, with, text", |pattern, a| replace(pattern, a, usize::MAX))
        .main(2)
        .does("The same as GSub. For plain text, use Substitute.", &[(r#"Replace("\s+", " ", "a   b")"#, "a b")]),
    matched("Extract", "pattern, text", extract).main(1).does(
        "The first group of the first match, or the match where there is no group; Null where nothing matches.",
        &[(r#"Extract("no\. (\d+)", "order no. 66")"#, "66"), (r#"IsNull(Extract("\d", "none"))"#, "true")],
    ),
];

/// The `~` operator.
pub(in crate::script) static SEARCH: Function =
    matched("~", "pattern, text", is_match).gives(Type::Boolean).takes_null();

/// The `Like` operator.
pub(in crate::script) static LIKE: Function = Function::new(
    Category::Patterns,
    "Like",
    "pattern, text",
    Body::Matched { wrapper: r"\A(?:{})\z", call: is_match },
)
.gives(Type::Boolean)
.takes_null();

pub(in crate::script) fn compile(wrapper: &str, pattern: &str) -> Result<Regex, ValueError> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(ValueError::bad_argument(format!("a regular expression has at most {MAX_PATTERN_BYTES} bytes")));
    }
    let build = |pattern: &str| RegexBuilder::new(pattern).size_limit(MAX_COMPILED_PATTERN_BYTES).build();
    // Alone first, so that a stray parenthesis cannot close the wrapper's.
    let compiled = build(pattern)
        .and_then(|alone| if wrapper == "{}" { Ok(alone) } else { build(&wrapper.replace("{}", pattern)) });
    compiled.map_err(|error| {
        let report = error.to_string();
        let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
        ValueError::bad_argument(format!("{} is not a regular expression: {cause}", quoted(pattern)))
    })
}

pub(super) fn cached<'m>(
    machine: &'m mut Machine,
    wrapper: &'static str,
    pattern: &Value,
) -> Result<&'m Regex, ValueError> {
    let (patterns, pattern) = (&mut machine.patterns, pattern.to_text()?);
    let index = match patterns.iter().position(|(wrapped, text, _)| *text == *pattern && *wrapped == wrapper) {
        Some(index) => index,
        None => {
            let compiled = compile(wrapper, &pattern)?;
            if patterns.len() == CACHED {
                patterns.clear();
            }
            patterns.push((wrapper, Text::new(&pattern), compiled));
            patterns.len() - 1
        }
    };
    Ok(&patterns[index].2)
}

fn is_match(pattern: &Regex, arguments: &[Value]) -> Outcome {
    Ok((!arguments[0].is_null() && pattern.is_match(&arguments[1].to_text()?)).into())
}

fn extract(pattern: &Regex, arguments: &[Value]) -> Outcome {
    let text = arguments[1].to_text()?;
    let found = pattern.captures(&text).and_then(|groups| groups.get(usize::from(groups.len() > 1)));
    Ok(found.map_or(Value::Null, |found| found.as_str().into()))
}

/// The group that `rest` begins by naming, if the pattern has it. Anything else, such as a price, is plain text.
fn group_named(rest: &str, pattern: &Regex) -> Option<usize> {
    let number = rest.strip_prefix(['$', '\\'])?.chars().next()?.to_digit(10)? as usize;
    (1..pattern.captures_len()).contains(&number).then_some(number)
}

fn replace(pattern: &Regex, arguments: &[Value], limit: usize) -> Outcome {
    let (with, text) = (arguments[1].to_text()?, arguments[2].to_text()?);
    let names_groups = with.match_indices(['$', '\\']).any(|(at, _)| group_named(&with[at..], pattern).is_some());
    let (mut replaced, mut copied) = (String::new(), 0);
    for found in pattern.find_iter(&text).take(if arguments[0].is_null() { 0 } else { limit }) {
        replaced += &text[copied..found.start()];
        copied = found.end();
        let groups = names_groups.then(|| pattern.captures_at(&text, found.start())).flatten();
        let mut rest = with.as_str();
        while let Some(groups) = &groups
            && let Some(at) = rest.find(['$', '\\'])
        {
            let group = group_named(&rest[at..], pattern);
            replaced += &rest[..at + usize::from(group.is_none())];
            replaced += group.and_then(|group| groups.get(group)).map_or("", |group| group.as_str());
            rest = &rest[at + 1 + usize::from(group.is_some())..];
            Text::check_length(replaced.len())?;
        }
        replaced += rest;
        Text::check_length(replaced.len())?;
    }
    Text::check_length(replaced.len() + text.len() - copied)?;
    Ok((replaced + &text[copied..]).into())
}

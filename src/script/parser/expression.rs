use super::Parser;
use crate::limits::MAX_OPERATORS;
use crate::script::lexer::{Kind, RESERVED, Token};
use crate::script::program::{Arithmetic, Comparison};
use crate::script::syntax::{Expression, ExpressionKind, Operator, Step};
use crate::value::{Value, ValueError, spelling};

const NOT_LEVEL: u8 = 4;
const NEGATION_LEVEL: u8 = 11;

/// Each operator with its level. A higher one binds tighter.
const OPERATORS: [(&str, u8, Operator); 22] = [
    ("Xor", 1, Operator::Xor),
    ("Or", 2, Operator::Or),
    ("And", 3, Operator::And),
    ("=", 5, Operator::Compare(Comparison::Equal)),
    ("==", 5, Operator::Compare(Comparison::Equal)),
    ("<>", 5, Operator::Compare(Comparison::NotEqual)),
    ("!=", 5, Operator::Compare(Comparison::NotEqual)),
    ("<", 5, Operator::Compare(Comparison::Less)),
    ("<=", 5, Operator::Compare(Comparison::AtMost)),
    (">", 5, Operator::Compare(Comparison::Greater)),
    (">=", 5, Operator::Compare(Comparison::AtLeast)),
    ("~", 5, Operator::Search),
    ("!~", 5, Operator::NotFound),
    ("Like", 5, Operator::Like),
    ("&", 6, Operator::Join),
    ("+", 7, Operator::Arithmetic(Arithmetic::Add)),
    ("-", 7, Operator::Arithmetic(Arithmetic::Subtract)),
    ("Mod", 8, Operator::Arithmetic(Arithmetic::Remainder)),
    ("\\", 9, Operator::Arithmetic(Arithmetic::DivideWhole)),
    ("*", 10, Operator::Arithmetic(Arithmetic::Multiply)),
    ("/", 10, Operator::Arithmetic(Arithmetic::Divide)),
    ("^", 12, Operator::Arithmetic(Arithmetic::Power)),
];

pub(super) fn operator(token: &Token<'_>) -> Option<(u8, Operator)> {
    OPERATORS.iter().find(|(text, ..)| token.is(text)).map(|(_, level, operator)| (*level, *operator))
}

impl<'a> Parser<'a> {
    pub(super) fn expression(&mut self) -> Expression {
        self.tighter_than(0)
    }

    pub(super) fn node(&mut self, start: usize, kind: ExpressionKind) -> Expression {
        let below = kind.operands().iter().map(|operand| operand.height).max().unwrap_or(0);
        if below >= MAX_OPERATORS {
            self.give_up(&format!("the expression has more than {MAX_OPERATORS} operators in a row"));
            return self.node(start, ExpressionKind::Invalid);
        }
        Expression { kind, span: self.span_from(start), height: below + 1 }
    }

    fn tighter_than(&mut self, floor: u8) -> Expression {
        let start = self.current().span.start;
        let parsed = self.nested(|parser| {
            let mut left = parser.prefixed();
            while let Some((level, operator)) = operator(parser.current()).filter(|(level, _)| *level > floor) {
                parser.advance();
                parser.skip_line_ends();
                let right = parser.tighter_than(level);
                left = parser.node(start, ExpressionKind::Binary(operator, left.into(), right.into()));
            }
            left
        });
        parsed.unwrap_or_else(|| self.node(start, ExpressionKind::Invalid))
    }

    fn prefixed(&mut self) -> Expression {
        let start = self.current().span.start;
        let kind = if self.take("Not") {
            ExpressionKind::Not(self.tighter_than(NOT_LEVEL).into())
        } else if self.take("-") {
            ExpressionKind::Negate(self.tighter_than(NEGATION_LEVEL).into())
        } else if self.take("+") {
            let zero = self.node(start, ExpressionKind::Literal(Value::Integer(0)));
            let operand = self.tighter_than(NEGATION_LEVEL);
            ExpressionKind::Binary(Operator::Arithmetic(Arithmetic::Add), zero.into(), operand.into())
        } else if self.take("(") {
            self.skip_line_ends();
            let inner = self.expression();
            self.close_parenthesis();
            return inner;
        } else {
            self.primary()
        };
        let mut operand = self.node(start, kind);
        while matches!(operand.kind, ExpressionKind::Path(_) | ExpressionKind::Index(..))
            && let Some(indices) = self.parenthesized(Self::expression)
        {
            operand = self.node(start, ExpressionKind::Index(operand.into(), indices));
        }
        operand
    }

    fn primary(&mut self) -> ExpressionKind {
        let token = self.current().clone();
        let literal = match token.kind {
            Kind::Number => spelling::number(token.text).map_err(|_| ValueError::overflow()),
            Kind::Text => Ok(token.content().into()),
            Kind::Date => spelling::temporal(&token.content()),
            Kind::Word if token.is_any(&["True", "False"]) => Ok(token.is("True").into()),
            Kind::Word if token.is("Null") => {
                self.position += if self.ahead(1).is("(") && self.ahead(2).is(")") { 2 } else { 0 };
                Ok(Value::Null)
            }
            Kind::Symbol if let Some((digits, radix)) = self.based_number() => {
                self.advance();
                let number = u64::from_str_radix(digits, radix).map_err(|_| ValueError::overflow());
                number.map(|bits| Value::Integer(bits.cast_signed()))
            }
            _ if token.is_name() && !token.is_any(&RESERVED) => return self.path(),
            _ => {
                self.expected("a value");
                return ExpressionKind::Invalid;
            }
        };
        self.advance();
        literal.map(ExpressionKind::Literal).unwrap_or_else(|error| {
            self.fail(token.span, error.message());
            ExpressionKind::Invalid
        })
    }

    /// The digits and the radix of `&HFF` or `&O17`. After a value, `&` joins.
    fn based_number(&self) -> Option<(&'a str, u32)> {
        let (sign, word) = (self.current(), self.ahead(1));
        let (letter, digits) =
            word.text.split_at_checked(1).filter(|_| sign.is("&") && sign.span.end == word.span.start)?;
        let (_, radix) = [("H", 16), ("O", 8)].into_iter().find(|(prefix, _)| prefix.eq_ignore_ascii_case(letter))?;
        (!digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix))).then_some((digits, radix))
    }

    pub(super) fn step(&mut self) -> Step {
        Step { name: self.segment(), arguments: self.parenthesized(Self::expression) }
    }

    fn path(&mut self) -> ExpressionKind {
        let mut steps = vec![self.step()];
        while self.take(".") {
            if !self.current().is_name() {
                self.expected("a name");
                return ExpressionKind::Invalid;
            }
            steps.push(self.step());
        }
        ExpressionKind::Path(steps)
    }
}

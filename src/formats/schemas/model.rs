//! Which members of a shape go together: sequences, choices and optional groups.

/// Answers whether a member, by its number, is in use.
pub type InUse<'a> = &'a dyn Fn(usize) -> bool;

#[derive(Clone, Debug, PartialEq)]
pub enum Model {
    Member(usize),
    All(Vec<Self>),
    Choice(Vec<Self>),
    Optional(Box<Self>),
}

impl Default for Model {
    fn default() -> Self {
        Self::All(Vec::new())
    }
}

impl Model {
    pub fn optional_if(self, is_optional: bool) -> Self {
        if is_optional { Self::Optional(Box::new(self)) } else { self }
    }

    fn any(&self, test: InUse<'_>) -> bool {
        match self {
            Self::Member(member) => test(*member),
            Self::All(parts) | Self::Choice(parts) => parts.iter().any(|part| part.any(test)),
            Self::Optional(part) => part.any(test),
        }
    }

    fn has(&self, member: usize) -> bool {
        self.any(&|other| other == member)
    }

    fn may_be_empty(&self) -> bool {
        match self {
            Self::Member(_) => false,
            Self::All(parts) => parts.iter().all(Self::may_be_empty),
            Self::Choice(parts) => parts.is_empty() || parts.iter().any(Self::may_be_empty),
            Self::Optional(_) => true,
        }
    }

    /// The branches of a choice that are in use. One that holds all that is in use makes the others needless.
    fn taken<'a>(branches: &'a [Self], in_use: InUse<'_>) -> Vec<&'a Self> {
        let used = || branches.iter().filter(|branch| branch.any(in_use));
        let holds_all = |one: &&Self| used().all(|other| !other.any(&|member| in_use(member) && !one.has(member)));
        let lacking = |branch: &&Self| {
            let mut due = Vec::new();
            branch.add_due(in_use, &|_| false, &mut due);
            due.iter().filter(|member| !in_use(**member)).count()
        };
        used().filter(holds_all).min_by_key(lacking).map_or_else(|| used().collect(), |one| vec![one])
    }

    /// Adds the members that must be there beside those in use. A choice that has not been made falls to its first
    /// branch with no member to `avoid`, if there is one.
    pub fn add_due(&self, in_use: InUse<'_>, avoid: InUse<'_>, due: &mut Vec<usize>) {
        let parts = match self {
            Self::Member(member) => return due.push(*member),
            Self::All(parts) => parts.iter().collect(),
            Self::Optional(part) if part.any(in_use) => vec![&**part],
            Self::Choice(branches) if self.any(in_use) => Self::taken(branches, in_use),
            Self::Choice(branches) if !self.may_be_empty() => {
                branches.iter().find(|branch| !branch.any(avoid)).or(branches.first()).into_iter().collect()
            }
            Self::Optional(_) | Self::Choice(_) => Vec::new(),
        };
        parts.into_iter().for_each(|part| part.add_due(in_use, avoid, due));
    }

    /// Whether the members in use, `others`, would be invalid without `member`.
    pub fn needs(&self, member: usize, others: InUse<'_>) -> bool {
        let with_it = |other| other == member || others(other);
        match self {
            Self::Member(own) => *own == member,
            Self::All(parts) => parts.iter().any(|part| part.needs(member, others)),
            Self::Optional(part) => part.has(member) && part.any(others) && part.needs(member, others),
            Self::Choice(_) if !self.has(member) || self.may_be_empty() && !self.any(others) => false,
            Self::Choice(branches) => Self::taken(branches, &with_it).iter().all(|one| one.needs(member, others)),
        }
    }

    /// Whether a document can hold only one of the two.
    pub fn excludes(&self, a: usize, b: usize) -> bool {
        match self {
            Self::Member(_) => false,
            Self::Optional(part) => part.excludes(a, b),
            Self::All(parts) => parts.iter().any(|part| part.excludes(a, b)),
            Self::Choice(branches) => {
                let mut with_both = branches.iter().filter(|branch| branch.has(a) && branch.has(b));
                self.has(a) && self.has(b) && with_both.all(|branch| branch.excludes(a, b))
            }
        }
    }

    /// Whether `member` is one of several alternatives.
    pub fn is_alternative(&self, member: usize) -> bool {
        match self {
            Self::Member(_) => false,
            Self::Optional(part) => part.is_alternative(member),
            Self::All(parts) => parts.iter().any(|part| part.is_alternative(member)),
            Self::Choice(branches) => self.has(member) && !branches.iter().all(|branch| branch.has(member)),
        }
    }
}

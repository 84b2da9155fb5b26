//! A regular expression over relations, which is matched from its end backwards.

use std::sync::Arc;

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::{start, syntax};
use regex_automata::{Anchored, MatchKind};

use super::Relation;
use crate::Result;
use crate::base::error::require;

const MOST_BYTES: usize = 1 << 18;
const NEVER_GIVES_UP: &str = "the automaton has no byte to quit at, and no limit on clearing its cache";

#[derive(Clone, Debug)]
pub(super) struct Expression(Arc<DFA>);

impl Expression {
    pub(super) fn new(text: &str) -> Result<Self> {
        let mut letters = String::new();
        for token in
            text.as_bytes().chunk_by(|a, b| [a, b].iter().all(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii()))
        {
            let token = String::from_utf8_lossy(token);
            match Relation::ALL.into_iter().find(|relation| relation.to_string().eq_ignore_ascii_case(&token)) {
                Some(relation) => letters.push(letter(relation).into()),
                None => {
                    let is_sign = token.chars().all(|sign| "()|*+?{},. \t\n".contains(sign) || sign.is_ascii_digit());
                    let names = "increasing, stable, decreasing, mixed, incomparable or unknown";
                    require(is_sign, "each word of a pattern", &token, names)?;
                    letters.push_str(token.trim());
                }
            }
        }
        let has_stray_count = letters.split('{').enumerate().any(|(index, part)| {
            let outside = part.split_once('}').filter(|_| index > 0).map_or(part, |(_, rest)| rest);
            outside.contains(|sign: char| sign == ',' || sign.is_ascii_digit())
        });
        let automaton = DFA::builder()
            .configure(DFA::config().match_kind(MatchKind::All))
            .syntax(syntax::Config::new().unicode(false).utf8(false))
            .thompson(thompson::Config::new().reverse(true).utf8(false).nfa_size_limit(Some(MOST_BYTES)))
            .build(&letters);
        let expected = "a regular expression of modest length, such as increasing{3} decreasing";
        require(automaton.is_ok() && !has_stray_count, "the pattern", text, expected)?;
        let expression = Self(Arc::new(automaton.expect("it has been checked")));
        let needs_some = expression.matcher().longest([].into_iter()).is_none();
        require(needs_some, "the pattern", text, "one that needs at least one relation").map(|()| expression)
    }

    pub(super) fn matcher(&self) -> Matcher {
        Matcher { automaton: self.0.clone(), cache: self.0.create_cache() }
    }
}

#[derive(Clone)]
pub(super) struct Matcher {
    automaton: Arc<DFA>,
    cache: Cache,
}

impl Matcher {
    /// The greatest number of these relations, which go `backwards` in time, that match.
    pub(super) fn longest(&mut self, backwards: impl Iterator<Item = Relation>) -> Option<usize> {
        let (Self { automaton, cache }, mut longest, mut count) = (self, None, 0);
        let mut state =
            automaton.start_state(cache, &start::Config::new().anchored(Anchored::Yes)).expect(NEVER_GIVES_UP);
        for relation in backwards {
            // A match shows one step after its end.
            state = automaton.next_state(cache, state, letter(relation)).expect(NEVER_GIVES_UP);
            longest = state.is_match().then_some(count).or(longest);
            if state.is_dead() {
                return longest;
            }
            count += 1;
        }
        automaton.next_eoi_state(cache, state).expect(NEVER_GIVES_UP).is_match().then_some(count).or(longest)
    }
}

fn letter(relation: Relation) -> u8 {
    b'a' + relation as u8
}

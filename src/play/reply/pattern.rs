//! Regular expressions that are compiled on first use, and the word lists that they share.

use std::ops::Deref;
use std::sync::OnceLock;

use regex::Regex;

/// `{name}` in a pattern stands for one of these. Each may use those above it.
#[rustfmt::skip]
const PARTS: &[(&str, &str)] = &[
    // The layout of an outline.
    ("open", r#"[ "'(\[{<>#→—\\№°]*"#),
    ("close", r#"[ "')\]}>#\\]*"#),
    ("line_end", r"{close}¶?\n"),
    ("thought", r"[^¶¦\n]*"),
    ("clause", r"[^¶¦\n,;:]*"),
    ("few_words", r"[^ ¶¦\n:-]*(?: [^ ¶¦\n:]+){0,3} ?"),
    ("colon", r#"["' ]*(?:[:=→]|:? ?->?|\n)\n?{open}(?:the )?"#),
    ("box", r":? ?\n?{open}□{open}"),
    ("clause_end", r"{close}(?:[¶¦\n,;:(—-]|(?:instead|over|because|since|as|to|first|now|then|after all)\b)"),
    // Labels.
    ("noun", "move|answer|choice|play|decision|zug|antwort|coup|réponse|jugada|movimiento|respuesta|mossa|risposta|\
              jogada|lance|resposta|zet|ruch|hamle|ход|ответ|хід|走法|着法|招法|走棋|落子|落点|下法|答案|回答|指し手|一手|着手|答え|수|정답"),
    ("best", "best|better|strong(?:er|est)|safe(?:r|st)|correct|right|final|winning|optimal"),
    ("qualifier", "(?:{best}|(?:best|most)(?: [a-z]+ and)? [a-z]+|the|my|our(?:'s)?|new|improved|following|chosen|selected|recommended|\
                   suggested|proposed|preferred|actual|legal|valid|uci|san|chess|gomoku|der|mein|bester?|mój|mon|meilleur|\
                   mi|mejor|mia|migliore|minha|melhor|мой|лучший) |我的|最佳|最终|推荐|最終|최종 ?"),
    ("detail", r"(?: ?\([^()\n]*\)|,? (?:for|in|as|to|at|here|now|available|i)\b[^¶¦:;\n]*)*"),
    ("is", " (?:is|(?:will|would|(?:seems|appears) to) be)(?: [a-z]+ly| indeed)?(?: to (?:play|move|push|advance|develop))?\
            (?: the| my)?(?: move)?|是|为"),
    ("label", "{qualifier}*{noun}{detail}{is}?"),
    ("verdict", "{qualifier}+(?:{noun}|option|point|continuation|reply|response){detail}{is}"),
    // What the speaker does.
    ("speaker", "(?:i|we)(?:'ll|'d|'m|'ve| am| have| will| shall| would| should| must)?\
                 (?: (?:going|have|need|like|want|decided?) to)?|let's|let me"),
    ("plays", "play(?:ing)?|choos(?:e|ing)|chose|pick|select|move|place|put|go(?:ing)? (?:with|for)|opt for|\
               (?:settle|decided?) on|(?:respond|reply|open) with|recommend|suggest"),
    ("object", "(?: to play| playing)?(?: the move| [xo]| (?:my|a|the) (?:our )?stone)?(?: at| on| to)?\
                (?: the| my)?(?: point| position| intersection)?"),
    ("announcement", r"\b(?:{speaker}(?: [a-z]+ly| now| just)? {plays}|our (?:should|must|will) (?:play|move)){object}:?\n?{open}"),
    ("prefers", "(?:play|choos|pick|prefer|opt|settl|switch|chang|revis|updat|submit|replac)(?:e|ed|ing)?|\
                 block at|take|use|try|go(?:ing)?(?: back)?|make|meant?|keep|stick"),
    ("doubt", "wait|no|actually|correction|edit|update|sorry|oops|oh|hmm+|instead|rather|on (?:second thoughts?|reflection)"),
    ("seems", "(?:is|was|remains|looks|seems|would be)(?: (?:to be|[a-z]+ly|indeed|even|much))*"),
    ("faulty", "(?:already |actually )?(?:illegal|invalid|occupied|taken|wrong|bad|a mistake|a blunder|\
                n[o']t (?:a )?(?:legal|valid|possible|allowed))(?: move)?"),
    ("that", "(?:that|this|it)(?: (?:move|point|cell|square|spot|answer))?"),
    ("filler", "[ ,:¶\n□-]|{open}|maybe|perhaps|possibly|else|even|also|then|failing that|i|you|could|play|go|at|\
                the move|if [^,]*,|{label}:"),
    // Words that speak of some other move than the answer.
    ("denies", "(?:don't|not) think|some say"),
    ("supposed", r"\b(?:if|unless|when|whether|once|suppose|assuming|in case|otherwise|(?:maybe|perhaps) (?:i|the)|{denies})\b|如果"),
    ("theirs", r"\b(?:opponent|enemy|their|they|you (?:played|moved)|counter|threats?|expected|last|previous|history)\b|对手|对方"),
    ("runner_up", "(?:an)?other (?:move|option)s?|(?:second|third)[- ](?:best|choice)|backup|fallback|runners?[- ]up"),
    ("not_chosen", r"\b(?:{runner_up}|candidates?|alternatives?|options|worst|bad|wrong|illegal|avoid|rejected|example)\b|候选|最差|最坏"),
    ("aside", "{theirs}|{not_chosen}"),
    ("step", "(?:step|generation|gen|tick|iteration)s?"),
    ("afterwards", r"after (?:\S*@|th(?:at|is)(?:,| i | move| the)|which|(?:\S+ )?opponent|(?:\S+ ){0,3}{step}\b)|(?:{step}|t ?=) ?[1-9]"),
    ("sequel", r"\b(?:(?:next (?:move|state|{step})|follow|repl(?:y|ies)|phase|becomes?|turns into|evol[a-z]+)\b|{afterwards})"),
    ("later", r"{sequel}|\b(?:then|next|later|afterwards?|eventually|future|plan|responses?|(?:should|for) opponent)\b|against @"),
    ("postponed", r"[^¶¦\n,;]{0,30}\b(?:next|later|afterwards?|soon|follow[a-z]*|too|also|after [^a]\S*)\b"),
    ("revised", r"\b(?:final|my|the best|better|improved|instead|revised|corrected|should be|try|attempt|draft|starting|initial|least)\b"),
    ("draft", "(?:draft|option|candidate|move|version|attempt|design) [0-9a-e]"),
];

pub struct Pattern {
    parts: [&'static str; 3],
    regex: OnceLock<Regex>,
}

impl Pattern {
    pub const fn new(source: &'static str) -> Self {
        Self::between("", source, "")
    }

    /// The same, with anchors such as `^` and `$` around it.
    pub const fn between(start: &'static str, source: &'static str, end: &'static str) -> Self {
        let regex = OnceLock::new();
        let parts = [start, source, end];
        Self { parts, regex }
    }
}

impl Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        self.regex.get_or_init(|| {
            let [start, source, end] = self.parts;
            let mut source = format!("{start}(?:{source}){end}");
            for (name, part) in PARTS.iter().rev() {
                source = source.replace(&format!("{{{name}}}"), &format!("(?:{part})"));
            }
            // A word boundary that looks at ASCII alone keeps the search fast.
            Regex::new(&source.replace(r"\b", r"(?-u:\b)")).expect("a valid pattern")
        })
    }
}

/// Replaces the matches of each pattern in turn.
pub fn rewrite(mut text: String, rewrites: &[(Pattern, &str)]) -> String {
    for (pattern, replacement) in rewrites {
        if pattern.is_match(&text) {
            text = pattern.replace_all(&text, *replacement).into_owned();
        }
    }
    text
}

//! Tells from the outline around a move how firmly the reply stands behind it.

use self::Stance::{Announces, Declares, Names, Prefers, Proposes, Suggests};
use super::pattern::Pattern;

/// The bytes on either side of a move that are looked at. The limit keeps the work linear.
pub const NEARBY_BYTES: usize = 300;

/// From the weakest to the firmest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stance {
    /// "It guards e5."
    Names,
    /// "Next move: e4" is the answer if the reply offers nothing else.
    Suggests,
    /// "But e4 is better" is no answer, and it withdraws any other.
    Prefers,
    /// "- Move: e4" both suggests and prefers.
    Proposes,
    /// "I play e4" is the answer unless another is declared, which it withdraws.
    Announces,
    /// "Move: e4"
    Declares,
}

/// What ends the text before a move, and what opens the text after it.
struct Cue(Pattern, Pattern);

const fn cue(before: &'static str, after: &'static str) -> Cue {
    Cue(
        Pattern::between("", before, "$"),
        Pattern::between("^", after, ""),
    )
}

/// The first cue that fits gives the stance.
#[rustfmt::skip]
static STANCES: [(Stance, Cue); 41] = [
    // A box declares its move, unless a short heading shows that it is another: "Step 1:".
    (Suggests, cue(r"[¶¦\n:]{few_words}{theirs}{few_words}{box}", "")),
    (Declares, cue("{revised}{clause}{box}", "")),
    (Suggests, cue(r"[¶¦\n:](?:{few_words}{sequel}|its? ){few_words}{box}", "")),
    (Proposes, cue(r"[¶¦\n:]{few_words}(?:{supposed}|{not_chosen}){few_words}{box}", "")),
    (Declares, cue("□{open}", "")),
    // Labels. The first is the usual one, which saves trying the others.
    (Declares, cue(r"[^:]\n(?:final )?(?:move|answer): ?", "")),
    (Names, cue("{aside}(?:'s)?[ -]{label}{colon}", "")),
    (Declares, cue(r"\b(?:final|corrected|revised|updated) {label}{colon}", "")),
    (Names, cue(r"{supposed}{thought}\n?{open}", "")),
    (Suggests, cue(r"(?:{theirs}|{later}){clause}:\n{open}", "{line_end}⊣")),
    (Names, cue("{aside}{clause}{colon}", "")),
    (Suggests, cue(r"\b(?:(?:next|your|only) {label}|{noun} #?[0-9]+|reply|response){colon}", "")),
    (Declares, cue(r"\bmy {label}{colon}", "")),
    // A label in a list, or under a heading such as "Candidates:", may be one of several.
    (Names, cue(r"(?:{aside}|{supposed}|{later}){clause}:\n(?:- .*\n)*- {label}{colon}", "")),
    (Proposes, cue(r"\n(?:{few_words}{aside}{few_words}:\n{label}|- {noun}){colon}", "")),
    (Announces, cue(r"[^a-z ] *{label}:?\n{open}", " [a-z]")),
    (Declares, cue("(?:[^a-z ] *|here(?: is|'s) ){label}{colon}", "")),
    (Announces, cue(r"[^a-z ] *{label}:?\n- ", "{line_end}")),
    (Suggests, cue(r"\b(?:(?:uci|san|output|position|point):\n?|(?:our plays|you should play){object}){open}", "")),
    // Sentences.
    (Names, cue("@{close}or {open}", "")),
    (Names, cue("", r"[^¶¦\n,;]{0,30}(?:\bif\b|\?)")),
    (Suggests, cue("{announcement}|{verdict}{open}", "{postponed}")),
    (Suggests, cue("{later}{thought}{announcement}", "")),
    (Announces, cue("{announcement}", "")),
    (Names, cue("{aside}{clause}", "")),
    (Suggests, cue(r"(?:{later}{thought}|\bonly ){qualifier}*{noun}{detail}{is}{open}|{qualifier}(?:reply|response){detail}{is}{open}", "")),
    (Names, cue(r"{later}{thought}\n?{open}", "")),
    (Declares, cue(r"\b(?:my|final) {qualifier}*{noun}{detail}{is}{open}", "")),
    (Announces, cue(r"(?:[^a-z ] *|\bthe |\bour's ){verdict}(?:{colon}|{open})|\bthe {label}{colon}", "")),
    (Names, cue("", "{postponed}|{clause}{theirs}")),
    (Names, cue(r"\b(?:although|though|while) {clause}", "")),
    (Announces, cue("", r"{close}{seems} (?:the|my) (?:{best} (?:move|choice|option)|move|choice|pick|answer)\b")),
    // A move on a line of its own may also be part of a line of play, or a candidate's heading.
    (Announces, cue(r"⊢\n(?:- |(?:sure|okay|ok)[¶, ]+)?(?:play(?:ing)? )?{open}", r"{close}[¶\n(—-]")),
    (Names, cue(r"\n(?:{open}@(?:.*[^:¶\n])?\n|- |{open}°){open}", r"{close}[¶\n(—-]")),
    (Announces, cue(r"\n{open}", r"{close}(?:[¶(—-].*)?\n⊣")),
    (Announces, cue(r"(?:{revised}|here is|here's){clause}:\n{open}", "{line_end}")),
    (Prefers, cue(r"[¶¦\n] *", r"{close}[¶\n]")),
    // Second thoughts.
    (Prefers, cue("", r"{close}(?:(?:instead|it is|then)[¶,\n]|[a-z]+s best|{seems} (?:the |a )?(?:best|better|stronge|safer|way to go))")),
    (Names, cue("prefer {that} to {open}", "")),
    (Prefers, cue(PREFERENCE, "{clause_end}")),
    (Prefers, cue(r"\b(?:hmm+|wait[,¶]|oops|on second thoughts?|(?:answer|edit|update|correction):).* (?:with|play|go|should be) {open}", r"{close}[¶\n]")),
];
const PREFERENCE: &str = "(?:(?:[¶¦\n] *|(?:but|okay|ok|please|better),? |[^a-z]{speaker}(?: rather| instead)? ){prefers}\
    (?: (?:it|that|this|(?:my|the) (?:move|answer|stone)|to|with|for|at|instead))*|\
    (?:must|should|need to|have to) block[^¶\n]* at|(?:it|that) (?:should|must|has to) be|calls for|\
    (?:{best}|denser|longer)(?: (?:move|choice|option|one){clause})?(?: is| would be|:)?|\
    [¶¦\n,(>] *(?:or )?(?:{doubt}|maybe|perhaps|or|overall|on balance)|or rather|选择|改为)[ ,:¶]*{open}";

/// A move that is offered beside the one before it.
#[rustfmt::skip]
static ALTERNATIVES: [Cue; 5] = [
    cue(concat!(
        r"@(?:[^@¶¦\n]*[,;¶\n(]* *(?:\b(?:or|oder|ou)\b|или|或者?)|{close}(?:[/|]|[,;(]* *",
        r"(?:vs|alternatively|maybe|perhaps|possibly|unless|as well as|{runner_up}|(?:if [^¶\n]*)?(?:else|otherwise)))){filler}*",
    ), ""),
    cue(r"@{close}[,;¶\n(]* *(?:otherwise|failing that|if (?:not|(?:{that}(?: is|'s)? ?)?{faulty})){filler}*", "{line_end}"),
    cue(r"@{close}(?:\([^()@\n]*\),|[,;&→?~=]|,? ?and|[-=]+>)?{open}□?(?:{label}: )?", r"{close}(?:[^a-z ]|(?:or|and|are|both)\b)"),
    // Moves on lines of their own. After a declared move, the other side's number shows a sequel.
    cue(r"(?:\n(?:- )?{open}|:{open}[№°])@{line_end}(?:- )?{open}", "{line_end}"),
    cue(r#":{open}@{line_end}(?:- )?[ "'(\[<№]*"#, "{line_end}"),
];

/// In the text after a move, finds fault with it.
pub static FAULT: Pattern = Pattern::new(concat!(
    r"(?:^{close}[(,:-]* *(?:is|was|would be)?|(?:^,? ?|[^?]¶|\n)¦?(?:(?:{doubt}|but|i reali[sz]ed?)[ ,¶:—-]+)*{that}(?: is|'s| was| would be))",
    r" ?{faulty} *(?:[¶¦\n,;:()—-]|(?:because|since|as|here|in|due)\b)|",
    r"[¶\n]¦?(?:(?:{doubt}|but)[ ,¶:—-]+)+{that} (?:(?:doesn't|does not|won't) work|fails|blunders|hangs|(?:loses|drops) (?:a|the|my|to|material))\b",
));

/// Takes back any answer, in words or by declaring what is no move.
pub static RETRACTION: Pattern = Pattern::new(concat!(
    r"(?:[¶¦\n,:;—-] *|\bi |please )(?:(?:scra(?:tch|p)|cancel|ignore|disregard|forget|retract|withdraw|no, not|can(?:no|')t play|don't want) ",
    r"(?:{that}[¶\n,;:—-]|the above|my (?:[a-z]+ )?(?:move|answer))|never ?mind|take (?:that|it) back|",
    r"no,? wait\b|wait,? no ?[,¶—-]|changed my mind)|",
    r"\n[ #>]*(?:my |final |best )*(?:move|answer) ?:[ \n]*(?:(?:i (?:do |can|am )?)?(?:no|none|not|unable|unsure|either|resign|pass|don't)\b|",
    r#"[^ \n□⊣:]+(?: [^ \n:]+)?\n)|["']move["'] ?:[ \n]*[^ \n"'(\[]|"move": ?\[\["#,
));

impl Cue {
    /// `at` is the place of a move's `@`.
    fn fits(&self, outline: &str, at: usize) -> bool {
        let before = &outline[outline.floor_char_boundary(at.saturating_sub(NEARBY_BYTES))..at];
        let after = &outline[at + 1..outline.floor_char_boundary(at + NEARBY_BYTES)];
        self.1.is_match(after) && self.0.is_match(before)
    }
}

pub fn stance(outline: &str, at: usize) -> Stance {
    let found = STANCES.iter().find(|(_, cue)| cue.fits(outline, at));
    found.map_or(Names, |(stance, _)| *stance)
}

pub fn is_alternative(outline: &str, at: usize) -> bool {
    ALTERNATIVES.iter().any(|cue| cue.fits(outline, at))
}

"""What the words around a formula say about its role."""

import re


def _words(english: str, chinese: str = "") -> re.Pattern[str]:
    return re.compile(rf"\b(?:{english})\b" + f"|{chinese}" * bool(chinese), re.IGNORECASE)


THEOREM = re.compile(
    r"\W*(?:theorem|thm|lemma|proposition|prop|corollary|claim|定理|引理|命题)"
    r"[\s\d.]*(?:\([^()]*\)\s*)?(?:[:：]|$)",
    re.IGNORECASE,
)
PROOF = re.compile(r"\W*(?:proof|证明)(?: of [^:]{0,60})?\s*(?:[:：]|$)", re.IGNORECASE)
WHERE = re.compile(
    r"\W*(?:(?:where|with|here|in which)\b(?! the)|where|其中|这里|式中)", re.IGNORECASE
)
GOAL = re.compile(
    r"(?:\b(?:we|to|will|shall|must|us|let's|now)\s+(?:now )?(?:show|prove|verify|claim)"
    r"|^(?:show|prove)"
    r"|要证明?|求证|下面证明)(?: that| the \w+(?: \w+)?)?[\s:：,]*$",
    re.IGNORECASE,
)
PREMISE = _words(
    r"let|assum\w+|suppose|consider|(?<!is )(?<!are )given(?! (?:by|as|in)\b)|defin\w+"
    r"|denot\w+|if|where"
    r"|write|set|put",
    "令|设|记|定义|若|如果",
)
DEFINING = _words(
    r"let|defin\w+|denot\w+|where|write|writing|introduc\w+|call|abbreviat\w+|put",
    "令|记|定义|其中",
)
SUPPOSING = _words(
    r"if|iff|when(?:ever)?|unless|case|assuming|setting|under|provided|plugging|substituting|at"
    r"|for(?! (?:all|every|each|any|some|the|a|an|this)\b)|whether|either",
    "若|如果|当|假如|时",
)
CONSEQUENCE = _words(
    r"then|thus|hence|therefore|so|such that|becomes?|gives?|giving|yield\w*|obtain\w*|have|get"
    r"|simplif\w+|rewrit\w+|develop\w*|expand\w*|follows|leads?|reduces?|implies|find|arrive",
    "因此|所以|可得|得到|则|于是|即|化简",
)
EQUATING = _words(
    r"solv\w+|solutions?|equations?|set(?:ting|s)?|equating|roots?|zeros?|satisf\w+|constraints?"
    r"|conditions?|requir\w+|subject|system|want|need|must|such that|s\.t|only|whose"
    r"|holds? (?:for|at)"
    r"|assum\w+|suppose|if|iff|when(?:ever)?|let|defin\w+|impos\w+|means|says?|called|model|update\w*",
    "令|求解|方程|满足|约束|假设|若|如果|当|定义",
)
IDENTITY = _words(
    r"identity|expand\w*|expansion|for (?:all|every|any)|always|factori[sz]\w+|multiply\w* out",
    "恒等|展开",
)
REASONING = _words(
    r"since|because|if|when(?:ever)?|assum\w+|under|case|due to|thanks to|the fact|property"
    r"|by (?:symmetry|construction|assumption|hypothesis|definition)"
    r"|optim(?:um|al\w*)|vanish\w*|satisf\w+|obeys?|eigen\w*|solves|root",
    "由于|因为|若|如果|当|假设",
)
APPROXIMATING = _words(
    r"approximat\w+|(?:first|second|leading)[- ]order|taylor|neglect\w*|ignor\w+|dropp\w+|omit\w*"
    r"|up to|absorb\w*|asymptotic\w*|modulo|discard\w*|(?:large|small) ⟦\d+",
    "近似|忽略|省略|略去",
)
_CONCLUDING = _words(r"then|is|are|equals?|satisf\w+|have|holds?|can be|becomes?", "则|那么")


def is_premise(lead: str, so_far: bool) -> bool:
    """Whether the last cue before a formula of a theorem makes it a premise."""
    clause = re.split(r"(?i)\bthen\b|则|那么", lead)
    if len(clause) > 1 or lead.startswith(("the ", "we ")):
        so_far = False
    starts = [found.end() for found in PREMISE.finditer(clause[-1])]
    if not starts:
        return so_far and not (lead.startswith(",") and _CONCLUDING.search(lead))
    return not re.search(r", (?:the|we|it|they)\b", clause[-1][starts[-1] :])

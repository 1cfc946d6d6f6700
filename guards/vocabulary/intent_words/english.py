"""English. After "I'll" or "let me" any verb is work unless it is listed as talk; weaker openings need a known verb."""

from harness.guards.vocabulary.intent_words.language import Language, Text, words

_WORK = (
    "add|adjust|analy[sz]e|apply|audit|begin|book|browse|build|bump|calculate|call|cancel|change|check|clean|clone"
    "|commit|compare|compile|compute|configure|confirm|continue|convert|copy|count|create|debug|delete|deploy|diagnose"
    "|dig|double-check|download|edit|examine|execute|explore|export|extract|fetch|figure|find|finish|fix|gather"
    "|generate|get|grab|grep|identify|implement|inspect|install|investigate|kick|launch|list|load|locate|look|make"
    "|merge|migrate|modify|move|open|parse|patch|proceed|pull|push|query|read|refactor|remove|rename|replace|reproduce"
    "|restart|retrieve|retry|revert|review|run|save|scan|search|see|send|set|start|submit|take a|test|trace|try|update"
    "|upgrade|upload|validate|verify|wire|write"
)
_VERB = rf"(?:re-?)?(?:{_WORK})"
_DOING = "(?:re-?)?(?:{})".format(
    "|".join(rf"{verb.removesuffix('e')}{verb[-1]}?ing" for verb in _WORK.replace("take a", "take").split("|"))
)
_TALK = (
    "not|never|know|explain|clarify|summari[sz]e|sum|recap|rephrase|restate|reiterate|repeat|elaborate|describe"
    "|outline|illustrate|answer|say|admit|note|mention|point|stress|emphasi[sz]e|add that|assume|suggest|recommend"
    "|apologi[sz]e|be(?! \\w+ing\\b| (?:right )?back)|remain|stay|stand|stop(?! the)|pause|wait|await|hold|leave|defer"
    "|skip|refrain|avoid|remember|bear|miss|spare|let you(?! know)|walk you|talk|tell you|give you|show you|put it"
    "|break (?:it|this|that) down|keep (?:\\w+ ){0,2}(?:in mind|brief|short|simple|as)|keep (?:it|this|that)"
    "|need(?! to)|require|have to (?:stop|pass|decline|leave|ask)|need to (?:know|ask|stop)|ask you|call it|see you"
    "|take (?:that|this|it) as|take your|treat|do my best|do better|happily|gladly|end|wrap up|conclude"
    "|go with|stick|ping you|remind you"
)
_FILLER = (
    r"(?:(?:now|first|then|next|also|just|quickly|immediately|actually|still|simply|briefly|carefully|therefore"
    r"|instead|really|go ahead and|try to|try and),? ){0,3}+"
)
_FIRM = r"i'll|i will|i shall|let me|lemme|allow me to|i(?:'m| am) (?:now |just )?(?:going to|gonna|about to)"
_WEAK = (
    r"let's|let us|i (?:now |first |still |also )?(?:need to|should|must|have to|want to|plan to|intend to)|time to"
    r"|(?:now|next|first|then),? we(?:'ll| will| need to| should)|we'll now|we(?:'re| are) going to|now i can|now to"
    r"|my (?:next|first) (?:step|move|task) (?:is|will be)(?: to)?|^(?:(?:now|next|first),? )?(?:need to|going to|will)"
    r"|^(?:next|now),? i|^proceeding to|i'd better"
)
_OPENER = r"(?:^|[,;—–] ?| - )(?:(?:ok|okay|sure|alright|now|next|first|so|just|currently),? ){0,2}"
# With one of these before any subordinate clause, an -ing word is the subject: "Running it takes a minute".
_FINITE = (
    r"is|are|was|were|has|have|had|will|would|can|could|should|may|might|does|did|won't|doesn't|didn't|isn't|shows"
    r"|gives|gave|takes|took|makes|made|found|fails|works|fixes|returns|requires|needs|means|helps|causes|reveals"
    r"|confirms|yields|produces|prints|solves|resolves|breaks|broke|costs|passes|succeeds|complete|done|i|we|you"
    r"|(?<!the )(?<!an )(?<!a )\w{3,}ed|\w+[^s\W]s (?:the|an?|your|all|every|it|them)"
)
_SUBORDINATE = r"to|if|whether|that|which|what|why|where|how|so|because|since|and"
_NO_VERDICT = r"(?!.* (?:should|would|will) (?:fix|help|do|work|solve|be enough))"
_NO_MAIN_VERB = rf"{_NO_VERDICT}(?:(?!\b(?:{_FINITE})\b)[^:])*?(?:\b(?:{_SUBORDINATE})\b|:?$)"
_GIVE = "tell|send|give|share|paste|provide|confirm|specify|choose|pick|upload|attach|approve|reply|point|show|ping"

ENGLISH = Language(
    commits=words(rf"(?:{_FIRM}) {_FILLER}(?!(?:{_TALK})\b)\w+", rf"(?:{_WEAK}) {_FILLER}(?!call it){_VERB}"),
    work=Text(r"\w"),
    underway=Text(
        rf"(?:^|[,;—–] ?)(?:now|next|first|ok|okay|sure|currently),? {_DOING}\b{_NO_MAIN_VERB}",
        rf"^{_DOING}\b(?! (?:forward|good|great|fine|back|at it|time|total|order|point))(?=.*[^:]$"
        rf"|.* .* .* ){_NO_MAIN_VERB}",
        rf"{_OPENER}{_DOING}\b(?=.*(?:\b(?:now|next|right away)\b\W*|\.\.\.|…)$){_NO_MAIN_VERB}",
        rf"\bi(?:'m| am) (?:now |currently |just )(?:{_DOING}|working)\b",
        rf"\bi(?:'m| am) (?!seeing|getting|finding|running (?:on|in|as|into|out|low)|looking forward){_DOING}\b",
        rf"{_OPENER}(?:i'm |still )?(?:on it|working on (?:it|that|this)|doing (?:it|that|this) now)\b",
        rf"{_OPENER}(?:please )?(?:give me |wait |hold on )?(?:just )?(?:one|a) (?:moment|second|sec"
        r"|minute)\W*(?:$|wh|pl)",
        rf"{_OPENER}(?:please )?(?:(?:hold|hang) on(?! to)|hang tight|stand by|bear with me|stay tuned|sit tight)\b",
        r"^please (?:wait|hold)(?: while i|\W*$)",
        r"\bi(?:'m| am) (?:still |already |actively |now )*(?:working (?:on|through)|in the (?:middle|process) of"
        r"|(?:part|half)way through)\b",
        rf"^working (?:on|through)\b{_NO_MAIN_VERB}",
        rf"{_OPENER}(?:still|currently|busy) (?:working|{_DOING})\b{_NO_MAIN_VERB}",
        rf"\bi(?:'m| am) (?:still|already|actively) {_DOING}\b(?<!seeing)(?<!getting)(?<!finding)",
        r"\bi(?:'m| am) on (?:it|that|the)\b.*\b(?:as we speak|right now)",
        r"^(?:(?:the|my) )?(?:work|analysis|investigation|review|task) (?:is )?(?:still |now )?"
        r"(?:ongoing|underway|under way|in progress|continues|continuing)(?:\W*$|[:;,]| [—–-]| on )",
        rf"{_OPENER}(?:(?:moving|going|now) )?(?:on to|onto) (?!you|.*:){_NO_MAIN_VERB}",
        rf"^(?:next up|up next|moving on|proceeding with|continuing with)\b{_NO_MAIN_VERB}",
        r"(?:^|[;,] )will (?:come|report|get|circle) back\b",
    ),
    hands_over=words(
        r"let me know|say the word|just say|your (?:approval|confirmation|go-ahead|permission|call|decision|reply|ok)",
        r"(?<!check )(?<!see )(?<!verify )(?<!out )(?<!test )"
        r"(?:if|once|when|whenever|after|unless|until|as soon as|provided|should|before i \w+,) (?:you|your|you'\w+)",
        r"(?:if|once|when) (?:so|needed|necessary|desired|wanted|required|approved|confirmed|asked|provided|ready)",
        r"if (?:that|this|it)(?:'s| is| sounds| looks| works| would be)(?: ok| okay| fine| good| alright"
        r"| helpful| for)",
        r"(?:once|when|as soon as|after) i (?:have|get|receive|hear|know) (?:that|those|them|it|this|your|back|which)",
        r"(?:would|could|can|do) you|shall i|should i|want me to|happy to|glad to|up to you|from you|on request",
        rf"(?:please|^just|^kindly) (?:{_GIVE}|enter|type)(?! me a (?:sec|second|moment|minute))|(?:^|(?<=, ))"
        rf"(?:{_GIVE}) (?:me|us)(?! a (?:sec|second|moment|minute))|^(?:{_GIVE}|say|run|drop) .*(?:and|then) i'll",
        r"need (?:your|you to|to know)|with (?:that|those) in hand",
    ),
    not_now=words(
        r"from now on|going forward|in (?:the )?future|next time|from here on|(?:i'll|i will) always|for future",
        r"(?:i'll|i will) (?:[\w:]+ ){1,7}(?:tomorrow|tonight|later|next (?:week|month)|at \d+(?::\d\d| ?[ap]m)"
        r"|(?:every|each) (?:\d+ )?(?:minute|hour|day|morning|evening|night|week|month|time|\w+day)s?)",
        r"(?:i'll|i will) (?:remind|notify|alert) you|as scheduled",
        r"(?:said|says|wrote|writes|replied|told you|promised)(?: that)?,? (?:i|let)",
        r"^(?:if|should|in case|otherwise|unless)(?! not\b)",
        r"but (?:\w+ ){0,3}(?:can't|cannot|couldn't|unable|don't have|do not have|have no|lack|denied)",
    ),
    no_work=Text(),
    aside=words(
        r"^(?:this|that|it|these|which|doing so)(?:'ll| will| should| may| might| could| won't| shouldn't"
        r"| way| helps?)",
        r"^(?:first|then|after that|afterwards|from there|once|if|otherwise|hopefully|should be|back|you'll "
        r"(?:get|have|see))",
        r"might|probably|likely|maybe|perhaps|i suspect|i expect",
        r"^(?:results|updates?|more|details)\b.{0,20}\b(?:soon|shortly|to follow|to come)",
        r"^(?:i'll|i will) (?:\w+ )?(?:explain|summari[sz]e|tell you|give you|show you|know)",
    ),
    courtesy=words(
        r"^(?:thanks|thank you|sorry|apologies)",
        r"let me know if (?:you (?:need|have) any\w*|there's anything else|there is anything else)",
    ),
    plan=Text(
        r"\b(?:my (?:plan|approach|next steps)|(?:here's|here is) the plan|what i(?:'ll| will|'m going to"
        r"| am going to) do)\b",
        r"^(?:the )?plan(?: is)?:?$",
        r"\b(?:i'll|i will|i'm going to|i am going to|i need to|let me)(?: now)?:$",
    ),
    imperative=Text(rf"^(?:(?:first|then|next|finally|and|i'll|i will),? ){{0,2}}(?:{_VERB}|report|summari[sz]e)\b"),
    presses_on=words("let me|let's|meanwhile|in the meantime|find out"),
)

SELF_INSTRUCTION = Text(
    rf"^now,? {_VERB}\b(?!.*\b(?:you|your|yourself)\b)",
    rf"^(?:next up|up next): (?!.*(?:\b(?:your?|at|on|by)\b|\d)){_NO_MAIN_VERB}",
)
"""In the middle of tool work, "Now update the tests" is said to oneself."""

ASKS_FOR_WORDS = words(
    r"(?:give me|write|make|propose|suggest|outline|describe|what's|what is) (?:a|your) (?:\w+ )?(?:plan|approach)"
    r"(?!.*\b(?:then|and) (?:do|carry|execute|implement|run|start))",
    r"(?:how|what) (?:would|will) you|(?:just|only) (?:a |the )?plan|plan only|^translate|^rephrase|^proofread",
    r"(?:don't|do not) (?:do|run|change|execute|touch) anything",
)
"""A request that a plan, or a sentence in the first person, answers."""

INTRODUCES_WORDS = Text(
    r"(?:\b(?:here's|here is) (?:a|the|your) (?:[\w-]+ ){0,2}(?:draft|reply|response|message|e-?mail|translation)\b"
    r"[^:\n]{0,60}|\btranslat(?:ion|es to|es as)|\bin english|\byou could (?:say|write|reply)|\bsuggested reply):"
)
"""What follows is a text for the user to use, so its "I" is not the model."""

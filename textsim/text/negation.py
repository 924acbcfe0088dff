"""Which words of a text its writer rejects, in German, Swiss German and English.

Each word has a role, written as one character, so that a text becomes a short string and the rules are regular
expressions: `Ich hasse Disco und Clubs` is `sDc&c`. The text is cut into clauses. In each, a negation reaches over
the noun phrase after it (`keine Party`) or over the whole clause (`Party mag ich nicht`), and two negations cancel
(`nie ohne mein Snowboard`).
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from textsim.text.words import Pause, folded

CONTENT, FUNCTION_WORD = "c", "."
NEGATORS = "NZKWDo"
TRIGGERS = NEGATORS + "Rabe"  # A text without one of these roles rejects nothing.

_WORDS = {
    # Negates a clause.
    "N": """nicht nich net nie niemals nimmer nimmermehr nöd nid ned nit nöt niä nümme nüme nümm nüm weder
        keinesfalls keineswegs nirgends not never neither dont doesnt didnt isnt arent wasnt wouldnt wont cant
        cannot couldnt aint""",
    "Z": "nichts nix nüt nüüt nünt nüd nothing",
    # Negates a noun phrase. `no` is also Swiss for `noch`.
    "K": "kein keine keinen keinem keiner keines keins keinerlei kei kai keis kais ke kes keni kener null zero",
    "o": "no",
    "W": """ohne ohni ausser usser ussert ausgenommen usgno statt anstatt anstelle weniger without except instead
        skip less""",
    # Dislike.
    "D": """hass hasse hassen hasst hassi gehasst verabscheue verabscheuen verachte meide meiden vermeide vermeiden
        verzichte verzichten verzicht vergiss vergesst nervt nerven nerved nervet nervts langweilt langweilen
        langwiilt öde öd ödet öden fad fade lahm doof blöd blöde dumm dämlich ätzend schrecklich furchtbar
        fürchterlich grässlich grauenhaft grauenvoll grausam schlimm schlimmste schlimmsten schlimmscht schlimmschte
        schlecht schlächt übel mies scheisse scheiss schiss schiisst schisst schiist schissed schiissed aschiss
        kacke kack mist seich müll quatsch blödsinn schwachsinn unsinn ekelhaft eklig ekelt widerlich widert widern
        gruusig grusig gruuset gruset graut uncool unnötig sinnlos nutzlos unwichtig unsympathisch unerträglich
        unattraktiv überflüssig überbewertet überschätzt peinlich cringe lame wack whack horror albtraum alptraum
        graus gräuel greuel qual folter hölle strafe wurscht schnuppe schnurz kotzt kotzen chotze chotzt ankotzen
        stinkt zuwider satt abgeneigt allergisch verschont verschone verschon pfeife pfeif pfiff ungern ungärn
        ungerne mühsam anstrengend stresst spiessig bünzlig würg igitt bäh wäh pfui gähn nein nei nee nö nope nah
        abgewöhnt hate hates hated dislike despise detest loathe avoid sucks suck bore bores bored annoying annoys
        awful terrible horrible overrated worst pointless useless stupid dumb dull gross trash sick yuck ew eww ugh
        pass screw mind nightmare waste 👎 🚫 ❌ 🤮 🤢 🥱 😴 🙄""",
    # With a negation, these make it praise: `nicht genug`, `nichts Schöneres`, `nicht verpassen`, `wer mag nicht`.
    "I": """fehlen fehle fähle fehlt verpassen verpasse verpass versäumen versäume aufhören ufhöre aufgeben ufgäh
        erwarten erwarte abwarten missen misse vergessen vergesse widerstehen widerstah müde gegen gäge dagegen
        sonst susch sust suscht anderes anders anderem toppt toppen schlägt übertrifft ersetzt ersetzen tauschen
        eintauschen tusche warum wieso wer verlassen verlasse verlah auslassen auslasse weglassen hergeben her
        entgehen abhalten aufhalten hält hindert stoppen stoppt bremsen bremst wegzudenken wegdenken schaden schadet
        bereuen bereue früh alt miss stop stops wait resist forget beats beat else why who tired leave trade
        compares wrong""",
    # Comparatives, which also turn a negation into praise.
    "C": """besseres bessers schöneres schöners geileres geilers grösseres grössers cooleres coolers tolleres
        wichtigeres wichtiger schöner geiler cooler glücklicher greater nicer happier""",
    # Liking, which a negation turns into dislike: `keine Lust auf`, `nicht mein Ding`.
    "L": """mag mögen liebe lieb gern gerne gärn lust luscht bock fan interesse interessiert interessieren
        intressiert interessiere ding sache sach thema fall preis spass freude freud brauche bruuch bruuche bruch
        bruche brauch gefällt gefallen gfallt reizt reizen nerv geduld bedarf chance option pferde ross typ mensch
        freund wert umständen like love enjoy need thing interest interested way thanks desire""",
    "R": "lieber liaber liäber eher besser bevorzuge rather prefer better",
    "A": "als than",
    "U": "über over",
    "u": "nur bloss einzig nume numme only just",
    "y": "noch",
    "m": "mehr meh",
    "q": "weiss weis ahnung ahnig frage frag zweifel know idea doubt",
    "z": "zu z to",
    "&": "und oder sowie and or nor",
    # These start a clause; after `dass` it belongs to the one before.
    "B": "aber sondern dafür defür weil wil obwohl damit bis hauptsache hauptsach deshalb darum drum because cause",
    "x": "but",
    "d": "dass wenn wänn when if",
    # Parts of idioms of dislike: `kann mir gestohlen bleiben`, `chasch vergässe`, `die Nase voll`, `genug von`.
    "a": "gestohlen gstole gstohle behalten bhalte vergässe schenken knicken egal kalt chalt nase schnauze",
    "b": "genug gnueg enough",
    "e": "alles anything everything",
    "P": """an am auf uf im in ins mit für fürs bei beim bi bim nach vor von vom vo zum zur aus us um at for from
        into on with of""",
    "s": "ich i mir mich mi mer wir we me ihr du",
    "v": """ist sind isch bin war wäre wär sein habe hab han ha hat het hätte will wett wott möchte möcht würde würd
        kann kannst könnt können cha chan chasch chönd muss mues soll darf gehe geh geht gah ga gaht goht gang gibt
        git finde find bleibe bleib bleiben blibe fahre mache macht nehme lässt lasse is are was have has want wanna
        would can go goes give stay""",
}
_ROLES = {folded(word): role for role, words in reversed(_WORDS.items()) for word in words.split()}
# Compounds that end in these say the same: `todlangweilig`, `Geldverschwendung`.
_DISLIKE_ENDINGS = ("langweilig", "langwilig", "langwiilig", "uninteressant", "nervig", "verschwendung", "boring")

# Idioms of dislike. What is matched becomes a `D`.
_DISLIKES = re.compile(r"(?:(?<=[sv])|(?<=[sv].)|(?<=[sv]..))a|b(?=P)|(?<=e)x|(?<=eI)A|(?<=e\.)A")
# Negations that reject nothing. What is matched loses its role.
_IDIOMS = re.compile(
    r"""N(?=u)                                # nicht nur
    | (?<=[yo])N                              # noch nie, which is a wish
    | (?<=q)N | (?<=qs)N | [NKo](?=q)         # weiss nicht, keine Ahnung
    | Z(?=[^c]*[UA]) | (?<=Uc[v.])Z | Z(?=L)  # nichts geht über, nichts als, nothing like
    | (?<=mLs)N                               # mehr brauche ich nicht
    | o(?![cL]|$) | (?<=[.cP])o(?=.)          # the Swiss `no`
    """,
    re.VERBOSE,
)
_HAS_VERB = re.compile(f"[vL{NEGATORS}]")
# Where a clause starts without a comma: at a conjunction, at `nur` or `lieber` after a noun, at `ich` before a verb.
_STARTS = re.compile(r"[Bdx]|(?<=c)[uR](?![^c]*(?:[NZ]|$))|(?<=[cNZD])s(?=[vLD].)|(?<=[^c])&(?=[KW])|&(?=[NZ])")
# The same, at the end of the match: after a negation with its noun, and between liking and dislike.
_ENDS = re.compile(r"[KWD][^c]*c+(?=sc)|Kc+(?=s[^NZ]*c)|L[^c]?c+(?=Dc)|D[^c]?c+(?=Lc)|Wc+(?=&v)")
_ANY_NEGATION = re.compile(f"[{NEGATORS}R]")
_WORDS_OF_NEGATION = re.compile(f"[{NEGATORS}R]|(?<=[NZK])[IC]")  # These say nothing about a milieu themselves.
_CANCELLING = re.compile(r"[NZKo].*(?:[WDICb]|R.*A)|[WDI].*[NZK]|W.*D|D.*W|Z.*R$")
_CLAUSE_NEGATOR, _PHRASE_NEGATOR = re.compile("[NZ]"), re.compile("[KWo]|(?<=R)[^A]*A")  # lieber … als
_WITHOUT_VERB = re.compile(r"[c.&P]*c[c.&P]*N[.P]*c[c.&P]*")  # Only what follows is meant: `Museum nicht Party`.
_NO_LIKING = re.compile(r"[.c]?L|[^c]*$")  # After `keine`: `Lust auf`, or nothing at all.
_NOUN_PHRASE = re.compile(r"[^c]*(?:c[cL.&yz]*)?")
_BARE = re.compile(r"[c.&]*c[c.&]*")


def role_of(key: str) -> str | None:
    """The role of a folded word, if it has one in negation."""
    return _ROLES.get(key) or ("D" if key.endswith(_DISLIKE_ENDINGS) else None)


def is_negator(key: str) -> bool:
    return (role_of(key) or CONTENT) in NEGATORS


@lru_cache(maxsize=2**14)
def rejected_spans(roles: str, pauses: bytes) -> tuple[tuple[int, int], ...]:
    """The ranges of words that count for nothing, from each word's role and the `Pause` before it."""
    roles = _DISLIKES.sub("D", roles)
    bounds = list(_clause_bounds(roles, pauses))
    clauses = [roles[start:end] for start, end in pairwise(bounds)]
    before = [*(pauses[start] for start in bounds[:-1]), Pause.LINE]
    scopes = [_scopes(clause) for clause in clauses]
    spans = [found.span() for found in _WORDS_OF_NEGATION.finditer(roles)]
    for number, clause in enumerate(clauses):
        for start, end in scopes[number]:
            first, last = _reach(clauses, before, number) if end - start == len(clause) else (number, number)
            if last > number and scopes[number + 1]:  # Ich hasse es, wenn ich nicht skaten kann.
                scopes[number + 1] = []
            else:
                spans.append((bounds[first] + start, bounds[last + 1] - len(clause) + end))
    return tuple(spans)


def _clause_bounds(roles: str, pauses: bytes) -> Iterator[int]:
    marked = {0, len(roles), *(place for place, pause in enumerate(pauses) if pause)}
    marked.update(found.start() for found in _STARTS.finditer(roles))
    marked.update(found.end() for found in _ENDS.finditer(roles))
    for start, end in pairwise(sorted(marked)):
        yield start
        # `und` joins clauses only if there is a verb on both sides. Otherwise it joins the things of a list.
        place = start
        while (place := roles.find("&", place + 1, end)) > 0:
            if _HAS_VERB.search(roles, start, place) and _HAS_VERB.search(roles, place, end):
                yield (start := place)
    yield len(roles)


def _scopes(clause: str) -> list[tuple[int, int]]:
    """What a clause rejects of its own words."""
    if not _ANY_NEGATION.search(clause):
        return []
    clause = _IDIOMS.sub(FUNCTION_WORD, clause)
    if _CANCELLING.search(clause):
        return []
    if "D" in clause:
        return [(0, len(clause))]
    if found := _CLAUSE_NEGATOR.search(clause):
        return [(found.start() if _WITHOUT_VERB.fullmatch(clause) else 0, len(clause))]
    scopes = []
    for found in _PHRASE_NEGATOR.finditer(clause):
        phrase = _NOUN_PHRASE.match(clause, found.end())
        assert phrase is not None
        if found[0] in "Ko" and _NO_LIKING.match(clause, found.end()):
            return [(0, len(clause))]
        scopes.append((found.end() - 1, phrase.end()))
    return scopes


def _reach(clauses: list[str], before: list[int], number: int) -> tuple[int, int]:
    """The first and last clause that a wholly negated one rejects. `before` has the pause before each clause."""
    clause, first, last = clauses[number], number, number

    def is_item(other: int, pause: int) -> bool:
        return 0 <= other < len(clauses) and pause == Pause.COMMA and _BARE.fullmatch(clauses[other]) is not None

    if CONTENT not in clause:
        following = clauses[number + 1] if before[number + 1] <= Pause.COLON else ""
        if following and (before[number + 1] == Pause.COLON or following[0] == "d" or "z" in following):
            last += 1  # Was ich nicht mag: Party. Ich hasse es, zu feiern.
        elif number and (before[number] == Pause.QUESTION or not _HAS_VERB.search(clauses[number - 1])):
            first -= 1  # Party? Nein danke.
    if any(role in clause for role in "vLD"):  # The other things of a list: Ich hasse Disco, Clubs und Bars.
        while clauses[last].endswith(CONTENT) and is_item(last + 1, before[last + 1]):
            last += 1
    while clauses[first].startswith("c&" if first == number else CONTENT) and is_item(first - 1, before[first]):
        first -= 1
    return first, last

"""Which words of a text its writer rejects, in German, Swiss German and English.

Each word has a role, written as one character, so that a text becomes a short string and the rules are regular
expressions: `Ich hasse Disco und Clubs` is `sDc&c`. The text is cut into clauses. In each, a negation reaches over
the noun phrase after it (`keine Party`) or over the whole clause (`Party mag ich nicht`), and two negations cancel
(`nie ohne mein Snowboard`).
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from textsim.kernels.arrays import Flags, Indices, distinct
from textsim.text.words import Pause, folded


def _table_of(roles: str) -> Flags:
    """For the code of each role, whether it is one of these."""
    return np.isin(np.arange(128), list(roles.encode()))


CONTENT, FUNCTION_WORD = "c", "."
NEGATORS = "NZKWDo"
IS_NEGATOR = _table_of(NEGATORS)
_IS_TRIGGER = _table_of(f"{NEGATORS}Raghnpbe")  # Without one of these, nothing is rejected.
_SAYS_NOTHING = _table_of(f"{NEGATORS}RICb")  # In a negation, these name no milieu.
_NEW_TEXT = max(Pause) + 1

_WORDS = {
    # Negates a clause.
    "N": """unvorstellbar undenkbar unthinkable nicht nich nie niemals nimmer nimmermehr nöd nid ned nit nöt niä
        nümme nüme nümm nüm weder keinesfalls keineswegs not never neither dont doesnt didnt isnt arent wasnt
        wouldnt wont cant cannot couldnt aint""",
    "Z": "nirgends nirgendwo niene nowhere nichts nix nüt nüüt nünt nüd nothing",
    # Negates a noun phrase. `no` is also Swiss for `noch`.
    "K": """niemand niemer niemert nobody kein keine keinen keinem keiner keines keins keinerlei kei keis kais ke
        kes keni kener null""",
    "o": "no",
    "W": """ohne ohni ausser usser ussert ausgenommen usgno statt anstatt anstelle weniger without except instead
        skip less""",
    # Dislike.
    "D": """flop verleidet verleidt verkehrt schade abneigung abturn abtörner lächerlich affig protzig veraltet
        trostlos verhasst desinteresse abschaffen meidi ablehnen overhyped detested ridiculous cringey tedious
        unappealing hass hasse hassen hasst hassi gehasst verabscheue verabscheuen verachte meide meiden vermeide
        vermeiden verzichte verzichten verzicht vergiss vergesst nervt nerved nervet nervts langweilt langweilen
        langwiilt öde öd ödet öden fad lahm doof blöd blöde dumm dämlich ätzend schrecklich furchtbar fürchterlich
        grässlich grauenhaft grauenvoll grausam schlimm schlimmste schlimmsten schlimmscht schlimmschte schlecht
        schlächt mies scheisse scheiss schiisst schisst schiist schissed schiissed aschiss kacke kack mist seich
        quatsch blödsinn schwachsinn unsinn ekelhaft eklig ekelt widerlich widert widern gruusig grusig gruuset
        gruset graut uncool unnötig sinnlos nutzlos unwichtig unsympathisch unerträglich unattraktiv überflüssig
        überbewertet überschätzt peinlich cringe lame wack whack albtraum alptraum graus gräuel greuel folter
        wurscht schnuppe schnurz kotzt kotzen chotze chotzt ankotzen stinkt zuwider abgeneigt allergisch verschont
        verschone verschon pfeif ungern ungärn ungerne mühsam stresst spiessig bünzlig würg igitt bäh wäh pfui gähn
        nein nei nee nö nope abgewöhnt hate hates hated dislike despise detest loathe avoid sucks suck bore bores
        bored annoying annoys awful terrible horrible overrated worst pointless useless stupid dumb dull sick yuck
        ew eww ugh nightmare waste 👎 🚫 ❌ 🤮 🤢 🥱 😴 🙄""",
    # With a negation, these make it praise: `nicht genug`, `nichts Schöneres`, `nicht verpassen`, `wer mag nicht`.
    "I": """übel verpasst verpassi versäumt ausgelassen bereut ausschlagen absagen ablegen aufhöre loslassen ändern
        hergäh aufgebe missi vermissen entbehren trennen abbringen zweimal such regret refuse trading quit fehlen
        fehle fähle fehlt verpassen verpasse verpass versäumen versäume aufhören ufhöre aufgeben ufgäh erwarten
        erwarte abwarten missen misse vergessen vergesse widerstehen widerstah müde gegen gäge dagegen sonst susch
        sust suscht anderes anders anderem toppt toppen schlägt übertrifft ersetzt ersetzen tauschen eintauschen
        tusche warum wieso wer verlassen verlasse verlah auslassen auslasse weglassen hergeben her entgehen abhalten
        aufhalten hält hindert stoppen stoppt bremsen bremst wegzudenken wegdenken schaden schadet bereuen bereue
        früh alt miss stop stops wait resist forget beats beat else why who tired leave trade compares wrong mind
        bad falsch satt""",
    # Comparatives, which also turn a negation into praise.
    "C": """schönere bessere geilere grössere besseres bessers schöneres schöners geileres geilers grösseres
        grössers cooleres coolers tolleres wichtigeres wichtiger schöner geiler cooler glücklicher greater nicer
        happier""",
    # Liking, which a negation turns into dislike: `keine Lust auf`, `nicht mein Ding`.
    "L": """mänsch sau schwein braucht bruucht gemocht begeistert begeistern anfangen afange ausstehen leiden
        verputzen liegt zusagen care cares stand fond keen mag mögen liebe lieb gern gerne gärn lust luscht bock fan
        interesse interessiert interessieren intressiert interessiere ding sache sach thema fall preis spass freude
        freud brauche bruuch bruuche bruch bruche brauch gefällt gefallen gfallt reizt reizen nerv geduld bedarf
        chance option pferde ross typ mensch freund wert umständen like love enjoy need thing interest interested
        way thanks desire""",
    "R": "lieber liaber liäber eher besser bevorzuge rather prefer better",
    "A": "als than",
    "w": "wie",
    # With `nichts`, these reject what follows: `nichts Schlimmeres als`.
    "E": "schlimmeres schlimmers schlimmer langweiligeres langweiliger langwiligers öderes nerviger blöderes worse",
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
    # Parts of idioms of dislike: `kann mir gestohlen bleiben`, `geht mir auf den Keks`, `ist mir egal`, `genug von`.
    "k": "kann kannst könnt können cha chan chasch chönd can",
    "a": "gestohlen gstole gstohle behalten bhalte vergässe knicken ersparen jagen",
    "g": "nerve nerven geist keks sack senkel nerves",
    "h": "egal",
    "p": "horror hölle qual strafe katastrophe müll letzte letschte letscht trash anstrengend",  # After `ist`.
    "n": "nase schnauze",
    "f": "voll",
    "b": "genug gnueg enough",
    "e": "alles anything everything",
    "P": """an am auf uf im in ins mit für fürs bei beim bi bim nach vor von vom vo zum zur aus us um at for from
        into on with of""",
    "s": "ich i mir mich mi mer wir we me ihr du",
    "v": """ist sind isch bin war wäre wär sein habe hab han ha hat het hätte will wett wott möchte möcht würde würd
        muss mues soll darf gehe geh geht gah ga gaht goht gang gibt git finde find bleibe bleib bleiben blibe fahre
        mache macht nehme lässt lasse is are was have has want wanna would go goes give stay""",
}
_ROLES = {folded(word): role for role, words in reversed(_WORDS.items()) for word in words.split()}
# Before a noun, a word of dislike rejects that noun alone: `das öde Dorf`.
_ADJECTIVES = "langweilig öd doof nervig ätzend sinnlos unnötig spiessig verstaubt überbewertet lahm"
_ROLES |= {folded(word + ending): "W" for word in _ADJECTIVES.split() for ending in ("en", "er", "es", "em")}
_ROLES |= {folded(word + "e"): "W" for word in _ADJECTIVES.split() if word != "öd"}
# Compounds that end in these say the same: `todlangweilig`, `Geldverschwendung`.
_DISLIKE_ENDINGS = ("langweilig", "langwilig", "langwiilig", "uninteressant", "nervig", "verschwendung", "boring")

# Idioms of dislike. The last word of each becomes a `D`.
_DISLIKES = re.compile(r"(?:k[s.]{0,3}a|[sv]P[.P]?g|[sv].{0,3}h(?!.*c)|cv[.sfmz]{0,3}p(?=$|Ps)|nf|[sv]\.?b(?=P))")
_ANYTHING_BUT = re.compile(r"(?<=e)x|(?<=e[I.])A")  # What is matched becomes an `N`.
# Negations that reject nothing. What is matched loses its role.
_IDIOMS = re.compile(
    r"""N(?=u)                                # nicht nur
    | (?<=[yo])N(?!.*[LI])                    # noch nie, which is a wish
    | (?<=q)N | (?<=qs)N | [NKo](?=q)         # weiss nicht, keine Ahnung
    | Z(?=[^c]*U) | (?<=Uc[v.])Z | Z(?=Lc)    # nichts geht über, nothing like
    | D(?=L(?!c))                             # schrecklich gern
    | (?<=mLs)N                               # mehr brauche ich nicht
    | o(?![cL]|$) | (?<=[.cP])o(?=.)          # the Swiss `no`
    """,
    re.VERBOSE,
)
_HAS_VERB = re.compile(f"[vkL{NEGATORS}]")
# A clause ends without a comma where one of these does.
_CLAUSE_ENDS = re.compile(
    r""".(?=[Bdx]|&\.?[NZ])                    # before a conjunction, or `und nicht`
    | c(?=[uR][^c]*[^NZ]$|[uR][^cNZ]*c)        # before `nur` or `lieber` after a noun
    | [cNZD](?=s[vLD].) | [^c](?=&[KW])        # before `ich` and a verb, or `und keine`
    | [KWD][^cBdx&s]*c+(?=sc) | Kc+(?=s[^NZ]*c) | Wc+(?=&v)   # after a negation with its noun
    | L[^c]?c+(?=Dc) | D[^c]?c+(?=Lc)          # between liking and dislike
    """,
    re.VERBOSE,
)
_OUTSIDE_IDIOMS = str.maketrans("kagnphf", "vcccc..")
_MAY_DISLIKE = re.compile("[aghnpbe]")
_DEPENDS = re.compile("^d|z")  # On the clause before: Ich hasse es, zu feiern.
_JUST_NO = re.compile("[^c]*[NDK][^c]*")
_IS_SENTENCE = re.compile("[vLD]")
_ANY_NEGATION = re.compile(f"[{NEGATORS}R]")
_CANCELLING = re.compile(r"[NZKo].*(?:[WDICb]|[Rm].*A)|[WDI].*[NZK]|W.*D|D.*W|Z.*(?:R$|[Aw])")
_CLAUSE_NEGATOR, _PHRASE_NEGATOR = re.compile("[NZ]"), re.compile("[KWo]|(?<=R)[^A]*A")  # lieber … als
_WITHOUT_VERB = re.compile(r"[c.&P]*c[c.&P]*N[.P]*c[c.&P]*")  # Only what follows is meant: `Museum nicht Party`.
_NO_LIKING = re.compile(r"[.c]?L|[^c]*$")  # After `keine`: `Lust auf`, or nothing at all.
_NOUN_PHRASE = re.compile(r"[^c]*(?:c[cL.&yz]*)?")
_BARE = re.compile(r"[c.&]*c[c.&]*")


def roles_of(keys: Sequence[str]) -> str:
    """The roles of folded words, with `CONTENT` for one that has no other."""
    return "".join([_ROLES.get(key) or ("D" if key.endswith(_DISLIKE_ENDINGS) else CONTENT) for key in keys])


def is_negator(key: str) -> bool:
    return roles_of([key]) in NEGATORS


def rejected(roles: NDArray[np.uint8], pauses: NDArray[np.uint8], offsets: Indices) -> Flags:
    """For each word of a batch of texts whether it counts for nothing, from its role and the `Pause` before it.

    Only the stretches between punctuation that hold a negation are looked at, with their neighbours if need be.
    """
    pauses = np.append(pauses, np.uint8(Pause.LINE))
    pauses[offsets] = _NEW_TEXT
    bounds = np.flatnonzero(pauses)
    suspects = distinct(np.searchsorted(bounds, np.flatnonzero(_IS_TRIGGER[roles]), "right") - 1)
    stretches = _Stretches(roles.tobytes().decode(), bounds.tolist(), pauses[bounds].tobytes())
    in_suspect = np.repeat(np.bincount(suspects, minlength=len(bounds) - 1) > 0, np.diff(bounds))
    found, cancelled = bytearray((_SAYS_NOTHING[roles] & in_suspect).tobytes()), -1
    for number in suspects.tolist():
        first, stretch = stretches.starts[number], stretches[number]
        if "W" in stretch and stretches.is_answered_with_no(number):  # Ein Leben ohne Kunst? Niemals.
            cancelled = number + 1
            continue
        for start, end, clause in _scopes_in(stretch) if number != cancelled else ():
            before = stretches.rejected_before(number, clause) if clause and start == 0 else number
            last = stretches.rejected_after(number, clause) if clause and end == len(stretch) else number
            if last > number and _scopes_in(stretches[number + 1]):  # Ich hasse es, wenn ich nicht skaten kann.
                cancelled = number + 1
            else:
                start = stretches.starts[before] if before < number else first + start
                end = stretches.starts[last + 1] if last > number else first + end
                found[start:end] = b"\1" * (end - start)
    return np.frombuffer(found, np.bool_)


class _Stretches:
    """The roles of a batch of texts, cut at all punctuation. `pauses` has the one before each stretch."""

    def __init__(self, roles: str, starts: list[int], pauses: bytes) -> None:
        self._roles, self.starts, self._pauses = roles, starts, pauses

    def __getitem__(self, number: int) -> str:
        return self._roles[self.starts[number] : self.starts[number + 1]]

    def is_answered_with_no(self, number: int) -> bool:
        return self._pauses[number + 1] < Pause.LINE and _JUST_NO.fullmatch(self[number + 1]) is not None

    def rejected_after(self, number: int, clause: str) -> int:
        """The last stretch that is rejected by a wholly negated clause at the end of stretch `number`."""
        pause, last = self._pauses[number + 1], number
        if CONTENT not in clause and pause <= Pause.COLON:
            last += pause == Pause.COLON or _DEPENDS.search(self[number + 1]) is not None
        if _IS_SENTENCE.search(clause):  # The other things of a list: Ich hasse Disco, Clubs und Bars.
            while (
                self._pauses[last + 1] == Pause.COMMA and self[last][-1] == CONTENT and _BARE.fullmatch(self[last + 1])
            ):
                last += 1
        return last

    def rejected_before(self, number: int, clause: str) -> int:
        """The first stretch that is rejected by a wholly negated clause at the start of stretch `number`."""
        pause, first = self._pauses[number], number
        if CONTENT not in clause and pause != _NEW_TEXT and self.rejected_after(number, clause) == number:
            first -= pause == Pause.QUESTION or not _HAS_VERB.search(self[number - 1])  # Party? Nein danke.
        if first < number or clause.startswith("c&"):  # Party, Disco und Clubs mag ich nicht.
            while self._pauses[first] == Pause.COMMA and _BARE.fullmatch(self[first - 1]):
                first -= 1
        return first


@lru_cache(maxsize=2**15)
def _scopes_in(stretch: str) -> tuple[tuple[int, int, str], ...]:
    """The ranges that a stretch rejects of its own words, each with its roles if it is a whole clause."""
    if _MAY_DISLIKE.search(stretch):
        stretch = _ANYTHING_BUT.sub("N", _DISLIKES.sub(lambda found: found[0][:-1] + "D", stretch))
    stretch = stretch.translate(_OUTSIDE_IDIOMS)
    bounds = _clause_bounds(stretch)
    found: list[tuple[int, int, str]] = []
    for number, (first, end) in enumerate(pairwise(bounds)):
        clause = stretch[first:end]
        for start, stop in _scopes(clause):
            if CONTENT not in clause and stretch[end : end + 1] == "d":  # Ich will nicht dass …
                stop = bounds[number + 2] - first
            found.append((first + start, first + stop, clause if stop - start == len(clause) else ""))
    return tuple(found)


def _clause_bounds(stretch: str) -> list[int]:
    marked = {0, len(stretch), *(found.end() for found in _CLAUSE_ENDS.finditer(stretch))}
    if "&" in stretch:  # `und` joins clauses only if there is a verb on both sides. Otherwise it makes a list.
        for start, end in pairwise(sorted(marked)):
            place = start
            while (place := stretch.find("&", place + 1, end)) > 0:
                if _HAS_VERB.search(stretch, start, place) and _HAS_VERB.search(stretch, place, end):
                    marked.add(start := place)
    return sorted(marked)


def _scopes(clause: str) -> list[tuple[int, int]]:
    """What a clause rejects of its own words."""
    if not _ANY_NEGATION.search(clause):
        return []
    clause = _IDIOMS.sub(FUNCTION_WORD, clause)
    if "E" not in clause and _CANCELLING.search(clause):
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

"""Word lists of antonyms, antonymous affixes and negation cues.

Each line of an antonym list is a group of mutually exclusive values, separated by `|`. The words of one value are
near-synonyms.
"""

from functools import cache

import polars as pl

from ontogauge.text.canonicalization import lemmatize_tokens

_WORD_GROUPS = """
increased increase elevated elevation raised high higher excess | decreased decrease reduced reduction diminished low
large big enlarged larger | small little smaller
long elongated longer | short shortened shorter
wide broad widened | narrow narrowed
thick thickened thickening | thin thinning
deep | superficial shallow
heavy | light lightweight
hard | soft
strong | weak
fast rapid quick accelerated | slow delayed
hot heat warm | cold cool
wet moist | dry
maximum maximal max | minimum minimal min | mean average
major greater | minor lesser
mild | moderate | severe
acute | chronic
benign | malignant
early | late
primary | secondary | tertiary
before | after
start begin beginning | end finish
old | new | young
male man | female woman
father paternal | mother maternal
buy buyer purchase | sell seller sale
send sender | receive receiver recipient
read | write
gain profit | loss
asset | liability
credit | debit
public | private
open opened opening | closed close closing closure
true | false
accept accepted acceptance | reject rejected rejection
success successful | failure failed
present presence | absent absence
complete total full | partial
single | double dual | triple
simple | complex compound
natural | artificial synthetic
congenital | acquired
dominant | recessive
activation activator stimulation | inhibition inhibitor suppression
solid | liquid | gas gaseous
left | right
upper superior top | lower inferior bottom | middle
up upward | down downward
above over | below under
anterior front | posterior back rear
forward | backward reverse
dorsal | ventral
proximal | distal
medial | lateral
central | peripheral
internal inner interior inside | external outer exterior outside
horizontal | vertical
north northern | south southern | east eastern | west western
spring | summer | autumn | winter
day daytime diurnal | night nighttime nocturnal
hourly | daily | weekly | monthly | quarterly | annual yearly
black | white | gray | red | green | blue | yellow | brown
cis | trans
ortho | meta | para
"""
# Affixes are mutually exclusive only when they are attached to the same stem.
_PREFIX_GROUPS = """
hyper over super supra | hypo under sub infra | normo eu iso
macro mega megalo | micro | milli | centi | deci | kilo | giga | tera | nano | pico
pre ante | post | peri
intra endo | extra exo ecto epi | inter | meso
in im en | ex e out de dis
ad | ab
af | ef
as | des
up | down
on | off
fore | mid | hind
pro | anti retro
brady | tachy
homo | hetero
uni mono | bi di | tri | tetra quadri | penta | hexa | poly multi | oligo | hemi semi
dextro | levo
"""
_SUFFIX_GROUPS = """
ful ed | less
ed | eless
er or | ee
philic phile philia | phobic phobe phobia | penia
itis | osis | oma
ectomy | otomy | ostomy | oscopy | oplasty
ate | ite | ide
ane | ene | yne | anol | anal | anone
ose | ase
"""

# Each negates the next token; in several languages.
NEGATORS = (
    *("non", "not", "never", "un", "anti"),
    *("nicht", "kein", "keine", "niet", "geen", "pas", "nao", "не", "非", "无", "不"),
)
# Each negates all tokens up to the end of the text, or to one of `SCOPE_TERMINATORS`.
CLAUSE_NEGATORS = (
    *("no", "without", "deny", "denied", "excluding", "except"),
    *("ohne", "zonder", "san", "sin", "sem", "senza", "без"),
)
SCOPE_TERMINATORS = ("with", "but", "due", "in")
# A name with one of these negates the same name without it.
ABSENCE_WORDS = ("absent", "absence", "lack", "lacking", "missing", "devoid")
# These can paraphrase a negation: impaired tolerance, intolerance.
DEFICIENCY_WORDS = (
    *ABSENCE_WORDS,
    *("loss", "free", "negative", "deficient", "deficiency", "deficit", "defect", "defective", "failure", "poor"),
    *("impaired", "impairment", "abnormal", "decreased", "reduced", "diminished", "low", "limited", "removal"),
    *("abnormality", "disorder", "disturbance", "difficulty", "agenesis", "aplasia"),
)
# Tokens with a negating affix. The one capture group that matches is the stem; a token can match both patterns.
PRIVATIVE_PATTERNS = (
    r"^(?:(?:anti|dis|un|in|de|ab)(.{4,})|im([bmp].{3,})|il(l.{3,})|ir(r.{3,})|an([aeiouh].{3,})|(.{3,})less)$",
    r"^a([^aeiou].{3,})$",
)
# Tokens whose prefix is not a negation.
PRIVATIVE_EXCEPTIONS = (
    "inflammable",
    "inheritable",
    "inhabitable",
    "invaluable",
    "inborn",
    "another",
    "asleep",
    "awake",
)


@cache
def get_antonym_words() -> pl.DataFrame:
    """Return one row per antonym, with the columns `group`, `value` and `token` (lemmatized)."""
    return _parse_groups(_WORD_GROUPS).with_columns(token=lemmatize_tokens(pl.col("token"))).unique(maintain_order=True)


@cache
def get_antonym_affixes() -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the tables of prefixes and of suffixes, with the columns of `get_antonym_words`."""
    return _parse_groups(_PREFIX_GROUPS), _parse_groups(_SUFFIX_GROUPS)


def _parse_groups(group_lines: str) -> pl.DataFrame:
    """Parse one group per line. A group is identified by its line, and a value by its first word."""
    rows = [
        (line, synonyms.split()[0], word)
        for line in group_lines.strip().splitlines()
        for synonyms in line.split("|")
        for word in synonyms.split()
    ]
    return pl.DataFrame(rows, schema=["group", "value", "token"], orient="row")

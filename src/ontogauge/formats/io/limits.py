"""Input limits that no real ontology exceeds. libxml2 enforces its own limit on entity expansion."""

MAX_INPUT_BYTES = 8 << 30
# A compressed file may expand to the larger of this size and `MAX_EXPANSION_RATIO` times its own size.
EXPANSION_ALLOWANCE_BYTES = 64 << 20
MAX_EXPANSION_RATIO = 300
MAX_TEXT_BYTES = 10_000_000  # Per literal or line.
MAX_XML_DEPTH = 2048
# The JSON and Manchester parsers are recursive; deeper nesting would overflow the stack.
MAX_BRACKET_DEPTH = 200
MAX_EXPRESSION_DEPTH = 100
MAX_CHAINED_RESTRICTIONS = 10

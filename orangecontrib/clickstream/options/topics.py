"""The topics under which the options that several commands share are listed."""

OUTCOME = "What to explain"
ATTRIBUTES = "What to explain it by"
DISCOVERY = "Finding rules"
READING = "Reading the input"
CLEANING = "Choosing and cleaning rows"
VISITS = "Visitors and visits"
CLICKS = "Matching a click log"
CONTEXT = "Adding context"
IN_ORDER = (OUTCOME, ATTRIBUTES, DISCOVERY, READING, CLEANING, VISITS, CLICKS, CONTEXT)

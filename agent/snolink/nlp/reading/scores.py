"""What the reader's scores mean. It gives them for each word piece; a candidate's are the mean over its pieces."""

from snolink.nlp.reading.context import Assertion

ASSERTIONS = tuple(Assertion)
"""The first scores are the logits of these."""
FINDING = len(ASSERTIONS)
"""The log odds that the candidate is a finding at all."""
DIAGNOSIS = FINDING + 1
"""The log odds that its role is `diagnosis`."""
CONCEPT = DIAGNOSIS + 1
"""Read from the pieces of its gloss: the log odds that the concept named there is true of the words."""
SCORES = CONCEPT + 1

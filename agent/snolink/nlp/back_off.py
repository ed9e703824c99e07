"""Back-off: says as much of a mention as is sure enough, and no more."""

from collections.abc import Sequence
from typing import NamedTuple

from snolink.nlp.mention import Step
from snolink.nlp.reading.context import Assertion, Context

SURELY_CURRENT = 0.9
"""`active` needs this, whatever the threshold. In held-out notes, one in five of those under it is over."""


class Published(NamedTuple):
    step: Step
    status_is_sure: bool


def back_off(steps: Sequence[Step], context: Context, min_confidence: float) -> Published | None:
    """The deepest step at which the whole statement reaches `min_confidence`, and whether its status does too."""
    # A denial never widens: "no gastric hemorrhage" refutes no ancestor.
    deepest_first = steps[-1:] if context.assertion is Assertion.ABSENT else steps[::-1]
    may_be_over = context.assertion is Assertion.PRESENT and context.status_probability < SURELY_CURRENT
    for step in deepest_first:
        if step.publishable and step.confidence * context.statement_probability >= min_confidence:
            status_is_sure = not may_be_over and step.confidence * context.status_probability >= min_confidence
            return Published(step, status_is_sure)
    return None

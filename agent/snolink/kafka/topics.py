"""What the cluster says about a topic."""

from dataclasses import dataclass

from snolink.errors import SetupError

_ACL_NAMES = {"READ": "Read", "WRITE": "Write", "DESCRIBE_CONFIGS": "DescribeConfigs"}


class MissingTopic(SetupError):
    """At a start it is most likely misspelt. Later, it may be about to be made again."""


class TopicRefused(SetupError):
    """The cluster will not create a topic as it was asked to. The message is Kafka's name for the cause."""


@dataclass(frozen=True, slots=True)
class Topic:
    name: str
    id: str | None
    """Differs once a topic has been deleted and made again. Brokers before Kafka 2.8 have none."""
    partitions: int
    replicas: int
    allowed: frozenset[str] | None
    """The operations that the ACLs allow us, if the broker tells."""

    def allows(self, operation: str) -> bool:
        return self.allowed is None or operation in self.allowed

    def require(self, *operations: str) -> None:
        if missing := [each for each in operations if not self.allows(each)]:
            names = " and ".join(_ACL_NAMES[each] for each in missing)
            raise SetupError(f"this Kafka user lacks {names} on the topic {self.name}: grant it")


@dataclass(frozen=True, slots=True)
class Storage:
    max_bytes: int
    cleanup: frozenset[str]
    """`delete`, `compact` or both."""

"""A model repository as the source of a terminology: the bundled one, or one that a site built."""

from dataclasses import dataclass
from pathlib import Path

from snolink.inference.repository import TABLES, Repository, open_repository
from snolink.terminology.tables import Terminology, read_terminology
from snolink_training.paper.data.vocabulary import Vocabulary, repository_vocabulary


@dataclass(frozen=True)
class SiteModel:
    repository: Repository
    terminology: Terminology
    vocabulary: Vocabulary


def open_site(model_repo: Path | None) -> SiteModel:
    repository = open_repository(model_repo)
    terminology = read_terminology(repository.path / TABLES)
    return SiteModel(repository, terminology, repository_vocabulary(terminology))

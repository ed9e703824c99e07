"""How much training a build does."""

from dataclasses import dataclass
from urllib.parse import quote


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    encoder_steps: int = 2000
    tagger_steps: int = 5000
    bootstrap: bool = True
    """Train the tagger on raw notes as well, which a first linker labels."""
    reader_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    reader_layers: int = 4
    reader_steps: int = 4100

    @property
    def reader_key(self) -> str:
        """A folder's name. A checkpoint serves any number of steps, and whatever labels there are by then."""
        return f"{quote(self.reader_encoder, safe='')}-{self.reader_layers}-{self.seed}"

"""Two small networks, trained on generated series alone, that ship with the package."""

from foretell.models.pretrained.model import Pretrained

__all__ = ["Pretrained"]

"""A small network, trained on generated series alone, that ships with the package."""

from foretell.models.pretrained.model import Pretrained

__all__ = ["Pretrained"]

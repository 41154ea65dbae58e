"""The saved-model format: one zip of a JSON manifest and safetensors. See docs/saved-model-format.md."""

from foretell.store.container import VERSION, opened, write

__all__ = ["VERSION", "opened", "write"]

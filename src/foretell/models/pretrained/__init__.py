"""Two small networks, trained on generated series alone, that ship with the package.

The long one forecasts series at steps under a day that have five cycles or more. For days, weeks and long undated
seasons with as many, `blend` mixes both. The short one takes the rest: months, quarters, years, and anything shorter or
without a season. The short one reads the last 1,024 steps, or four seasons if that is more, and the long one 63 cycles.
Each sees one series at a time, and knows the seasons' lengths but not the date, so it cannot learn a holiday that
moves. pretrain/README.md says how the weights are made.
"""

from foretell.models.pretrained.model import Pretrained

__all__ = ["Pretrained"]

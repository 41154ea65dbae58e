"""Series that run ahead of others, as orders do of deliveries, or a river upstream of the same river downstream.

A surprise is what a series' own past did not foretell of its next change. Where one series' surprises come again in
another some steps later, those already seen say how the other will depart from its own forecast. Sharing a trend, a
season or the same day's luck says nothing of the kind, and is ignored.
"""

"""Combine the models of the competition in the current folder. Copy this file and edit it."""

import oofkit

comp = oofkit.load()
print(comp.list())

# The method may also be "hill", "greedy", "linear", "mean", "rank" or a scikit-learn estimator.
# For a second level that is all your own, comp.matrices() gives its two tables.
print(comp.combine(method="auto", name="ensemble"))

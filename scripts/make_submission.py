"""Write submission.csv for the competition in the current folder. Copy this file and edit it."""

import oofkit

comp = oofkit.load()

# Any name from `oofkit list` will do. None stands for the latest ensemble.
print(comp.submission(None, "submission.csv"))

"""Train a support vector machine on the competition in the current folder. Copy and edit.

An exact SVM is slow beyond some 20,000 rows. `oofkit train svm` takes larger tables.
"""

from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import oofkit
from oofkit.features.dates import DateParts
from oofkit.features.dense import Scaled

comp = oofkit.load()

if comp.folds.task.is_classification:
    # Its margins are stored as they are, and the combiner turns them into probabilities.
    model, transform = SVC(C=1.0), None
else:
    # C and epsilon are in the target's units, so it is scaled for the fit and scaled back after.
    model, transform = SVR(C=1.0), StandardScaler()

print(comp.train("svm", make_pipeline(DateParts(), Scaled(), model), target_transform=transform))

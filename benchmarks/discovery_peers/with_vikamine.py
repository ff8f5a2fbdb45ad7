"""VIKAMINE's BSD, without the time it takes to convert the table. Its own WRAcc fails on a binary target."""

import pandas as pd
from job import JOB, best_time, report
from sd4py import sd4py

frame = pd.read_csv(JOB["path"], keep_default_na=False).drop(columns="trials")
target = frame.pop("positives") > 0
ontology = sd4py.PyOntology(frame.astype(str).assign(target=target))
options = {"method": "bsd", "qf": "ps", "k": JOB["top"], "max_selectors": JOB["depth"]}
seconds, found = best_time(lambda: sd4py.discover_subgroups(ontology, "target", **options))
report(seconds, [subgroup.quality / len(frame) for subgroup in found.subgroups])

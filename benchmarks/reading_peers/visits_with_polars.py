"""Cuts a combined log into visits, and counts those that reach a goal, or each of several steps, by landing section.

python visits_with_polars.py LOG PATH_PREFIX ...

It drops bots and assets by a short pattern each. There are no devices, referrers, rules or audit.
"""

import sys

import polars as pl

steps = sys.argv[2:]
names = ["client", "ident", "user", "time", "zone", "request", "status", "bytes", "referrer", "agent"]
log = pl.scan_csv(sys.argv[1], separator=" ", has_header=False, new_columns=names, infer_schema=False)
request, time, visitor = pl.col("request"), pl.col("time"), pl.col("visitor")
views = (
    log.filter(~pl.col("agent").str.contains("bot|curl") & ~request.str.contains(r"\.(png|css|js) "))
    .select(
        *(request.str.starts_with(f"GET {step}").alias(step) for step in steps),
        visitor=pl.struct("client", "agent").hash(),
        time=time.str.to_datetime("[%d/%b/%Y:%H:%M:%S"),
        section=request.str.extract(r" /([^/? ]*)").cast(pl.Categorical),
    )
    .collect(engine="streaming")
    .sort("visitor", "time")
)
starts = (visitor != visitor.shift()) | (time.diff() > pl.duration(minutes=30))
views = views.with_columns(visit=starts.fill_null(True).cum_sum().set_sorted())
visits = views.group_by("visit").agg(pl.col("section").first(), since=time.first())
for step in steps:
    hits = views.filter(step).join(visits, on="visit").filter(time >= pl.col("since"))
    reached = hits.group_by("visit").agg(reached=time.min())
    visits = visits.join(reached, on="visit", how="left")
    if len(steps) == 1:  # A visit that lands on the goal is no trial.
        visits = visits.filter(pl.col("reached").ne_missing(pl.col("since")))
        print(len(visits), end=" ")
    print(visits.group_by("section").agg(pl.col("reached").count())["reached"].sum(), end=" ")
    visits = visits.select("visit", "section", since="reached").drop_nulls("since")

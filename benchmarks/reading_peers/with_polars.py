"""Parses a combined log and groups it by section, hour and day. No user agents, bots or audit."""

import sys

import polars as pl

names = ["client", "ident", "user", "time", "zone", "request", "status", "bytes", "referrer", "agent"]
log = pl.scan_csv(sys.argv[1], separator=" ", has_header=False, new_columns=names, infer_schema=False)
time = pl.col("time").str.to_datetime("[%d/%b/%Y:%H:%M:%S")
section = pl.col("request").str.extract(r" /([^/? ]*)")
groups = log.group_by(section, time.dt.hour().alias("hour"), time.dt.weekday().alias("weekday"))
counts = groups.agg(pl.len(), (pl.col("status") == "404").sum()).collect(engine="streaming")
print(counts["len"].sum(), counts["status"].sum())

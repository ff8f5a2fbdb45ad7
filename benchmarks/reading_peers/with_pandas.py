"""Parses a combined log and groups it by section, hour and day. No user agents, bots or audit."""

import sys

import pandas as pd

log = pd.read_csv(sys.argv[1], sep=" ", header=None, usecols=[0, 3, 5, 6, 8, 9], on_bad_lines="skip")
log.columns = ["client", "time", "request", "status", "referrer", "agent"]
# Cutting the text to the hour first lets pandas parse each hour once.
hour = pd.to_datetime(log["time"].str[1:15].astype("category"), format="%d/%b/%Y:%H").astype("datetime64[s]")
section = log["request"].str.extract(r" /([^/? ]*)", expand=False)
groups = (log["status"] == 404).groupby([section, hour.dt.hour, hour.dt.day_of_week]).agg(["size", "sum"])
print(*groups.sum())

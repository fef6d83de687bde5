"""Training that matches serving, for Newark's flight delays: python examples/flights.py [FIT.parquet]

In production a fit is made each midnight, and serves all of that day's flights. Training should see the same.
"""

import sys

import pandas as pd
from nyc import load_flights
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

import sqlte

SPEC = {
    "target": "late",
    "features": ["carrier", "hour"],
    "label_time": "landed",  # nobody knows a flight's delay before then
    "window": ["6h", "7d"],
    "m": 20,
    "prior_mean": 0.2,  # also serves a window in which no flight landed
}

flights = load_flights("dep_delay", "air_time").query("origin == 'EWR'").reset_index(drop=True)
flights["late"] = flights["arr_delay"] > 15
flights["landed"] = flights["departure"] + pd.to_timedelta(flights["dep_delay"] + flights["air_time"], unit="min")
flights["day"] = flights["departure"].dt.normalize()

# With `time: departure` a flight sees the landings of its own day. With `time: day` it sees what was known at midnight.
encoded = {time: sqlte.encode(flights, SPEC, time=time).filter(regex="^te_") for time in ("departure", "day")}

print("The largest difference between a nightly fit and the training rows of its day:\n")
print(f"{'':<18}{'time: departure':>18}{'time: day':>14}")
path = sys.argv[1] if len(sys.argv) > 1 else "delays.parquet"
for night in ("2013-07-01", "2013-10-08", "2013-12-05"):
    # The job has only the flights that have landed. The service has only its file, and no time or target.
    sqlte.fit(flights[flights["landed"] < night], SPEC, time="day", as_of=night).save(path)
    served = sqlte.load(path).transform(flights.loc[flights["day"] == night, SPEC["features"]], keep=[])
    by_departure, by_day = (abs(rows.loc[served.index] - served).to_numpy().max() for rows in encoded.values())
    print(f"{night:<18}{by_departure:>18.9f}{by_day:>14.9f}")

# So the rows encoded by day are what production serves, whichever rows the model was trained on.
print("\nA model that is trained on January to June, and scored on July to December:\n")
print(f"{'':<18}{'AUC: backtest':>18}{'served':>10}{'log loss: backtest':>22}{'served':>10}")
past, late = flights["month"] <= 6, flights["late"]
for time, rows in encoded.items():
    model = LogisticRegression().fit(rows[past], late[past])
    risks = [model.predict_proba(features[~past])[:, 1] for features in (rows, encoded["day"])]
    auc, loss = ([score(late[~past], risk) for risk in risks] for score in (roc_auc_score, log_loss))
    print(f"{'time: ' + time:<18}{auc[0]:>18.3f}{auc[1]:>10.3f}{loss[0]:>22.3f}{loss[1]:>10.3f}")
print(f"\nThe last fit is in {path}")

"""A first look at sqlte: python examples/demo.py [REPORT.html]"""

import sys

from nyc import load_flights

import sqlte

flights = load_flights().drop(columns="departure")
print(f"{len(flights):,} flights left New York in 2013 and arrived. How late, in minutes?\n")

print('sqlte.suggest(flights, target="arr_delay") finds the columns, pairs and triples that predict it:\n')
spec = sqlte.suggest(flights, target="arr_delay")
print(*(f"  {feature}" for feature in spec["features"]), sep="\n")

print("\nsqlte.encode(flights, spec) adds their mean delays. Five flights, none of which has seen its own:\n")
encoded = sqlte.encode(flights, spec, stats=["mean"], keep=["arr_delay"])
print(encoded.sample(5, random_state=0).round(1).T.to_string(header=False))

print("\nsqlte.report(flights, spec) shows what each gains on held-out rows. R² in sample flatters small groups:\n")
report = sqlte.report(flights, spec)
print(report.table[["groups", "gain", "r2_held_out", "r2_in_sample", "verdict"]].round(3).to_string())

if len(sys.argv) > 1:
    report.save(sys.argv[1])
    print(f"\nThe whole report, with charts, is in {sys.argv[1]}")

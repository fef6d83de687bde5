"""As a library sqlte leaves signals to its caller, and Ctrl-C still stops a query."""

import asyncio
import os
import signal
import subprocess
import sys
import threading

import duckdb

import sqlte

SPEC = {"target": "y", "features": ["c"], "key": "id"}
INTERRUPTED = f"""
import os, signal, threading, time, duckdb, sqlte

signal.signal(signal.SIGINT, signal.default_int_handler)
db = duckdb.connect()
db.execute("CREATE VIEW endless AS SELECT i AS id, i % 7 AS c, i AS y FROM range(100000000000) t(i)")
db.execute("CREATE TABLE few AS FROM endless LIMIT 9")
for job in (sqlte.fit, sqlte.encode) * 4:
    job("few", {SPEC}, db=db)
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        job("endless", {SPEC}, db=db)
    except KeyboardInterrupt:
        print("stopped")
"""


def test_ctrl_c_stops_a_query_in_a_script():
    script = subprocess.run([sys.executable, "-c", INTERRUPTED], capture_output=True, text=True, timeout=120)
    assert script.stdout.split() == ["stopped"] * 8, script.stderr


def test_a_signal_during_a_job_reaches_asyncio():
    db = duckdb.connect()
    db.create_function("signalling", lambda i: os.kill(os.getpid(), signal.SIGUSR1) or i, [int], int)
    db.execute("CREATE VIEW rows AS SELECT i AS id, i % 2 AS c, signalling(i) AS y FROM range(9) t(i)")

    async def serve():
        received = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, received.set)
        sqlte.fit("rows", SPEC, db=db)
        return await asyncio.wait_for(received.wait(), 30)

    assert asyncio.run(serve())


def test_a_job_runs_in_an_exit_handler():
    job = f"print(len(sqlte.encode('t', {SPEC}, db=db)))"
    table = "db.execute('CREATE TABLE t AS SELECT i AS id, i % 2 AS c, i AS y FROM range(20) t(i)')"
    program = f"import atexit, duckdb, sqlte; db = duckdb.connect(); {table}; {job}; atexit.register(lambda: {job})"
    script = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert script.stdout.split() == ["20", "20"], script.stderr


def test_a_view_that_needs_the_callers_thread_or_variables():
    threads = set()
    db = duckdb.connect(config={"threads": 1})
    db.create_function("noting", lambda i: threads.add(threading.current_thread()) or i, [int], int)
    db.execute("CREATE VIEW rows AS SELECT i AS id, i % 2 AS c, noting(i) AS y FROM range(20) t(i)")
    local_frame = sqlte.encode("rows", SPEC, db=db)[["id", "c", "y"]]
    assert threads == {threading.current_thread()}

    db = duckdb.connect().execute("SET python_scan_all_frames = true")
    db.execute("CREATE VIEW rows AS FROM local_frame")
    assert len(sqlte.encode("rows", SPEC, db=db)) == len(local_frame)

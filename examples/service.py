"""A small web service that encodes records with a saved fit.

    python examples/service.py model.parquet 8000
    curl -d '{"make": "audi", "body_style": "sedan"}' http://127.0.0.1:8000

POST a JSON object, or a list of them, and it comes back with its encodings. `application` is a WSGI application, so in
production any WSGI server can run it, in threads or in forked processes.
"""

import json
import sys
from wsgiref.simple_server import make_server

import sqlte

MOST_BYTES = 1_000_000


def application(model):
    def encode(request):
        if request["REQUEST_METHOD"] != "POST":
            return "405 Method Not Allowed", {"error": "POST a JSON object, or a list of them."}
        try:
            size = int(request.get("CONTENT_LENGTH") or 0)
            if not 0 <= size <= MOST_BYTES:
                return "413 Content Too Large", {"error": f"Send at most {MOST_BYTES:,} bytes at a time."}
            records = json.loads(request["wsgi.input"].read(size))
            # Text would be taken for the path of a file.
            if not isinstance(records, dict | list):
                return "400 Bad Request", {"error": "Send a JSON object, or a list of them."}
            return "200 OK", model.transform(records)
        except ValueError as error:  # not JSON, or a sqlte.SqlteError
            return "400 Bad Request", {"error": str(error)}

    def respond(request, start_response):
        status, body = encode(request)
        start_response(status, [("Content-Type", "application/json")])
        return [json.dumps(body).encode()]

    return respond


if __name__ == "__main__":
    path, port = sys.argv[1:]
    with make_server("127.0.0.1", int(port), application(sqlte.load(path))) as server:
        print(f"Listening on http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()

"""The service behind weather.current. It makes its figures up. Usage: python service.py [PORT]"""

import json
import sys
import zlib
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

SKIES = ("clear", "partly cloudy", "overcast", "light rain", "fog")


def weather(city, unit):
    seed = zlib.crc32(f"{city.casefold()} {datetime.now(UTC):%F}".encode())
    celsius = 2 + seed % 28
    return {
        "notice": "This weather is made up.",
        "city": city,
        "temperature": round(celsius * 9 / 5 + 32) if unit == "fahrenheit" else celsius,
        "unit": unit,
        "sky": SKIES[seed % len(SKIES)],
        "humidity_percent": 35 + seed % 61,
    }


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if url.path == "/weather" and "city" in query:
            self.answer(200, weather(query["city"], query.get("unit", "celsius")))
        else:
            self.answer(404, {"error": "Ask for /weather?city=NAME."})

    def answer(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8765), Handler)
    print(f"Made-up weather at http://127.0.0.1:{server.server_port}/weather", flush=True)
    server.serve_forever()

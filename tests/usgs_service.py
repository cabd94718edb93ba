"""A stand-in for the USGS Water Data API, on loopback."""

import json
import random
import uuid
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

GAUGE = "04024000"
UNITS = {
    "00010": "degC",
    "00045": "in",
    "00060": "ft^3/s",
    "00095": "uS/cm",
    "00300": "mg/l",
    "00400": "std units",
    "00480": "ppth",
    "32316": "ug/l",
    "63680": "_FNU",
    "72137": "ft^3/s",
    "99133": "mg/l",
}
LONGEST_SPAN = timedelta(days=3 * 365)
FILTERS = ("monitoring_location_id", "time_series_id", "parameter_code", "statistic_id")


def instant(text):
    time = datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def interval(text):
    first, last = text.split("/")
    return instant(first), instant("9999-01-01" if last == ".." else last)


class WaterData(ThreadingHTTPServer):
    """`faults` maps a request's number to its status, headers and body. `sent` counts readings."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.listing, self.rows = {}, {}
        self.requests, self.faults = [], {}
        self.page_size, self.sent = 50_000, 0
        self.clock = instant("2025-06-01")

    def add(self, name, code, start, values, hours=1, *, daily=None, **listed):
        """List a series. `daily` is the statistic of one that has daily values."""
        step = timedelta(hours=24 if daily else hours)
        times = [instant(start) + k * step for k in range(len(values))]
        self.listing[name] = {
            "id": name,
            "monitoring_location_id": f"USGS-{GAUGE}",
            "parameter_code": code,
            "statistic_id": daily or (None if code == "00045" else "00011"),
            "unit_of_measure": UNITS[code],
            "computation_period_identifier": "Daily" if daily else "Points",
            "primary": "Primary",
            "sublocation_identifier": None,
            "begin": times[0].isoformat(),
            "end": times[-1].isoformat(),
        } | listed
        for time, value in zip(times, values, strict=True):
            self.put(name, time.isoformat(), value)

    def put(self, name, time, value, qualifier=None, status="Approved"):
        """Add or revise a reading. The listed end stays, since the service updates it late."""
        listed, time = self.listing[name], instant(time)
        daily = listed["computation_period_identifier"] == "Daily"
        self.clock += timedelta(milliseconds=250)  # whole seconds are spelt without a fraction
        shared = ("monitoring_location_id", "parameter_code", "statistic_id", "unit_of_measure")
        self.rows[name, time] = {key: listed[key] for key in shared} | {
            "time_series_id": name,
            "time": (time.date() if daily else time).isoformat(),
            "value": None if value is None else str(value),
            "approval_status": status,
            "qualifier": qualifier,
            "last_modified": self.clock.isoformat(),
        }

    def delete(self, name, time):
        del self.rows[name, instant(time)]

    def forget_requests(self):
        self.requests, self.faults, self.sent = [], {}, 0

    def matches(self, collection, query):
        if collection == "time-series-metadata":
            rows = list(self.listing.values())
        else:
            daily = collection == "daily"
            rows = [row for row in self.rows.values() if ("T" not in row["time"]) == daily]
        for key in query.keys() & FILTERS:
            rows = [row for row in rows if row[key] == query[key]]
        for key in query.keys() & {"time", "last_modified"}:
            first, last = interval(query[key])
            rows = [row for row in rows if first <= instant(row[key]) <= last]
        random.Random(0).shuffle(rows)
        return rows

    def answer(self, path, query):
        collection = path.removeprefix("/ogcapi/v1/collections/").removesuffix("/items")
        if collection not in ("time-series-metadata", "continuous", "daily"):
            return 404, {}, {"code": "NotFound", "description": "No such collection"}
        if collection == "continuous":
            first, last = interval(query["time"])
            if last - first > LONGEST_SPAN:
                return 400, {}, {"code": "InvalidParameterValue", "description": "Over 3 years"}
        rows = self.matches(collection, query)
        start = int(query.get("cursor", 0))
        stop = start + min(self.page_size, int(query["limit"]))
        fields = query["properties"].split(",")
        features = [
            {"id": row.get("id", str(uuid.uuid4())), "properties": {k: row[k] for k in fields}}
            for row in rows[start:stop]
        ]
        self.sent += 0 if collection == "time-series-metadata" else len(features)
        following = f"{self.address}{path}?{urlencode(query | {'cursor': stop})}"
        links = [{"rel": "next", "href": following}] if stop < len(rows) else []
        return 200, {}, {"type": "FeatureCollection", "features": features, "links": links}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        fault = self.server.faults.get(len(self.server.requests))
        self.server.requests.append(query | {"key": self.headers["X-Api-Key"]})
        status, headers, body = fault or self.server.answer(url.path, query)
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass

"""Writes the Parquet files in this directory, and expected.json: what their cells mean.

Run it here, with pyarrow and polars installed. The expected numbers come from
exact fractions, not from reading the files.
"""

import json
import math
import random
import struct
import uuid
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 50
rng = random.Random(1)
arrays: dict[str, pa.Array] = {}
expected: dict[str, dict[str, Any]] = {}


def add(name: str, kind: str, dtype: pa.DataType, edges: list[Any], draw: Callable[[], Any], meaning: Callable[[Any], Any]) -> None:
    cells = edges + [None if rng.random() < 0.2 else draw() for _ in range(ROWS - len(edges))]
    arrays[name] = pa.array(cells, dtype)
    expected[name] = {"kind": kind, "cells": [None if c is None else meaning(c) for c in cells]}


def add_integers(dtype: pa.DataType) -> None:
    low = -(2 ** (dtype.bit_width - 1)) if pa.types.is_signed_integer(dtype) else 0
    high = low + 2**dtype.bit_width - 1
    add(str(dtype), "numbers", dtype, [low, high, 0], lambda: rng.randint(low, high), float)


def add_floats(name: str, dtype: pa.DataType, code: str, edges: list[float]) -> None:
    def draw() -> float:
        return struct.unpack(code, struct.pack(code, rng.gauss(0, 100)))[0]

    add(name, "numbers", dtype, edges + [math.nan], draw, lambda v: None if math.isnan(v) else v)


def add_decimals(precision: int, scale: int) -> None:
    def decimal(n: int) -> Decimal:
        return Decimal(f"{n}e-{scale}")

    def draw() -> Decimal:
        return decimal(rng.choice([-1, 1]) * rng.randrange(10 ** rng.randint(1, precision)))

    dtype = (pa.decimal128 if precision <= 38 else pa.decimal256)(precision, scale)
    edges = [decimal(n) for n in (10**precision - 1, 1 - 10**precision, -1, 0)]
    add(f"decimal{precision}", "numbers", dtype, edges, draw, lambda v: float(Fraction(v)))


def add_ticks(name: str, kind: str, dtype: pa.DataType, tick: Fraction, low: int, high: int) -> None:
    low, high = int(low / tick), int(high / tick) - 1
    add(name, kind, dtype, [low, high, 0], lambda: rng.randint(low, high), lambda n: float(n * tick))


for bits in (8, 16, 32, 64):
    add_integers(getattr(pa, f"int{bits}")())
    add_integers(getattr(pa, f"uint{bits}")())
add_floats("float16", pa.float16(), "e", [65504.0, -(2.0**-24), 2.0**-14])
add_floats("float32", pa.float32(), "f", [2.0**-149])
add_floats("float64", pa.float64(), "d", [1.7e308, 1.7e308, 5e-324])
for precision, scale in ((7, 2), (18, 5), (38, 18), (60, 30)):
    add_decimals(precision, scale)
add_ticks("date", "times", pa.date32(), Fraction(86400), -(10**10), 10**10)
for unit, tick in (("ms", Fraction(1, 10**3)), ("us", Fraction(1, 10**6)), ("ns", Fraction(1, 10**9))):
    add_ticks(f"timestamp_{unit}", "times", pa.timestamp(unit, "Asia/Tokyo" if unit == "us" else None), tick, -2 * 10**9, 4 * 10**9)
    add_ticks(f"time_{unit}", "numbers", (pa.time32 if unit == "ms" else pa.time64)(unit), tick, 0, 86400)
add("text", "levels", pa.string(), ["", "NA", " ü "], lambda: rng.choice(["north", "northeast", "東京"]), lambda v: v or None)
add("flag", "levels", pa.bool_(), [True] * 20, lambda: rng.random() < 0.5, lambda v: str(v).lower())
add("uuid", "levels", pa.uuid(), [], lambda: rng.randbytes(16), lambda v: str(uuid.UUID(bytes=v)))
add("null", "numbers", pa.null(), [], lambda: None, float)
add("no_text", "levels", pa.string(), [], lambda: None, str)
add("a.b", "numbers", pa.struct({"b": pa.int32()}), [None, {"b": None}], lambda: {"b": rng.choice([None, 1, 2])}, lambda v: v["b"])
add("__index_level_0__", "numbers", pa.int64(), list(range(ROWS)), int, float)

fields = [pa.field(name.split(".")[0], a.type, nullable=a.null_count > 0) for name, a in arrays.items()]
table = pa.table(list(arrays.values()), pa.schema(fields))
with open("expected.json", "w") as out:
    out.write("{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in expected.items()) + "\n}\n")


def write(name: str, data: pa.Table, **options: Any) -> None:
    pq.write_table(data, name + ".parquet", store_schema=False, **options)


write("defaults", table)
codecs = ["none", "snappy", "gzip", "brotli", "zstd", "lz4"]
write("pages", table, row_group_size=30, max_rows_per_page=13, write_batch_size=13, dictionary_pagesize_limit=32, write_statistics=False,
      compression={name: codecs[i % len(codecs)] for i, name in enumerate(arrays)})
write("legacy", table, use_deprecated_int96_timestamps=True, store_decimal_as_integer=True, use_dictionary=False, compression="none")
encodings = {name: "DELTA_BINARY_PACKED" for name in arrays if "int" in name or "time" in name}
encodings |= {name: "BYTE_STREAM_SPLIT" for name in ("float16", "float32", "float64", "date", "decimal18")}
encodings |= {"text": "DELTA_LENGTH_BYTE_ARRAY", "uuid": "DELTA_BYTE_ARRAY", "decimal38": "DELTA_BYTE_ARRAY", "flag": "RLE"}
write("version2", table, data_page_version="2.0", use_dictionary=False, column_encoding=encodings, compression="zstd", write_page_checksum=True)
pl.DataFrame(table.drop_columns(["decimal60", "uuid"])).with_columns(pl.col("text").cast(pl.Categorical)).write_parquet("polars.parquet")

write("awkward", pa.table({
    "list": [[1, 2], [], None],
    "map": pa.array([[("k", 1)], [], None], pa.map_(pa.string(), pa.int32())),
    "bytes": [b"\x00", b"", None],
    "infinite": [math.nan, None, -math.inf],
    "latin1": pa.array([b"ok", b"caf\xe9", None]).view(pa.string()),
    "id": [2**62, 2**62 + 1, None],
    "share": [0.5, None, 0.5],
}), row_group_size=2)
write("duplicates", pa.table([[1], [2]], names=["x", "x"]))
write("no_rows", pa.table({"x": pa.array([], pa.int32())}))

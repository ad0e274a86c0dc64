"""The codec restores any bytes, stays clean under --strict, and refuses a damaged file."""

import random
import struct
import tempfile
import unittest
from pathlib import Path

import harness

BUILD = tempfile.TemporaryDirectory()
HANS = Path(BUILD.name, "hans")


def weights(count, dtype):
    draw = random.Random(count)
    values = [draw.gauss(0, 0.02) for _ in range(count)]
    packed = struct.pack(f"<{count}{'e' if dtype == 'fp16' else 'f'}", *values)
    return memoryview(packed).cast("H")[1::2].tobytes() if dtype == "bf16" else packed


def sealed(body):
    """Ends a file with the checksum that the format prescribes."""
    total = len(body)
    for at in range(0, len(body), 8):
        total = (total ^ int.from_bytes(body[at : at + 8], "little")) * 0x9E3779B97F4A7C15 % 2**64
        total ^= total >> 32
    return bytes(body) + struct.pack("<Q", total)


def decoded(file):
    """Reads a file of one frame of 16-bit values, bit by bit, as version 1 of the format has it."""
    magic, version, size, length = struct.unpack_from("<4sHHQ", file)
    assert (magic, version, size) == (b"HANS", 1, 2)
    padded = -(-length // 512) * 256
    counts = [min(2048, padded - first) for first in range(0, padded, 2048)]
    ranking, at, symbols = file[16:272], 272 + 4 * len(counts), []
    for count, (planes, unary_bits) in zip(counts, struct.iter_unpack("<HH", file[272:at]), strict=True):
        code = file[at : at + count // 8 * planes + -(-unary_bits // 8)]
        at += len(code)
        bits = "".join(f"{byte:08b}"[::-1] for byte in code)
        for i, zeros in enumerate(bits[count * planes :].split("1")[:count]):
            symbols.append(ranking[int(f"{len(zeros):b}" + bits[i : count * planes : count][::-1], 2)])
    words = [raw >> 7 << 15 | symbol << 7 | raw & 127 for symbol, raw in zip(symbols, file[at:-8], strict=True)]
    return struct.pack(f"<{padded}H", *words)[:length]


class Hans(harness.Case):
    def hans(self, *arguments):
        if not HANS.exists():
            self.expect(self.belay("cc", harness.ROOT / "examples/hans/hans.asc", "-O0", "-o", HANS), 0)
        return self.execute(HANS, *arguments, BELAY_STRICT="1")

    def round_trip(self, data, dtype):
        self.assertEqual(self.expect(self.hans("encode", "--dtype", dtype, self.write("in", data), "z"), 0).stderr, "")
        self.assertEqual(self.expect(self.hans("decode", "z", "out"), 0).stderr, "")
        self.assertTrue((self.folder / "out").read_bytes() == data)
        return (self.folder / "z").read_bytes()

    def test_restores_any_length_and_any_bits(self):
        draw = random.Random(1)
        every_pattern = struct.pack("<65536H", *range(65536))
        # The first tile is all that the sample sees, so the others hold the rarest symbols.
        rare = bytes(8192) + b"\xff" * 8192
        for dtype in ("bf16", "fp32"):
            noise = [draw.randbytes(length) for length in (0, 1, 3, 4, 511, 4096, 4100, 600_001)]
            for data in [*noise, every_pattern, rare, bytes(2**24 + 6)]:
                with self.subTest(dtype=dtype, length=len(data)):
                    self.round_trip(data, dtype)

    def test_compresses_weights(self):
        for dtype, least in (("bf16", 1.48), ("fp16", 1.15), ("fp32", 1.19)):
            data = weights(200_000, dtype)
            self.assertGreater(len(data) / len(self.round_trip(data, dtype)), least)

    def test_keeps_its_format(self):
        for dtype in ("bf16", "fp16"):
            data = weights(5000, dtype)
            self.assertTrue(decoded(self.round_trip(data, dtype)) == data)

    def test_refuses_damage(self):
        good = self.round_trip(weights(5000, "bf16"), "bf16")
        self.assertEqual(sealed(good[:-8]), good)
        draw = random.Random(2)
        bad = [b"", good[:10], good[:-1], good + b"\0", sealed(good[:-9]), sealed(good[:-8] + b"\0")]
        for at in [0, 4, 6, 8, len(good) - 1, *draw.sample(range(len(good)), 8)]:
            bad.append(good[:at] + bytes([good[at] ^ 1 << draw.randrange(8)]) + good[at + 1 :])
        # The type, the length, a tile's planes, its length, and a bit of its unary code.
        bad += [sealed(good[:at] + bytes([good[at] ^ 8]) + good[at + 1 : -8]) for at in (6, 14, 272, 275, 700)]
        for number, data in enumerate(bad):
            with self.subTest(number):
                self.expect(self.hans("decode", self.write("bad", data), "restored"), 1, "damaged")
                self.assertEqual(list(self.folder.glob("restored*")), [])

    def test_names_what_is_wrong(self):
        self.expect(self.hans("encode", "--dtype", "int8", "in", "z"), 2, "usage")
        self.expect(self.hans("decode", "absent", "out"), 1, "absent")
        self.expect(self.hans("encode", "--dtype", "fp16", self.write("in", "ab"), "no/such"), 1, "cannot write")


unittest.main()

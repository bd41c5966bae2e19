"""Whether a video file stops inside one of its own records, in the formats of which FFmpeg does not say."""

import os
from typing import BinaryIO

START_CODE = b"\0\0\1"
PACK, PROGRAM_END = 0xBA, 0xB9  # What follows a start code in an MPEG program stream.
TAIL_BYTES = 1 << 17  # Holds the start of the last pack.
TRANSPORT_SYNC = 0x47
TRANSPORT_PACKETS = (
    (188, 188),
    (188, 192),
    (204, 204),
)  # From the last sync byte to the end, and between two.
ASF_SIZE = slice(16, 24)  # Of an object's first bytes.


def stops_inside_a_record(file: BinaryIO, demuxer: str) -> bool:
    """`demuxer` is FFmpeg's name of the format. The file's position is moved."""
    size = file.seek(0, os.SEEK_END)
    if demuxer == "asf":
        return _end_of_asf_data(file) > size
    file.seek(max(size - TAIL_BYTES, 0))
    tail = file.read()
    if demuxer == "mpegts":
        return not any(set(tail[-last::-step][:3]) == {TRANSPORT_SYNC} for last, step in TRANSPORT_PACKETS)
    return demuxer == "mpeg" and _end_of_last_pack(tail) > len(tail)


def _end_of_asf_data(file: BinaryIO) -> int:
    """The header object and the data object each state their size. A live stream's data states none."""
    end = 0
    for _ in range(2):
        file.seek(end)
        end += int.from_bytes(file.read(ASF_SIZE.stop)[ASF_SIZE], "little")
    return end


def _end_of_last_pack(tail: bytes) -> int:
    """A pack has a header, and then packets that state their length (ISO 13818-1, 2.5.3)."""
    at = tail.rfind(START_CODE + bytes([PACK]))
    while at >= 0 and tail.startswith(START_CODE, at):
        header = tail[at : at + 14].ljust(14, b"\xff")
        if header[3] == PACK:
            is_mpeg1 = header[4] >> 4 == 2
            at += 12 if is_mpeg1 else 14 + (header[13] & 7)
        else:
            at += 4 if header[3] == PROGRAM_END else 6 + int.from_bytes(header[4:6], "big")
    return at

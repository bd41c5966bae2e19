"""Detects a cut-off ASF or MPEG file, which FFmpeg does not report, by its unfinished last record."""

import os
from typing import BinaryIO

START_CODE = b"\0\0\1"
PACK, PROGRAM_END = 0xBA, 0xB9  # The bytes that follow a start code in an MPEG program stream.
TAIL_BYTES = 1 << 17  # Enough of the file's end to hold the start of the last pack.
TRANSPORT_SYNC = 0x47
# For each variant of the transport stream: the bytes from the last sync byte to the file's end, and from one
# sync byte to the next.
TRANSPORT_PACKETS = ((188, 188), (188, 192), (204, 204))
ASF_SIZE = slice(16, 24)  # The bytes of an ASF object that state its size.


def stops_inside_a_record(file: BinaryIO, demuxer: str) -> bool:
    """Whether the file ends inside a record. `demuxer` is FFmpeg's name for its format."""
    size = file.seek(0, os.SEEK_END)
    if demuxer == "asf":
        return _end_of_asf_data(file) > size
    file.seek(max(size - TAIL_BYTES, 0))
    tail = file.read()
    if demuxer == "mpegts":
        return not any(set(tail[-last::-step][:3]) == {TRANSPORT_SYNC} for last, step in TRANSPORT_PACKETS)
    return demuxer == "mpeg" and _end_of_last_pack(tail) > len(tail)


def _end_of_asf_data(file: BinaryIO) -> int:
    """Where the data should end, from the stated sizes of the header object and the data object.

    A live stream states no size for its data.
    """
    end = 0
    for _ in range(2):
        file.seek(end)
        end += int.from_bytes(file.read(ASF_SIZE.stop)[ASF_SIZE], "little")
    return end


def _end_of_last_pack(tail: bytes) -> int:
    """Where in `tail` the last pack should end, from its packets' stated lengths (ISO 13818-1, 2.5.3)."""
    at = tail.rfind(START_CODE + bytes([PACK]))
    while at >= 0 and tail.startswith(START_CODE, at):
        header = tail[at : at + 14].ljust(14, b"\xff")
        if header[3] == PACK:
            is_mpeg1 = header[4] >> 4 == 2
            at += 12 if is_mpeg1 else 14 + (header[13] & 7)
        else:
            at += 4 if header[3] == PROGRAM_END else 6 + int.from_bytes(header[4:6], "big")
    return at

"""The line that counts the files of a folder which a command does not read."""

from collections import Counter

import click

from .detect_report import printable

MOST_KINDS = 8  # This many extensions are named, and the rest are counted together.


def report_left_out(suffixes: Counter[str]) -> None:
    if not suffixes:
        return
    kinds = [
        f"{count:,} {suffix or 'with no extension'}" for suffix, count in suffixes.most_common(MOST_KINDS)
    ]
    if rest := sum(count for _, count in suffixes.most_common()[MOST_KINDS:]):
        kinds.append(f"{rest:,} more")
    click.echo(f"Files of other kinds were left out: {printable(', '.join(kinds))}", err=True)

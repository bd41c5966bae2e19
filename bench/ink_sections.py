"""The command line of a benchmark that is made of sections, each a function of the data's folder."""

from pathlib import Path

import click


def run_sections(description, *functions):
    """Run the `functions` that the command line names, or all of them if it names none."""
    by_name = {function.__name__: function for function in functions}

    @click.command(help=description)
    @click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
    @click.argument("sections", nargs=-1, type=click.Choice(list(by_name)))
    def main(data, sections):
        for section in sections or by_name:
            by_name[section](data)

    main()

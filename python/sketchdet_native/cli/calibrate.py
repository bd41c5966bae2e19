"""`sketchdet calibrate`: from photos of a board to a calibration in millimetres."""

import warnings

import click

MIN_ADVISED_COVERAGE = 0.75  # Below this share of the frame, the command advises more photos.


@click.command("calibrate")
@click.argument("photos", metavar="[PHOTO]...", nargs=-1)
@click.option("--board", metavar="FILE", help="Write the board to print, as a PDF or a picture.")
@click.option("--square", type=float, metavar="MM", help="The side of a square, as measured on the print.")
@click.option(
    "--height",
    type=float,
    default=0.0,
    metavar="MM",
    help="From the board's face up to the edges to measure.",
)
@click.option(
    "--chessboard", type=int, nargs=2, metavar="9 6", help="Use a plain chessboard with these inner corners."
)
@click.option("--out", "-o", metavar="FILE", help="The calibration to write.")
def command(
    photos: tuple[str, ...],
    board: str | None,
    square: float | None,
    height: float,
    chessboard: tuple[int, int] | None,
    out: str | None,
) -> None:
    """Calibrate a fixed camera, so that detections come in millimetres.

    In the first PHOTO, the board lies where the parts will. The others show it tilted, and in the frame's
    corners. A folder stands for its photos, in the order of their names.

    \b
      sketchdet calibrate --board board.pdf
      sketchdet calibrate flat.png tilted/ --square 15 --out table.plane
    """
    from ..io.output import check_replaceable
    from ..io.storage import saved_kind
    from ..world.board import PRINTED_SQUARE_MM
    from ..world.plane import KIND, Plane

    if board is not None and not photos and out is None:
        Plane.save_board(board, square=PRINTED_SQUARE_MM if square is None else square)
        click.echo(f"Print {board} at its actual size, fix it to something flat, and measure its squares.")
        return
    if board is not None or not photos or square is None or out is None:
        raise click.UsageError("give either --board FILE, or PHOTO... with --square MM and --out FILE")
    check_replaceable(out, saved_kind(KIND))
    with warnings.catch_warnings(record=True, action="always") as left_out:
        plane = Plane.from_board(photos, square=square, height=height, chessboard=chessboard)
    for warning in left_out:
        click.echo(warning.message, err=True)
    plane.save(out)
    click.echo(
        f"{out}: {1 / plane.top_view.scale:.3g} mm to a pixel; the board's corners fit to "
        f"{plane.error:.2f} px, and span {plane.coverage:.0%} of the frame"
    )
    if plane.coverage < MIN_ADVISED_COVERAGE:
        click.echo("The lens is guessed in the rest of the frame. Add photos with the board there.", err=True)

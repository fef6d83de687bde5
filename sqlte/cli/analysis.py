"""The commands that judge a spec: tune and report."""

from pathlib import Path
from typing import Any

import click

from sqlte.cli.flags import input_flags, parse, replace_flag, spec_flags
from sqlte.errors import SqlteError


@click.command()
@click.argument("data")
@spec_flags
@input_flags
def tune(data: str, spec: str | None, db: str | None, **flags: Any) -> None:
    """Pick each feature's strength by held-out error.

    It tunes m, or prior_precision under the method gaussian. The spec goes to standard output as YAML, with each
    feature's value filled in, and the scores go to standard error.

    \b
    Examples:
      sqlte tune train.parquet -s spec.yml > tuned.yml
      sqlte tune flights.csv -t delay -f carrier -f carrier,dest --time departure --gap 12h
    """
    from sqlte.analysis.tune import run_tuning
    from sqlte.compiler.spec import spec_yaml

    settings, keys = parse(flags)
    tuning = run_tuning(data, db, settings, spec, keys)
    click.echo(str(tuning), err=True)
    # As bytes, since a spec is read as UTF-8 whatever the locale.
    click.echo(spec_yaml(tuning.spec).encode(), nl=False)


@click.command()
@click.argument("data")
@click.option("--apply", metavar="DATA", help="Also count how many of these rows are in groups that DATA lacks.")
@click.option("-o", "--output", type=click.Path(path_type=Path), default="report.html", help="[default: report.html]")
@replace_flag
@spec_flags
@input_flags
def report(data: str, apply: str | None, output: Path, spec: str | None, db: str | None, **flags: Any) -> None:
    """Show how good an encoding is, as one HTML page.

    With -o - the page goes to standard output.

    \b
    Examples:
      sqlte report autos.csv -t price -f make -f make,body_style -o report.html
      sqlte report train.parquet -s spec.yml --apply test.parquet -o report.html --replace
    """
    from sqlte.analysis import report as reporting
    from sqlte.data.files.writing import check_path

    settings, keys = parse(flags)
    to_file = output != Path("-")
    if to_file:
        if output.suffix.lower() not in (".html", ".htm"):
            raise SqlteError(f"A report is an HTML page. Name it {output.stem}.html.")
        check_path(output, settings.replace)
    page = reporting.report(data, spec, apply=apply, db=db, **settings.keywords(), **keys)
    if to_file:
        page.save(output, replace=settings.replace)
        click.echo(f"{page}\nWrote {output}", err=True)
    else:
        click.echo(page.html.encode())

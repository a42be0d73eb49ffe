"""report.html: one file with no scripts, which needs nothing from elsewhere."""

import jinja2

import softmeans
from softmeans import plot
from softmeans.report.figures import draw_all
from softmeans.report.findings import Findings, readable


def render(findings: Findings) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("softmeans.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["readable"] = readable
    return environment.get_template("report.html").render(
        vars(findings),
        figures=draw_all(findings),
        colors=plot.cluster_colors(len(findings.clusters)),
        version=softmeans.__version__,
    )

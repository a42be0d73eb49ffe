"""report.html: one file with no scripts, which needs nothing from elsewhere."""

import functools
import re

import jinja2
from markupsafe import Markup

import softmeans
from softmeans._charts.colors import cluster_colors
from softmeans.report.figures import draw_all
from softmeans.report.findings import Findings, percent, readable, trust_in

# After a separator within a name, and between the words of camelCase.
_JOINTS = re.compile(r"(?<=[_=/.])(?=[^\W\d])|(?<=[a-z]{2})(?=[A-Z][a-z])")
_OPTION = re.compile(r"(?<!\S)(--?[a-z][a-z-]{0,20})")
_LONG_WORD = re.compile(r"(\S{21,})")


@functools.cache
def template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("softmeans.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        readable=readable,
        breakable=_breakable,
        prose=_prose,
        whole_options=_whole_options,
        percent=percent,
        trust_in=trust_in,
    )
    return environment.get_template("report.html")


def render(findings: Findings) -> str:
    return template().render(
        vars(findings),
        figures=draw_all(findings),
        colors=cluster_colors(len(findings.clusters)),
        version=softmeans.__version__,
    )


def _breakable(name: str) -> Markup:
    """A name such as ``PaymentMethod=bank_transfer`` may then wrap between its words."""
    return Markup("<wbr>").join(_JOINTS.split(name))


def _whole_options(line: str) -> Markup:
    """A browser would wrap --max-missing at any of its hyphens."""
    parts = _OPTION.split(line)
    parts[1::2] = map(Markup('<span class="option">{}</span>').format, parts[1::2])
    return Markup().join(parts)


def _prose(text: str) -> Markup:
    """In a sentence a name stays whole, unless it is so long that it may not fit on a line."""
    pieces = enumerate(_LONG_WORD.split(text))
    return Markup().join(_breakable(piece) if at % 2 else piece for at, piece in pieces)

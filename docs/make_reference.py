"""Writes reference.md from the docstrings of the public names."""

import inspect
import re
from pathlib import Path

import softmeans

TARGET = Path(__file__).with_name("reference.md")
_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}$", re.MULTILINE)
_LISTS = ("Parameters", "Attributes", "Returns", "Raises")


def signature(item):
    parameters = inspect.signature(item).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def markdown(docstring):
    """A NumPy-style docstring as Markdown."""
    summary, *sections = _HEADING.split(docstring)
    parts = [summary.strip()]
    for title, body in zip(sections[::2], map(str.strip, sections[1::2]), strict=True):
        if title in _LISTS:
            body = re.sub(r"^(\S.*?)(?: : (.*))?$", _list_item, body, flags=re.MULTILINE)
            body = body.replace("\n    ", "\n  ")
        elif title == "Examples":
            body = f"```pycon\n{body}\n```"
        parts.append(body if title == "Notes" else f"**{title}**\n\n{body}")
    return re.sub(r"(?<!`)``(?!`)|:\w+:`", "`", "\n\n".join(parts))


def _list_item(match):
    return f"- `{match[1]}` ({match[2]})" if match[2] else f"- `{match[1]}`"


def methods(cls):
    for name, member in inspect.getmembers(cls, inspect.isroutine):
        ours = (getattr(member, "__module__", None) or "").startswith("softmeans")
        if ours and not name.startswith("_") and member.__doc__:
            summary = " ".join(markdown(inspect.getdoc(member)).split("\n\n")[0].split())
            yield f"- `{name}{signature(member)}`: {summary}"


def entry(name, item):
    parts = [f"## {name}"]
    if not (inspect.isclass(item) and issubclass(item, Warning)):
        parts.append(f"`{name}{signature(item)}`")
    parts.append(markdown(inspect.getdoc(item)))
    if inspect.isclass(item) and (listed := "\n".join(methods(item))):
        parts.append(f"**Methods**\n\n{listed}")
    return "\n\n".join(parts)


def public_items():
    members = {name: getattr(softmeans, name) for name in softmeans.__all__}
    yield from ((name, item) for name, item in members.items() if not inspect.ismodule(item))
    for module_name, module in members.items():
        if inspect.ismodule(module):
            items = ((name, getattr(module, name)) for name in module.__all__)
            for name, item in items:
                if callable(item) and name not in members:
                    yield f"{module_name}.{name}", item


def reference():
    items = dict(public_items())
    index = ", ".join(f"[{name}](#{name.lower().replace('.', '')})" for name in items)
    opening = "# Reference\n\nGenerated from the docstrings by `docs/make_reference.py`."
    return "\n\n".join([opening, index, *map(entry, items, items.values())]) + "\n"


if __name__ == "__main__":
    TARGET.write_text(reference(), encoding="utf-8")

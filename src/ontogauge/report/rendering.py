"""Render a Jinja template with its styles, scripts and data inlined."""

import base64
import hashlib
from collections.abc import Sequence
from importlib import resources
from os.path import basename
from typing import Any

import jinja2

from ontogauge.version import __version__

_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("ontogauge.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False, "allow_nan": False}
_ENVIRONMENT.filters |= {"format_count": "{:,}".format, "basename": basename}


def render_template(page_name: str, script_names: Sequence[str] = (), **context: Any) -> str:
    """Render `templates/<page_name>.jinja` with `context`, styled by `static/<page_name>.css`.

    `dom.js`, `table.js`, the scripts in `script_names` and `<page_name>.js` are concatenated, in that order, into one
    module, so they share one scope.
    """
    script = _concatenate_static_files([f"{name}.js" for name in ("dom", "table", *script_names, page_name)])
    return _ENVIRONMENT.get_template(f"{page_name}.jinja").render(
        style=_concatenate_static_files(["page.css", f"{page_name}.css"]),
        script=script,
        # The Content-Security-Policy allows only this script, whatever the ontology's text contains.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=__version__,
        **context,
    )


def _concatenate_static_files(file_names: Sequence[str]) -> str:
    static_directory = resources.files("ontogauge.report") / "static"
    return "\n".join((static_directory / name).read_text(encoding="utf-8") for name in file_names)

"""The local web page and the JSON API."""

from molsleuth.web.app import create_app
from molsleuth.web.server import serve

__all__ = ["create_app", "serve"]

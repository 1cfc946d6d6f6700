"""The built-in tools. They act with the rights of this process, so a run has only those that it is given."""

from harness.tools.files import read_file, write_file
from harness.tools.shell import terminal

__all__ = ["read_file", "terminal", "write_file"]

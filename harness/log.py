"""Our logger: silent until the application calls `logger.enable("harness")`."""

from loguru import logger

__all__ = ["logger"]

logger.disable("harness")

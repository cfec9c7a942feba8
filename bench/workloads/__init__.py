"""The timed jobs. Each module here registers those of one command."""

import importlib
import pkgutil

from .job import WORKLOADS, Job

for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{module.name}")

__all__ = ["WORKLOADS", "Job"]

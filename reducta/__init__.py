"""Turn defect, module and effort data into findings, from a small spec.

report = reducta.run("risk.reducta", data={"modules": frame}, params={"alpha": 0.01})
report["risk"]["rules"]  # a pandas DataFrame
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reducta.library import (
        ReductaError,
        Report,
        Source,
        check,
        explain,
        history,
        load,
        records,
        render,
        run,
    )

__all__ = [
    "ReductaError",
    "Report",
    "Source",
    "check",
    "explain",
    "history",
    "load",
    "records",
    "render",
    "run",
]


def __getattr__(name: str) -> Any:
    """The engine is imported on first use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module 'reducta' has no attribute {name!r}")
    from reducta import library

    return getattr(library, name)


def __dir__() -> list[str]:
    return __all__

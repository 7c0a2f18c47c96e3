"""The plainest transforms, and the selector that selects all."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from reducta.core.api import Context, Settings, selector, transform

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@transform("none", cuts=lambda *_: None)
def none(_: Settings, context: Context) -> Any:
    """Leaves the values as they are. As a discretiser, it makes each value a category."""
    return "passthrough"


@selector("none")
def everything(_: Settings, context: Context) -> Any:
    """Keeps all the attributes."""
    return "passthrough"


@transform("log")
def log(_: Settings, context: Context) -> Any:
    """Takes ln(1 + x) of each amount, and of a negative one -ln(1 - x). Categories stay."""
    from sklearn.preprocessing import FunctionTransformer

    return FunctionTransformer(_logarithms, kw_args={"categorical": context.categorical})


def _logarithms(X: NDArray[np.float64], categorical: tuple[bool, ...]) -> NDArray[np.float64]:
    import numpy as np

    return np.where(categorical, X, np.sign(X) * np.log1p(np.abs(X)))

"""A fitted method as plain data, which is what model.json holds of it."""

import math
from typing import Any

import msgspec
import numpy as np

from softmeans.methods import make_method

# What a fit records about its own rows. Prediction reads none of it.
_NOT_STORED = {
    *("labels_", "initial_labels_", "linkage_", "hierarchy_indices_"),
    *("density_classes_", "isolated_", "scores_"),
}


class SavedEstimator(msgspec.Struct, frozen=True):
    """A method's name in the registry, its parameters, and its public fitted attributes."""

    method: str
    parameters: dict[str, Any]
    fitted: dict[str, Any]

    @classmethod
    def of(cls, name: str, method: Any) -> "SavedEstimator":
        parameters = method.get_params(deep=False)
        parameters.pop("verbose", None)
        fitted = {
            key: value
            for key, value in vars(method).items()
            if _is_fitted_name(key) and key not in _NOT_STORED
        }
        return cls(name, _to_plain(parameters), _to_plain(fitted))

    def restore(self) -> Any:
        method = make_method(self.method, **_from_plain(self.parameters))
        fitted = _from_plain(self.fitted)
        vars(method).update({name: fitted[name] for name in filter(_is_fitted_name, fitted)})
        return method


def _is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _to_plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if isinstance(value, np.ndarray):
        dtype = value.dtype.name if value.dtype.kind in "biuf" else "object"
        values = value.ravel().tolist()
        if dtype == "object" or not np.isfinite(value).all():
            values = _to_plain(values)
        return {"dtype": dtype, "shape": list(value.shape), "array": values}
    if isinstance(value, dict):
        return {key: _to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_plain(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    raise ValueError(f"A model cannot store a {type(value).__name__}, only plain data.")


def _from_plain(value: Any) -> Any:
    match value:
        case {"float": text}:
            return float(text)
        case {"dtype": dtype, "shape": shape, "array": values}:
            return np.array(_from_plain(values), dtype).reshape(shape)
        case dict():
            return {key: _from_plain(item) for key, item in value.items()}
        case list():
            return [_from_plain(item) for item in value]
    return value

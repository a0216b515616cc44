"""Fast, accurate reductions and selection along the axes of NumPy arrays.

A function with a NumPy name takes NumPy's arguments and gives NumPy's shape and dtype.

>>> import ndfold as nf
>>> nf.argmax([[1, 9], [7, 3]], axis=0)
array([1, 0])
"""

from ndfold._cuda import DeviceArray, devices, to_device
from ndfold._errors import DeviceError
from ndfold._nan_reductions import (
    nanargmax,
    nanargmin,
    nanmax,
    nanmean,
    nanmin,
    nanminmax,
    nanprod,
    nanstd,
    nansum,
    nanvar,
)
from ndfold._quantiles import median, nanmedian, nanpercentile, nanquantile, percentile, quantile
from ndfold._reductions import (
    all,
    any,
    argmax,
    argmin,
    count_nonzero,
    ismax,
    ismin,
    max,
    mean,
    min,
    minmax,
    prod,
    ptp,
    std,
    sum,
    var,
)
from ndfold._selection import TopK, argnth_element, argpartition, nth_element, partition, top_k
from ndfold._settings import get_num_threads, info, set_num_threads
from ndfold._version import __version__

__all__ = [
    "DeviceArray",
    "DeviceError",
    "TopK",
    "__version__",
    "all",
    "any",
    "argmax",
    "argmin",
    "argnth_element",
    "argpartition",
    "count_nonzero",
    "devices",
    "get_num_threads",
    "info",
    "ismax",
    "ismin",
    "max",
    "mean",
    "median",
    "min",
    "minmax",
    "nanargmax",
    "nanargmin",
    "nanmax",
    "nanmean",
    "nanmedian",
    "nanmin",
    "nanminmax",
    "nanpercentile",
    "nanprod",
    "nanquantile",
    "nanstd",
    "nansum",
    "nanvar",
    "nth_element",
    "partition",
    "percentile",
    "prod",
    "ptp",
    "quantile",
    "set_num_threads",
    "std",
    "sum",
    "to_device",
    "top_k",
    "var",
]

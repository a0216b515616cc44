"""Importing this gives `DataArray` and `Dataset` the accessor `.nf`.

>>> import ndfold.xarray, xarray as xr
>>> xr.DataArray([[1.0, np.nan, 4.0]], dims=["y", "x"]).nf.median("x").values
array([2.5])
"""

import xarray as xr

from ndfold.xarray._accessor import Accessor

xr.register_dataarray_accessor("nf")(Accessor)
xr.register_dataset_accessor("nf")(Accessor)

__all__ = ["Accessor"]

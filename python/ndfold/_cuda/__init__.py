"""The Python side of the CUDA back end. Importing it touches no driver."""

from ndfold._cuda.array import DeviceArray
from ndfold._cuda.dispatch import call, gpu_library, to_device
from ndfold._cuda.runtime import devices, launched, tuning

__all__ = ["DeviceArray", "call", "devices", "gpu_library", "launched", "to_device", "tuning"]

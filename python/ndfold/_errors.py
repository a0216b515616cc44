"""The one exception that is ndfold's own. Every other failure raises the type that NumPy would."""


class DeviceError(RuntimeError):
    """A GPU cannot be used, or the arguments of a call are on different devices."""

    __module__ = "ndfold"

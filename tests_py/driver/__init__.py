"""The differential driver: arrays, layouts, comparisons, and the device that calls run on."""
